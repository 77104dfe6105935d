//! Reads the variants and fields of a type, with the names that they have in a chart.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, LitStr, Result, Type};

pub struct Variant<'a> {
    pub ident: &'a Ident,
    pub name: String,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub ident: &'a Ident,
    pub name: String,
    pub ty: &'a Type,
}

pub fn variants<'a>(input: &'a DeriveInput, derive: &str) -> Result<Vec<Variant<'a>>> {
    let Data::Enum(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, format!("`{derive}` can be derived only for an enum")));
    };
    if data.variants.is_empty() {
        return Err(Error::new_spanned(&input.ident, format!("`{derive}` needs at least one variant")));
    }
    let variants = data.variants.iter().map(|variant| {
        Ok(Variant {
            ident: &variant.ident,
            name: name(&variant.ident, &variant.attrs)?,
            fields: fields(&variant.fields)?,
        })
    });
    let variants: Vec<_> = variants.collect::<Result<_>>()?;
    check_unique(variants.iter().map(|variant| (variant.ident, &variant.name)))?;
    Ok(variants)
}

pub fn fields(fields: &Fields) -> Result<Vec<Field<'_>>> {
    let fields = fields.iter().map(|field| {
        let unnamed = || Error::new_spanned(field, "a chart knows a field by its name, as in `Damage { amount: i32 }`");
        let ident = field.ident.as_ref().ok_or_else(unnamed)?;
        Ok(Field { ident, name: name(ident, &field.attrs)?, ty: &field.ty })
    });
    let fields: Vec<_> = fields.collect::<Result<_>>()?;
    check_unique(fields.iter().map(|field| (field.ident, &field.name)))?;
    Ok(fields)
}

fn name(ident: &Ident, attributes: &[Attribute]) -> Result<String> {
    let mut name = ident.unraw().to_string();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("statescope")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("expected `name = \"...\"`"));
            }
            name = meta.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(name)
}

fn check_unique<'a>(mut items: impl Iterator<Item = (&'a Ident, &'a String)>) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    items.try_for_each(|(ident, name)| match seen.insert(name, ident) {
        Some(first) => Err(Error::new_spanned(ident, format!("`{first}` already has the name {name:?}"))),
        None => Ok(()),
    })
}

/// The name of the constant for a variant or a field.
pub fn constant(ident: &Ident) -> Ident {
    format_ident!("{}", ident.unraw().to_string().to_shouty_snake_case(), span = ident.span())
}

/// Implements `Described`.
pub fn described(input: &DeriveInput, description: TokenStream) -> TokenStream {
    let (ident, name) = (&input.ident, input.ident.unraw().to_string());
    quote! {
        impl ::statescope_core::typed::Described for #ident {
            const NAME: &'static str = #name;
            const DESCRIPTION: ::statescope_core::typed::Description = ::statescope_core::typed::Description::#description;
        }
    }
}

impl Field<'_> {
    pub fn description(&self) -> TokenStream {
        let Self { name, ty, .. } = self;
        quote!(::statescope_core::typed::FieldDescription::of::<#ty>(#name))
    }

    /// A method of the `Field` trait. An error about the field's type points at that type.
    pub fn method(&self, method: &str) -> TokenStream {
        let (ty, method) = (self.ty, format_ident!("{method}"));
        quote_spanned!(ty.span()=> <#ty as ::statescope_core::typed::Field>::#method)
    }

    /// The field in a struct expression, where `next` gives its value in `chart`.
    pub fn read(&self) -> TokenStream {
        let (ident, from_chart) = (self.ident, self.method("from_chart"));
        quote!(#ident: #from_chart(next()?, chart)?)
    }
}
