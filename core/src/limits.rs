//! The sizes beyond which a chart is refused, and the bounds of a machine's queues.

/// States in a chart.
pub const STATES: usize = 60_000;
/// Levels of states below the root.
pub const DEPTH: usize = 100;
/// Rules in a chart.
pub const RULES: usize = 1_000_000;
/// Variables, event names, symbols or behaviour tree nodes in a chart, each.
pub const NAMES: usize = 60_000;
/// Event names or symbols that a chart does not mention but its machines are given, each.
pub const LATE_NAMES: usize = 4_096;
/// The length of those event names together, and of those symbols.
pub const LATE_NAME_BYTES: usize = 1 << 20;
/// Different `after` delays on one state.
pub const TIMERS: usize = 32;
/// Levels in a behaviour tree, or of `if` actions inside each other.
pub const NESTING: usize = 32;
/// Names, numbers, operators and brackets in an expression.
pub const EXPRESSION_TOKENS: usize = 500;
/// Events waiting in one machine: queued, raised, held and scheduled together.
pub const EVENTS: usize = 1_024;
/// Parameters of one named action, or fields that one action or one message gives an event.
pub const ACTION_FIELDS: usize = 256;
/// Events that one machine has sent to others, and that wait for delivery.
pub const MESSAGES: usize = 1_024;
/// Transitions that code may request between two steps.
pub const REQUESTS: usize = 1_024;
/// Entries on a machine's stack.
pub const STACK: usize = 64;
/// Rounds in a chain, after which it counts as a loop.
pub const ROUNDS: usize = 1_000;
