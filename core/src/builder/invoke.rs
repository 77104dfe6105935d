use super::Rule;

/// A task that a state [invokes](crate::State::invoke). Its name alone converts to one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Invoke {
    pub(crate) src: String,
    pub(crate) id: Option<String>,
    pub(crate) on_done: Vec<Rule>,
    pub(crate) on_error: Vec<Rule>,
}

impl Invoke {
    /// The task that is bound to this name with [`Code::task`](crate::Code::task).
    pub fn new(src: impl Into<String>) -> Self {
        Self { src: src.into(), id: None, on_done: Vec::new(), on_error: Vec::new() }
    }

    /// Names the events of its end, `done.invoke.ID` and `error.invoke.ID`. The default is the task's name.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Adds a rule for when it succeeds.
    pub fn on_done(mut self, rule: impl Into<Rule>) -> Self {
        self.on_done.push(rule.into());
        self
    }

    /// Adds a rule for when it fails.
    pub fn on_error(mut self, rule: impl Into<Rule>) -> Self {
        self.on_error.push(rule.into());
        self
    }
}

impl From<&str> for Invoke {
    fn from(src: &str) -> Self {
        Self::new(src)
    }
}
