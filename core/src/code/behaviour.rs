use std::any::Any;

use smallbox::{SmallBox, smallbox, space};
use smallvec::SmallVec;

use crate::host::StateHook;
use crate::memory::INLINE;
use crate::{Answer, Cx};

/// What a machine's code is given of the game.
///
/// Any type without a lifetime is its own context. For one that borrows, such as a struct of
/// references from an ECS query, declare a context with [`context!`](crate::context).
pub trait Context: 'static {
    /// The type that the code receives.
    type Of<'a>;
}

impl<T: 'static> Context for T {
    type Of<'a> = T;
}

/// Declares a [`Context`] whose data borrows.
///
/// ```
/// use statescope_core::{Code, context};
///
/// struct Body<'a> { x: &'a mut f32 }
/// context!(BodyContext = for<'a> Body<'a>);
///
/// let code = Code::<BodyContext>::new().update("Run", |body, _| *body.x += 1.0);
/// ```
#[macro_export]
macro_rules! context {
    ($(#[$meta:meta])* $vis:vis $name:ident = for<$lifetime:lifetime> $data:ty) => {
        $(#[$meta])*
        // Being unsized keeps it apart from the types that are their own context.
        $vis struct $name([()]);

        impl $crate::Context for $name {
            type Of<$lifetime> = $data;
        }
    };
}

/// A state's code, with data of its own in each machine. It knows nothing of where it is mounted.
#[allow(unused_variables)]
pub trait Behaviour<C: Context + ?Sized>: Clone + Send + Sync + 'static {
    /// The state was entered.
    fn enter(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) {}

    /// The state is active at the end of a tick.
    fn update(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) {}

    /// The state exits.
    fn exit(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) {}

    /// An event reached the state, and none of its rules took it.
    fn event(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) -> Answer {
        Answer::Ignored
    }
}

/// A behaviour with up to two words of data needs no allocation.
pub(super) type BoxedBehaviour<C> = SmallBox<dyn AnyBehaviour<C>, space::S2>;

/// The behaviours of one machine.
pub(super) type Behaviours<C> = SmallVec<[BoxedBehaviour<C>; INLINE]>;

/// A [`Behaviour`] behind a pointer.
pub(super) trait AnyBehaviour<C: Context + ?Sized>: Any + Send + Sync {
    fn call(&mut self, hook: StateHook, game: &mut C::Of<'_>, cx: &mut Cx<'_>) -> Answer;
    fn boxed(&self) -> BoxedBehaviour<C>;
}

impl<C: Context + ?Sized, B: Behaviour<C>> AnyBehaviour<C> for B {
    fn call(&mut self, hook: StateHook, game: &mut C::Of<'_>, cx: &mut Cx<'_>) -> Answer {
        match hook {
            StateHook::Enter => self.enter(game, cx),
            StateHook::Update => self.update(game, cx),
            StateHook::Exit => self.exit(game, cx),
            StateHook::Event => return self.event(game, cx),
        }
        Answer::Ignored
    }

    fn boxed(&self) -> BoxedBehaviour<C> {
        smallbox!(self.clone())
    }
}

type Hook<C, D, R> = fn(&mut D, &mut <C as Context>::Of<'_>, &mut Cx<'_>) -> R;

/// A [`Behaviour`] made of closures that share some data, of which each machine has its own.
///
/// ```
/// use statescope_core::{Code, Hooks};
///
/// let charge = Hooks::<Vec<u32>, u32>::new(0)
///     .update(|ticks, _, _| *ticks += 1)
///     .exit(|ticks, shots, _| shots.push(std::mem::take(ticks)));
/// let code = Code::new().behaviour("Charge", charge);
/// # let _: Code<Vec<u32>> = code;
/// ```
#[must_use]
pub struct Hooks<C: Context + ?Sized, D> {
    /// The data.
    pub data: D,
    enter: Hook<C, D, ()>,
    update: Hook<C, D, ()>,
    exit: Hook<C, D, ()>,
    event: Hook<C, D, Answer>,
}

impl<C: Context + ?Sized, D> Hooks<C, D> {
    /// No closures yet; each machine starts with a clone of `data`.
    pub fn new(data: D) -> Self {
        Self { data, enter: |_, _, _| {}, update: |_, _, _| {}, exit: |_, _, _| {}, event: |_, _, _| Answer::Ignored }
    }

    /// See [`Behaviour::enter`].
    pub fn enter(self, enter: Hook<C, D, ()>) -> Self {
        Self { enter, ..self }
    }

    /// See [`Behaviour::update`].
    pub fn update(self, update: Hook<C, D, ()>) -> Self {
        Self { update, ..self }
    }

    /// See [`Behaviour::exit`].
    pub fn exit(self, exit: Hook<C, D, ()>) -> Self {
        Self { exit, ..self }
    }

    /// See [`Behaviour::event`].
    pub fn event(self, event: Hook<C, D, Answer>) -> Self {
        Self { event, ..self }
    }
}

impl<C: Context + ?Sized, D: Clone> Clone for Hooks<C, D> {
    fn clone(&self) -> Self {
        Self { data: self.data.clone(), ..*self }
    }
}

impl<C: Context + ?Sized, D: Clone + Send + Sync + 'static> Behaviour<C> for Hooks<C, D> {
    fn enter(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) {
        (self.enter)(&mut self.data, game, cx);
    }

    fn update(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) {
        (self.update)(&mut self.data, game, cx);
    }

    fn exit(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) {
        (self.exit)(&mut self.data, game, cx);
    }

    fn event(&mut self, game: &mut C::Of<'_>, cx: &mut Cx<'_>) -> Answer {
        (self.event)(&mut self.data, game, cx)
    }
}
