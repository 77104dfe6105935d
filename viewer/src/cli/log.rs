use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::MachineFilter;
use statescope_core::StateId;
use statescope_recorder::{Frame, Gap, Transition, Transitions, Visitor, World};

use super::output::{self, Out, PLAIN};
use super::{Verdict, args};

/// List transitions with their time and cause
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  statescope log run.sstrace --last 20\n  statescope log run.sstrace --machine 'goblin*' --frames 400..450"
)]
pub struct Args {
    /// The trace
    trace: PathBuf,
    /// Only the last N
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Only machines of this name; `*` stands for any text
    #[arg(long, value_name = "M")]
    machine: Option<String>,
    /// Only these frames, B included
    #[arg(long, value_name = "A..B", value_parser = args::frames)]
    frames: Option<RangeInclusive<Frame>>,
    /// Print one JSON object a transition
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Out) -> anyhow::Result<Verdict> {
    let (machines, frames) = (MachineFilter::new(args.machine.as_deref()), args.frames.clone().unwrap_or(Frame::ALL));
    args::with_trace(&args.trace, |trace| {
        let (mut last, mut found, is_open) = (VecDeque::new(), false, Cell::new(true));
        let mut transitions = Transitions::new(|transition: Transition| {
            if frames.contains(&transition.frame) && machines.matches(&transition.name) {
                found = true;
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
        let mut gaps = GapWarnings { last: *frames.end() };
        trace.replay_while(frames.clone(), &mut (&mut transitions, &mut gaps), |_| is_open.get());
        last.iter().for_each(|transition| print(transition, args.json, out));
        if !found {
            args::require_machine(trace, &machines)?;
            let known = trace.frames();
            if frames.start() > known.end() || frames.end() < known.start() {
                output::warn(format_args!("the trace has only frames {} to {}", known.start(), known.end()));
            }
        }
        Ok(Verdict::Fine)
    })
}

fn print(transition: &Transition, json: bool, out: &mut Out) {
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

struct GapWarnings {
    last: Frame,
}

impl Visitor for GapWarnings {
    fn gap(&mut self, world: &World, _: Gap) {
        if world.frame <= self.last {
            output::warn(format_args!("the trace has a gap from frame {}, so transitions may be missing", world.frame));
        }
    }
}
