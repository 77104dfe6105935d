//! Console logs.

use crate::{read, show, transitions, try_read};

pub const LOG: &str = "\
Loading level 3 -> done @ 5
{\"event\": \"login\"}
[HFSM] initialised
12:00:01 INFO [HFSM] Idle -> Run @ 8123000000
enemy spawned
\u{1b}[32m[HFSM] Run->Air/跳跃 @ 8500000000\u{1b}[0m
[HFSM] 跳跃 -> 跳跃 @ 8500000000 ns
[HFSM] Air -> Idle @ 9000000001
";

#[test]
fn transitions_are_found_among_other_output() {
    let trace = read(LOG);
    let expected =
        ["1 HFSM: Idle -> Run", "2 HFSM: Run -> Air/跳跃", "3 HFSM: Air/跳跃 -> Air/跳跃", "4 HFSM: Air/跳跃 -> Idle"];
    assert_eq!(transitions(&trace), expected);
    assert_eq!(transitions(&read(LOG.replace('\n', "\r"))), expected);
    assert_eq!(show(&trace, "HFSM", 0)["active"][0], "Idle");
    assert_eq!([1, 4].map(|frame| show(&trace, "HFSM", frame)["time"].clone()), [8.123, 9.000000001]);
}

#[test]
fn no_transition_is_made_up_where_lines_are_missing() {
    let trace = try_read("[HFSM] A -> B @ 1000000\n[HFSM] B -> C @ 1.5\n[HFSM] C -> A @ 3000000\n").unwrap();
    assert_eq!(transitions(&trace), ["1 HFSM: A -> B", "4 HFSM: C -> A"]);
    assert!(show(&trace, "HFSM", 2).is_null());
    assert_eq!(trace.warnings()[0], "line 2: expected `[HFSM] From -> To @ NANOSECONDS`");
    let jump = try_read("[HFSM] A -> B @ 10\n[HFSM] C -> A @ 30\n").unwrap();
    assert!(show(&jump, "HFSM", 2).is_null());
    assert!(jump.warnings()[0].starts_with("line 2: it leaves a state that the log had not entered"));
}
