//! What the attribute's code uses. A handler has no way to its trace, so it reports to its thread.

use std::any::type_name;
use std::cell::RefCell;
use std::fmt::Debug;

use serde_json::{Value, json};
use statig::Outcome;

pub struct Chart {
    pub states: &'static [&'static str],
    pub initial: &'static [&'static str],
    pub rules: &'static [Rule],
}

pub struct Rule {
    pub source: usize,
    pub target: usize,
    /// None for a rule that does not ask which event it is.
    pub events: &'static [&'static str],
    pub guard: &'static str,
    /// The points on the way to it, each with the branch that it needs.
    pub branches: &'static [(usize, usize)],
}

/// What the handlers did with one event.
#[derive(Default)]
pub(crate) struct Dispatch {
    machine: &'static str,
    /// Each state that was asked, and its answer.
    pub answers: Vec<(usize, Outcome<()>)>,
    /// The last time at each point.
    pub branches: Vec<Branch>,
    /// The last rule whose target was made.
    pub reached: Option<usize>,
    readings: Vec<(usize, Value)>,
}

pub(crate) struct Branch {
    pub point: usize,
    pub taken: usize,
    pub readings: Vec<Value>,
}

thread_local! {
    static DISPATCH: RefCell<Dispatch> = RefCell::default();
}

/// Collects what `M`'s handlers report during `handle`, which may drive other machines too.
pub(crate) fn record<M>(handle: impl FnOnce()) -> Dispatch {
    struct Restore(Dispatch);
    impl Drop for Restore {
        fn drop(&mut self) {
            DISPATCH.set(std::mem::take(&mut self.0));
        }
    }
    let _outer = Restore(DISPATCH.replace(Dispatch { machine: type_name::<M>(), ..Dispatch::default() }));
    handle();
    DISPATCH.take()
}

pub fn is_recorded<M>() -> bool {
    DISPATCH.with_borrow(|dispatch| dispatch.machine == type_name::<M>())
}

fn note<M>(change: impl FnOnce(&mut Dispatch)) {
    if is_recorded::<M>() {
        DISPATCH.with_borrow_mut(change);
    }
}

pub fn answer<M: crate::Described>(state: usize, outcome: &Outcome<M::State>) {
    let outcome = match outcome {
        Outcome::Handled => Outcome::Handled,
        Outcome::Super => Outcome::Super,
        Outcome::Transition(_) => Outcome::Transition(()),
    };
    note::<M>(|dispatch| dispatch.answers.push((state, outcome)));
}

pub fn branch<M>(point: usize, taken: usize) {
    note::<M>(|dispatch| {
        let readings = dispatch.readings.extract_if(.., |(at, _)| *at == point).map(|(_, reading)| reading).collect();
        dispatch.branches.retain(|earlier| earlier.point != point);
        dispatch.branches.push(Branch { point, taken, readings });
    });
}

pub fn test<M>(point: usize, holds: bool) -> bool {
    branch::<M>(point, holds.into());
    holds
}

pub fn reach<M>(rule: usize) {
    note::<M>(|dispatch| dispatch.reached = Some(rule));
}

/// `values` gives the value, and the operator and value that it was compared with.
pub fn read<M>(point: usize, name: &str, values: impl FnOnce() -> (Value, Option<(&'static str, Value)>)) {
    if !is_recorded::<M>() {
        return;
    }
    let reading = match values() {
        (Value::Null, _) => return,
        (value, None | Some((_, Value::Null))) => json!({"name": name, "value": value}),
        (value, Some((op, threshold))) => json!({"name": name, "value": value, "op": op, "threshold": threshold}),
    };
    note::<M>(|dispatch| dispatch.readings.push((point, reading)));
}

/// A side of a comparison. Method lookup finds [`Shown`] if it is `Debug`, and else [`Unshown`].
pub struct Operand<'a, T: ?Sized>(pub &'a T);

pub trait Shown {
    fn value(&self) -> Value;
}

impl<T: Debug + ?Sized> Shown for Operand<'_, T> {
    fn value(&self) -> Value {
        let text = format!("{:?}", self.0);
        let plain = serde_json::from_str(&text).ok().filter(|value: &Value| !value.is_array() && !value.is_object());
        plain.unwrap_or(Value::String(text))
    }
}

pub trait Unshown {
    fn value(&self) -> Value {
        Value::Null
    }
}

impl<T: ?Sized> Unshown for &Operand<'_, T> {}
