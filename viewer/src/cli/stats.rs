use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde_json::{Value, json};
use statescope_analysis::coverage::Unseen;
use statescope_analysis::findings::{self, Finding, Severity};
use statescope_analysis::stats::{self, EventCounts, RuleCounts, Table};
use statescope_analysis::{Progress, Trace, missing_detail};
use statescope_trace::{Engine, Frame};

use super::output::{self, BAD, BOLD, DIM, GOOD, Output, PLAIN, WARN};
use super::progress::with_progress;
use super::{ExitStatus, args};
use statescope_analysis::words::counted;

/// The most unseen stretches that are printed as text.
const PRINTED: usize = 10;

/// Count coverage, time in state and event outcomes, and list what looks wrong
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  statescope stats run.sstrace --machine hero\n  statescope stats playtests/*.sstrace --findings"
)]
pub struct Args {
    /// The traces, whose counts are added up by names
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    machines: args::MachineArgs,
    /// A table for each machine's name, and not for each chart
    #[arg(long)]
    by_machine: bool,
    /// Only the findings
    #[arg(long)]
    findings: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// What some traces add up to.
#[derive(Default)]
struct Totals {
    traces: usize,
    frames: u64,
    /// Whether any machine was picked, even one that is unknown throughout.
    has_machine: bool,
    tables: Vec<Table>,
    findings: Vec<Finding>,
    /// What the traces do not show, each with its file.
    unseen: Vec<(PathBuf, Unseen)>,
    /// What more data would show, if a trace is a thin one from another engine.
    missing: Option<String>,
    /// Why traces were left out.
    errors: Vec<anyhow::Error>,
}

impl Totals {
    fn add(mut self, other: Self) -> Self {
        self.errors.extend(other.errors);
        self.unseen.extend(other.unseen);
        Self {
            traces: self.traces + other.traces,
            frames: self.frames.saturating_add(other.frames),
            has_machine: self.has_machine || other.has_machine,
            tables: stats::merge(self.tables.into_iter().chain(other.tables)),
            findings: findings::merge(self.findings.into_iter().chain(other.findings)),
            missing: self.missing.or(other.missing),
            unseen: self.unseen,
            errors: self.errors,
        }
    }
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let (paths, done) =
        (args.traces.iter().flat_map(|path| args::expand_pattern(path)).collect::<Vec<_>>(), AtomicU64::new(0));
    let mut sum = with_progress(|progress| match &paths[..] {
        [path] => count(args, path, progress, true),
        paths => (paths.par_iter().map(|path| count(args, path, &Progress::default(), false)))
            .inspect(|_| _ = progress.report(done.fetch_add(1, Ordering::Relaxed) + 1, paths.len() as u64))
            .reduce(Totals::default, Totals::add),
    });
    if let Some(name) = args.machines.machine.as_ref().filter(|_| !sum.has_machine && sum.errors.is_empty()) {
        anyhow::bail!("no trace has a machine named {name:?}");
    }
    if args.findings {
        sum.tables.clear();
    }
    if sum.traces > 0 && args.json {
        let tables = sum.tables.iter().map(Table::to_json).collect::<Value>();
        let unseen = sum.unseen.iter().map(|(path, unseen)| {
            let mut json = unseen.to_json();
            json["trace"] = json!(path.display().to_string());
            json
        });
        out.json(&json!({
            "traces": sum.traces, "frames": sum.frames, "charts": tables, "findings": sum.findings,
            "unseen": unseen.collect::<Value>(),
        }));
    } else if sum.traces > 0 {
        for table in &sum.tables {
            print_table(table, out);
        }
        print_findings(&sum.findings, out);
        for (path, unseen) in sum.unseen.iter().take(PRINTED) {
            let file = if paths.len() > 1 { format!("{}: ", path.display()) } else { String::new() };
            out.parts(&[(WARN, &"unseen   "), (PLAIN, &format_args!("{file}{unseen}"))]);
        }
        if sum.unseen.len() > PRINTED {
            out.line(DIM, format_args!("and {} more; --json lists them", sum.unseen.len() - PRINTED));
        }
    }
    if let Some(missing) = &sum.missing {
        out.note(missing);
    }
    // One bad file among thousands must not cost the rest, nor pass unnoticed.
    let last = sum.errors.pop();
    for error in &sum.errors {
        output::error(format_args!("{error:#}"));
    }
    last.map_or(Ok(ExitStatus::Success), Err)
}

fn count(args: &Args, path: &Path, progress: &Progress, is_alone: bool) -> Totals {
    let machines = args.machines.filter();
    let work = |trace: &Trace| {
        let (mut findings, stats) = findings::with_stats(trace, &machines);
        if stats.machines.iter().any(|(who, _)| who.engine == Engine::Inferred) {
            trace.warn("its counts are lower bounds, as states and rules within a step are seen only where they can be inferred");
        }
        let never_shown = || stats.coverage.never_shown().map(|(_, machine)| &machine.name);
        let names = || stats.machines.iter().map(|(who, _)| &who.name).chain(never_shown());
        let has_machine = names().any(|name| machines.matches(name));
        if is_alone {
            machines.require(names())?;
        } else {
            let links = findings.iter_mut().flat_map(|finding| &mut finding.links);
            for link in links {
                link.label = format!("{}: {}", path.display(), link.label);
            }
        }
        let tables = if args.by_machine { stats.tables_by_machine(&machines) } else { stats.tables(&machines) };
        let frames = (trace.frames().end().0 - trace.frames().start().0).saturating_add(1);
        let unseen = stats.coverage.summary(&Frame::ALL, |name| machines.matches(name));
        let unseen = unseen.into_iter().map(|unseen| (path.to_owned(), unseen)).collect();
        Ok(Totals {
            traces: 1,
            frames,
            has_machine,
            tables,
            findings,
            unseen,
            missing: missing_detail(trace),
            errors: Vec::new(),
        })
    };
    args::with_watched_trace(path, progress, work)
        .unwrap_or_else(|error| Totals { errors: vec![error], ..Totals::default() })
}

fn print_table(table: &Table, out: &mut Output) {
    let title =
        table.machine.as_ref().map_or_else(|| table.chart.clone(), |machine| format!("{machine} ({})", table.chart));
    let rules = format!(", {} of {} rules run", table.rules_run(), table.rules.len());
    let coverage = format!(
        ": {}, {} of {} states visited{}",
        counted(table.machines, "machine", "machines"),
        table.states_visited(),
        table.states.len(),
        if table.rules.is_empty() { "" } else { &rules }
    );
    out.parts(&[(BOLD, &title), (PLAIN, &coverage)]);
    let mut section = |columns: &[&str], name: &str, rows: Vec<(bool, Vec<String>, &str)>| {
        if rows.is_empty() {
            return;
        }
        // Names come last, so that their width does not matter.
        let width = |column: usize| {
            rows.iter().map(|(_, cells, _)| cells[column].len()).fold(columns[column].len(), usize::max)
        };
        let widths: Vec<usize> = (0..columns.len()).map(width).collect();
        let line = |cells: &[String], name: &str| {
            cells.iter().zip(&widths).map(|(cell, width)| format!("  {cell:>width$}")).collect::<String>() + "  " + name
        };
        out.line(DIM, line(&columns.iter().map(ToString::to_string).collect::<Vec<_>>(), name));
        for (used, cells, name) in &rows {
            out.line(if *used { PLAIN } else { WARN }, line(cells, name));
        }
        out.line(PLAIN, "");
    };
    let numbers = |counts: &[u64]| counts.iter().map(u64::to_string).collect::<Vec<_>>();
    let states = table.states.iter().map(|row| {
        let mut cells = numbers(&[row.counts.visits, row.counts.frames]);
        cells.extend([format!("{:.2}", row.counts.time.as_secs()), format!("{:.1}%", 100.0 * table.share(row))]);
        (row.counts.visits > 0, cells, &*row.path)
    });
    section(&["visits", "frames", "seconds", "share"], "state", states.collect());
    // Only another engine leaves results unknown, so that column is mostly left out.
    let columns = 3 + usize::from(table.rules.iter().any(|row| row.counts.unknown > 0));
    let rules = table.rules.iter().map(|row| {
        let RuleCounts { won, lost, refused, unknown } = row.counts;
        (won + unknown > 0, numbers(&[won, lost, refused, unknown][..columns]), &*row.rule)
    });
    section(&["won", "lost", "refused", "unknown"][..columns], "rule", rules.collect());
    let columns = 6 + usize::from(table.events.iter().any(|row| row.counts.unknown > 0));
    let events = table.events.iter().map(|row| {
        let EventCounts { consumed, ignored, lost, expired, dropped, held, unknown } = row.counts;
        let counts = [consumed, ignored, lost, expired, dropped, held, unknown];
        (row.counts.total() > 0, numbers(&counts[..columns]), &*row.name)
    });
    let titles = ["consumed", "ignored", "lost", "expired", "dropped", "held", "unknown"];
    section(&titles[..columns], "event", events.collect());
}

fn print_findings(findings: &[Finding], out: &mut Output) {
    if findings.is_empty() {
        out.line(GOOD, "no findings");
    }
    for finding in findings {
        let style = match finding.severity {
            Severity::Error => BAD,
            Severity::Warning => WARN,
            Severity::Note => DIM,
        };
        out.parts(&[(style, &format_args!("{:<9}", finding.severity.word())), (BOLD, &finding.title)]);
        out.line(PLAIN, format_args!("{:9}{}", "", finding.detail));
        if finding.count > 0 {
            let places: Vec<String> =
                finding.links.iter().map(|link| format!("{} in frame {}", link.label, link.frame)).collect();
            let more = if finding.count > places.len() as u64 { ", ..." } else { "" };
            out.line(
                DIM,
                format_args!(
                    "{:9}{}: {}{more}",
                    "",
                    counted(finding.count as usize, "time", "times"),
                    places.join(", ")
                ),
            );
        }
    }
}
