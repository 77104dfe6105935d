use crate::{Answer, Callback, Cx, Probe, StateId, Status, Symbol};

/// The game's side of a machine, supplied with each call so that it can borrow.
///
/// Most games use [`Code`](crate::Code), which implements this with types and closures bound by
/// name. Implement it yourself for static dispatch. `()` is a host with no code.
#[allow(unused_variables)]
pub trait Host {
    /// [`Cx::state`] was entered, after its entry actions.
    #[inline]
    fn enter(&mut self, cx: &mut Cx<'_>) {}

    /// [`Cx::state`] is active at the end of a tick.
    #[inline]
    fn update(&mut self, cx: &mut Cx<'_>) {}

    /// Whether this callback may do anything for `state`.
    #[doc(hidden)]
    #[inline]
    fn has_code(&self, state: StateId, hook: StateHook, _: Internal) -> bool {
        true
    }

    /// How many of the states above `leaf`, from the root down, do nothing in `update`. A tick skips those.
    #[doc(hidden)]
    #[inline]
    fn ancestors_without_update(&self, leaf: StateId, _: Internal) -> u8 {
        0
    }

    /// Whether the caller has moved the machine to its latest chart, as code that is bound by ids must move with it.
    #[doc(hidden)]
    #[inline]
    fn follows_reloads_itself(&self, _: Internal) -> bool {
        false
    }

    /// [`Cx::state`] exits, before its exit actions.
    #[inline]
    fn exit(&mut self, cx: &mut Cx<'_>) {}

    /// An event reached [`Cx::state`], and none of that state's rules took it.
    #[inline]
    fn event(&mut self, cx: &mut Cx<'_>) -> Answer {
        Answer::Ignored
    }

    /// A named action runs.
    #[inline]
    fn action(&mut self, name: Symbol, cx: &mut Cx<'_>) {}

    /// Whether a named guard holds.
    #[inline]
    fn guard(&mut self, name: Symbol, probe: &mut Probe<'_>) -> bool {
        false
    }

    /// A task of a behaviour tree runs.
    #[inline]
    fn task(&mut self, name: Symbol, cx: &mut Cx<'_>) -> Status {
        Status::Failure
    }

    /// A task that was running is abandoned.
    #[inline]
    fn halt(&mut self, name: Symbol, cx: &mut Cx<'_>) {}
}

impl Host for () {}

/// No other crate can name this, so none can call or override a method that takes it.
pub struct Internal;

/// One of the callbacks that every state has.
#[derive(Clone, Copy)]
pub enum StateHook {
    Enter,
    Update,
    Exit,
    Event,
}

impl From<StateHook> for Callback {
    #[inline(always)]
    fn from(hook: StateHook) -> Self {
        match hook {
            StateHook::Enter => Self::Enter,
            StateHook::Update => Self::Update,
            StateHook::Exit => Self::Exit,
            StateHook::Event => Self::Event,
        }
    }
}
