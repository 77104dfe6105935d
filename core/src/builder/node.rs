use super::Tunable;
use crate::Nanos;
use crate::def::{Node, NodeKind};

/// Behaviour trees, for [`State::tree`](crate::State::tree).
///
/// ```
/// use statescope_core::{Node, ms};
///
/// let fight = Node::reactive_selector([
///     Node::sequence([Node::condition("hp < 20"), Node::task("retreat")]),
///     Node::task("attack").cooldown(ms(800)),
///     Node::task("defend"),
/// ]);
/// assert_eq!(fight.children.len(), 3);
/// ```
impl Node {
    fn new(kind: NodeKind, children: impl IntoIterator<Item = Node>) -> Self {
        Self { kind, children: children.into_iter().collect(), number_name: None }
    }

    fn tuned<T>(kind: fn(T) -> NodeKind, number: Tunable<T>, child: Option<Node>) -> Self {
        Self { number_name: number.name, ..Self::new(kind(number.value), child) }
    }

    /// Runs its children in order until one fails, resuming at the one that is running.
    pub fn sequence(children: impl IntoIterator<Item = Node>) -> Self {
        Self::new(NodeKind::Sequence, children)
    }

    /// Runs its children in order until one succeeds, resuming at the one that is running.
    pub fn selector(children: impl IntoIterator<Item = Node>) -> Self {
        Self::new(NodeKind::Selector, children)
    }

    /// A sequence that checks its earlier children again in every update, and halts a later one if they fail.
    pub fn reactive_sequence(children: impl IntoIterator<Item = Node>) -> Self {
        Self::new(NodeKind::ReactiveSequence, children)
    }

    /// A selector that tries its earlier children again in every update, and halts a later one for them.
    pub fn reactive_selector(children: impl IntoIterator<Item = Node>) -> Self {
        Self::new(NodeKind::ReactiveSelector, children)
    }

    /// Succeeds if the guard holds, and else fails.
    pub fn condition(guard: impl Into<String>) -> Self {
        Self::new(NodeKind::Condition(guard.into()), [])
    }

    /// An action: calls the code bound to this name, which answers with a [`Status`](crate::Status).
    pub fn task(name: impl Into<String>) -> Self {
        Self::new(NodeKind::Task(name.into()), [])
    }

    /// Runs for this long, then succeeds.
    pub fn wait(time: impl Into<Tunable<Nanos>>) -> Self {
        Self::tuned(NodeKind::Wait, time.into(), None)
    }

    /// Swaps success and failure.
    pub fn invert(self) -> Self {
        Self::new(NodeKind::Invert, [self])
    }

    /// Succeeds however this node ends.
    pub fn succeed(self) -> Self {
        Self::new(NodeKind::Succeed, [self])
    }

    /// Fails however this node ends.
    pub fn fail(self) -> Self {
        Self::new(NodeKind::Fail, [self])
    }

    /// Runs this node, once an update, until it has succeeded `times` times or fails.
    pub fn repeat(self, times: impl Into<Tunable<u32>>) -> Self {
        Self::tuned(NodeKind::Repeat, times.into(), Some(self))
    }

    /// Runs this node, once an update, until it succeeds or has failed `times` times.
    pub fn retry(self, times: impl Into<Tunable<u32>>) -> Self {
        Self::tuned(NodeKind::Retry, times.into(), Some(self))
    }

    /// Halts this node and fails once it has run this long.
    pub fn timeout(self, time: impl Into<Tunable<Nanos>>) -> Self {
        Self::tuned(NodeKind::Timeout, time.into(), Some(self))
    }

    /// Fails for this long after this node succeeded.
    pub fn cooldown(self, time: impl Into<Tunable<Nanos>>) -> Self {
        Self::tuned(NodeKind::Cooldown, time.into(), Some(self))
    }
}
