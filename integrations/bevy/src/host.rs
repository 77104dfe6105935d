//! Answers a chart's named guards and tasks with what the game's systems have said.

use statescope_core::{Cx, Host, Probe, Status, Symbol};

/// Symbols keep their ids when a chart is reloaded, so nothing here needs translating.
#[derive(Debug, Default)]
pub(crate) struct SystemHost {
    pub true_guards: Vec<Symbol>,
    /// The tasks that have started and whose end the machine has not seen, with what it will see.
    pub tasks: Vec<(Symbol, Status)>,
    /// Those that have not been reported yet.
    pub task_changes: Vec<(Symbol, TaskChange)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TaskChange {
    Started,
    Halted,
}

/// Most charts have no guard or task in code, so a machine has no [`SystemHost`] until it needs one.
pub(crate) struct LazyHost<'a>(pub &'a mut Option<Box<SystemHost>>);

impl Host for LazyHost<'_> {
    fn guard(&mut self, name: Symbol, _: &mut Probe<'_>) -> bool {
        self.0.as_ref().is_some_and(|host| host.true_guards.contains(&name))
    }

    fn task(&mut self, name: Symbol, cx: &mut Cx<'_>) -> Status {
        let host = self.0.get_or_insert_default();
        // A restored machine resumes a task that no system has been told of.
        let running = host.tasks.iter().position(|(task, _)| *task == name).filter(|_| cx.resumed());
        match running {
            Some(index) if host.tasks[index].1 != Status::Running => host.tasks.remove(index).1,
            Some(_) => Status::Running,
            None => {
                host.tasks.retain(|(task, _)| *task != name);
                host.tasks.push((name, Status::Running));
                host.task_changes.push((name, TaskChange::Started));
                Status::Running
            }
        }
    }

    fn halt(&mut self, name: Symbol, _: &mut Cx<'_>) {
        let host = self.0.get_or_insert_default();
        host.tasks.retain(|(task, _)| *task != name);
        host.task_changes.push((name, TaskChange::Halted));
    }
}
