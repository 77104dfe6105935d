//! Charts in code, written in the shape of the tree that they build.

mod invoke;
mod node;
mod resolve;
mod rule;
mod tunable;

pub use invoke::Invoke;
pub use rule::{Rule, pop, push, stay, to};
pub use tunable::Tunable;

use crate::def::{Action, Defer, Depth, EventDef, Matching, Node, Semantics, StateDef, StateKind, Trigger};
use crate::{Literal, Nanos, Position};

/// A state with all that is inside it. Any state can be built as a chart or mounted in another.
///
/// ```
/// use statescope_core::{State, ms, to};
///
/// let chart = State::new("Hero")
///     .var("hp", 100)
///     .var("stamina", 20)
///     .global(to(".Dead").guard("hp <= 0"))
///     .initial("Alive")
///     .states([
///         State::new("Alive").initial("Idle").on("Damage", ".Hit").states([
///             State::new("Idle").on("Dodge", to("Roll").guard("stamina >= 10")),
///             State::new("Roll").after(ms(300), "Idle"),
///             State::new("Hit").defer("Dodge").after(ms(400), "Idle"),
///         ]),
///         State::new("Dead"),
///     ])
///     .build()?;
/// assert_eq!(chart.path(chart.find("Roll")?), "Alive/Roll");
/// # Ok::<(), statescope_core::BuildError>(())
/// ```
///
/// A target is `Sibling`, `Sibling.Child`, `.Child`, `#id`, `#id.Child`, or the tail of a path
/// with a `/` in it, such as `Move/Idle`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct State {
    pub(crate) def: StateDef,
    pub(crate) initial: Vec<String>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) children: Vec<State>,
    pub(crate) vars: Vec<(String, Literal)>,
    pub(crate) events: Vec<EventDef>,
    pub(crate) guards: Vec<String>,
    pub(crate) constants: Vec<(String, Literal)>,
    pub(crate) enums: Vec<(String, Vec<String>)>,
    pub(crate) buffers: Vec<Defer>,
    pub(crate) invoke: Vec<Invoke>,
    pub(crate) matching: Matching,
    pub(crate) semantics: Semantics,
}

impl State {
    /// A leaf, or a parent with one active child.
    pub fn new(name: impl Into<String>) -> Self {
        Self::default().named(name)
    }

    /// A state whose children, its regions or layers, are all active together.
    pub fn parallel(name: impl Into<String>) -> Self {
        Self::new(name).kind(StateKind::Parallel)
    }

    /// A final state: entering it finishes its parent.
    pub fn finish(name: impl Into<String>) -> Self {
        Self::new(name).kind(StateKind::Final)
    }

    /// A history node, a target that stands for what its parent remembers.
    /// [`initial`](Self::initial) gives its default, as a sibling's name.
    pub fn history(name: impl Into<String>, depth: Depth) -> Self {
        Self::new(name).kind(StateKind::History(depth))
    }

    fn kind(mut self, kind: StateKind) -> Self {
        self.def.kind = kind;
        self
    }

    /// The state's name.
    pub fn name(&self) -> &str {
        &self.def.name
    }

