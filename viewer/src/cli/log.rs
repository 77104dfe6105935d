use std::cell::Cell;
use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::coverage::Coverage;
use statescope_core::StateId;
use statescope_trace::{Cause, Engine, Frame, Replica, SnapshotReason, Transition, Transitions, Visitor};

use super::loops::{Line, LoopFinder, Loops, fold};
use super::output::{self, Output, PLAIN, WARN};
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
        let mut emit = |line: Line| match args.last {
            None => {
                print(&line, args.json, out);
                is_open.set(out.is_open());
            }
            Some(count) => {
                last.push_back(line);
                last.drain(..last.len().saturating_sub(count));
            }
        };
        // A frame's transitions wait for its end, which tells whether they looped.
        let (loops, mut of_frame) = (Loops::default(), Vec::<Transition>::new());
        let mut transitions = Transitions::new(|transition: Transition| {
            if frames.contains(&transition.frame) && machines.matches(&transition.name) {
                found = true;
                lacks_causes |= transition.cause == Cause::Unknown;
                if args.json {
                    return emit(Line::Transition(transition));
                }
                if of_frame.first().is_some_and(|first| first.frame != transition.frame) {
                    fold(&mut of_frame, &loops, &mut emit);
                }
                of_frame.push(transition);
            }
        });
        let (mut coverage, mut inferred) = (Coverage::default(), HasInferredRules(false));
        let mut finder = LoopFinder { loops: &loops, frame: Frame(0) };
        let mut notes = (&mut inferred, &mut finder);
        let mut others = (&mut coverage, &mut notes);
        trace.replay_while(frames.clone(), &mut (&mut transitions, &mut others), |_| is_open.get());
        fold(&mut of_frame, &loops, &mut emit);
        coverage.set_ends(trace);
        args::warn_unseen(trace, &coverage.summary(&frames, |name| machines.matches(name)));
        for line in &last {
            print(line, args.json, out);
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

fn print(line: &Line, json: bool, out: &mut Output) {
    let transition = match line {
        _ if !out.is_open() => return,
        Line::Note(text) => return out.line(WARN, text),
        Line::Transition(transition) => transition,
    };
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
