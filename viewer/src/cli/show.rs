use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::MachineAtFrame;
use statescope_analysis::coverage::Coverage;
use statescope_analysis::report::{
    self, BufferedEvent, EventReport, FrameReport, HeldEvent, Trial, Tried, describe_answer, status_word,
};
use statescope_core::{Answer, Chart};
use statescope_trace::{Engine, Frame};

use super::output::{self, BAD, BOLD, DIM, GOOD, Output, PLAIN, WARN};
use super::{ExitStatus, args};

/// Show one frame: active path, events, routes, candidates and guards
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  statescope show run.sstrace --frame 412 --machine hero")]
pub struct Args {
    /// The trace
    trace: PathBuf,
    /// The frame, as things stand at its end; by default the last one
    #[arg(long, value_name = "N", value_parser = args::frame)]
    frame: Option<Frame>,
    #[command(flatten)]
    machines: args::MachineArgs,
    /// Print one JSON object a machine
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let machines = args.machines.filter();
    args::with_trace(&args.trace, |trace| {
        let frame = args.frame.unwrap_or(*trace.frames().end());
        args::require_frame(trace, frame)?;
        let moments = trace.moments(frame, &machines);
        if moments.is_empty() {
            args::require_machine(trace, &machines)?;
            let coverage = Coverage::of(trace);
            let unseen = coverage.of_any_machine().find(|unseen| unseen.hides_end_of(frame));
            let but = unseen.map(|unseen| format!(", but {unseen}")).unwrap_or_default();
            output::warn(format_args!("the trace shows no such machine in frame {frame}{but}"));
        }
        for (index, (name, moment)) in moments.iter().enumerate() {
            if index > 0 && !args.json {
                out.line(PLAIN, "");
            }
            match (moment, args.json) {
                (MachineAtFrame::Known(report), true) => out.json(&report.to_json()),
                (MachineAtFrame::Known(report), false) => print(report, out),
                (MachineAtFrame::Unknown(unseen), true) => out.json(&json!({
                    "frame": frame, "machine": name, "unknown": true, "unseen": unseen.to_json(),
                    "active": [], "events": [], "candidates": [],
                })),
                (MachineAtFrame::Unknown(unseen), false) => {
                    out.parts(&[(BOLD, name), (WARN, &format_args!(" is unknown here: {unseen}"))])
                }
                (MachineAtFrame::Absent, _) => {}
            }
        }
        out.note_missing(trace);
        Ok(ExitStatus::Success)
    })
}

fn print(report: &FrameReport, out: &mut Output) {
    let about = if report.time_is_estimated { "about " } else { "" };
    let when = format!("  frame {}, {about}{:.3} s", report.frame, report.time.as_secs());
    let inferred = if report.machine.engine == Engine::Inferred { ", routes and rules inferred" } else { "" };
    out.parts(&[
        (BOLD, &report.machine.name),
        (PLAIN, &": "),
        (BOLD, &report.paths().join(", ")),
        (DIM, &when),
        (DIM, &inferred),
    ]);

    for remark in report.remarks.iter().cloned().chain(report.describe_clock()) {
        out.line(WARN, format_args!("  {remark}"));
    }
    if report.ticks.is_empty() {
        print_steps(report, out);
    }
    for (index, tick) in report.ticks.iter().enumerate() {
        let title = format!("  call {} of {}: {}", index + 1, report.ticks.len(), tick.call);
        // The guards that stayed false are listed once.
        if tick.is_eventful() || index + 1 == report.ticks.len() {
            out.line(BOLD, title);
            print_steps(&tick.report, out);
        } else {
            out.line(DIM, format_args!("{title}, {}", tick.summary()));
        }
    }
    print_memory(report, out);
}

fn print_list(title: &str, items: Vec<String>, out: &mut Output) {
    if !items.is_empty() {
        out.parts(&[(DIM, &format_args!("  {title:<10}")), (PLAIN, &items.join(", "))]);
    }
}

