use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, bail, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};
use statescope_analysis::expect::{self, Expectation, Results};
use statescope_analysis::stage::open_chart;
use statescope_analysis::what_if::{MachineChanges, Sweep, SweepRow, WhatIf};
use statescope_analysis::words::counted;
use statescope_analysis::{InputError, Progress, Trace};
use statescope_core::Chart;
use statescope_export as export;

use super::output::{self, BAD, BOLD, DIM, GOOD, Output, PLAIN, WARN};
use super::progress::with_progress;
use super::{ExitStatus, args, check};

/// The most moments of one machine, and the most mismatches, that are printed as text.
const PRINTED: usize = 10;

/// Run recorded inputs on an edited chart, and say what changes
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  statescope replay playtests/*.sstrace --chart hero.json\n  \
    statescope replay run.sstrace --set BUFFER=144 -o what-if.sstrace\n  \
    statescope replay run.sstrace --sweep BUFFER=100..200:20 --expect run.expect.json")]
pub struct Args {
    /// The recordings
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The edited chart. It takes the place of the recorded one that has its name
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Give a constant another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// What a guard in code answers where the recording did not ask it
    #[arg(long, value_name = "GUARD=BOOL", value_parser = assumption)]
    assume: Vec<(String, bool)>,
    /// Print a row for each of a constant's values
    #[arg(long, value_name = "NAME=A..B[:STEP]", conflicts_with = "output")]
    sweep: Option<Sweep>,
    /// Also judge these expectations on the result; the status is then theirs
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    machines: args::MachineArgs,
    #[command(flatten)]
    frames: args::FrameArgs,
    /// Write the result here, marked as simulated
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: args::ForceArgs,
    /// Print one JSON object a machine and trace, or a value of the sweep
    #[arg(long)]
    json: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

fn assumption(text: &str) -> Result<(String, bool), &'static str> {
    assignment(text)
        .ok()
        .and_then(|(name, holds)| Some((name, holds.trim().parse().ok()?)))
        .ok_or("expected GUARD=true or GUARD=false")
}

/// What is the same for every trace.
struct Job<'a> {
    args: &'a Args,
    chart: Option<Arc<Chart>>,
    expectations: Option<Vec<Expectation>>,
}

#[derive(Default)]
struct TraceResult {
    machines: Vec<MachineChanges>,
    judged: Option<Results>,
    rows: Vec<SweepRow>,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let paths: Vec<PathBuf> = args.traces.iter().flat_map(|path| args::expand_pattern(path)).collect();
    if let Some(path) = &args.output {
        ensure!(paths.len() == 1, "-o writes one trace, and {} are given", paths.len());
        export::format_of(path)?;
        paths.iter().chain(&args.chart).try_for_each(|input| args::require_other_file(path, input))?;
        export::check_overwrite(path, args.force.overwrite())?;
    }
    let chart = args.chart.as_ref().map(|path| -> anyhow::Result<_> {
        let file = open_chart(path)?;
        output::warn_all(path, &file.warnings);
        Ok(file.runnable().map_err(InputError::of(path))?)
    });
    let expectations = args.expect.as_deref().map(|path| check::expectations(path, Some(path))).transpose()?;
    let job = Job { args, chart: chart.transpose()?, expectations: expectations.map(|(_, list)| list) };

    let results: Vec<anyhow::Result<TraceResult>> = with_progress(|progress| {
        let done = AtomicU64::new(0);
        let replay = |path: &PathBuf| {
            let own = if paths.len() == 1 { progress.clone() } else { Progress::default() };
            let result = args::with_watched_trace(path, &own, |trace| {
                job.replay(trace).with_context(|| path.display().to_string())
            });
            progress.report(done.fetch_add(1, Ordering::Relaxed) + 1, paths.len() as u64);
            result
        };
        paths.par_iter().map(replay).collect()
    });

    // One bad recording of many must not hide what the others say.
    let (mut good, mut errors) = (Vec::new(), Vec::new());
    for (path, result) in paths.iter().zip(results) {
        match result {
            Ok(result) => good.push((path, result)),
            Err(error) => errors.push(error),
        }
    }
    let passed = match &args.sweep {
        Some(sweep) => print_sweep(&job, sweep, &good, out),
        None => print_all(args, &good, out),
    };
    let last = errors.pop();
    for error in &errors {
        output::error(format_args!("{error:#}"));
    }
    last.map_or(Ok(if passed { ExitStatus::Success } else { ExitStatus::Differs }), Err)
}

impl Job<'_> {
    fn replay(&self, trace: &Trace) -> anyhow::Result<TraceResult> {
        let args = self.args;
        args::require_frames(trace, &args.frames.range())?;
        let assumed = args.assume.iter().cloned().collect();
        let mut what_if =
            WhatIf { machines: args.machines.filter(), frames: args.frames.range(), assumed, ..WhatIf::default() };
        if let Some(why) = WhatIf::refusal(trace) {
            bail!("it cannot run again: {why}");
        }
        if let Some(chart) = &self.chart {
            what_if.replace_chart(trace, chart)?;
        }
        for (name, value) in &args.set {
            what_if.set_constant(trace, name, value)?;
        }
        what_if.check_assumptions(trace)?;
        if let Some(sweep) = &args.sweep {
            return Ok(TraceResult {
                rows: sweep.run(&what_if, trace, self.expectations.as_deref())?,
                ..TraceResult::default()
            });
        }

        let machines = what_if.changes(trace);
        let mut edited =
            machines.iter().filter(|machine| machine.is_edited || machine.unseen_from.is_some()).peekable();
        let Some(&first) = edited.peek() else {
            // Making an edit has checked the name already.
            if what_if.charts.is_empty() {
                args::require_machine(trace, &what_if.machines)?;
            }
            bail!(MachineChanges::NONE_EDITED);
        };
        if let Some(why) = first.refusal
            && edited.all(|machine| machine.refusal.is_some())
        {
            bail!("{} cannot run again: {why}", first.name);
        }
        let history = (args.output.is_some() || self.expectations.is_some()).then(|| what_if.history(trace));
        if let Some((history, path)) = history.as_ref().zip(args.output.as_ref()) {
            export::save(history, path, args.force.overwrite())?;
        }
        let judged = history
            .zip(self.expectations.as_ref())
            .map(|(history, list)| expect::check_frames(&history, list, args.frames.range()));
        Ok(TraceResult { machines, judged: judged.transpose()?, rows: Vec::new() })
    }
}

impl TraceResult {
    fn passed(&self) -> bool {
        let is_known = |machine: &MachineChanges| machine.unknown_from().is_none() && machine.refusal.is_none();
        match &self.judged {
            Some(results) => results.passed() && self.machines.iter().all(is_known),
            None => self.machines.iter().all(MachineChanges::is_same),
        }
    }
}

/// Returns whether all passed.
fn print_all(args: &Args, results: &[(&PathBuf, TraceResult)], out: &mut Output) -> bool {
    for (path, result) in results {
        if args.json { print_json(path, result, out) } else { print_text(path, result, out) }
    }
    let changes = |result: &TraceResult| result.machines.iter().any(|machine| !machine.moments.is_empty());
    let changed = results.iter().filter(|(_, result)| changes(result)).count();
    let unknown = results
        .iter()
        .filter(|(_, result)| !changes(result) && !result.machines.iter().all(MachineChanges::is_same))
        .count();
    if !args.json && !results.is_empty() {
        let all = counted(results.len(), "recording", "recordings");
        match (changed, unknown) {
            (0, 0) => out.line(GOOD, format_args!("nothing changes in {all}")),
            (_, 0) => out.line(WARN, format_args!("the edit changes {changed} of {all}")),
            _ => out.line(WARN, format_args!("the edit changes {changed} of {all}, and may change {unknown} more")),
        }
        if results.iter().flat_map(|(_, result)| &result.machines).any(|machine| machine.assumes_from.is_some()) {
            out.line(DIM, MachineChanges::ASSUMPTION);
        }
        if changed > 0 && (args.output.is_some() || args.expect.is_some()) {
            out.line(
                DIM,
                "After a machine's first change the game would have reacted, so the rest of the result is not certain.",
            );
        }
    }
    results.iter().all(|(_, result)| result.passed())
}

fn print_json(path: &Path, result: &TraceResult, out: &mut Output) {
    for machine in &result.machines {
        let mut json = json!({"trace": path.display().to_string()});
        if let (Value::Object(json), Value::Object(rest)) = (&mut json, machine.to_json()) {
            json.extend(rest);
        }
        if let Some(results) = &result.judged {
            json["mismatches"] = results
                .mismatches
                .iter()
                .filter(|each| each.machine == machine.id)
                .map(|each| each.to_json())
                .collect();
        }
        out.json(&json);
    }
}

fn print_text(path: &Path, result: &TraceResult, out: &mut Output) {
    for machine in result.machines.iter().filter(|machine| !machine.is_same() || !machine.questions.is_empty()) {
        let verdict = match (machine.moments.first(), machine.refusal) {
            (_, Some(why)) => format!("cannot run again: {why}"),
            (Some(first), _) => format!(
                "diverges in frame {}; {}",
                first.frame,
                counted(machine.moments.len(), "moment changes", "moments change")
            ),
            _ if machine.is_same() => "does not change, as far as the assumptions hold".to_owned(),
            _ => "may change".to_owned(),
        };
        out.parts(&[
            (DIM, &format_args!("{}: ", path.display())),
            (BOLD, &machine.name),
            (WARN, &format_args!(" {verdict}")),
        ]);
        for moment in machine.moments.iter().take(PRINTED) {
            let unsure = if moment.is_exact { "" } else { "  (unless the game's code does otherwise)" };
            out.parts(&[(DIM, &format_args!("  {:>6}  ", moment.frame)), (PLAIN, &moment.describe()), (DIM, &unsure)]);
        }
        if let more @ 1.. = machine.moments.len().saturating_sub(PRINTED) {
            out.line(DIM, format_args!("  and {more} more; --json lists them"));
        }
        for question in machine.questions.iter().take(PRINTED) {
            let help = question
                .guard
                .as_ref()
                .filter(|_| question.assumed.is_none())
                .map(|guard| format!("; give --assume {guard}=true or false"));
            out.parts(&[(WARN, &"  unknown "), (PLAIN, &question.describe()), (DIM, &help.unwrap_or_default())]);
        }
        if let Some(frame) = machine.unseen_from {
            out.parts(&[(WARN, &"  unknown "), (PLAIN, &format_args!("its records are missing from frame {frame}"))]);
        }
    }
    let Some(results) = &result.judged else { return };
    for mismatch in results.mismatches.iter().take(PRINTED) {
        out.parts(&[
            (BAD, &"mismatch"),
            (PLAIN, &format_args!(" in frame {}, {}: {}", mismatch.frame, mismatch.name, mismatch.what)),
        ]);
    }
    check::print_tallies(results, out);
}

/// Returns whether some value changes nothing, or with expectations, meets them all.
fn print_sweep(job: &Job<'_>, sweep: &Sweep, results: &[(&PathBuf, TraceResult)], out: &mut Output) -> bool {
    let (judges, width) = (job.expectations.is_some(), sweep.name.chars().count().max(8));
    if !job.args.json {
        out.line(
            BOLD,
            format_args!("{:>width$}  moments  unknown{}", sweep.name, if judges { "     held   failed" } else { "" }),
        );
    }
    let mut passed = false;
    for (index, &value) in sweep.values.iter().enumerate().filter(|_| !results.is_empty()) {
        let sum =
            |part: fn(&SweepRow) -> usize| results.iter().map(|(_, result)| part(&result.rows[index])).sum::<usize>();
        let (moments, unknown, held, failed) =
            (sum(|row| row.moments), sum(|row| row.unknown), sum(|row| row.held), sum(|row| row.failed));
        let is_good = unknown == 0 && if judges { failed == 0 } else { moments == 0 };
        passed |= is_good;
        if job.args.json {
            let (value, [held, failed]) = (
                value.to_string().parse::<serde_json::Number>().ok(),
                [held, failed].map(|count| judges.then_some(count)),
            );
            out.json(&json!({"name": sweep.name, "value": value, "moments": moments, "unknown": unknown, "held": held, "failed": failed}));
        } else {
            let judged = if judges { format!("  {held:>7}  {failed:>7}") } else { String::new() };
            out.line(
                if is_good { GOOD } else { PLAIN },
                format_args!("{value:>width$}  {moments:>7}  {unknown:>7}{judged}"),
            );
        }
    }
    passed
}
