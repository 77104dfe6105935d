use std::path::PathBuf;

use serde_json::json;
use statescope_analysis::search::{self, Query};

use super::output::{self, BOLD, DIM, Output, PLAIN};
use super::{ExitStatus, args};

/// Find entries of states, outcomes of events, or where a condition becomes true
#[derive(Debug, clap::Args)]
#[command(
    after_help = "A query has plain words, machine:M, state:S, event:E, outcome:O, frames:A..B, and a guard expression.\n\n\
    Examples:\n  statescope search run.sstrace event:Dodge outcome:ignored\n  statescope search run.sstrace \"machine:hero hp < 20 && In('Roll')\""
)]
pub struct Args {
    /// The trace
    trace: PathBuf,
    /// What to find
    #[arg(required = true)]
    query: Vec<String>,
    /// Stop after this many
    #[arg(long, value_name = "N", default_value_t = 1000)]
    most: usize,
    /// Print one JSON object a hit
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let query = Query::parse(&args.query.join(" "))?;
    args::with_trace(&args.trace, |trace| {
        query.check(trace).inspect_err(|_| out.note_missing(trace))?;
        let (hits, unseen) = search::with_unseen(trace, &query, args.most.saturating_add(1));
        args::warn_unseen(trace, &unseen);
        for hit in hits.iter().take(args.most) {
            let (frame, machine) = (hit.link.frame, &hit.link.label);
            if args.json {
                out.json(&json!({"frame": frame, "machine": machine, "event": hit.link.event, "text": hit.text}))
            } else {
                out.parts(&[(DIM, &format_args!("{frame:>6}  ")), (BOLD, machine), (PLAIN, &": "), (PLAIN, &hit.text)])
            }
        }
        match hits.len() {
            0 => {
                let hint = query.hint(trace).map(|problem| format!(": {problem}")).unwrap_or_default();
                output::warn(format_args!("nothing matches{hint}"));
                out.note_missing(trace);
            }
            count if count > args.most => {
                output::warn(format_args!("there are more than {} hits; raise --most", args.most))
            }
            _ => {}
        }
        Ok(ExitStatus::Success)
    })
}
