//! Tasks that a state invokes. One runs at the state's entry and then in each step, until it ends or the state exits.

use super::step::Step;
use crate::chart::NodeOp;
use crate::memory::EventPlace;
use crate::{Callback, Fate, Host, NodeId, Observer, Origin, Record, Status};

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Runs the active states' tasks that have not ended.
    #[inline(never)]
    pub fn poll_invoked(&mut self) {
        for index in 0..self.writer.data.slots.len() {
            let Some(state) = self.writer.data.slots[index].active_state() else { continue };
            for &node in self.writer.chart.invoked(state) {
                // It has no status if the machine was saved before its state invoked it.
                if matches!(self.memory().nodes[node.index()].status, None | Some(Status::Running)) {
                    self.run_invoked(node, Callback::Task(node));
                }
            }
        }
    }

    /// Runs a task once, and raises the event of its end.
    #[inline(never)]
    pub fn run_invoked(&mut self, id: NodeId, callback: Callback) {
        let node = &self.writer.chart.nodes()[id.index()];
        let (Some(NodeOp::Task(name)), Some([done, error])) = (&node.op, node.invoke) else { return };
        let resumed = self.memory().nodes[id.index()].status.is_some();
        let status = self.call(node.state, callback, None, |host, cx| {
            cx.resumed = resumed;
            host.task(*name, cx)
        });
        self.record_node(id, Some(status), 0);
        if status != Status::Running {
            self.emit(Record::By { origin: Origin::Finished(node.state) });
            _ = self.writer.send(if status == Status::Success { done } else { error }, &[], true, None);
        }
    }

    /// Halts the task of a state that exits. If it has just ended, the next stay must not hear of that.
    #[inline(never)]
    pub fn cancel_invoked(&mut self, id: NodeId) {
        self.halt_node(id);
        if let Some(ends) = self.writer.chart.nodes()[id.index()].invoke {
            let offered = self.offered;
            self.drop_events(Fate::Cancelled, |event| {
                ends.contains(&event.kind) && event.place == EventPlace::Raised && Some(event.id) != offered
            });
        }
    }
}
