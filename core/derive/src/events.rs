//! `Events`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Result};

use crate::input::{Field, Variant, constant, described, variants};

pub fn events(input: &DeriveInput) -> Result<TokenStream> {
    let (ty, visibility, variants, core) =
        (&input.ident, &input.vis, variants(input, "Events")?, quote!(::statescope_core));
    let descriptions = variants.iter().map(|Variant { name, fields, .. }| {
        let fields = fields.iter().map(Field::description);
        quote!((#name, &[#(#fields),*]))
    });
    let described = described(input, quote!(Events(&[#(#descriptions),*])));
    // A variant such as `OK` would clash with its own constant.
    let constants = variants.iter().filter(|variant| constant(variant.ident) != *variant.ident).map(
        |Variant { ident, name, .. }| {
            let (constant, doc) = (constant(ident), format!("The name of the event `{ident}`, for building a chart."));
            quote!(#[doc = #doc] #visibility const #constant: &'static str = #name;)
        },
    );
    let writes = variants.iter().map(|Variant { ident, fields, .. }| {
        let (names, to_value) =
            (fields.iter().map(|field| field.ident), fields.iter().map(|field| field.method("to_value")));
        let values: Vec<_> = (0..fields.len()).map(|index| format_ident!("value{index}")).collect();
        quote!(Self::#ident { #(#names: #values),* } => { #(put(#to_value(#values, chart));)* })
    });
    let reads = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let fields = fields.iter().map(Field::read);
        quote!(#index => ::core::option::Option::Some(Self::#ident { #(#fields),* }))
    });
    let (idents, indices) = (variants.iter().map(|variant| variant.ident), 0..variants.len());
    let resolved = quote!(::core::result::Result<#core::EventKind, #core::Problem>);
    Ok(quote! {
        #described

        #[allow(dead_code)]
        impl #ty { #(#constants)* }

        impl #core::typed::Events for #ty {
            #[inline]
            fn index(&self) -> usize {
                match self { #(Self::#idents { .. } => #indices),* }
            }

            #[inline]
            fn write(self, chart: &#core::Chart, put: &mut impl FnMut(#core::Value)) {
                match self { #(#writes),* }
            }

            fn read(index: usize, chart: &#core::Chart, next: &mut impl FnMut() -> ::core::option::Option<#core::Value>) -> ::core::option::Option<Self> {
                match index { #(#reads,)* _ => ::core::option::Option::None }
            }
        }

        impl #core::EventKey for #ty {
            #[inline]
            fn resolve(self, chart: &#core::Chart, fields: &mut #core::Payload) -> #resolved {
                #core::typed::resolve_event(self, chart, true, fields)
            }

            #[inline]
            fn resolve_message(self, chart: &#core::Chart, fields: &mut #core::Payload) -> #resolved {
                #core::typed::resolve_event(self, chart, false, fields)
            }
        }
    })
}
