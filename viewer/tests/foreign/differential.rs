//! Nothing that is said of an XState actor contradicts what it really did.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use statescope_analysis::report::{FrameReport, Trial, Tried, Verdict};
use statescope_analysis::why::{self, ReasonKind};
use statescope_analysis::{MachineFilter, Outcome, Trace, stats};
use statescope_core::def::Trigger;
use statescope_core::{Chart, Fate, Life, RuleId};
use statescope_trace::{Frame, MachineId, Transitions, steps};

#[derive(Deserialize)]
struct Run {
    seed: u64,
    capture: Vec<String>,
    /// Whether XState's own states stayed consistent.
    is_legal: bool,
    sessions: HashMap<String, Session>,
}

#[derive(Deserialize)]
struct Session {
    steps: Vec<Step>,
    crashed: bool,
}

#[derive(Debug, Deserialize)]
struct Step {
    event: String,
    active: Vec<String>,
    count: u64,
    microsteps: Vec<Microstep>,
}

#[derive(Debug, Deserialize)]
struct Microstep {
    event: String,
    /// The states whose transitions were selected, before conflicts.
    takers: Vec<String>,
    passed: Vec<String>,
    refused: Vec<String>,
    exited: Vec<String>,
    ran: Vec<String>,
    entered: Vec<String>,
}

/// Picks one of a microstep's lists.
type Notes = fn(&Microstep) -> &Vec<String>;

impl Step {
    fn count(&self, list: Notes, item: &str) -> usize {
        self.microsteps.iter().flat_map(list).filter(|other| *other == item).count()
    }
}

/// A rule as the script names it.
fn key(chart: &Chart, rule: RuleId) -> String {
    let def = chart.rule(rule);
    let trigger = match &def.trigger {
        Trigger::On(events) => &events[0],
        Trigger::After(_) => "after",
        _ => "always",
    };
    format!("{} {trigger} {}", chart.state_name(def.source), def.guard.as_deref().unwrap_or("")).trim_end().to_owned()
}

/// How many statements about rules were certain, and how many were not.
#[derive(Debug, Default)]
struct Tally {
    won: usize,
    refused: usize,
    unsure: usize,
    raised: usize,
    crashes: usize,
}

/// The real step behind each frame in which an actor took one.
type Steps<'a> = BTreeMap<(MachineId, Frame), &'a Step>;

macro_rules! require {
    ($holds:expr, $($what:tt)*) => {
        if !$holds {
            return Err(format!($($what)*));
        }
    };
}

fn check_tried(chart: &Chart, tried: &Tried, within: &[Microstep], tally: &mut Tally) -> Result<(), String> {
    let (rule, source) = (key(chart, tried.rule), chart.state_name(chart.rule(tried.rule).source).to_owned());
    let any = |list: Notes, item| within.iter().any(|each| list(each).contains(item));
    match tried.result {
        Trial::Refused => require!(any(|each| &each.refused, &rule), "{rule} was not refused"),
        Trial::Taken => {
            require!(any(|each| &each.passed, &rule) || any(|each| &each.takers, &source), "{rule} was not selected")
        }
        Trial::NotTaken => require!(within.len() > 1 || !any(|each| &each.ran, &rule), "{rule} was taken"),
        _ => {}
    }
    tally.refused += usize::from(tried.result == Trial::Refused);
    tally.unsure += usize::from(matches!(tried.result, Trial::Unsure | Trial::NotTaken));
    Ok(())
}

