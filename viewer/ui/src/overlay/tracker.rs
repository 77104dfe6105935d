//! Reads a link's blocks as they come, for what the overlay shows.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use egui::Context;
use egui::mutex::Mutex;
use statescope_core::StateId;
use statescope_recorder::live::{Link, LinkEvent};
use statescope_trace::format::{Charts, Decoder};
use statescope_trace::{Frame, MachineId, Replica, Transition, Transitions, Visitor, World};

const SHOWN_TRANSITIONS: usize = 5;
/// A game that has recorded nothing for this long is between frames.
const IDLE_TIME: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Summary {
    pub status: MachineStatus,
    /// Newest first.
    pub transitions: Vec<TransitionRow>,
    /// Where the overlay was last drawn.
    pub repaint: Option<Context>,
}

#[derive(Clone, PartialEq)]
pub enum MachineStatus {
    /// The paths of its active leaves.
    Active(Vec<String>),
    /// Why there are none to show.
    Inactive(String),
}

#[derive(Clone, PartialEq)]
pub struct TransitionRow {
    pub frame: Frame,
    pub change: String,
    pub cause: String,
}

/// Keeps the summary up to date on a thread, until it is dropped.
pub fn spawn(link: Link, machine: String) -> Arc<Mutex<Summary>> {
    let status = MachineStatus::Inactive("reading the recorder's ring".to_owned());
    let summary = Arc::new(Mutex::new(Summary { status, transitions: Vec::new(), repaint: None }));
    let shared = Arc::downgrade(&summary);
    let thread = std::thread::Builder::new().name("statescope-overlay".into());
    if let Err(error) = thread.spawn(move || follow(&link, &machine, &shared)) {
        summary.lock().status = MachineStatus::Inactive(format!("cannot start a thread: {error}"));
    }
    summary
}

fn follow(link: &Link, name: &str, shared: &Weak<Mutex<Summary>>) {
    let recent = Mutex::new(BTreeMap::<MachineId, VecDeque<Transition>>::new());
    let mut transitions = Transitions::new(|transition: Transition| {
        if &*transition.name == name {
            let mut recent = recent.lock();
            let own = recent.entry(transition.machine).or_default();
            own.push_front(transition);
            own.truncate(SHOWN_TRANSITIONS);
        }
    });
    let (mut decoder, mut charts, mut failure) = (Decoder::default(), Charts::default(), None);
    while failure.is_none() && shared.strong_count() > 0 {
        match link.events().recv_timeout(IDLE_TIME) {
            Ok(LinkEvent::Block(block)) => {
                // This process wrote it, so it can be read. The summary waits for the status that follows the blocks.
                _ = decoder.read(&block, &mut charts, &mut transitions);
                continue;
            }
            Ok(LinkEvent::Disconnected(why)) => failure = Some(why),
            Ok(_) => {}
            // A transition is otherwise held back until the next frame, which a paused game does not begin.
            Err(_) => transitions.end_frame(decoder.world()),
        }
        let (status, rows) = describe(decoder.world(), name, &mut recent.lock());
        if let Some(summary) = shared.upgrade() {
            publish(&summary, failure.clone().map_or(status, MachineStatus::Inactive), rows);
        }
    }
}

/// The newest machine with this name, or else the newest that was destroyed. It forgets the transitions of others that were.
fn describe(
    world: &World,
    name: &str,
    recent: &mut BTreeMap<MachineId, VecDeque<Transition>>,
) -> (MachineStatus, Vec<TransitionRow>) {
    let known = world.machines().filter(|machine| &*machine.name == name).map(|machine| (machine.id, Some(machine)));
    let unknown = world.unknown_machines().filter(|machine| &*machine.name == name).map(|machine| (machine.id, None));
    let alive: BTreeMap<_, _> = known.chain(unknown).collect();
    let shown = alive.keys().next_back().or(recent.keys().next_back()).copied();
    recent.retain(|id, _| alive.contains_key(id) || Some(*id) == shown);

    let status = match shown.map(|id| alive.get(&id)) {
        None => MachineStatus::Inactive("no machine has this name".to_owned()),
        Some(None) => MachineStatus::Inactive("destroyed".to_owned()),
        Some(Some(None)) => MachineStatus::Inactive("unknown, as the trace has a gap".to_owned()),
        Some(Some(Some(Replica { snapshot, chart, .. }))) => {
            let paths: Vec<_> = snapshot.leaves(chart).map(|leaf| chart.place(leaf)).collect();
            if paths.is_empty() {
                MachineStatus::Inactive("in no state".to_owned())
            } else {
                MachineStatus::Active(paths)
            }
        }
    };
    (status, shown.and_then(|id| recent.get(&id)).into_iter().flatten().map(TransitionRow::of).collect())
}

fn publish(summary: &Mutex<Summary>, status: MachineStatus, transitions: Vec<TransitionRow>) {
    let mut summary = summary.lock();
    if (&summary.status, &summary.transitions) != (&status, &transitions) {
        (summary.status, summary.transitions) = (status, transitions);
        let repaint = summary.repaint.clone();
        drop(summary);
        if let Some(ctx) = repaint {
            ctx.request_repaint();
        }
    }
}

impl TransitionRow {
    fn of(transition: &Transition) -> Self {
        let names = |states: &[StateId]| {
            let names: Vec<_> = states.iter().map(|&state| transition.chart.short_path(state)).collect();
            if names.is_empty() { "-".to_owned() } else { names.join(", ") }
        };
        let change = format!("{} → {}", names(&transition.from), names(&transition.to));
        Self { frame: transition.frame, change, cause: transition.why() }
    }
}
