use std::path::PathBuf;

use statescope_analysis::stage::{Stage, open_chart};
use statescope_analysis::{InputError, Trace, read_text};
use statescope_core::Problem;
use statescope_core::file::Script;

use super::ExitStatus;
use super::args::{self, require_other_file};
use super::output::{BOLD, DIM, Output, PLAIN, warn_all};
use statescope_export as export;

/// Run a chart file by a script, with no game
#[derive(Debug, clap::Args)]
#[command(after_help = "A script has one command a line: set NAME VALUE, send EVENT, dispatch EVENT or tick MS.\n\n\
    Example:\n  statescope run hero.json --script dodge.txt -o dodge.sstrace")]
pub struct Args {
    /// The chart: .json, .scxml, Mermaid, a Unity controller, or a Godot scene or resource
    chart: PathBuf,
    /// The commands to run
    #[arg(long, value_name = "FILE")]
    script: PathBuf,
    /// Record the run here, marked as simulated
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: args::ForceArgs,
    /// Print one JSON object a frame
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    if let Some(path) = &args.output {
        export::format_of(path)?;
        [&args.chart, &args.script].into_iter().try_for_each(|input| require_other_file(path, input))?;
        export::check_overwrite(path, args.force.overwrite())?;
    }
    let file = open_chart(&args.chart)?;
    warn_all(&args.chart, &file.warnings);
    let chart = file.runnable().map_err(InputError::of(&args.chart))?;
    let script = Script::parse(&read_text(&args.script)?, &chart).map_err(InputError::of(&args.script))?;
    warn_all(&args.script, &script.warnings);

    let mut stage = Stage::new(&chart);
    warn_all(&args.chart, &stage.rehearsal().warnings(&script));
    print(&stage, args.json, out);
    for (position, command) in &script.commands {
        if let Err(error) = stage.apply(command) {
            warn_all(&args.script, &[Problem::new(format!("the event is dropped: {error}")).at("", Some(*position))]);
        }
        if command.begins_frame() {
            print(&stage, args.json, out);
        }
    }

    let unused = script.commands.iter().rev().take_while(|(_, command)| !command.begins_frame()).last();
    if let Some((position, _)) = unused {
        let problem = Problem::new("no frame shows this, as no `tick` or `dispatch` comes after it");
        warn_all(&args.script, &[problem.at("", Some(*position))]);
    }

    if let Some(path) = &args.output {
        let mut trace = Trace::new(stage.run_info());
        for block in stage.take_blocks() {
            trace.push(block);
        }
        trace.close();
        export::save(&trace, path, args.force.overwrite())?;
    }
    Ok(ExitStatus::Success)
}

fn print(stage: &Stage, json: bool, out: &mut Output) {
    let (number, frame) = (stage.rehearsal().frame_number(), stage.rehearsal().frame());
    if json {
        out.json(&frame)
    } else {
        out.parts(&[
            (DIM, &format_args!("{number:>5}  ")),
            (BOLD, &frame.active.join(", ")),
            (PLAIN, &"  "),
            (PLAIN, &frame.steps.join(" ")),
        ])
    }
}
