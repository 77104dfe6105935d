//! What other engines write, at two sizes.

use std::path::Path;

use benchmarks::{Amount, Target, best, report};
use serde_json::json;
use statescope_analysis::Trace;

use crate::commands::statescope;
use crate::peer;

/// The line with this number.
type Line = fn(usize) -> String;

const STATES: [&str; 4] = ["Walk", "Look", "Chase", "Attack"];

fn paths(line: usize) -> String {
    let (frame, goblin) = (line / 1_000, line % 1_000);
    let (time, state) = (frame as f32 / 60.0, STATES[(frame + goblin) / 10 % 4]);
    format!(r#"{{"machine":"goblin {goblin}","frame":{frame},"time":{time},"active":"Alive/{state}"}}"#)
}

fn events(line: usize) -> String {
    let (frame, machine, active) = (line / 100, format!("goblin {}", line % 100), STATES[line / 100 % 4]);
    let (vars, route) = (json!({"hp": line % 70}), [STATES[(line / 100 + 3) % 4], "Alive"]);
    json!({"machine": machine, "frame": frame, "active": format!("Alive/{active}"), "event": "Hit", "route": route, "vars": vars}).to_string()
}

fn console(line: usize) -> String {
    format!("[HFSM] {} -> {} @ {}", STATES[line % 4], STATES[(line + 1) % 4], line as u64 * 16_000_000)
}

fn arrows(line: usize) -> String {
    let (frame, goblin) = (line / 100, line % 100);
    format!("[{:.3}] INFO goblin_{goblin}: {} -> {}", line as f64 / 1e3, STATES[frame % 4], STATES[(frame + 1) % 4])
}

fn xstate(line: usize) -> String {
    let (event, created) = (json!({"type": "next"}), (1_800_000_000_000 + line as u64 * 8).to_string());
    let snapshot = json!({"status": "active", "value": STATES[line / 2 % 4], "context": {"hp": line % 70}});
    let kind = ["@xstate.event", "@xstate.snapshot"][line % 2];
    let mut message =
        json!({"type": kind, "sessionId": "x:0", "createdAt": created, "event": event, "snapshot": snapshot});
    if line == 0 {
        let state = |n: usize| (STATES[n].to_owned(), json!({"on": {"next": STATES[(n + 1) % 4]}}));
        let definition =
            json!({"id": "goblin", "initial": "Walk", "states": serde_json::Map::from_iter((0..4).map(state))});
        (message["type"], message["name"]) = ("@xstate.actor".into(), "goblin".into());
        message["definition"] = definition.to_string().into();
    }
    message.to_string()
}

pub fn run(folder: &Path) {
    let formats: [(_, Line); _] = [
        ("active paths", paths),
        ("events and routes", events),
        ("XState", xstate),
        ("console log", console),
        ("plain log", arrows),
    ];
    let path = folder.join("lines");
    for (name, line) in formats {
        let [small, large] = [100_000, 1_000_000].map(|lines| {
            std::fs::write(&path, (0..lines).map(|number| line(number) + "\n").collect::<String>()).unwrap();
            assert_eq!(Trace::open(&path).unwrap().warnings(), [""; 0]);
            Amount::each(best(3, || statescope("show", &path, &["--frame", "1"])), lines)
        });
        report(&format!("{name}, a line of a million / of 100,000"), large, small, Target::None);
        if line(0).starts_with('{') {
            report(
                "  / serde_json",
                large,
                Amount::each(best(3, || peer::parse(&path)), 1_000_000),
                Target::AtMost(1.5),
            );
        }
    }
}
