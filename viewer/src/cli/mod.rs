//! The commands. They only present what `statescope-analysis` returns.

mod args;
mod chart;
mod check;
mod connect;
mod convert;
mod diff;
mod draw;
mod expect;
mod listen;
mod log;
mod loops;
mod output;
mod progress;
mod reading;
mod replay;
mod run;
mod search;
mod show;
mod stats;
mod why;
mod window;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use statescope_core::closest;
use statescope_export::ProtectedFile;

use self::output::Output;
use crate::Start;

const EXAMPLES: &str = "\
Examples:
  statescope run.sstrace                      open a trace in the window
  statescope connect                          watch a running game
  statescope log run.sstrace --last 20        what happened last
  statescope show run.sstrace --frame 412     all about one frame
  statescope why run.sstrace --frame 412 --state Roll
                                              why it is, or is not, in a state
  statescope replay run.sstrace --set BUFFER=144
                                              what an edit would have changed
  statescope why run.jsonl --chart hero.json --frame 412 --state Roll
                                              the same for another engine, from its chart
  statescope stats run.sstrace                coverage, and what looks wrong
  statescope check run.sstrace                compare with run.expect.json

Exit status: 0 fine, 1 a mismatch or difference, 2 bad input or usage, or a recording that broke off.";

/// A replay debugger for game state machines
#[derive(Debug, Parser)]
#[command(name = "statescope", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    /// A trace or a chart to open in the window
    file: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Connect(connect::Args),
    Listen(listen::Args),
    Log(log::Args),
    Show(show::Args),
    Why(why::Args),
    Replay(replay::Args),
    Search(search::Args),
    Check(check::Args),
    Expect(expect::Args),
    Diff(diff::Args),
    Stats(stats::Args),
    Draw(draw::Args),
    Chart(chart::Args),
    Run(run::Args),
    Convert(convert::Args),
    /// Print a script that completes commands in a shell
    #[command(
        after_help = "Example:\n  statescope completions bash > ~/.local/share/bash-completion/completions/statescope"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// The result of a command that ran to its end. An error is status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ExitStatus {
    Success,
    Differs,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    if ::log::set_logger(&output::Logger).is_ok() {
        ::log::set_max_level(::log::LevelFilter::Warn);
    }
    let mut out = Output::stdout();
    let verdict = parse().and_then(|cli| dispatch(cli, &mut out));
    // An error comes below the results.
    let written = out.finish();
    match verdict.and_then(|verdict| Ok(written.map(|()| verdict)?)) {
        Ok(ExitStatus::Success) => ExitCode::SUCCESS,
        Ok(ExitStatus::Differs) => ExitCode::from(1),
        Err(error) => {
            let help = if error.is::<ProtectedFile>() {
                "\nhelp: write to another file, or give --force to replace it"
            } else {
                ""
            };
            output::error(format_args!("{error:#}{help}"));
            ExitCode::from(2)
        }
    }
}

/// Parses the arguments. clap would take a misspelt command for a file to open, so that is caught first.
fn parse() -> anyhow::Result<Cli> {
    let cli = command();
    let word = std::env::args_os().nth(1).and_then(|word| word.into_string().ok());
    if let Some(word) = word.filter(|word| !word.starts_with('-') && !Path::new(word).exists())
        && let Some(meant) = closest(&word, cli.get_subcommands().map(clap::Command::get_name))
        && meant != word
    {
        anyhow::bail!("there is no command or file named {word:?}\nhelp: did you mean `statescope {meant}`?");
    }
    let matches = cli.get_matches();
    reading::set_options(&matches)?;
    Ok(Cli::from_arg_matches(&matches)?)
}

fn command() -> clap::Command {
    reading::add_flags(Cli::command())
}

fn dispatch(cli: Cli, out: &mut Output) -> anyhow::Result<ExitStatus> {
    match cli.command {
        None => window::open(cli.file.map_or(Start::Page, Start::File)),
        Some(Command::Connect(args)) => connect::run(args, out),
        Some(Command::Log(args)) => log::run(&args, out),
        Some(Command::Show(args)) => show::run(&args, out),
        Some(Command::Why(args)) => why::run(&args, out),
        Some(Command::Search(args)) => search::run(&args, out),
        Some(Command::Check(args)) => check::run(&args, out),
        Some(Command::Expect(args)) => expect::run(&args, out),
        Some(Command::Diff(args)) => diff::run(&args, out),
        Some(Command::Stats(args)) => stats::run(&args, out),
        Some(Command::Draw(args)) => draw::run(&args, out),
        Some(Command::Replay(args)) => replay::run(&args, out),
        Some(Command::Chart(args)) => chart::run(&args),
        Some(Command::Run(args)) => run::run(&args, out),
        Some(Command::Listen(args)) => listen::run(args),
        Some(Command::Convert(args)) => convert::run(&args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "statescope", &mut script);
            _ = io::stdout().write_all(&script);
            Ok(ExitStatus::Success)
        }
    }
}
