//! `--chart` and `--pattern`, which every command that reads another engine's trace takes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::{ArgMatches, Args, Command, FromArgMatches};
use statescope_analysis::stage::open_chart;
use statescope_import::{JoinedChart, Pattern, ReadOptions};

const COMMANDS: [&str; 12] =
    ["listen", "log", "show", "why", "search", "check", "expect", "diff", "stats", "draw", "chart", "convert"];

/// They hold for every trace that the process opens.
static OPTIONS: OnceLock<ReadOptions> = OnceLock::new();

#[derive(Debug, Args)]
struct ReadArgs {
    /// Join this chart to another engine's machines that run it, or to those named M; it can be repeated
    #[arg(long = "chart", value_name = "[M=]FILE", help_heading = "Other engines")]
    joined_charts: Vec<PathBuf>,
    /// Read a log with this regular expression; its groups are `to`, and optionally from, machine, event, time, frame
    #[arg(long, value_name = "REGEX", help_heading = "Other engines", allow_hyphen_values = true)]
    pattern: Option<Pattern>,
}

/// Adds the flags to the window and to the commands that read traces.
pub fn add_flags(cli: Command) -> Command {
    COMMANDS.iter().fold(ReadArgs::augment_args(cli), |cli, name| cli.mut_subcommand(name, ReadArgs::augment_args))
}

/// Loads the charts that the flags name.
pub fn set_options(matches: &ArgMatches) -> anyhow::Result<()> {
    let matches = matches.subcommand().filter(|(name, _)| COMMANDS.contains(name)).map_or(matches, |(_, own)| own);
    let ReadArgs { joined_charts, pattern } = ReadArgs::from_arg_matches(matches)?;
    let charts = joined_charts.iter().map(|given| joined_chart(given)).collect::<Result<_, _>>()?;
    OPTIONS.get_or_init(|| ReadOptions { charts, pattern });
    Ok(())
}

pub fn options() -> &'static ReadOptions {
    OPTIONS.get_or_init(ReadOptions::default)
}

fn joined_chart(given: &Path) -> anyhow::Result<JoinedChart> {
    let named = given.to_str().filter(|_| !given.exists()).and_then(|text| text.split_once('='));
    let (machine, path) = named.map_or((None, given), |(machine, path)| (Some(machine.to_owned()), Path::new(path)));
    Ok(JoinedChart { chart: Arc::clone(open_chart(path)?.drawing()), machine })
}
