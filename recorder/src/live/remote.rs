use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, PoisonError};

use statescope_core::Intervention;

use statescope_trace::MachineId;

/// How many interventions may wait for their machines' next steps.
const WAITING: usize = 1024;

/// What debuggers leave for the game's threads. Until one does, it costs those threads one load.
#[derive(Debug, Default)]
pub(crate) struct Remote {
    /// Whether a frame may begin only once the worker agrees.
    gated: AtomicBool,
    /// Counts the interventions ever posted.
    posted: AtomicU32,
    mail: Mutex<Vec<(MachineId, Intervention)>>,
}

impl Remote {
    #[inline]
    pub fn is_gated(&self) -> bool {
        self.gated.load(Relaxed)
    }

    pub(super) fn set_gated(&self, gated: bool) {
        // Writers read the words around it all the time.
        if self.is_gated() != gated {
            self.gated.store(gated, Relaxed);
        }
    }

    /// Returns whether there was room, once the mail of machines that are not `alive` is gone.
    pub(super) fn post(&self, to: MachineId, intervention: Intervention, alive: impl Fn(MachineId) -> bool) -> bool {
        let mut mail = self.mail.lock().unwrap_or_else(PoisonError::into_inner);
        if mail.len() >= WAITING {
            mail.retain(|(machine, _)| alive(*machine));
        }
        let has_room = mail.len() < WAITING;
        if has_room {
            mail.push((to, intervention));
            self.posted.fetch_add(1, Release);
        }
        has_room
    }

    /// A machine's oldest intervention. `read` is how many had been posted when it last found none.
    #[inline]
    pub fn take(&self, machine: MachineId, read: &mut u32) -> Option<Intervention> {
        if self.posted.load(Acquire) == *read { None } else { self.search(machine, read) }
    }

    #[cold]
    fn search(&self, machine: MachineId, read: &mut u32) -> Option<Intervention> {
        let mut mail = self.mail.lock().unwrap_or_else(PoisonError::into_inner);
        let found = mail.iter().position(|(to, _)| *to == machine);
        if found.is_none() {
            *read = self.posted.load(Relaxed);
        }
        found.map(|index| mail.remove(index).1)
    }
}
