//! The gate, which opens for a while after every third enemy's death. It has no code: enemies send it events.

use anyhow::Result;
use statescope_core::{Action, Entity, Machine, Observer, State, StateHandle, ms, stay};

use crate::Vec2;

/// What enemies address their events to.
pub const ENTITY: Entity = Entity(0);

/// The gate's machine, and where it stands.
#[allow(missing_docs)]
pub struct Gate<O> {
    pub machine: Machine<O>,
    pub position: Vec2,
    open: StateHandle,
}

impl<O: Observer> Gate<O> {
    /// A gate that is shut.
    pub fn new(position: Vec2, observer: O) -> Result<Self> {
        let shut = State::new("Shut")
            .entry(Action::set("guards", "3"))
            .on("Died", stay().set("guards", "guards - 1"))
            .when("guards <= 0", "Open");
        let open = State::new("Open").defer("Died").after(ms(3000), "Shut");
        let chart = State::new("Gate").var("guards", 0).initial("Shut").states([shut, open]).build()?;
        let mut machine = Machine::new(&chart).observed(observer);
        machine.set_entity(ENTITY);
        machine.set_position(position);
        machine.start(&mut ());
        Ok(Self { machine, position, open: chart.state_handle("Open")? })
    }

    /// Whether it is open.
    pub fn is_open(&self) -> bool {
        self.machine.is_in(self.open)
    }
}
