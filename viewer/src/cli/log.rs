use std::cell::Cell;
use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::coverage::Coverage;
use statescope_core::StateId;
use statescope_trace::{Cause, Engine, Replica, SnapshotReason, Transition, Transitions, Visitor};

use super::output::{self, Output, PLAIN};
use super::{ExitStatus, args};

/// List transitions with their time and cause
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  statescope log run.sstrace --last 20\n  statescope log run.sstrace --machine \"goblin*\" --frames 400..450"
)]
pub struct Args {
    /// The trace
    trace: PathBuf,
    /// Only the last N
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    #[command(flatten)]
    machines: args::MachineArgs,
    #[command(flatten)]
    frames: args::FrameArgs,
    /// Print one JSON object a transition
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let (machines, frames) = (args.machines.filter(), args.frames.range());
    args::with_trace(&args.trace, |trace| {
        let (mut last, mut found, is_open) = (VecDeque::new(), false, Cell::new(true));
        let mut lacks_causes = false;
        let mut transitions = Transitions::new(|transition: Transition| {
            if frames.contains(&transition.frame) && machines.matches(&transition.name) {
                found = true;
                lacks_causes |= transition.cause == Cause::Unknown;
                match args.last {
                    None => {
                        print(&transition, args.json, out);
                        is_open.set(out.is_open());
                    }
                    Some(count) => {
                        last.push_back(transition);
                        last.drain(..last.len().saturating_sub(count));
                    }
                }
            }
        });
        let (mut coverage, mut inferred) = (Coverage::default(), HasInferredRules(false));
        let mut others = (&mut coverage, &mut inferred);
        trace.replay_while(frames.clone(), &mut (&mut transitions, &mut others), |_| is_open.get());
        coverage.set_ends(trace);
        args::warn_unseen(trace, &coverage.summary(&frames, |name| machines.matches(name)));
        for transition in &last {
            print(transition, args.json, out);
        }
        if !found {
            args::require_machine(trace, &machines)?;
            let known = trace.frames();
            if frames.start() > known.end() || frames.end() < known.start() {
                output::warn(format_args!("the trace has only {}", args::span(&known)));
            }
        }
        if lacks_causes || inferred.0 {
            out.note_missing(trace);
        }
        Ok(ExitStatus::Success)
    })
}

fn print(transition: &Transition, json: bool, out: &mut Output) {
    if !out.is_open() {
        return;
    }
    if !json {
        return out.line(PLAIN, transition);
    }
    let paths = |states: &[StateId]| states.iter().map(|&state| transition.chart.path(state)).collect::<Vec<_>>();
    out.json(&json!({
        "frame": transition.frame,
        "time": transition.time.as_secs(),
        "machine": &*transition.name,
        "from": paths(&transition.from),
        "to": paths(&transition.to),
        "cause": transition.why(),
        "event": transition.event.map(|(id, kind)| json!({"id": id, "name": transition.chart.event_name(kind)})),
    }));
}

/// Whether any machine's rules were inferred.
struct HasInferredRules(bool);

impl Visitor for HasInferredRules {
    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        self.0 |= machine.engine == Engine::Inferred;
    }
}