    /// Renames the state, to mount a sub-chart in several places.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.def.name = name.into();
        self
    }

    /// A name by which any rule can target this state, as `#id`.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.def.id = Some(id.into());
        self
    }

    /// Adds children.
    pub fn states(mut self, children: impl IntoIterator<Item = State>) -> Self {
        self.children.extend(children);
        self
    }

    /// The child that an entry continues to. Without it the first is used, with a warning.
    pub fn initial(mut self, child: impl Into<String>) -> Self {
        self.initial = vec![child.into()];
        self
    }

    /// Makes every plain entry restore the states that were active at the last exit.
    pub fn remember(mut self, depth: Depth) -> Self {
        self.def.remember = Some(depth);
        self
    }

    /// A rule for an event; `*` is every event.
    pub fn on(self, event: impl Into<String>, rule: impl Into<Rule>) -> Self {
        self.rule(Trigger::On(vec![event.into()]), rule.into())
    }

    /// A rule that is polled once a step.
    pub fn when(self, guard: impl Into<String>, rule: impl Into<Rule>) -> Self {
        self.rule(Trigger::When, rule.into().guard(guard))
    }

    /// A rule that is tried in every round of a chain, so the state can be passed through in one frame.
    pub fn always(self, rule: impl Into<Rule>) -> Self {
        self.rule(Trigger::Always, rule.into())
    }

    /// A rule that is due this long after the state's entry: a time, a constant, or a variable in ms that is read on entry.
    pub fn after(self, delay: impl Into<Tunable<Nanos>>, rule: impl Into<Rule>) -> Self {
        let (Tunable { value, name }, mut rule) = (delay.into(), rule.into());
        rule.def.delay_name = name;
        self.rule(Trigger::After(value), rule)
    }

    /// A rule for when a final child is entered, or all regions have finished.
    pub fn on_done(self, rule: impl Into<Rule>) -> Self {
        self.rule(Trigger::Done, rule.into())
    }

    /// On the root: a polled rule that outranks all others and ignores locks.
    pub fn global(self, rule: impl Into<Rule>) -> Self {
        self.rule(Trigger::When, rule.into().global())
    }

    /// On the root: a global rule that sees an event before any state does.
    pub fn global_on(self, event: impl Into<String>, rule: impl Into<Rule>) -> Self {
        self.on(event, rule.into().global())
    }

    pub(crate) fn rule(mut self, trigger: Trigger, mut rule: Rule) -> Self {
        rule.def.trigger = trigger;
        self.rules.push(rule);
        self
    }

    /// Holds an event that no rule of this state takes, and offers it again after the state exits.
    pub fn defer(mut self, event: impl Into<String>) -> Self {
        self.def.defer.push(Defer { event: event.into(), limit: None, limit_name: None });
        self
    }

    /// Like [`defer`](Self::defer), but the event expires once it has been held longer than `limit`.
    pub fn defer_for(mut self, event: impl Into<String>, limit: impl Into<Tunable<Nanos>>) -> Self {
        self.def.defer.push(Defer::limited(event.into(), limit.into()));
        self
    }

    /// Gives an event of the whole chart an input buffer: one that is sent and has no effect is offered again in each
    /// later step, until it is older than `limit` or a newer one replaces it.
    pub fn buffer(mut self, event: impl Into<String>, limit: impl Into<Tunable<Nanos>>) -> Self {
        self.buffers.push(Defer::limited(event.into(), limit.into()));
        self
    }

    /// Runs a task from the state's entry until it ends or the state exits.
    pub fn invoke(mut self, task: impl Into<Invoke>) -> Self {
        self.invoke.push(task.into());
        self
    }

    /// Declares a constant of the whole chart. Its name stands wherever a number or a time does; a time is in ms.
    pub fn constant(mut self, name: impl Into<String>, value: impl Into<Literal>) -> Self {
        self.constants.push((name.into(), value.into()));
        self
    }

    /// Lists the symbols that the variable, and the fields of events, with this name may take.
    pub fn one_of(mut self, name: impl Into<String>, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.enums.push((name.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// While this expression holds, only global and root rules can exit the state.
    pub fn lock(mut self, expression: impl Into<String>) -> Self {
        self.def.lock = Some(expression.into());
        self
    }

    /// A layer's first weight.
    pub fn weight(mut self, weight: impl Into<Tunable<f32>>) -> Self {
        let Tunable { value, name } = weight.into();
        (self.def.weight, self.def.weight_name) = (Some(value), name);
        self
    }

    /// Adds an action to run on entry. A name calls the code bound to it.
    pub fn entry(mut self, action: impl Into<Action>) -> Self {
        self.def.entry.push(action.into());
        self
    }

    /// Adds an action to run on exit. A name calls the code bound to it.
    pub fn exit(mut self, action: impl Into<Action>) -> Self {
        self.def.exit.push(action.into());
        self
    }

    /// A behaviour tree to run as this leaf's update. It is halted when the state exits.
    pub fn tree(mut self, tree: Node) -> Self {
        self.def.tree = Some(tree);
        self
    }

    /// Declares a variable of the whole chart. Its first value gives its type.
    pub fn var(mut self, name: impl Into<String>, first: impl Into<Literal>) -> Self {
        self.vars.push((name.into(), first.into()));
        self
    }

    /// Declares an event that no rule mentions, such as one that only code answers.
    pub fn event(mut self, name: impl Into<String>) -> Self {
        self.events.push(EventDef { name: name.into(), fields: Vec::new() });
        self
    }

    /// Declares a field of an event's payload, and its value when the sender gives none.
    pub fn field(mut self, event: impl Into<String>, name: impl Into<String>, default: impl Into<Literal>) -> Self {
        self.events.push(EventDef { name: event.into(), fields: vec![(name.into(), default.into())] });
        self
    }

    /// Declares a guard written in code, which expressions can then use like a bool.
    pub fn code_guard(mut self, name: impl Into<String>) -> Self {
        self.guards.push(name.into());
        self
    }

    /// Says where a file declares the state, for errors.
    pub fn at(mut self, position: Position) -> Self {
        self.def.position = Some(position);
        self
    }
}

impl Defer {
    pub(crate) fn limited(event: String, limit: Tunable<Nanos>) -> Self {
        Self { event, limit: Some(limit.value), limit_name: limit.name }
    }
}
