use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, PoisonError};

use statescope_core::Intervention;
use statescope_trace::MachineId;

/// How many interventions may wait for their machines' next steps.
const MAX_WAITING: usize = 1024;

/// What debuggers leave for the game's threads. Until one does, it costs those threads one load.
#[derive(Debug, Default)]
pub(crate) struct DebuggerInput {
    /// Whether a frame may begin only once the worker agrees.
    checks_frames: AtomicBool,
    /// Counts the interventions ever posted.
    posted: AtomicU32,
    waiting: Mutex<Vec<(MachineId, Intervention)>>,
}

impl DebuggerInput {
    #[inline]
    pub fn checks_frames(&self) -> bool {
        self.checks_frames.load(Relaxed)
    }

    pub fn set_checks_frames(&self, checks_frames: bool) {
        // Writers read the words around it all the time.
        if self.checks_frames() != checks_frames {
            self.checks_frames.store(checks_frames, Relaxed);
        }
    }

    /// Returns whether there was room, after dropping those for machines that are not `alive`.
    pub fn post(&self, to: MachineId, intervention: Intervention, alive: impl Fn(MachineId) -> bool) -> bool {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        if waiting.len() >= MAX_WAITING {
            waiting.retain(|(machine, _)| alive(*machine));
        }
        let has_room = waiting.len() < MAX_WAITING;
        if has_room {
            waiting.push((to, intervention));
            self.posted.fetch_add(1, Release);
        }
        has_room
    }

    /// A machine's oldest intervention. `seen` is how many had been posted when it last found none.
    #[inline]
    pub fn take(&self, machine: MachineId, seen: &mut u32) -> Option<Intervention> {
        if self.posted.load(Acquire) == *seen { None } else { self.search(machine, seen) }
    }

    #[cold]
    fn search(&self, machine: MachineId, seen: &mut u32) -> Option<Intervention> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let found = waiting.iter().position(|(to, _)| *to == machine);
        if found.is_none() {
            *seen = self.posted.load(Relaxed);
        }
        found.map(|index| waiting.remove(index).1)
    }
}
