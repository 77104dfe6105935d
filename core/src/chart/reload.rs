//! A chart names the one that replaces it, and each of its machines follows at its next call.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use super::Chart;
use crate::def::ChartDef;
use crate::{BuildError, Symbol};

#[derive(Debug, Default)]
pub(crate) struct ReloadLink {
    pub next: OnceLock<Arc<Chart>>,
    /// The code that is bound to the chart. Whoever sets `next` holds this lock.
    programs: Mutex<Vec<Weak<dyn Rebind>>>,
}

/// Code that must follow its chart to the next one.
pub(crate) trait Rebind: Send + Sync {
    /// Binds the same code to `next`. Nothing changes until the result is called.
    fn rebind(self: Arc<Self>, next: &Arc<Chart>) -> Result<Box<dyn FnOnce()>, BuildError>;
}

impl Chart {
    /// Moves every machine of this chart to `new`, each at the start of its next tick, step or dispatch. Returns the chart
    /// that they will run.
    ///
    /// States, timers, variables and events match by name, and stay as they are. An active state that is gone exits, and
    /// its nearest surviving parent enters its initial child. Each [`Program`](crate::Program) is bound again; if one
    /// cannot be, nothing changes.
    ///
    /// ```
    /// use statescope_core::{Machine, State, ms};
    ///
    /// let door = |time| {
    ///     let states = [State::new("Open").after(ms(time), "Shut"), State::new("Shut")];
    ///     State::new("Door").initial("Open").states(states).build()
    /// };
    /// let chart = door(5000)?;
    /// let mut machine = Machine::new(&chart);
    /// machine.tick(ms(400), &mut ());
    ///
    /// chart.reload(&*door(500)?)?;
    /// machine.tick(ms(100), &mut ());
    /// assert_eq!(machine.paths(), ["Shut"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reload(&self, new: &Self) -> Result<Arc<Self>, BuildError> {
        self.reload_def(ChartDef { sent_by_debugger: false, ..new.to_def() })
    }

    /// The same, from a definition.
    pub fn reload_def(&self, mut def: ChartDef) -> Result<Arc<Self>, BuildError> {
        let mut old = self;
        let programs = loop {
            let programs = old.programs();
            match old.reload.next.get() {
                Some(next) => old = next,
                None => break programs,
            }
        };
        // A game may hold symbols, so they keep their ids.
        let kept = (0..old.symbols.len()).filter_map(|index| old.symbol_text(Symbol::at(index))).map(String::from);
        let added = def.symbols.into_iter().filter(|text| old.known_symbol(text).is_none());
        def.symbols = kept.chain(added).collect();
        def.reloads = old.def.reloads.wrapping_add(1);
        let new = Self::new(def)?;
        let bound = programs.iter().filter_map(Weak::upgrade).map(|program| program.rebind(&new));
        for switch in bound.collect::<Result<Vec<_>, _>>()? {
            switch();
        }
        Ok(Arc::clone(old.reload.next.get_or_init(|| new)))
    }

    /// The chart that this one's machines run, or will at their next call: itself, unless it was reloaded.
    pub fn latest(self: &Arc<Self>) -> &Arc<Self> {
        std::iter::successors(Some(self), |chart| chart.reload.next.get()).last().unwrap_or(self)
    }

    /// Whether a debugger sent it to the game.
    pub fn is_from_debugger(&self) -> bool {
        self.def.sent_by_debugger
    }

    /// Has `program` follow this chart's reloads, those that have happened included.
    pub(crate) fn add_program(&self, program: Arc<dyn Rebind>) -> Result<(), BuildError> {
        let mut programs = self.programs();
        if let Some(next) = self.reload.next.get() {
            return program.rebind(next).map(|switch| switch());
        }
        if programs.len().is_power_of_two() {
            programs.retain(|program| program.strong_count() > 0);
        }
        programs.push(Arc::downgrade(&program));
        Ok(())
    }

    fn programs(&self) -> MutexGuard<'_, Vec<Weak<dyn Rebind>>> {
        self.reload.programs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