fn check_show(report: &FrameReport, step: &Step, tally: &mut Tally) -> Result<(), String> {
    let (chart, first) = (report.chart(), &step.microsteps[0]);
    let name = |state| chart.state_name(state).to_owned();
    let (mut shown, mut active): (Vec<_>, _) =
        (report.machine.snapshot.states().map(name).collect(), step.active.clone());
    shown.sort();
    active.sort();
    require!(shown == active, "it is in {shown:?}");
    require!(report.to_json()["variables"]["count"] == step.count, "the count is wrong");

    for (index, event) in report.events.iter().enumerate() {
        if index == 0 {
            require!(event.name == step.event, "{} did not come", event.name);
            match event.outcome {
                Outcome::Settled(Fate::Consumed) => require!(!first.takers.is_empty(), "it was not consumed"),
                Outcome::Settled(Fate::Ignored) => require!(first.ran.is_empty(), "it was not ignored"),
                _ => {}
            }
            for &state in &event.consumers {
                require!(first.takers.contains(&name(state)), "{} did not consume it", name(state));
            }
        } else {
            require!(step.microsteps[1..].iter().any(|each| each.event == event.name), "{} was not raised", event.name);
            tally.raised += 1;
        }
        for tried in &event.tried {
            check_tried(chart, tried, if index == 0 { &step.microsteps[..1] } else { &step.microsteps }, tally)?;
        }
    }
    for tried in &report.passed_over {
        check_tried(chart, tried, &step.microsteps, tally)?;
    }
    for candidate in &report.candidates {
        let rule = key(chart, candidate.rule().unwrap());
        let wins = report.candidates.iter().filter(|other| other.won() && other.via == candidate.via).count();
        require!(wins <= step.count(|each| &each.ran, &rule), "{rule} did not win {wins} times");
        if let Some(Verdict::Lost { .. }) = candidate.verdict {
            require!(step.microsteps.iter().any(|each| each.takers.len() > each.ran.len()), "{rule} did not lose");
        }
        tally.won += usize::from(candidate.won());
    }
    if step.event != "xstate.init" {
        for round in &report.rounds {
            let lists: [(_, Notes); 2] = [(&round.exited, |each| &each.exited), (&round.entered, |each| &each.entered)];
            for (changes, list) in lists {
                for &(state, by) in changes {
                    let rule = if let steps::Cause::Rule(rule) = by.cause { Some(key(chart, rule)) } else { None };
                    let did = |each: &Microstep| {
                        list(each).contains(&name(state)) && rule.as_ref().is_none_or(|rule| each.ran.contains(rule))
                    };
                    require!(step.microsteps.iter().any(did), "{} was not changed by {rule:?}", name(state));
                }
            }
        }
    }
    Ok(())
}

fn check_why(trace: &Trace, report: &FrameReport, steps: &Steps<'_>) -> Result<(), String> {
    let (chart, machine) = (report.chart(), report.machine.id);
    for &state in chart.states() {
        let answer = why::why(trace, machine, report.frame, state);
        let is_active = steps[&(machine, report.frame)].active.iter().any(|name| name == chart.state_name(state));
        require!(answer.active == Some(is_active), "{}", answer.headline);
        for reason in &answer.reasons {
            let linked = reason.links.first().and_then(|link| steps.get(&(machine, link.frame)));
            let Some((step, rule)) = linked.zip(reason.rule.map(|rule| key(chart, rule))) else { continue };
            let is_true = match reason.cause {
                ReasonKind::GuardFalse => step.count(|each| &each.refused, &rule) > 0,
                ReasonKind::Won | ReasonKind::Left | ReasonKind::PassedThrough => {
                    step.count(|each| &each.ran, &rule) > 0
                }
                ReasonKind::ConsumedFirst | ReasonKind::Lost => {
                    step.microsteps.iter().any(|each| !each.takers.is_empty() && !each.ran.contains(&rule))
                }
                _ => true,
            };
            require!(is_true, "why {}: {}", chart.state_name(state), reason.text);
        }
    }
    Ok(())
}

