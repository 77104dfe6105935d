//! Runs behaviour trees. Each node's status is in the machine's memory, so it is recorded and saved.

use super::step::Step;
use crate::chart::{NodeOp, TreeNode};
use crate::def::NodeKind;
use crate::memory::NodeMemory;
use crate::{Asker, Callback, Host, Nanos, NodeId, Observer, Record, Status};

impl<H: Host, O: Observer> Step<'_, H, O> {
    pub fn run_node(&mut self, id: NodeId) -> Status {
        let node = &self.writer.chart.nodes()[id.index()];
        let NodeMemory { status: last, mut memory } = self.memory().nodes[id.index()];
        let resumed = last == Some(Status::Running);
        let now = self.memory().now;
        let status = match (&node.kind, &node.op) {
            (_, Some(NodeOp::Condition(guard))) => self.holds(guard, Asker::Node(id), node.state, None).into(),
            (_, Some(NodeOp::Task(name))) => self.call(node.state, Callback::Task(id), None, |host, cx| {
                cx.resumed = resumed;
                host.task(*name, cx)
            }),
            (NodeKind::Sequence, _) => self.run_children(node, Status::Success, resumed),
            (NodeKind::Selector, _) => self.run_children(node, Status::Failure, resumed),
            (NodeKind::ReactiveSequence, _) => self.run_children(node, Status::Success, false),
            (NodeKind::ReactiveSelector, _) => self.run_children(node, Status::Failure, false),
            (NodeKind::Wait(time) | NodeKind::Timeout(time), _) => {
                memory = if resumed { memory } else { (now + *time).0 };
                match (node.children.first(), now < Nanos(memory)) {
                    (None, true) => Status::Running,
                    (None, false) => Status::Success,
                    (Some(&child), in_time) => self.run_if(child, in_time),
                }
            }
            (NodeKind::Cooldown(time), _) => {
                let status = self.run_if(node.children[0], now >= Nanos(memory));
                memory = if status == Status::Success { (now + *time).0 } else { memory };
                status
            }
            (NodeKind::Repeat(times) | NodeKind::Retry(times), _) => {
                let counted = Status::from(matches!(node.kind, NodeKind::Repeat(_)));
                let status = self.run_node(node.children[0]);
                memory = if resumed { memory } else { 0 } + u64::from(status == counted);
                if status == counted && memory < u64::from(*times) { Status::Running } else { status }
            }
            (kind, _) => match self.run_node(node.children[0]) {
                Status::Running => Status::Running,
                ended => {
                    Status::from(*kind == NodeKind::Succeed || *kind == NodeKind::Invert && ended == Status::Failure)
                }
            },
        };
        self.record_node(id, Some(status), memory);
        status
    }

    /// Runs the children while they answer `carry_on`, and halts those after the one that does not.
    fn run_children(&mut self, node: &TreeNode, carry_on: Status, resume: bool) -> Status {
        let running = |child: &NodeId| self.memory().nodes[child.index()].status == Some(Status::Running);
        let first = if resume { node.children.iter().position(running).unwrap_or(0) } else { 0 };
        let mut children = node.children[first..].iter();
        let status = children.by_ref().map(|&child| self.run_node(child)).find(|&status| status != carry_on);
        children.for_each(|&child| self.halt_node(child));
        status.unwrap_or(carry_on)
    }

    fn run_if(&mut self, child: NodeId, allowed: bool) -> Status {
        if allowed {
            return self.run_node(child);
        }
        self.halt_node(child);
        Status::Failure
    }

    /// Marks a subtree as not asked, and halts its running task.
    pub fn halt_node(&mut self, id: NodeId) {
        let NodeMemory { status: Some(status), memory } = self.memory().nodes[id.index()] else { return };
        let node = &self.writer.chart.nodes()[id.index()];
        node.children.iter().for_each(|&child| self.halt_node(child));
        if let (Status::Running, Some(NodeOp::Task(name))) = (status, &node.op) {
            self.call(node.state, Callback::Halt(id), None, |host, cx| host.halt(*name, cx));
        }
        self.record_node(id, None, memory);
    }

    #[inline]
    pub fn record_node(&mut self, node: NodeId, status: Option<Status>, memory: u64) {
        if self.memory().nodes[node.index()] != (NodeMemory { status, memory }) {
            self.emit(Record::Node { node, status, memory });
        }
    }
}
