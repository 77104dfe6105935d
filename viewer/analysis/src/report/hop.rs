use statescope_core::{EventId, Record, StateId};

/// One round of a chain: the winners of an arbitration, and what they did together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hop {
    /// Which of the frame's steps, from 1.
    pub step: usize,
    /// Whether it starts or stops the machine.
    pub starts_or_stops: bool,
    /// Positions among the report's candidates. Another engine may name none.
    pub winners: Vec<usize>,
    /// The event that was offered just before.
    pub offered: Option<EventId>,
    /// In order.
    pub exited: Vec<StateId>,
    /// In order.
    pub entered: Vec<StateId>,
    /// The events that it raised, scheduled or released.
    pub caused: Vec<EventId>,
}

/// Groups a frame's records into hops.
#[derive(Clone, Debug, Default)]
pub(super) struct Hops {
    pub list: Vec<Hop>,
    open: bool,
    offered: Option<EventId>,
    sent: Option<EventId>,
}

impl Hops {
    /// `winner` is the position of the candidate that a `Won` is about.
    pub fn hear(&mut self, record: Record, step: usize, winner: Option<usize>) {
        let last = self.list.last().filter(|_| self.open);
        let begins = match record {
            Record::Start | Record::Stop => true,
            Record::Won { .. } => last.is_none_or(|hop| !(hop.exited.is_empty() && hop.entered.is_empty())),
            Record::Exit { .. } => last.is_none_or(|hop| !hop.entered.is_empty()),
            Record::Enter { .. } => last.is_none(),
            _ => false,
        };
        if begins {
            self.list.push(Hop {
                step,
                starts_or_stops: record.begins_step(),
                offered: self.offered.take(),
                ..Hop::default()
            });
            self.open = true;
        }
        match (record, self.list.last_mut().filter(|_| self.open)) {
            (Record::Won { .. }, Some(hop)) => hop.winners.extend(winner),
            (Record::Exit { state }, Some(hop)) => hop.exited.push(state),
            (Record::Enter { state, .. }, Some(hop)) => hop.entered.push(state),
            (Record::Sent { id, raised: true, .. } | Record::Released { id }, Some(hop)) => hop.caused.push(id),
            (Record::Sent { id, .. }, _) => self.sent = Some(id),
            (Record::Scheduled { .. }, Some(hop)) => hop.caused.extend(self.sent),
            (Record::Offered { id }, _) => (self.open, self.offered) = (false, Some(id)),
            (Record::Tick { .. } | Record::Step | Record::Proposed { .. } | Record::Considered { .. }, _) => {
                self.open = false
            }
            _ => {}
        }
    }
}
