use rustc_hash::{FxHashMap, FxHashSet};

use super::{Code, Context, Program};
use crate::def::Trigger;
use crate::{BuildError, Cx, Problem, Rule, State, to};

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
    /// By name, a state's position among the root's children.
    positions: FxHashMap<String, usize>,
    rows: FxHashSet<(usize, String)>,
    code: Code<C>,
    problems: Vec<Problem>,
}

impl<C: Context + ?Sized> Table<C> {
    /// An empty table.
    pub fn new(name: &str) -> Self {
        let (positions, rows) = Default::default();
        Self { root: State::new(name), positions, rows, code: Code::new(), problems: Vec::new() }
    }

    /// In `from`, `event` leads to `target`. The callback runs between the exit and the entry.
    pub fn row(
        mut self,
        from: &str,
        event: &str,
        target: &str,
        callback: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static,
    ) -> Self {
        let [source, _] = [from, target].map(|name| self.position(name));
        if !self.rows.insert((source, event.to_owned())) {
            let problem = Problem::new(format!("two rows are for the event {event:?}")).help("remove one of them");
            self.problems.push(problem.at(from, None));
        }
        let action = format!("{from} on {event}");
        let mut rule: Rule = to(target).run(action.as_str());
        rule.def.trigger = Trigger::On(vec![event.to_owned()]);
        self.root.children[source].rules.push(rule);
        Self { code: self.code.action(&action, callback), ..self }
    }

    fn position(&mut self, name: &str) -> usize {
        *self.positions.entry(name.to_owned()).or_insert_with(|| {
            self.root.children.push(State::new(name));
            self.root.children.len() - 1
        })
    }

    /// Builds the chart and binds the callbacks.
    pub fn build(mut self) -> Result<Program<C>, BuildError> {
        BuildError::check(self.problems)?;
        self.root.initial = self.root.children.first().map(|first| first.def.name.clone()).into_iter().collect();
        self.code.bind(&self.root.build()?)
    }
}
