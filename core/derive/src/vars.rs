//! `Vars`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

use crate::input::{Field, constant, described, fields};

pub fn vars(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "`Vars` can be derived only for a struct"));
    };
    let (ty, visibility, fields, core) = (&input.ident, &input.vis, fields(&data.fields)?, quote!(::statescope_core));
    let descriptions = fields.iter().map(Field::description);
    let described = described(input, quote!(Vars(&[#(#descriptions),*])));
    let constants = fields.iter().enumerate().map(|(index, Field { ident, ty, name })| {
        let (constant, doc) = (constant(ident), format!("The variable `{name}`, for `get` and `set`."));
        quote!(#[doc = #doc] #visibility const #constant: #core::typed::TypedVar<Self, #ty> = #core::typed::TypedVar::at(#index);)
    });
    let (idents, to_literal) =
        (fields.iter().map(|field| field.ident), fields.iter().map(|field| field.method("to_literal")));
    let reads = fields.iter().map(Field::read);
    Ok(quote! {
        #described

        #[allow(dead_code)]
        impl #ty { #(#constants)* }

        impl #core::typed::Vars for #ty {
            fn write(self, put: &mut impl FnMut(#core::Literal)) {
                #(put(#to_literal(self.#idents));)*
            }

            #[inline]
            fn read(chart: &#core::Chart, next: &mut impl FnMut() -> ::core::option::Option<#core::Value>) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(Self { #(#reads),* })
            }
        }
    })
}
