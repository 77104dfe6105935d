//! The game's code as types and closures, bound to a chart by name.

mod actor;
mod behaviour;
mod program;
mod table;

use std::sync::Arc;

pub use actor::{Actor, Checkpoint};
pub use behaviour::{Behaviour, Context, Hooks};
pub use program::Program;
pub use table::Table;

use self::behaviour::AnyBehaviour;
use crate::{Answer, Cx, Probe, Status};

/// Code that is given the game and the machine, and answers with an `R`.
type CodeFn<C, R> = Arc<dyn Fn(&mut <C as Context>::Of<'_>, &mut Cx<'_>) -> R + Send + Sync>;
type GuardFn<C> = Arc<dyn Fn(&<C as Context>::Of<'_>, &mut Probe<'_>) -> bool + Send + Sync>;

/// One piece of code, with the name that it is bound to.
struct Binding<C: Context + ?Sized> {
    /// The path of the sub-chart that it was mounted on, if it was.
    scope: Option<String>,
    name: String,
    item: CodeItem<C>,
}

enum CodeItem<C: Context + ?Sized> {
    Behaviour(Box<dyn AnyBehaviour<C>>),
    Enter(CodeFn<C, ()>),
    Update(CodeFn<C, ()>),
    Exit(CodeFn<C, ()>),
    Event(CodeFn<C, Answer>),
    Action(CodeFn<C, ()>),
    Guard(GuardFn<C>),
    Task(CodeFn<C, Status>),
    Halt(CodeFn<C, ()>),
}

/// Collects the code for a chart. `C` is what that code is given of the game; see [`Context`].
///
/// States are named by any unambiguous tail of their path, and the root by `""`.
///
/// ```
/// use statescope_core::{Code, State, ms, to};
///
/// #[derive(Default)]
/// struct Body { x: f32, dust: u32 }
///
/// let chart = State::new("Runner")
///     .initial("Idle")
///     .states([State::new("Idle").on("Go", to("Run").run("dust")), State::new("Run")])
///     .build()?;
/// let program = Code::<Body>::new()
///     .action("dust", |body, _| body.dust += 1)
///     .update("Run", |body, cx| body.x += 4.0 * cx.dt().as_secs_f32())
///     .bind(&chart)?;
///
/// let (mut runner, mut body) = (program.spawn(), Body::default());
/// runner.send("Go")?;
/// runner.tick(ms(500), &mut body);
/// assert_eq!((body.x, body.dust), (2.0, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Code<C: Context + ?Sized> {
    bindings: Vec<Binding<C>>,
}

impl<C: Context + ?Sized> Default for Code<C> {
    fn default() -> Self {
        Self { bindings: Vec::new() }
    }
}

impl<C: Context + ?Sized> Code<C> {
    /// No code yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, name: &str, item: CodeItem<C>) -> Self {
        self.bindings.push(Binding { scope: None, name: name.to_owned(), item });
        self
    }

    /// Gives a state a behaviour. Each machine gets a clone of it to keep its own data in.
    pub fn behaviour(self, state: impl AsRef<str>, behaviour: impl Behaviour<C>) -> Self {
        self.with(state.as_ref(), CodeItem::Behaviour(Box::new(behaviour)))
    }

    /// Runs when a state is entered.
    pub fn enter(
        self,
        state: impl AsRef<str>,
        code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.with(state.as_ref(), CodeItem::Enter(Arc::new(code)))
    }

    /// Runs at the end of each tick while a state is active.
    pub fn update(
        self,
        state: impl AsRef<str>,
        code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.with(state.as_ref(), CodeItem::Update(Arc::new(code)))
    }

    /// Runs when a state exits.
    pub fn exit(
        self,
        state: impl AsRef<str>,
        code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.with(state.as_ref(), CodeItem::Exit(Arc::new(code)))
    }

    /// Answers an event that reached a state and that none of its rules took.
    pub fn event(
        self,
        state: impl AsRef<str>,
        code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) -> Answer + Send + Sync + 'static,
    ) -> Self {
        self.with(state.as_ref(), CodeItem::Event(Arc::new(code)))
    }

    /// Supplies a named action.
    pub fn action(self, name: &str, code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static) -> Self {
        self.with(name, CodeItem::Action(Arc::new(code)))
    }

    /// Supplies a named guard. Use [`Probe::compare`] so that the debugger can show its values.
    pub fn guard(self, name: &str, code: impl Fn(&C::Of<'_>, &mut Probe<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.with(name, CodeItem::Guard(Arc::new(code)))
    }

    /// Supplies a task of a behaviour tree, or one that a state invokes.
    pub fn task(
        self,
        name: &str,
        code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) -> Status + Send + Sync + 'static,
    ) -> Self {
        self.with(name, CodeItem::Task(Arc::new(code)))
    }

    /// Runs when a task is abandoned while it is running.
    pub fn halt(self, task: &str, code: impl Fn(&mut C::Of<'_>, &mut Cx<'_>) + Send + Sync + 'static) -> Self {
        self.with(task, CodeItem::Halt(Arc::new(code)))
    }

    /// Adds a sub-chart's code, for the copy of it at `state`. Its names apply only inside that copy.
    pub fn mount(mut self, state: &str, code: Self) -> Self {
        self.bindings.extend(code.bindings.into_iter().map(|binding| {
            let scope = binding.scope.map_or_else(|| state.to_owned(), |inner| format!("{state}/{inner}"));
            Binding { scope: Some(scope), ..binding }
        }));
        self
    }
}
