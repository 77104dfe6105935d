//! Behaviour trees as a leaf's update.

use statescope_core::{Cx, Host, Node, State, Status, Symbol, ms};

use crate::rig::{Rig, parent};

/// A task named `a:RS` runs once, then succeeds, then starts its script again. `F` fails.
#[derive(Default)]
struct Tasks {
    calls: std::collections::HashMap<Symbol, usize>,
    told: Vec<String>,
}

impl Host for Tasks {
    fn task(&mut self, task: Symbol, cx: &mut Cx<'_>) -> Status {
        let (name, script) = cx.chart().symbol_text(task).unwrap().split_once(':').unwrap();
        self.told.push(format!("{}{name}", if cx.resumed() { "~" } else { "" }));
        let calls = self.calls.entry(task).and_modify(|calls| *calls += 1).or_default();
        match script.as_bytes()[*calls % script.len()] {
            b'S' => Status::Success,
            b'F' => Status::Failure,
            _ => Status::Running,
        }
    }

    fn halt(&mut self, task: Symbol, cx: &mut Cx<'_>) {
        self.told.push(format!("halt({})", &cx.chart().symbol_text(task).unwrap()[..1]));
    }

    fn exit(&mut self, _: &mut Cx<'_>) {
        self.told.push("exit".into());
    }
}

fn rig(tree: Node) -> Rig<Tasks> {
    let states = [State::new("Fight").tree(tree).on("go", "Rest"), State::new("Rest").on("go", "Fight")];
    Rig::with(parent("R", states), Tasks::default())
}

/// The tasks called in a tick of 10 ms, with `~` for one that resumes, and then the tree's status.
fn tick(rig: &mut Rig<Tasks>) -> String {
    rig.tick(10);
    let status = rig.machine.memory().nodes()[0].status.map_or("idle".into(), |status| format!("{status:?}"));
    rig.host.told.drain(..).chain([status]).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check<const N: usize>(tree: Node, expected: [&str; N]) {
    let mut rig = rig(tree);
    assert_eq!([(); N].map(|()| tick(&mut rig)), expected);
}

fn tasks<const N: usize>(names: [&str; N]) -> [Node; N] {
    names.map(Node::task)
}

#[test]
fn a_sequence_and_a_selector_resume_at_the_running_child() {
    check(Node::sequence(tasks(["a:S", "b:RSF", "c:S"])), ["a b Running", "~b c Success", "a b Failure"]);
    check(Node::selector(tasks(["a:F", "b:RFS", "c:F"])), ["a b Running", "~b c Failure", "a b Success"]);
}

#[test]
fn reactive_nodes_ask_earlier_children_again_and_halt_later_ones() {
    check(
        Node::reactive_sequence(tasks(["a:SSF", "b:R"])),
        ["a b Running", "a ~b Running", "a halt(b) Failure", "a b Running"],
    );
    check(Node::reactive_selector(tasks(["a:FRS", "b:R"])), ["a b Running", "a halt(b) Running", "~a Success"]);
}

#[test]
fn a_condition_is_a_guard() {
    check(Node::condition("elapsed >= 20"), ["Failure", "Success"]);
}

#[test]
fn decorators_change_how_a_child_ends() {
    let child = || Node::task("a:RSF");
    check(child().invert(), ["a Running", "~a Failure", "a Success"]);
    check(child().succeed(), ["a Running", "~a Success", "a Success"]);
    check(child().fail(), ["a Running", "~a Failure", "a Failure"]);
}

#[test]
fn repeat_and_retry_count_afresh_each_time() {
    check(Node::task("a:SRSSF").repeat(2), ["a Running", "a Running", "~a Success", "a Running", "a Failure"]);
    check(Node::task("a:FFFS").retry(2), ["a Running", "a Failure", "a Running", "a Success"]);
}

#[test]
fn timed_nodes_follow_the_machines_clock() {
    check(Node::wait(ms(20)), ["Running", "Running", "Success", "Running"]);
    check(Node::task("a:R").timeout(ms(20)), ["a Running", "~a Running", "halt(a) Failure", "a Running"]);
    check(Node::task("a:FS").cooldown(ms(20)), ["a Failure", "a Success", "Failure", "a Failure"]);
}

#[test]
fn exiting_halts_the_running_task_first_and_the_tree_then_starts_afresh() {
    let mut rig = rig(Node::sequence(tasks(["a:S", "b:R"])));
    assert_eq!(tick(&mut rig), "a b Running");
    assert_eq!(tick(rig.send("go")), "halt(b) exit idle");
    assert_eq!(tick(rig.send("go")), "exit a b Running");
}

#[test]
fn a_cooldown_outlasts_an_exit() {
    let mut rig = rig(Node::task("a:S").cooldown(ms(30)));
    assert_eq!(tick(&mut rig), "a Success");
    assert_eq!(
        [tick(rig.send("go")), tick(rig.send("go")), tick(&mut rig)],
        ["exit idle", "exit Failure", "a Success"]
    );
}