fn check_log_and_stats(trace: &Trace, steps: &Steps<'_>) -> Result<(), String> {
    let mut changes = Vec::new();
    trace.replay(Frame::ALL, &mut Transitions::new(|change| changes.push(change)));
    for change in changes.iter().filter(|change| change.cause != steps::Cause::Start) {
        let (step, chart) = (steps[&(change.machine, change.frame)], &change.chart);
        let is_true = change.from.iter().all(|&state| step.count(|each| &each.exited, chart.state_name(state)) > 0)
            && change.to.iter().all(|&state| step.count(|each| &each.entered, chart.state_name(state)) > 0)
            && !matches!(change.cause, steps::Cause::Rule(rule) if step.count(|each| &each.ran, &key(chart, rule)) == 0);
        require!(is_true, "log: {change}");
    }
    let stats = stats::stats(trace);
    for machine in steps.keys().map(|(machine, _)| *machine).collect::<std::collections::BTreeSet<_>>() {
        let usage = stats.of_machine(machine).unwrap();
        let own = || steps.iter().filter(|((other, _), _)| *other == machine).map(|(_, step)| step);
        let total = |list, item: &str| own().map(|step| step.count(list, item) as u64).sum::<u64>();
        let table = usage.table();
        for row in &table.rules {
            let rule = key(&usage.chart, row.id);
            let is_true = row.counts.won <= total(|each| &each.ran, &rule)
                && row.counts.refused <= total(|each| &each.refused, &rule);
            require!(is_true, "stats: {row:?}");
        }
        for row in &table.states {
            require!(
                row.counts.visits <= total(|each| &each.entered, usage.chart.state_name(row.id)),
                "stats: {row:?}"
            );
        }
    }
    Ok(())
}

fn check(run: &Run, tally: &mut Tally) -> Result<(), String> {
    // A machine that crashes as it is made has no frame to compare.
    if run.sessions.values().all(|session| session.steps.is_empty()) {
        return Ok(());
    }
    let trace = crate::read(run.capture.join("\n"));
    let (mut steps, mut taken) = (Steps::new(), HashMap::<String, usize>::new());
    for frame in (0..=trace.frames().end().0).map(Frame) {
        for (_, moment) in trace.moments(frame, &MachineFilter::default()) {
            let Some(report) = moment.report().filter(|report| report.steps > 0) else { continue };
            let Some(id) = report.to_json()["variables"]["session"].as_str().map(str::to_owned) else { continue };
            let (session, taken) = (&run.sessions[&id], taken.entry(id).or_default());
            let has_crashed = report.machine.snapshot.memory.life() == Life::Crashed;
            require!(session.crashed || !has_crashed, "frame {frame}: it did not crash");
            tally.crashes += usize::from(has_crashed);
            let was_dropped =
                report.events.first().is_some_and(|event| event.outcome == Outcome::Settled(Fate::Stopped));
            let Some(step) = session.steps.get(*taken).filter(|_| !was_dropped) else {
                require!(
                    report.candidates.is_empty() && report.chain.is_empty(),
                    "frame {frame}: it took no step\n{}",
                    report.to_json()
                );
                continue;
            };
            *taken += 1;
            steps.insert((report.machine.id, frame), step);
            let checked = check_show(report, step, tally)
                .and_then(|()| if frame.0 % 4 == 0 { check_why(&trace, report, &steps) } else { Ok(()) });
            checked.map_err(|why| format!("frame {frame}: {why}\n{step:?}\n{}", report.to_json()))?;
        }
    }
    for (id, session) in run.sessions.iter().filter(|(_, session)| !session.crashed) {
        require!(taken.get(id).copied().unwrap_or(0) == session.steps.len(), "steps of {id} are not shown");
    }
    check_log_and_stats(&trace, &steps)
}

#[test]
#[ignore = "needs Node, with xstate and @statelyai/inspect in NODE_PATH"]
fn nothing_contradicts_what_real_actors_did() {
    const SEEDS: usize = 1_000;
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/foreign/random_actors.cjs");
    let output = crate::wait::stdout_of(Command::new("node").arg(script).arg(SEEDS.to_string()));
    let mut runs: Vec<Run> = serde_json::Deserializer::from_str(&output).into_iter().map(Result::unwrap).collect();
    assert_eq!(runs.len(), SEEDS);
    runs.retain(|run| run.is_legal);
    assert!(runs.len() > SEEDS * 3 / 4);
    let mut tally = Tally::default();
    let failures: Vec<_> =
        runs.iter().filter_map(|run| Some(format!("seed {}: {}", run.seed, check(run, &mut tally).err()?))).collect();
    assert!(failures.is_empty(), "{} seeds fail:\n{}", failures.len(), failures[..failures.len().min(5)].join("\n\n"));
    println!("{} runs: {tally:?}", runs.len());
    // Saying nothing would contradict nothing.
    assert!(tally.won.min(tally.refused) > SEEDS && tally.raised.min(tally.crashes) > 5, "{tally:?}");
}
