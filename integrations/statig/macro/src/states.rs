//! The hierarchy, from statig's own attributes.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Ident, ImplItem, ItemImpl, Lit, Meta, Token};

pub struct State {
    /// Its variant's name.
    pub name: String,
    pub is_leaf: bool,
    parent: Option<String>,
    initial: Option<Expr>,
}

pub struct States {
    pub all: Vec<State>,
    /// The name of the handlers' parameter that holds the event.
    pub event: String,
    initial: Option<Expr>,
}

impl States {
    pub fn of(machine: &ItemImpl) -> syn::Result<Self> {
        let Some(settings) = attribute(&machine.attrs, "state_machine") else {
            return Err(syn::Error::new_spanned(&machine.self_ty, "put `#[traced]` above `#[state_machine]`"));
        };
        let mut all = Vec::new();
        for item in &machine.items {
            let ImplItem::Fn(method) = item else { continue };
            let leaf = attribute(&method.attrs, "state");
            let Some(own) = leaf.or(attribute(&method.attrs, "superstate")) else { continue };
            all.push(State {
                name: variant_name(&method.sig.ident),
                is_leaf: leaf.is_some(),
                parent: setting(own, "superstate")?.as_ref().map(variant_name),
                initial: setting(own, "initial")?,
            });
        }
        let event = setting::<Ident>(settings, "event_identifier")?.map_or("event".into(), |name| name.to_string());
        Ok(Self { all, event, initial: setting(settings, "initial")? })
    }

    pub fn handled_by(&self, method: &Ident) -> Option<usize> {
        self.named(&variant_name(method))
    }

    fn named(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|state| state.name == name)
    }

    /// From the state up to the top. The limit leaves a cycle for statig to report.
    fn lineage(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |&state| self.named(self.all[state].parent.as_ref()?)).take(self.all.len())
    }

    pub fn path(&self, state: usize) -> String {
        let mut names: Vec<_> = self.lineage(state).map(|state| self.all[state].name.as_str()).collect();
        names.reverse();
        names.join("/")
    }

    /// The state that `State::idle(..)`, `State::Idle { .. }` or `State::Idle` makes.
    pub fn made_by(&self, expr: &Expr) -> Option<usize> {
        let path = match expr {
            Expr::Call(call) => return self.made_by(&call.func),
            Expr::Struct(literal) => &literal.path,
            Expr::Path(path) => &path.path,
            _ => return None,
        };
        // A bare name is a variable, and `Self::idle()` is not a constructor.
        let is_of_a_type = path.segments.len() > 1 && path.segments[0].ident != "Self";
        self.handled_by(&path.segments.last().filter(|_| is_of_a_type)?.ident)
    }

    /// The paths of the states that the root and the superstates start in.
    pub fn initial_paths(&self) -> Vec<String> {
        let of_superstates = self.all.iter().enumerate().map(|(index, state)| (Some(index), &state.initial));
        let mut paths = Vec::new();
        for (owner, initial) in [(None, &self.initial)].into_iter().chain(of_superstates) {
            let start = initial.as_ref().and_then(|initial| self.made_by(initial));
            let lineage = start.into_iter().flat_map(|start| self.lineage(start));
            let child = lineage.take_while(|&state| Some(state) != owner).last();
            paths.extend(child.map(|child| self.path(child)));
        }
        paths
    }
}

fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.path().segments.last().is_some_and(|last| last.ident == name))
}

/// The value of `name = "..."` in an attribute.
fn setting<T: syn::parse::Parse>(attribute: &Attribute, name: &str) -> syn::Result<Option<T>> {
    let Meta::List(list) = &attribute.meta else { return Ok(None) };
    for meta in list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
        if let Meta::NameValue(pair) = meta
            && pair.path.is_ident(name)
            && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = pair.value
        {
            return text.parse().map(Some);
        }
    }
    Ok(None)
}

/// As statig names it: `led_on` gives `LedOn`.
fn variant_name(handler: &Ident) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    syn::ext::IdentExt::unraw(handler).to_string().split('_').map(capitalised).collect()
}
