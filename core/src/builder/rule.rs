use super::Tunable;
use crate::def::{Action, RuleDef, StackOp};
use crate::{Nanos, Position};

/// Where a rule goes and what it does. A target's name alone converts to one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Rule {
    pub(crate) def: RuleDef,
    pub(crate) targets: Vec<String>,
}

/// A transition to `target`.
pub fn to(target: impl Into<String>) -> Rule {
    stay().and(target)
}

/// A reaction: a rule that runs its actions and exits nothing, so it never loses.
pub fn stay() -> Rule {
    Rule::default()
}

/// A transition that also stacks the leaves that it leaves, for a later [`pop`].
pub fn push(target: impl Into<String>) -> Rule {
    let mut rule = to(target);
    rule.def.stack = Some(StackOp::Push);
    rule
}

/// A transition back to where the last [`push`] came from.
pub fn pop() -> Rule {
    let mut rule = stay();
    rule.def.stack = Some(StackOp::Pop);
    rule
}

impl Rule {
    /// Adds a target in another region.
    pub fn and(mut self, target: impl Into<String>) -> Self {
        self.targets.push(target.into());
        self
    }

    /// An expression that must hold, such as `stamina >= 10 && !In('Air')`. Several must all hold.
    pub fn guard(mut self, expression: impl Into<String>) -> Self {
        self.def.guard = Some(match self.def.guard {
            Some(earlier) => format!("({earlier}) && ({})", expression.into()),
            None => expression.into(),
        });
        self
    }

    /// Adds an action. A name calls the code bound to it.
    pub fn run(mut self, action: impl Into<Action>) -> Self {
        self.def.actions.push(action.into());
        self
    }

    /// Adds an action that stores the value of an expression.
    pub fn set(self, var: impl Into<String>, expression: impl Into<String>) -> Self {
        self.run(Action::set(var, expression))
    }

    /// Adds an action that raises an event.
    pub fn raise(self, event: impl Into<String>) -> Self {
        self.run(Action::raise(event))
    }

    /// A higher priority beats a lower one at any level but the global one. The default is 0.
    pub fn priority(mut self, priority: impl Into<Tunable<i32>>) -> Self {
        Tunable { value: self.def.priority, name: self.def.priority_name } = priority.into();
        self
    }

    /// Exits and enters the source even though the target is the source or inside it.
    pub fn reenter(mut self) -> Self {
        self.def.reenter = true;
        self
    }

    /// Blends from the old leaves to the new over this time; see [`Machine::blend`](crate::Machine::blend).
    pub fn fade(mut self, time: impl Into<Tunable<Nanos>>) -> Self {
        Tunable { value: self.def.fade, name: self.def.fade_name } = time.into();
        self
    }

    /// Says where a file declares the rule, for errors.
    pub fn at(mut self, position: Position) -> Self {
        self.def.position = Some(position);
        self
    }

    pub(crate) fn global(mut self) -> Self {
        self.def.global = true;
        self
    }
}

impl From<&str> for Rule {
    fn from(target: &str) -> Self {
        to(target)
    }
}

impl From<String> for Rule {
    fn from(target: String) -> Self {
        to(target)
    }
}

impl Action {
    /// Stores the value of an expression.
    pub fn set(var: impl Into<String>, expression: impl Into<String>) -> Self {
        Self::Set { var: var.into(), to: expression.into() }
    }

    /// Raises an event, which is offered later in the same chain.
    pub fn raise(event: impl Into<String>) -> Self {
        Self::Raise(event.into())
    }

    /// Schedules an event for this machine. [`Action::Cancel`] with the event's name drops it.
    ///
    /// The delay is a time, a constant, or a variable in ms.
    pub fn send(event: impl Into<String>, delay: impl Into<Tunable<Nanos>>) -> Self {
        let (event, Tunable { value, name }) = (event.into(), delay.into());
        Self::Send { id: Some(event.clone()), event, delay: value, delay_name: name, data: Vec::new() }
    }

    /// Sends an event to the machine whose entity the expression `to` gives; see [`Mailbox`](crate::Mailbox).
    pub fn send_to(event: impl Into<String>, to: impl Into<String>) -> Self {
        Self::SendTo { event: event.into(), to: to.into(), data: Vec::new() }
    }

    /// Calls the code bound to this name.
    pub fn call(name: impl Into<String>) -> Self {
        Self::Call(name.into())
    }

    /// Adds a parameter to a named action, or a field to an event: `Action::call("hit").with("damage", "LIGHT * 2")`.
    ///
    /// # Panics
    /// If the action is a `set`, a `cancel` or an `if`.
    #[must_use]
    pub fn with(self, name: impl Into<String>, expression: impl ToString) -> Self {
        let mut action = match self {
            Self::Call(name) => Self::CallWith { name, params: Vec::new() },
            Self::Raise(event) => Self::RaiseWith { event, data: Vec::new() },
            action => action,
        };
        match &mut action {
            Self::CallWith { params: fields, .. }
            | Self::RaiseWith { data: fields, .. }
            | Self::Send { data: fields, .. }
            | Self::SendTo { data: fields, .. } => fields.push((name.into(), expression.to_string())),
            other => panic!("`{other}` takes no parameters"),
        }
        action
    }
}

impl From<&str> for Action {
    fn from(name: &str) -> Self {
        Self::Call(name.to_owned())
    }
}
