//! A running machine by names instead of ids, for save games.

mod read;
mod write;

use serde::{Deserialize, Serialize};

use crate::def::NodeKind;
use crate::{Chart, EventId, Life, Machine, Nanos, NodeId, Observer, Problem, StateId, Status};

/// A running machine in a form that outlives its chart's ids. Write it with any serde format.
///
/// It loads into a chart whose states, rules and variables were reordered or added to. For
/// rollback within one run, a [`Snapshot`](crate::Snapshot) is cheaper.
///
/// ```
/// use statescope_core::{Machine, Saved, State};
///
/// let door = State::new("Door").initial("Shut").states([State::new("Shut").on("Push", "Open"), State::new("Open")]);
/// let mut old = Machine::new(&door.clone().build()?);
/// old.dispatch("Push", &mut ())?;
/// let file = serde_json::to_string(&old.save())?;
///
/// let mut new = Machine::new(&door.states([State::new("Broken")]).build()?);
/// new.load(&serde_json::from_str::<Saved>(&file)?)?;
/// assert_eq!(new.paths(), ["Open"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// Formats that do not describe themselves rule out untagged enums and skipped fields here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    version: Version,
    life: Life,
    now_ns: Nanos,
    next_event: EventId,
    active: Vec<SavedActive>,
    vars: Vec<(String, SavedValue)>,
    events: Vec<SavedEvent>,
    requests: Vec<SavedRequest>,
    history: Vec<SavedLeaves>,
    stack: Vec<SavedLeaves>,
    weights: Vec<(Path, f32)>,
    fades: Vec<SavedFade>,
    trees: Vec<SavedTree>,
    /// Each rule by its source and its position there. Only warnings depend on these.
    warned: Vec<Option<(Path, u32)>>,
}

impl<O: Observer> Machine<O> {
    /// All of the machine's state, by name. The data of its behaviours is the game's to save.
    pub fn save(&self) -> Saved {
        write::saved(self.chart(), &self.snapshot())
    }

    /// Becomes the machine that was saved. No `enter` or `exit` is called.
    ///
    /// Variables that the save lacks get their first values. If the chart lacks a state, variable
    /// or field that the save has, the error names it and the machine stays as it was.
    pub fn load(&mut self, saved: &Saved) -> Result<(), Problem> {
        let loaded = read::snapshot(self.chart(), saved).and_then(|snapshot| self.restore(&snapshot));
        loaded.map_err(|problem| problem.within(format_args!("cannot load the save into {}", self.chart().name())))
    }
}

/// Comes first and refuses any other number, so that a later layout fails for the right reason.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;
    fn try_from(number: u32) -> Result<Self, String> {
        match u32::from(Self) {
            known if known == number => Ok(Self),
            known => Err(format!("the machine was saved in version {number}, and this build reads version {known}")),
        }
    }
}

/// A state's names from below the root. They stay apart, as a name may hold any separator.
type Path = Vec<String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedActive {
    state: Path,
    since_ns: Nanos,
    /// The delays of its spent timers.
    spent_ns: Vec<Nanos>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedValue {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// An infinity or a NaN, which JSON cannot hold.
    FloatBits(u64),
    Symbol(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedEvent {
    id: EventId,
    name: String,
    born_ns: Nanos,
    fields: Vec<(String, SavedValue)>,
    place: SavedPlace,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedPlace {
    Queued { carried: bool },
    Raised,
    Held { holder: Path, since_ns: Nanos },
    Released { since_ns: Nanos },
    Scheduled { due_ns: Nanos, key: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedRequest {
    source: Path,
    target: Path,
    forced: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedLeaves {
    within: Path,
    leaves: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedFade {
    domain: Path,
    start_ns: Nanos,
    duration_ns: Nanos,
    outgoing: Vec<(Path, f32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedTree {
    state: Path,
    /// Parents before children.
    nodes: Vec<SavedNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedNode {
    shape: NodeShape,
    status: Option<Status>,
    memory: u64,
}

/// What must stay the same for a node's memory to keep its meaning. Times, counts and conditions may be tuned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct NodeShape {
    kind: String,
    children: u32,
}

/// The nodes of a state's tree, which have consecutive ids.
fn shapes(chart: &Chart, state: StateId) -> impl Iterator<Item = (NodeId, NodeShape)> {
    let first = chart.tree(state).map_or(chart.nodes().len(), NodeId::index);
    let nodes = (first..).zip(&chart.nodes()[first..]).take_while(move |(_, node)| node.state == state);
    nodes.map(|(index, node)| {
        let kind = match &node.kind {
            NodeKind::Task(name) => format!("task {name}"),
            kind => kind.word().to_owned(),
        };
        (NodeId::at(index), NodeShape { kind, children: node.children.len() as u32 })
    })
}