/// The events, the arbitration and the chain. Of a loop, only the first turns.
fn print_steps(report: &FrameReport, out: &mut Output) {
    let (chart, most) = (report.chart(), if report.cycle.is_empty() { usize::MAX } else { 2 * report.cycle.len() });
    let print_rest = |count: usize, out: &mut Output| {
        if count > most {
            out.line(DIM, format_args!("  {:10}and {} more; --json lists them", "", count - most));
        }
    };
    for event in report.events.iter().take(most) {
        print_event(report, event, out);
    }
    print_rest(report.events.len(), out);
    for candidate in report.candidates.iter().take(most) {
        let guard = candidate
            .guard
            .as_ref()
            .map(|guard| if guard.holds.is_some() { guard.values() } else { guard.text.clone() });
        let guard = guard.map(|guard| format!(" [{guard}]")).unwrap_or_default();
        let (style, verdict) = match &candidate.verdict {
            Some(report::Verdict::Won) => (GOOD, "won".to_owned()),
            Some(report::Verdict::Lost { reason, to, .. }) => {
                (WARN, format!("lost: {reason}{}", to.as_ref().map(|to| format!("; to {to}")).unwrap_or_default()))
            }
            None => (DIM, "may have won".to_owned()),
        };
        out.parts(&[
            (DIM, &"  candidate "),
            (PLAIN, &candidate.describe(chart)),
            (PLAIN, &guard),
            (PLAIN, &"  "),
            (style, &verdict),
        ]);
    }
    print_rest(report.candidates.len(), out);
    for tried in report.passed_over.iter().take(most) {
        out.parts(&[
            (DIM, &"  checked   "),
            (PLAIN, &chart.describe_rule(tried.rule)),
            (PLAIN, &"  "),
            (DIM, &tried.describe(chart)),
        ]);
    }

    print_rest(report.passed_over.len(), out);
    let chain = report.chain.iter().take(most.saturating_mul(2)).map(|effect| effect.describe(report));
    let more = report.chain.len().checked_sub(most.saturating_mul(2)).filter(|more| *more > 0);
    print_list("chain", chain.chain(more.map(|more| format!("and {more} more"))).collect(), out);
}

fn print_memory(report: &FrameReport, out: &mut Output) {
    let (chart, memory) = (report.chart(), &report.machine.snapshot.memory);
    let mut list = |title: &str, items: Vec<String>| print_list(title, items, out);
    let held = |HeldEvent { id, name, holder, age }| format!("{name} {id} by {} for {age}", chart.state_name(holder));
    let weight = |&(leaf, weight): &(_, f32)| format!("{} {weight:.2}", chart.state_name(leaf));
    let tasks =
        chart.nodes().iter().zip(memory.nodes()).filter(|(node, _)| node.children.is_empty() && node.invoke.is_none());
    let tasks = tasks.filter_map(|(node, memory)| Some(format!("{}: {}", node.kind, status_word(memory.status?))));

    list("held", report.held().map(held).collect());
    let buffered = |BufferedEvent { id, name, age, limit }| format!("{name} {id} for {age} of {limit}");
    list("buffered", report.buffered().map(buffered).collect());
    list("tasks", report.invoked().map(|(name, status)| format!("{name}: {}", status_word(status))).collect());
    list("stack", report.stacked().map(|leaf| chart.path(leaf)).collect());
    list("blend", report.weights().iter().map(weight).collect());
    list("tree", tasks.collect());
    list(
        "variables",
        report.variables().map(|(name, value)| format!("{name} = {}", report.value_text(&value))).collect(),
    );
    let facing = memory.facing().map(|facing| format!("facing {}", chart.literal(facing)));
    list("position", memory.position().map(|at| chart.literal(at).to_string()).into_iter().chain(facing).collect());
}

fn print_event(report: &FrameReport, event: &EventReport, out: &mut Output) {
    let chart = report.chart();
    let fields: String =
        event.fields.iter().map(|(name, value)| format!(" {name}={}", report.value_text(value))).collect();
    let from = report.sender_text(event).map(|name| format!(" from {name}")).unwrap_or_default();
    let style = if event.consumers.is_empty() { WARN } else { GOOD };
    out.parts(&[
        (DIM, &"  event     "),
        (BOLD, &event.name),
        (PLAIN, &format_args!(" {}{fields}{from}  ", event.id)),
        (style, &event.describe(chart)),
    ]);
    for tried in event.tried_at(chart, None) {
        print_tried(chart, "  global", tried, out);
    }
    for (index, &(state, answer)) in event.route.iter().enumerate() {
        let stop = format!("{} {}", index + 1, chart.state_name(state));
        let tried: Vec<&Tried> = event.tried_at(chart, Some(state)).collect();
        for tried in &tried {
            print_tried(chart, &stop, tried, out);
        }
        if tried.last().is_none_or(|last| answer != Answer::Ignored && last.result != Trial::Taken) {
            out.parts(&[(PLAIN, &format_args!("    {stop}: ")), (DIM, &describe_answer(&report.machine, answer))]);
        }
    }
    for tried in event.tried_off_route(chart) {
        print_tried(chart, &format!("  {}", chart.rule_owner(tried.rule)), tried, out);
    }
}

fn print_tried(chart: &Chart, stop: &str, tried: &Tried, out: &mut Output) {
    let guard = tried.guard.as_ref().map(|guard| format!("[{}] ", guard.text)).unwrap_or_default();
    let values =
        tried.guard.as_ref().filter(|_| tried.result == Trial::Taken).map(|guard| format!(" ({})", guard.values()));
    let style = match tried.result {
        Trial::Taken => GOOD,
        Trial::Unsure => WARN,
        _ => BAD,
    };
    out.parts(&[
        (PLAIN, &format_args!("    {stop}: {guard}")),
        (style, &tried.describe(chart)),
        (DIM, &values.unwrap_or_default()),
    ]);
}
