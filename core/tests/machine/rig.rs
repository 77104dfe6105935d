//! Runs a machine and tells each call's records as one line, so that a test compares all of it, in order.
//!
//! `-A` and `+A` are an exit and an entry, `!a` is an action, `go:held(A)` is what became of an
//! event, and `A:lost(B)` what became of a rule of A's.

use std::collections::HashMap;

use statescope_core::{CandidateNo, Chart, EventId, Host, Literal, Loss, Machine, Problem, Record, State, StateId, ms};

/// Leaves with these names.
pub fn leaves<const N: usize>(names: [&str; N]) -> [State; N] {
    names.map(State::new)
}

/// A parent that starts at its first child.
pub fn parent<const N: usize>(name: &str, children: [State; N]) -> State {
    let first = children[0].name().to_owned();
    State::new(name).initial(first).states(children)
}

/// The message of a chart that does not build.
pub fn error(root: State) -> String {
    root.build().unwrap_err().to_string()
}

pub struct Rig<H = ()> {
    pub machine: Machine<Vec<Record>>,
    pub host: H,
    /// What starting did.
    pub started: String,
    teller: Teller,
}

impl Rig {
    pub fn new(root: State) -> Self {
        Self::with(root, ())
    }
}

impl<H: Host> Rig<H> {
    pub fn with(root: State, host: H) -> Self {
        let machine = Machine::new(&root.build().unwrap()).observed(Vec::new());
        let mut rig = Self { machine, host, started: String::new(), teller: Teller::default() };
        rig.started = rig.start();
        rig
    }

    /// What has happened since the last line.
    pub fn line(&mut self) -> String {
        self.teller.line(&mut self.machine)
    }

    pub fn start(&mut self) -> String {
        self.machine.start(&mut self.host);
        self.line()
    }

    pub fn stop(&mut self) -> String {
        self.machine.stop(&mut self.host);
        self.line()
    }

    pub fn tick(&mut self, millis: u64) -> String {
        self.machine.tick(ms(millis), &mut self.host);
        self.line()
    }

    pub fn dispatch(&mut self, event: &str) -> String {
        _ = self.machine.dispatch(event, &mut self.host);
        self.line()
    }

    /// Sends the events, which spaces separate.
    pub fn send(&mut self, events: &str) -> &mut Self {
        events.split(' ').for_each(|event| _ = self.machine.send(event));
        self
    }

    pub fn set(&mut self, var: &str, value: impl Into<Literal>) -> &mut Self {
        self.machine.set_named(var, value).unwrap();
        self
    }

    pub fn request(&mut self, target: &str) -> Result<&mut Self, Problem> {
        self.machine.request(target).map(|()| self)
    }
}

/// Remembers the names behind the ids that records use.
#[derive(Default)]
pub struct Teller {
    events: HashMap<EventId, String>,
    owners: HashMap<CandidateNo, String>,
}

impl Teller {
    pub fn line(&mut self, machine: &mut Machine<Vec<Record>>) -> String {
        let records = std::mem::take(machine.observer_mut());
        records.into_iter().filter_map(|record| self.word(machine.chart(), record)).collect::<Vec<_>>().join(" ")
    }

    fn word(&mut self, chart: &Chart, record: Record) -> Option<String> {
        let name = |state| chart.state_name(state);
        let lower = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
        match record {
            Record::Sent { id, kind, .. } => _ = self.events.insert(id, chart.event_name(kind)?.into()),
            Record::Proposed { no, rule } => _ = self.owners.insert(no, chart.rule_owner(rule).into()),
            Record::Considered { no, source, .. } => _ = self.owners.insert(no, name(source).into()),
            _ => {}
        }
        Some(match record {
            Record::Enter { state, .. } | Record::Exit { state } if state == StateId::ROOT => return None,
            Record::Enter { state, .. } => format!("+{}", name(state)),
            Record::Exit { state } => format!("-{}", name(state)),
            Record::Called { action } => format!("!{}", chart.symbol_text(action)?),
            Record::Held { id, holder } => format!("{}:held({})", self.events[&id], name(holder)),
            Record::Released { id } => format!("{}:released", self.events[&id]),
            Record::Kept { id, why } => format!("{}:kept({})", self.events[&id], lower(&why)),
            Record::Settled { id, fate } => format!("{}:{}", self.events[&id], lower(&fate)),
            Record::Refused { rule } => format!("{}:refused", chart.rule_owner(rule)),
            Record::NothingToPop { rule } => format!("{}:nothingtopop", chart.rule_owner(rule)),
            Record::FellBack { state, .. } => format!("{}:fellback", name(state)),
            Record::Lost { no, why } => {
                let why = match why {
                    Loss::Outranked(winner) => format!("lost({})", self.owners[&winner]),
                    Loss::Satisfied(rule) => format!("satisfied({})", chart.rule_owner(rule)),
                    Loss::Locked(state) => format!("locked({})", name(state)),
                    why => lower(&why),
                };
                format!("{}:{why}", self.owners[&no])
            }
            Record::Done | Record::Looped | Record::Intervened => lower(&record),
            _ => return None,
        })
    }
}
