//! A machine in an edited version of its chart.

use super::{read, repair, write};
use crate::{Chart, Life, Snapshot, StateId};

impl Snapshot {
    /// The same machine in another chart, matched by name, as far as it [fits](crate::Machine::load_what_fits).
    pub fn translate(&self, from: &Chart, to: &Chart) -> Self {
        let mut snapshot = self.by_names(from, to);
        repair::repair(to, &mut snapshot, &mut Vec::new());
        snapshot
    }

    /// The same, with no states but those that are active already, although a parent may then lack a child.
    pub(crate) fn translate_active(&self, from: &Chart, to: &Chart) -> Self {
        let mut snapshot = self.by_names(from, to);
        repair::repair_memory(to, &mut snapshot, &mut Vec::new());
        snapshot
    }

    fn by_names(&self, from: &Chart, to: &Chart) -> Self {
        let (mut snapshot, _) = read::snapshot(to, &write::saved(from, self));
        (snapshot.memory.position, snapshot.memory.facing) = (self.memory.position, self.memory.facing);
        self.keep_tuned_timers_spent(from, to, &mut snapshot);
        // A machine that has not started gets the new first value of each variable that the game has not written.
        for var in from.vars().filter(|_| self.memory.life == Life::New) {
            if self.memory.vars[var.index()] == from.first_values()[var.index()]
                && let Some(same) = to.known_var(from.var_name(var))
            {
                snapshot.memory.vars[same.index()] = to.first_values()[same.index()];
            }
        }
        snapshot
    }

    /// A save knows a timer by its delay. Here both charts are at hand, so one that was only tuned need not fire again.
    fn keep_tuned_timers_spent(&self, from: &Chart, to: &Chart, snapshot: &mut Self) {
        for active in self.active.iter().filter(|active| active.spent != 0) {
            let same =
                from.names_to(active.state).iter().try_fold(StateId::ROOT, |parent, name| to.child(parent, name));
            let Some(same) = snapshot.active.iter_mut().find(|other| Some(other.state) == same) else { continue };
            let (before, after) = (from.rules_of(active.state), to.rules_of(same.state));
            for (&before, &after) in before.iter().zip(after).filter(|_| before.len() == after.len()) {
                if let (Some((before, _)), Some((after, _))) =
                    (from.rule_timer(&self.memory, before), to.rule_timer(&snapshot.memory, after))
                {
                    same.spent |= (active.spent >> before & 1) << after;
                }
            }
        }
    }
}
