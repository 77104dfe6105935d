use std::path::PathBuf;

use serde_json::{Value, json};
use statescope_analysis::coverage::Unseen;
use statescope_analysis::diff::{Diff, Difference, Pair, diff_frames};
use statescope_analysis::{Trace, missing_detail};

use super::output::{self, BAD, BOLD, DIM, GOOD, Output, PLAIN, WARN};
use super::{ExitStatus, args};
use statescope_analysis::words::counted;

/// The most machines that are printed as text.
const PRINTED: usize = 20;

/// Find where two runs first diverge, machine by machine
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  statescope diff before.sstrace after.sstrace")]
pub struct Args {
    /// One trace
    a: PathBuf,
    /// The other
    b: PathBuf,
    #[command(flatten)]
    frames: args::FrameArgs,
    /// Also fail if only inputs or the traces' lengths differ
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    args::with_trace(&args.a, |a| args::with_trace(&args.b, |b| Ok(compare(args, a, b, out))))
}

fn compare(args: &Args, a: &Trace, b: &Trace, out: &mut Output) -> ExitStatus {
    let asked = args.frames.range();
    let diff = diff_frames(a, b, asked.clone());
    let frames =
        [a, b].map(|trace| *trace.frames().start().max(asked.start())..=*trace.frames().end().min(asked.end()));
    if frames[0] != frames[1] {
        let [a, b] = [a, b].map(|trace| args::span(&trace.frames()));
        output::warn(format_args!("A has {a} and B has {b}; only those in both are compared"));
    }
    let identical = frames[0] == frames[1] && diff.machines.iter().all(|pair| pair.input.is_none());
    let same = diff.is_same() && (identical || !args.strict);
    if args.json {
        let machine = |pair: &Pair| {
            let only_in = match pair.ids {
                [_, None] => Some("a"),
                [None, _] => Some("b"),
                _ => None,
            };
            json!({"machine": &*pair.name, "only_in": only_in, "divergence": pair.divergence, "input": pair.input, "chart": &*pair.chart})
        };
        let frames = diff.frames.as_ref().map(|frames| [frames.start(), frames.end()]);
        let [a, b] = diff.unseen.each_ref().map(|unseen| unseen.iter().map(Unseen::to_json).collect::<Value>());
        out.json(&json!({
            "same": same,
            "frames": frames,
            "machines": diff.machines.iter().map(machine).collect::<Value>(),
            "unseen": {"a": a, "b": b},
            "whole_frames": diff.whole_frames().map(|frames| [*frames.start(), *frames.end()]),
        }));
    } else {
        print(&diff, out);
    }
    // What a trace leaves out may be the input that differed.
    if diff.machines.iter().any(|pair| pair.divergence.is_some() && pair.input.is_none())
        && let Some(missing) = missing_detail(a).or_else(|| missing_detail(b))
    {
        out.note(missing);
    }
    if same { ExitStatus::Success } else { ExitStatus::Differs }
}

fn print(diff: &Diff, out: &mut Output) {
    let Some(frames) = &diff.frames else { return out.line(BAD, "the traces have no frame in common") };
    let sides = |out: &mut Output, title: String, difference: &Difference| {
        out.line(PLAIN, format_args!("  {title}"));
        out.parts(&[(DIM, &"    A  "), (PLAIN, &difference.a)]);
        out.parts(&[(DIM, &"    B  "), (PLAIN, &difference.b)]);
    };
    let differing = diff.machines.iter().filter(|pair| pair.divergence.is_some() || pair.input.is_some());
    for pair in differing.clone().take(PRINTED) {
        match &pair.divergence {
            Some(divergence) => {
                out.parts(&[(BOLD, &pair.name), (BAD, &format_args!(" diverges in frame {}", divergence.frame))]);
                sides(out, divergence.what.clone(), divergence);
            }
            None => out.parts(&[(BOLD, &pair.name), (WARN, &" goes through the same states")]),
        }
        match &pair.input {
            Some(input) => {
                sides(out, format!("first different input, in frame {}: {}", input.frame, input.what), input)
            }
            None if pair.ids.iter().all(Option::is_some) => {
                let frame = pair.divergence.as_ref().map(|divergence| divergence.frame);
                if diff.unseen.iter().flatten().any(|unseen| Some(unseen.first) <= frame) {
                    out.line(PLAIN, "  no recorded input differs, but one in the unseen frames may");
                } else if pair.chart.is_empty() {
                    out.line(
                        PLAIN,
                        "  no recorded input differs, and no difference of the charts is known, so look at the code",
                    );
                } else {
                    out.line(PLAIN, "  no recorded input differs");
                }
            }
            None => {}
        }
        for difference in pair.chart.iter().take(PRINTED) {
            out.parts(&[(DIM, &"  chart  "), (PLAIN, difference)]);
        }
        if let more @ 1.. = pair.chart.len().saturating_sub(PRINTED) {
            out.line(DIM, format_args!("  and {more} more differences of the charts"));
        }
        out.line(PLAIN, "");
    }
    if let more @ 1.. = differing.count().saturating_sub(PRINTED) {
        out.line(DIM, format_args!("and {more} more; --json lists them"));
    }
    let diverging = diff.machines.iter().filter(|pair| pair.divergence.is_some()).count();
    let (machines, span) = (counted(diff.machines.len(), "machine", "machines"), args::span(frames));
    for (side, unseen) in ["A", "B"].into_iter().zip(&diff.unseen) {
        for unseen in unseen.iter().take(PRINTED) {
            out.parts(&[(WARN, &format_args!("unseen in {side}")), (PLAIN, &format_args!("  {unseen}"))]);
        }
    }
    if diverging > 0 {
        out.line(BAD, format_args!("divergence in {diverging} of {machines}, {span}"));
    } else if diff.is_whole() {
        out.line(GOOD, format_args!("no divergence in {machines}, {span}"));
    } else {
        out.line(WARN, format_args!("the runs agree where both show {machines}, but may differ in the unseen frames"));
        if let Some(frames) = diff.whole_frames() {
            out.line(PLAIN, format_args!("help: nothing is unseen with {}", args::frames_option(&frames)));
        }
    }
}
