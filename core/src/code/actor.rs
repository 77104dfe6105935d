use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use super::behaviour::{Behaviours, BoxedBehaviour};
use super::program::{ProgramData, StateCode};
use super::{Behaviour, Context, Program};
use crate::host::{Internal, StateHook};
use crate::{
    Answer, Cx, EventId, EventKey, Host, Literal, Machine, Observer, Probe, Problem, ProblemKind, SendError, Snapshot,
    StateId, Status, Symbol,
};

/// A [`Machine`] with its code and its behaviours' data, made by [`Program::spawn`].
///
/// Calls that may run code take the game's context. All others are the machine's own.
#[repr(C)] // What every tick reads comes first.
pub struct Actor<C: Context + ?Sized, O = ()> {
    pub(super) program: Program<C>,
    pub(super) behaviours: Behaviours<C>,
    pub(super) machine: Machine<O>,
}

impl<C: Context + ?Sized, O: Observer> Actor<C, O> {
    /// See [`Machine::observed`].
    pub fn observed<P: Observer>(self, observer: P) -> Actor<C, P> {
        Actor { program: self.program, behaviours: self.behaviours, machine: self.machine.observed(observer) }
    }

    #[inline]
    fn split<'a, 'g>(&'a mut self, game: &'a mut C::Of<'g>) -> (&'a mut Machine<O>, ActorHost<'a, 'g, C>) {
        if self.program.0.next.get().is_some() {
            self.follow_reloads(game);
        }
        self.machine_and_host(game)
    }

    /// The behaviours stay as they are, as each version of a program has the same ones in the same order.
    #[cold]
    fn follow_reloads(&mut self, game: &mut C::Of<'_>) {
        while let Some(next) = self.program.0.next.get().cloned() {
            // A machine that was ticked without its code has moved by itself.
            let is_behind = Arc::ptr_eq(self.machine.chart(), &self.program.0.chart);
            if is_behind {
                let (machine, mut host) = self.machine_and_host(game);
                machine.leave_for(&next.0.chart, &mut host);
            }
            self.program = next;
            if is_behind {
                let (machine, mut host) = self.machine_and_host(game);
                machine.enter_reloaded(&mut host);
            }
        }
    }

    #[inline]
    fn machine_and_host<'a, 'g>(&'a mut self, game: &'a mut C::Of<'g>) -> (&'a mut Machine<O>, ActorHost<'a, 'g, C>) {
        (&mut self.machine, ActorHost { bound: &self.program.0, behaviours: &mut self.behaviours, game })
    }

    /// See [`Machine::start`].
    pub fn start(&mut self, game: &mut C::Of<'_>) {
        let (machine, mut host) = self.split(game);
        machine.start(&mut host);
    }

    /// See [`Machine::stop`].
    pub fn stop(&mut self, game: &mut C::Of<'_>) {
        let (machine, mut host) = self.split(game);
        machine.stop(&mut host);
    }

    /// See [`Machine::tick`].
    #[inline]
    pub fn tick(&mut self, dt: Duration, game: &mut C::Of<'_>) {
        let (machine, mut host) = self.split(game);
        machine.tick(dt, &mut host);
    }

    /// See [`Machine::step`].
    pub fn step(&mut self, game: &mut C::Of<'_>) {
        let (machine, mut host) = self.split(game);
        machine.step(&mut host);
    }

    /// See [`Machine::dispatch`].
    #[inline]
    pub fn dispatch(&mut self, event: impl EventKey, game: &mut C::Of<'_>) -> Result<EventId, SendError> {
        let (machine, mut host) = self.split(game);
        machine.dispatch(event, &mut host)
    }

    /// See [`Machine::dispatch_with`].
    pub fn dispatch_with(
        &mut self,
        event: impl EventKey,
        fields: &[(&str, Literal)],
        game: &mut C::Of<'_>,
    ) -> Result<EventId, SendError> {
        let (machine, mut host) = self.split(game);
        machine.dispatch_with(event, fields, &mut host)
    }

    /// This machine's copy of the behaviour of this type on `state`: to inspect it, or to save and restore its data.
    pub fn behaviour_mut<B: Behaviour<C>>(&mut self, state: StateId) -> Option<&mut B> {
        let own = self.program.0.behaviours.iter().zip(&mut self.behaviours).filter(|((bound, _), _)| *bound == state);
        own.into_iter().find_map(|(_, behaviour)| (&mut **behaviour as &mut dyn Any).downcast_mut())
    }
}

/// A machine and its behaviours' data at one hook, for rollback; see [`Actor::checkpoint`].
pub struct Checkpoint<C: Context + ?Sized> {
    program: Program<C>,
    snapshot: Snapshot,
    behaviours: Behaviours<C>,
}

