use super::{Code, Context, Program};
use crate::def::Trigger;
use crate::{BuildError, Cx, Rule, State, to};

/// A flat machine as a table: a row for each transition, with its callback. The first state named is the initial one.
///
/// ```
/// use statescope_core::Table;
///
/// let program = Table::<Vec<&str>>::new("Door")
///     .row("Shut", "push", "Open", |sounds, _| sounds.push("creak"))
///     .row("Open", "pull", "Shut", |sounds, _| sounds.push("slam"))
///     .build()?;
///
/// let (mut door, mut sounds) = (program.spawn(), Vec::new());
/// door.dispatch("push", &mut sounds)?;
/// assert_eq!((door.paths(), sounds), (vec!["Open".to_owned()], vec!["creak"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Table<C: Context + ?Sized> {
    root: State,
    code: Code<C>,
}

impl<C: Context + ?Sized> Table<C> {
    /// An empty table.
    pub fn new(name: &str) -> Self {
        Self { root: State::new(name), code: Code::new() }
    }

    /// In `from`, `event` leads to `target`. The callback runs between the exit and the entry.
    pub fn row(
        mut self,
        from: &str,
        event: &str,
        target: &str,
        callback: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static,
    ) -> Self {
        let action = format!("{from}.{event}");
        let mut rule: Rule = to(target).run(action.as_str());
        rule.def.trigger = Trigger::On(vec![event.to_owned()]);
        self.state(from).rules.push(rule);
        _ = self.state(target);
        Self { code: self.code.action(&action, callback), ..self }
    }

    fn state(&mut self, name: &str) -> &mut State {
        let states = &mut self.root.children;
        let index = states.iter().position(|state| state.def.name == name).unwrap_or(states.len());
        if index == states.len() {
            states.push(State::new(name));
        }
        &mut states[index]
    }

    /// Builds the chart and binds the callbacks.
    pub fn build(mut self) -> Result<Program<C>, BuildError> {
        self.root.initial = self.root.children.first().map(|first| first.def.name.clone()).into_iter().collect();
        self.code.bind(&self.root.build()?)
    }
}
