use std::path::PathBuf;

use serde_json::{Value, json};
use statescope_analysis::InputError;
use statescope_analysis::expect::{self, Expectations, Match, Mismatch, Results, Standing};

use super::output::{self, BAD, BOLD, DIM, GOOD, Out, PLAIN, WARN};
use super::{Verdict, args};

/// The most mismatches that are printed as text.
const PRINTED: usize = 20;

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
    /// Also fail if an expectation never applied, or there is none
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Out) -> anyhow::Result<Verdict> {
    let path = args.expect.clone().unwrap_or_else(|| Expectations::path_beside(&args.trace));
    args::with_trace(&args.trace, |trace| {
        let expectations =
            if args.expect.is_some() || path.exists() { Expectations::open(&path)? } else { Expectations::default() };
        expectations.warnings.iter().for_each(|warning| output::warn(format_args!("{}: {warning}", path.display())));
        let results = expect::check(trace, &expectations.list).map_err(InputError::of(&path))?;
        if results.tallies.is_empty() {
            output::warn(format_args!(
                "nothing was checked: {} has no expectations, and the game recorded none",
                path.display()
            ));
        }
        let all_applied = !results.tallies.is_empty()
            && results.tallies.iter().all(|tally| tally.standing() != Standing::NeverApplied);
        let passed = results.passed() && (all_applied || !args.strict);
        if args.json {
            out.json(&to_json(&results, passed))
        } else {
            print(&results, out)
        }
        Ok(if passed { Verdict::Fine } else { Verdict::Differs })
    })
}

fn to_json(results: &Results, passed: bool) -> Value {
    let tallies = results.tallies.iter().map(|tally| {
        json!({
            "expectation": tally.what,
            "result": tally.standing().word(),
            "held": tally.held,
            "failed": tally.failed,
            "unseen": tally.unseen,
            "undecided": tally.undecided,
            "hint": tally.hint,
        })
    });
    json!({"ok": passed, "expectations": tallies.collect::<Value>(), "mismatches": results.mismatches.iter().map(Mismatch::to_json).collect::<Value>()})
}

fn print(results: &Results, out: &mut Out) {
    for mismatch in results.mismatches.iter().take(PRINTED) {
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
        out.line(PLAIN, "");
    }
    if results.failures() > PRINTED {
        out.line(DIM, format_args!("and {} more mismatches; --json lists them", results.failures() - PRINTED));
    }
    for tally in &results.tallies {
        let style = match tally.standing() {
            Standing::Passed => GOOD,
            Standing::Failed => BAD,
            Standing::Unseen | Standing::NeverApplied => WARN,
        };
        out.parts(&[
            (style, &format_args!("{:<7} ", tally.standing().word())),
            (PLAIN, &tally.what),
            (DIM, &format_args!(" ({})", tally.counts())),
        ]);
    }
}
