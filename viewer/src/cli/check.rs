use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::{Value, json};
use statescope_analysis::InputError;
use statescope_analysis::coverage::Unseen;
use statescope_analysis::expect::{self, Expectation, Expectations, Match, Results, Standing};
use statescope_analysis::why::{self, Depth, Why};

use super::output::{self, BAD, BOLD, DIM, GOOD, Output, PLAIN, WARN};
use super::{ExitStatus, args};

/// The most mismatches that are explained. As text, no others are printed.
const EXPLAINED: usize = 20;

/// Compare what happened with what was expected
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  statescope check run.sstrace\n  statescope check run.sstrace --expect dodge.expect.json --strict"
)]
pub struct Args {
    /// The trace
    trace: PathBuf,
    /// The expectations [default: NAME.expect.json beside the trace]
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    frames: args::FrameArgs,
    /// Also fail if an expectation never applied, or there is none
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The expectations in the `given` file, or else any beside the trace, with their file.
pub fn expectations(trace: &Path, given: Option<&Path>) -> anyhow::Result<(PathBuf, Vec<Expectation>)> {
    let path = given.map_or_else(|| Expectations::path_beside(trace), Path::to_owned);
    let expectations =
        if given.is_some() || path.exists() { Expectations::open(&path)? } else { Expectations::default() };
    output::warn_all(&path, &expectations.warnings);
    Ok((path, expectations.list))
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    args::with_trace(&args.trace, |trace| {
        let (path, expectations) = expectations(&args.trace, args.expect.as_deref())?;
        args::require_frames(trace, &args.frames.range())?;
        let results = expect::check_frames(trace, &expectations, args.frames.range())
            .inspect_err(|_| out.note_unreached(trace))
            .map_err(InputError::of(&path))?;
        let shows_causes = args.json || results.mismatches.iter().any(is_invariant);
        let depth = if shows_causes { Depth::USUAL } else { Depth::NONE };
        let whys = why::mismatches(trace, &results.mismatches[..results.mismatches.len().min(EXPLAINED)], depth);
        if results.tallies.is_empty() {
            ensure!(
                path.exists(),
                "there is nothing to check: {} does not exist, and the game recorded no expectations\n\
                 help: name a file with --expect, or make one with `statescope expect`",
                path.display()
            );
            output::warn(format_args!(
                "nothing was checked: {} has no expectations, and the game recorded none",
                path.display()
            ));
        }
        let all_applied = results.tallies.iter().any(|tally| tally.standing() != Standing::Skipped)
            && results.tallies.iter().all(|tally| tally.standing() != Standing::NeverApplied);
        let passed = results.passed() && (all_applied || !args.strict);
        if args.json {
            out.json(&to_json(&results, &whys, passed))
        } else {
            print(&results, &whys, out)
        }
        if !(all_applied && results.passed()) {
            out.note_missing(trace);
        }
        if let Some(mistake) = results.tallies.iter().find_map(|tally| tally.mistake.as_ref()) {
            return Err(InputError::of(&path)(mistake).into());
        }
        Ok(if passed { ExitStatus::Success } else { ExitStatus::Differs })
    })
}

fn to_json(results: &Results, whys: &[Why], passed: bool) -> Value {
    let mismatches = results.mismatches.iter().enumerate().map(|(index, mismatch)| {
        let mut json = mismatch.to_json();
        json["why"] = json!(whys.get(index));
        json
    });
    let tallies = results.tallies.iter().map(|tally| {
        json!({
            "expectation": tally.what,
            "result": tally.standing().word(),
            "held": tally.held,
            "failed": tally.failed,
            "unseen": tally.unseen.len() + tally.unknown(),
            "unseen_frames": tally.unseen.iter().map(Unseen::to_json).collect::<Value>(),
            "undecided": tally.undecided,
            "hint": tally.hint,
        })
    });
    json!({
        "ok": passed,
        "expectations": tallies.collect::<Value>(),
        "mismatches": mismatches.collect::<Value>(),
        "whole_frames": results.whole_frames.as_ref().map(|frames| [frames.start(), frames.end()]),
    })
}

/// A broken invariant has no rule to blame, so what wrote its variables is its explanation.
fn is_invariant(mismatch: &expect::Mismatch) -> bool {
    mismatch.compared == expect::Compared::Condition
}

fn print(results: &Results, whys: &[Why], out: &mut Output) {
    for (mismatch, why) in results.mismatches.iter().zip(whys) {
        out.parts(&[
            (BAD.bold(), &"mismatch"),
            (BOLD, &format_args!(" in frame {}, {}: ", mismatch.frame, mismatch.name)),
            (PLAIN, &mismatch.what),
        ]);
        for &(state, how) in &mismatch.levels {
            let style = match how {
                Match::Same => GOOD,
                Match::Missing => BAD,
                Match::Extra => WARN,
            };
            out.parts(&[(style, &format_args!("  {:<9}", how.word())), (PLAIN, &mismatch.chart.state_name(state))]);
        }
        out.parts(&[(BOLD, &"  why      "), (PLAIN, &why.headline)]);
        if is_invariant(mismatch) {
            why.causes.iter().for_each(|chain| super::why::print_chain(chain, out));
        }
        out.line(PLAIN, "");
    }
    if results.failures() > whys.len() {
        out.line(DIM, format_args!("and {} more mismatches; --json lists them", results.failures() - whys.len()));
    }
    print_tallies(results, out);
}

/// How each expectation fared.
pub fn print_tallies(results: &Results, out: &mut Output) {
    for tally in &results.tallies {
        let style = match tally.standing() {
            Standing::Passed => GOOD,
            Standing::Failed => BAD,
            Standing::Unseen | Standing::NeverApplied => WARN,
            Standing::Skipped => DIM,
        };
        out.parts(&[
            (style, &format_args!("{:<7} ", tally.standing().word())),
            (PLAIN, &tally.what),
            (DIM, &format_args!(" ({})", tally.counts())),
        ]);
    }
    if let Some(frames) = &results.whole_frames {
        out.line(PLAIN, format_args!("help: nothing is unseen with {}", args::frames_option(frames)));
    }
}
