//! Derive macros for `statescope-core`, which exports them with its `derive` feature.
//!
//! A variant or a field has its own name in the chart, unless it says `#[statescope(name = "Combo/Windup")]`.

mod events;
mod input;
mod plain_enum;
mod vars;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Makes a `Copy` enum the states of a chart. It needs a variant for each leaf, and may have some for parents.
#[proc_macro_derive(States, attributes(statescope))]
pub fn states(input: TokenStream) -> TokenStream {
    expand(input, plain_enum::states)
}

/// Makes a `Copy` enum the values of a variable or a field.
#[proc_macro_derive(Symbols, attributes(statescope))]
pub fn symbols(input: TokenStream) -> TokenStream {
    expand(input, plain_enum::symbols)
}

/// Makes an enum the events of a chart. Each variant also gets a constant with its name, such as `Input::DAMAGE`.
#[proc_macro_derive(Events, attributes(statescope))]
pub fn events(input: TokenStream) -> TokenStream {
    expand(input, events::events)
}

/// Makes a struct the variables of a chart, or an action's parameters. Each field gets a constant for `get` and `set`,
/// such as `Hero::HP`.
#[proc_macro_derive(Vars, attributes(statescope))]
pub fn vars(input: TokenStream) -> TokenStream {
    expand(input, vars::vars)
}

fn expand(input: TokenStream, derive: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    let expanded = syn::parse(input).and_then(|input: DeriveInput| match input.generics.params.first() {
        Some(param) => Err(syn::Error::new_spanned(param, "a type that stands for a chart's names cannot be generic")),
        None => derive(&input),
    });
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}
