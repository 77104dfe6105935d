use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::overview::Overview;
use statescope_analysis::what_if::{Fix, WhatIf, fixes};
use statescope_analysis::why::{self, CauseChain, Depth, Why};
use statescope_analysis::{MachineFilter, Trace, likeliest};
use statescope_core::StateId;
use statescope_trace::{Frame, MachineId};

use super::output::{BOLD, DIM, GOOD, Output, PLAIN, WARN};
use super::{ExitStatus, args};

/// Fixes are searched for this many machines of one question, as each search reads the trace again.
const MOST_SEARCHED: usize = 4;

/// Say why a machine is, or is not, in a state, and what would have led there
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  statescope why run.sstrace --frame 447 --state Roll --machine hero")]
pub struct Args {
    /// The trace
    trace: PathBuf,
    /// The frame, as things stand at its end
    #[arg(long, value_name = "N", value_parser = args::frame)]
    frame: Frame,
    /// The state: its name, or any tail of its path
    #[arg(long, value_name = "S")]
    state: String,
    /// Only machines of this name; `*` stands for any text [default: all that have the state]
    #[arg(long, value_name = "M")]
    machine: Option<String>,
    /// How far back to follow variables and events through other machines; 0 for not at all
    #[arg(long, value_name = "N", default_value_t = Depth::USUAL.0)]
    depth: u8,
    /// Print one JSON object a machine
    #[arg(long)]
    json: bool,
}

struct WhyTarget {
    machine: MachineId,
    name: String,
    state: StateId,
    /// The state's path, or what was typed if the machine's chart is unknown.
    place: String,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    args::with_trace(&args.trace, |trace| {
        args::require_frame(trace, args.frame)?;
        let target = machines(trace, args).inspect_err(|_| out.note_unreached(trace))?;
        let questions: Vec<_> = target.iter().map(|target| (target.machine, target.state)).collect();
        for (index, (target, why)) in
            target.iter().zip(why::each(trace, &questions, args.frame, Depth(args.depth))).enumerate()
        {
            let is_searched = why.active == Some(false) && index < MOST_SEARCHED;
            let fixes = if is_searched {
                fixes(trace, (target.machine, &target.name), args.frame..=args.frame, target.state)
            } else {
                Vec::new()
            };
            if args.json {
                let (frame, machine, state) = (args.frame, &target.name, &target.place);
                let Why { active, headline, reasons, causes } = why;
                out.json(&json!({
                    "frame": frame, "machine": machine, "state": state, "active": active, "headline": headline, "reasons": reasons,
                    "causes": causes,
                    "fixes": fixes.iter().map(Fix::to_json).collect::<Vec<_>>(),
                }));
                continue;
            }
            if index > 0 {
                out.line(PLAIN, "");
            }
            out.line(BOLD, &why.headline);
            for reason in &why.reasons {
                let label = format!("  {:<15} ", reason.cause.label());
                if reason.title.is_empty() {
                    out.parts(&[(WARN, &label), (PLAIN, &reason.text)]);
                } else {
                    out.parts(&[(WARN, &label), (DIM, &reason.title)]);
                    out.line(PLAIN, format_args!("{:18}{}", "", reason.text));
                }
            }
            for chain in &why.causes {
                print_chain(chain, out);
                if chain.has_more && args.depth < u8::MAX {
                    out.line(DIM, format_args!("{:12}--depth {} follows it further", "", args.depth + 1));
                }
            }
            for fix in &fixes {
                out.parts(&[(GOOD, &format_args!("  {:<15} ", "would work")), (BOLD, &fix.title())]);
                out.line(PLAIN, format_args!("{:18}{}", "", fix.detail()));
            }
            if is_searched && fixes.is_empty() && WhatIf::refusal(trace).is_none() {
                out.line(
                    DIM,
                    format_args!("  {:<15} among the chart's numbers, priorities and history", "no fix found"),
                );
            }
        }
        out.note_missing(trace);
        Ok(ExitStatus::Success)
    })
}

pub fn print_chain(chain: &CauseChain, out: &mut Output) {
    out.line(WARN, format_args!("  {}", chain.title));
    for cause in &chain.causes {
        let indent = 2 * cause.depth.min(12);
        out.parts(&[(DIM, &format_args!("  {:>8}  {:indent$}", cause.frame.0, "")), (PLAIN, &cause.text)]);
    }
}

/// The named machines that have the state. If any of them is alive in the frame, only those that are.
fn machines(trace: &Trace, args: &Args) -> anyhow::Result<Vec<WhyTarget>> {
    let (filter, overview) = (MachineFilter::new(args.machine.as_deref()), Overview::of(trace));
    filter.require(overview.names())?;
    let (mut alive, mut others, mut problems) = (Vec::new(), Vec::new(), BTreeMap::new());
    for lane in overview.lanes().iter().filter(|lane| filter.matches(&lane.name)) {
        let chart_id = lane.chart_at(args.frame);
        let Some(chart) = trace.charts().get(chart_id).filter(|_| !problems.contains_key(&chart_id)) else {
            continue;
        };
        match chart.find(&args.state) {
            Ok(state) => if lane.is_alive(args.frame) { &mut alive } else { &mut others }.push(WhyTarget {
                machine: lane.id,
                name: lane.name.to_string(),
                state,
                place: chart.place(state),
            }),
            Err(problem) => _ = problems.insert(chart_id, problem),
        }
    }
    // A machine whose chart is unknown may have any state, but that must not hide a misspelling.
    if problems.is_empty() || !(alive.is_empty() && others.is_empty()) {
        for (id, machine) in overview.coverage.never_shown().filter(|(_, machine)| filter.matches(&machine.name)) {
            let target = WhyTarget {
                machine: id,
                name: machine.name.to_string(),
                state: StateId::ROOT,
                place: args.state.clone(),
            };
            let exists = machine.unseen.iter().any(|unseen| unseen.hides_end_of(args.frame));
            if exists { &mut alive } else { &mut others }.push(target);
        }
    }
    match ([alive, others].into_iter().find(|target| !target.is_empty()), likeliest(problems.into_values().collect())) {
        (Some(target), _) => Ok(target),
        (None, Some(problem)) => Err(problem.into()),
        (None, None) => anyhow::bail!("the trace has no machines"),
    }
}
