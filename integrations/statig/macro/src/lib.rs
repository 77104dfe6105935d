//! The `traced` attribute. statig's rules and guards are plain Rust, so they can only be read from the source.

mod condition;
mod handler;
mod states;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ImplItem, ItemImpl, parse_macro_input};

use crate::handler::Instrumenter;
use crate::states::States;

/// Describes a machine to Statescope, and makes its handlers report their conditions. It goes above `#[state_machine]`.
#[proc_macro_attribute]
pub fn traced(_: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(item as ItemImpl)).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(mut machine: ItemImpl) -> syn::Result<TokenStream> {
    let states = States::of(&machine)?;
    let mut instrumenter = Instrumenter::new(&states);
    for item in &mut machine.items {
        if let ImplItem::Fn(method) = item
            && let Some(state) = states.handled_by(&method.sig.ident)
        {
            instrumenter.instrument(state, method)?;
        }
    }

    let rules = instrumenter.rules;
    let paths = (0..states.all.len()).map(|state| states.path(state));
    let initial = states.initial_paths();
    let leaves = states.all.iter().enumerate().filter(|(_, state)| state.is_leaf).map(|(index, state)| {
        let variant = format_ident!("{}", state.name);
        quote!(Self::State::#variant { .. } => #index)
    });
    let (generics, _, bounds) = machine.generics.split_for_impl();
    let owner = &machine.self_ty;
    Ok(quote! {
        #machine

        impl #generics ::statescope_statig::Described for #owner #bounds {
            const CHART: ::statescope_statig::hooks::Chart = ::statescope_statig::hooks::Chart {
                states: &[#(#paths),*],
                initial: &[#(#initial),*],
                rules: &[#(#rules),*],
            };

            fn index_of(state: &Self::State) -> usize {
                match state { #(#leaves),* }
            }
        }
    })
}