impl<C: Context + ?Sized, O: Observer> Actor<C, O> {
    /// A copy of the machine and of its behaviours' data.
    pub fn checkpoint(&self) -> Checkpoint<C> {
        let behaviours = self.behaviours.iter().map(|behaviour| behaviour.boxed()).collect();
        Checkpoint { program: self.program.clone(), snapshot: self.snapshot(), behaviours }
    }

    /// Returns to a checkpoint of any actor of the same [`Program`], even from before a reload. No `enter` or `exit` is called.
    pub fn roll_back(&mut self, checkpoint: &Checkpoint<C>) -> Result<(), Problem> {
        if Arc::ptr_eq(&self.program.0, &checkpoint.program.0) {
            self.machine.restore(&checkpoint.snapshot)?;
        } else if Arc::ptr_eq(&self.program.0.bindings, &checkpoint.program.0.bindings) {
            self.machine.restore(&checkpoint.snapshot.translate(&checkpoint.program.0.chart, self.machine.chart()))?;
        } else {
            return Err(Problem::new("the checkpoint is from another program").with_kind(ProblemKind::WrongChart));
        }
        self.behaviours = checkpoint.behaviours.iter().map(|behaviour| behaviour.boxed()).collect();
        Ok(())
    }
}

impl<C: Context + ?Sized, O> fmt::Debug for Actor<C, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine.fmt(f)
    }
}

impl<C: Context + ?Sized, O> Deref for Actor<C, O> {
    type Target = Machine<O>;
    fn deref(&self) -> &Machine<O> {
        &self.machine
    }
}

impl<C: Context + ?Sized, O> DerefMut for Actor<C, O> {
    fn deref_mut(&mut self) -> &mut Machine<O> {
        &mut self.machine
    }
}

impl<C: Context + ?Sized, O> AsMut<Machine<O>> for Actor<C, O> {
    fn as_mut(&mut self) -> &mut Machine<O> {
        &mut self.machine
    }
}

/// The host for one call.
struct ActorHost<'a, 'g, C: Context + ?Sized> {
    bound: &'a ProgramData<C>,
    behaviours: &'a mut [BoxedBehaviour<C>],
    game: &'a mut C::Of<'g>,
}

impl<C: Context + ?Sized> ActorHost<'_, '_, C> {
    /// Runs a state's code in the order bound, up to the first item that takes an event.
    fn run(&mut self, hook: StateHook, cx: &mut Cx<'_>) -> Answer {
        for code in &self.bound.states[hook as usize][cx.state().index()] {
            let answer = match code {
                StateCode::Behaviour(index) => self.behaviours[*index].call(hook, self.game, cx),
                StateCode::EventClosure(code) => code(self.game, cx),
                StateCode::Closure(code) => {
                    code(self.game, cx);
                    Answer::Ignored
                }
            };
            if answer != Answer::Ignored {
                return answer;
            }
        }
        Answer::Ignored
    }
}

impl<C: Context + ?Sized> Host for ActorHost<'_, '_, C> {
    #[inline(always)]
    fn enter(&mut self, cx: &mut Cx<'_>) {
        self.run(StateHook::Enter, cx);
    }

    #[inline(always)]
    fn update(&mut self, cx: &mut Cx<'_>) {
        self.run(StateHook::Update, cx);
    }

    #[inline(always)]
    fn has_code(&self, state: StateId, hook: StateHook, _: Internal) -> bool {
        self.bound.states[hook as usize].get(state.index()).is_some_and(|code| !code.is_empty())
    }

    #[inline(always)]
    fn ancestors_without_update(&self, leaf: StateId, _: Internal) -> u8 {
        self.bound.ancestors_without_update.get(leaf.index()).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn follows_reloads_itself(&self, _: Internal) -> bool {
        true
    }

    #[inline(always)]
    fn exit(&mut self, cx: &mut Cx<'_>) {
        self.run(StateHook::Exit, cx);
    }

    #[inline(always)]
    fn event(&mut self, cx: &mut Cx<'_>) -> Answer {
        self.run(StateHook::Event, cx)
    }

    fn action(&mut self, name: Symbol, cx: &mut Cx<'_>) {
        if let Some(code) = self.bound.actions.get(cx.chart(), name, cx.state()) {
            code(self.game, cx);
        }
    }

    fn guard(&mut self, name: Symbol, probe: &mut Probe<'_>) -> bool {
        self.bound.guards.get(probe.chart(), name, probe.state()).is_some_and(|code| code(self.game, probe))
    }

    fn task(&mut self, name: Symbol, cx: &mut Cx<'_>) -> Status {
        self.bound.tasks.get(cx.chart(), name, cx.state()).map_or(Status::Failure, |code| code(self.game, cx))
    }

    fn halt(&mut self, name: Symbol, cx: &mut Cx<'_>) {
        if let Some(code) = self.bound.halts.get(cx.chart(), name, cx.state()) {
            code(self.game, cx);
        }
    }
}
