//! The parts around the edge of the window.

pub mod editor;
pub mod frame;
mod machine_rows;
mod machines;
pub mod menus;
pub mod notices;
pub mod start;
mod state;
mod timeline;
pub mod top_bar;
mod transport;
mod tree;
pub mod unrunnable;
pub mod variables;
pub mod what_if;

pub use self::machines::MachinesPanel;
pub use self::tree::TreePanel;

/// What each part keeps between UI frames.
#[derive(Default)]
pub struct Panels {
    pub machine_rows: machine_rows::MachineRows,
    pub machines: MachinesPanel,
    pub tree: TreePanel,
    pub timeline: timeline::Timeline,
    pub frame: frame::FramePanel,
    pub editor: editor::EditorPanel,
    /// The warnings that the user has dismissed.
    pub dismissed: Vec<String>,
}
