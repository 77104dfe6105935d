//! `States` and `Symbols`, which are enums whose variants hold nothing.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Error, Result};

use crate::input::{described, variants};

/// What both derives implement, and the list of the variants' names.
fn plain_enum(input: &DeriveInput, derive: &str) -> Result<(TokenStream, TokenStream)> {
    let variants = variants(input, derive)?;
    if let Some(field) = variants.iter().flat_map(|variant| &variant.fields).next() {
        return Err(Error::new_spanned(
            field.ident,
            format!("a variant of `{derive}` holds no data; keep that in a variable"),
        ));
    }
    let (idents, names): (Vec<_>, Vec<_>) = variants.iter().map(|variant| (variant.ident, &variant.name)).unzip();
    let (ty, kind, indices, list) = (&input.ident, format_ident!("{derive}"), 0..idents.len(), quote!(&[#(#names),*]));
    let described = described(input, quote!(#kind(#list)));
    let common = quote! {
        #described

        impl ::statescope_core::typed::PlainEnum for #ty {
            const ALL: &'static [Self] = &[#(Self::#idents),*];

            #[inline]
            fn index(self) -> usize {
                match self { #(Self::#idents => #indices),* }
            }
        }

        impl ::core::convert::AsRef<str> for #ty {
            fn as_ref(&self) -> &str {
                match self { #(Self::#idents => #names),* }
            }
        }
    };
    Ok((common, list))
}

pub fn states(input: &DeriveInput) -> Result<TokenStream> {
    let (ty, (common, _), core) = (&input.ident, plain_enum(input, "States")?, quote!(::statescope_core));
    Ok(quote! {
        #common

        impl #core::typed::States for #ty {}

        impl #core::StateKey for #ty {
            type IsIn = bool;

            #[inline]
            fn state(self, chart: &#core::Chart, _: ::core::option::Option<#core::StateId>) -> ::core::result::Result<#core::StateId, #core::Problem> {
                #core::typed::resolve_state(self, chart)
            }

            #[inline]
            fn look_up(self, chart: &#core::Chart, _: ::core::option::Option<#core::StateId>, is_active: impl FnOnce(#core::StateId) -> bool) -> bool {
                #core::typed::is_in(self, chart, is_active)
            }
        }

        impl ::core::convert::From<#ty> for ::std::string::String {
            fn from(state: #ty) -> Self {
                ::core::convert::AsRef::<str>::as_ref(&state).into()
            }
        }

        impl ::core::convert::From<#ty> for #core::Rule {
            fn from(state: #ty) -> Self {
                #core::to(state)
            }
        }
    })
}

pub fn symbols(input: &DeriveInput) -> Result<TokenStream> {
    let (ty, (common, names), core) = (&input.ident, plain_enum(input, "Symbols")?, quote!(::statescope_core));
    Ok(quote! {
        #common

        impl #core::typed::Field for #ty {
            const TYPE: #core::Type = #core::Type::Symbol;
            const SYMBOLS: &'static [&'static str] = #names;

            fn zero() -> Self {
                <Self as #core::typed::PlainEnum>::ALL[0]
            }

            #[inline]
            fn to_value(self, chart: &#core::Chart) -> #core::Value {
                #core::typed::symbol_to_value(self, chart)
            }

            fn to_literal(self) -> #core::Literal {
                ::std::string::String::from(::core::convert::AsRef::<str>::as_ref(&self)).into()
            }

            #[inline]
            fn from_chart(value: #core::Value, chart: &#core::Chart) -> ::core::option::Option<Self> {
                #core::typed::symbol_from_value(value, chart)
            }
        }
    })
}
