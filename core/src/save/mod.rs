//! A running machine by names instead of ids, for save games and reloads.

mod read;
mod repair;
mod translate;
#[cfg(feature = "serde")]
mod version;
mod write;

#[cfg(feature = "serde")]
use serde::{Deserialize, Serialize};

use crate::def::NodeKind;
use crate::{Chart, Entity, EventId, Life, Machine, MessageNo, Nanos, NodeId, Observer, Problem, StateId, Status};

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
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize), serde(transparent))]
pub struct Saved(SavedMachine);

// Formats that do not describe themselves rule out untagged enums and skipped fields here.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename = "Saved"))]
struct SavedMachine {
    #[cfg(feature = "serde")]
    version: version::Version,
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
    /// Version 1 ends before this.
    #[cfg_attr(feature = "serde", serde(default))]
    entity: Option<Entity>,
    #[cfg_attr(feature = "serde", serde(default))]
    senders: Vec<(EventId, Entity, MessageNo)>,
    #[cfg_attr(feature = "serde", serde(default))]
    delays: Vec<SavedDelay>,
    #[cfg_attr(feature = "serde", serde(default))]
    last_message: MessageNo,
    #[cfg_attr(feature = "serde", serde(default))]
    outbox: Vec<SavedMessage>,
}

impl<O: Observer> Machine<O> {
    /// All of the machine's state, by name. The data of its behaviours is the game's to save.
    pub fn save(&self) -> Saved {
        Saved(write::saved(self.chart(), &self.snapshot()))
    }

    /// Becomes the machine that was saved. No `enter` or `exit` is called.
    ///
    /// Variables that the save lacks get their first values. If the chart lacks a state, variable
    /// or field that the save has, the error names it and the machine stays as it was.
    pub fn load(&mut self, saved: &Saved) -> Result<(), Problem> {
        let (snapshot, misfits) = read::snapshot(self.chart(), &saved.0);
        let loaded = misfits.into_iter().next().map_or_else(|| self.restore(&snapshot), Err);
        loaded.map_err(|problem| self.cannot_load(problem))
    }

    /// Like [`load`](Self::load), for a save from before a patch. Keeps what still fits, and returns what did not.
    ///
    /// Where an active state is gone, its nearest surviving parent starts in its initial state. As in any load, no entry
    /// action runs. Only a damaged save is an error.
    ///
    /// ```
    /// use statescope_core::{Machine, State};
    ///
    /// let door = |open| State::new("Door").initial("Shut").states([State::new("Shut").on("Push", open), State::new(open)]);
    /// let mut old = Machine::new(&door("Ajar").var("creaks", true).build()?);
    /// old.dispatch("Push", &mut ())?;
    ///
    /// let mut new = Machine::new(&door("Open").build()?);
    /// let dropped = new.load_what_fits(&old.save())?;
    /// assert_eq!(new.paths(), ["Shut"]);
    /// assert_eq!(dropped.len(), 3); // `Ajar`, `creaks`, and that the door starts in `Shut`
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_what_fits(&mut self, saved: &Saved) -> Result<Vec<Problem>, Problem> {
        let (mut snapshot, mut misfits) = read::snapshot(self.chart(), &saved.0);
        repair::repair(self.chart(), &mut snapshot, &mut misfits);
        self.restore(&snapshot).map_err(|problem| self.cannot_load(problem))?;
        Ok(misfits)
    }

    fn cannot_load(&self, problem: Problem) -> Problem {
        problem.within(format_args!("cannot load the save into {}", self.chart().name()))
    }
}

/// A state's names from below the root. They stay apart, as a name may hold any separator.
type Path = Vec<String>;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedActive {
    state: Path,
    since_ns: Nanos,
    /// The delays of its spent timers, except those that a variable gives.
    spent_ns: Vec<Nanos>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename_all = "snake_case"))]
enum SavedValue {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// An infinity or a NaN, which JSON cannot hold.
    FloatBits(u64),
    Symbol(String),
    /// The bits of each component, so that JSON holds an infinity or a NaN too.
    Vec2Bits([u32; 2]),
    Vec3Bits([u32; 3]),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Entity(Option<Entity>),
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedEvent {
    id: EventId,
    name: String,
    born_ns: Nanos,
    fields: Vec<(String, SavedValue)>,
    place: SavedPlace,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename_all = "snake_case"))]
enum SavedPlace {
    Queued { carried: bool },
    Raised,
    Held { holder: Path, since_ns: Nanos },
    Released { since_ns: Nanos },
    Scheduled { due_ns: Nanos, key: Option<String> },
}

/// A timer whose delay was read from a variable.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedDelay {
    state: Path,
    var: String,
    delay_ns: Nanos,
    spent: bool,
}

/// An event for another machine that the game has not delivered yet.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedMessage {
    no: MessageNo,
    name: String,
    to: Entity,
    fields: Vec<(String, SavedValue)>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedRequest {
    source: Path,
    target: Path,
    forced: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedLeaves {
    within: Path,
    leaves: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedFade {
    domain: Path,
    start_ns: Nanos,
    duration_ns: Nanos,
    outgoing: Vec<(Path, f32)>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedTree {
    state: Path,
    /// Parents before children.
    nodes: Vec<SavedNode>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct SavedNode {
    shape: NodeShape,
    status: Option<Status>,
    memory: u64,
}

/// What must stay the same for a node's memory to keep its meaning. Times, counts and conditions may be tuned.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
struct NodeShape {
    kind: String,
    children: u32,
}

/// The nodes of a state's tree and of the tasks that it invokes, which have consecutive ids.
fn shapes(chart: &Chart, state: StateId) -> impl Iterator<Item = (NodeId, NodeShape)> {
    let first = chart.nodes().partition_point(|node| node.state < state);
    let nodes = (first..).zip(&chart.nodes()[first..]).take_while(move |(_, node)| node.state == state);
    nodes.map(|(index, node)| {
        let kind = match &node.kind {
            NodeKind::Task(name) => format!("task {name}"),
            kind => kind.word().to_owned(),
        };
        (NodeId::at(index), NodeShape { kind, children: node.children.len() as u32 })
    })
}

/// Whether the tree and the invoked tasks of a state can carry on in a state of another chart.
pub(crate) fn has_same_nodes(old: (&Chart, StateId), new: (&Chart, StateId)) -> bool {
    shapes(old.0, old.1).map(|(_, shape)| shape).eq(shapes(new.0, new.1).map(|(_, shape)| shape))
}
