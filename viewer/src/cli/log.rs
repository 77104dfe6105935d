use std::cell::Cell;
use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::Trace;
use statescope_core::{Nanos, StateId};
use statescope_trace::{Cause, Engine, Frame, Gap, Replica, SnapshotReason, Transition, Transitions, Visitor, World};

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
        let mut gap_warner =
            GapWarner { trace, last: *frames.end(), has_inferred: false, now: Frame(0), last_gap: None };
        trace.replay_while(frames.clone(), &mut (&mut transitions, &mut gap_warner), |_| is_open.get());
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
        if lacks_causes || gap_warner.has_inferred {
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

/// Warns of gaps, and notes whether any machine's rules were inferred.
struct GapWarner<'a> {
    trace: &'a Trace,
    last: Frame,
    has_inferred: bool,
    now: Frame,
    last_gap: Option<Frame>,
}

impl Visitor for GapWarner<'_> {
    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        self.has_inferred |= machine.engine == Engine::Inferred;
    }

    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.now = frame;
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        if self.now <= self.last && self.last_gap != Some(self.now) {
            self.trace
                .warn(format!("{} is unknown from frame {}, so transitions may be missing", machine.name, self.now));
        }
    }

    fn gap(&mut self, world: &World, _: Gap) {
        self.last_gap = Some(world.frame);
        if world.frame <= self.last {
            self.trace.warn(format!("the trace has a gap from frame {}, so transitions may be missing", world.frame));
        }
    }
}
