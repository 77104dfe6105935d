use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use serde_json::json;
use statescope_analysis::expect::{self, Mismatch};
use statescope_analysis::overview::Overview;
use statescope_analysis::stage::{is_chart, open_chart};
use statescope_analysis::world::WorldReader;
use statescope_analysis::{InputError, MachineFilter, Trace, stats, with_seen_transitions};
use statescope_core::Chart;
use statescope_trace::Frame;

use super::output::{self, Output};
use super::{ExitStatus, args, check};
use statescope_export::{check_overwrite, save_svg};
use statescope_picture::world::{Plane, USUAL_TRAIL, Viewpoint, WorldCamera, WorldPicture, WorldView, frames_needed};
use statescope_picture::{Marks, svg};

/// The size of a picture of the world.
const WORLD_SIZE: (f64, f64) = (1100.0, 760.0);

/// Draw a chart, or the game's world, as SVG
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  statescope draw hero.json -o hero.svg\n  statescope draw run.sstrace -o bug.svg --frame 447 --machine hero\n  statescope draw run.sstrace -o map.svg --frame 447 --world"
)]
pub struct Args {
    /// A chart or a trace
    file: PathBuf,
    /// The picture
    #[arg(short, long, value_name = "OUT.svg")]
    output: PathBuf,
    #[command(flatten)]
    force: args::ForceArgs,
    /// Mark this frame: active states, an event's route, winners, losers and expected states
    #[arg(long, value_name = "N", value_parser = args::frame)]
    frame: Option<Frame>,
    /// Whose chart [default: the first machine, or the one with a mismatch in the frame]
    #[arg(long, value_name = "M")]
    machine: Option<String>,
    /// Shade each state by the time spent in it
    #[arg(long, conflicts_with = "frame")]
    heat: bool,
    /// Draw where each machine was in --frame, with trails, events and shapes. --machine picks the one to stress
    #[arg(long, requires = "frame")]
    world: bool,
    /// From where a 3D world is seen
    #[arg(long, requires = "world", value_name = "SIDE", default_value = "top")]
    from: ViewpointArg,
    /// Print one JSON object on what was drawn
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ViewpointArg {
    Top,
    Side,
    Front,
}

struct Drawing {
    chart: Arc<Chart>,
    marks: Marks,
    machine: Option<Arc<str>>,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let is_svg = args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "the picture is SVG, so its name must end in .svg, and {} does not", args.output.display());
    args::require_other_file(&args.output, &args.file)?;
    check_overwrite(&args.output, args.force.overwrite())?;
    if let Some(frame) = args.frame.filter(|_| args.world && !is_chart(&args.file)) {
        return args::with_trace(&args.file, |trace| draw_world(args, trace, frame, out));
    }
    let Drawing { chart, marks, machine } = if is_chart(&args.file) {
        ensure!(
            args.frame.is_none() && args.machine.is_none() && !args.heat,
            "--frame, --machine and --heat need a trace, and {} is a chart",
            args.file.display()
        );
        let file = open_chart(&args.file)?;
        output::warn_all(&args.file, &file.warnings);
        Drawing { chart: Arc::clone(file.drawing()), marks: Marks::default(), machine: None }
    } else {
        let machines = MachineFilter::new(args.machine.as_deref());
        args::with_trace(&args.file, |trace| {
            let drawing = match args.frame {
                Some(frame) => of_frame(args, trace, &machines, frame),
                None => of_trace(args, trace, &machines),
            }?;
            Ok(Drawing { chart: with_seen_transitions(trace, &drawing.chart).unwrap_or(drawing.chart), ..drawing })
        })?
    };
    let picture = svg(&chart, &marks).map_err(InputError::of(&args.file))?;
    save_svg(&picture, &args.output, args.force.overwrite())?;
    if args.json {
        let file = args.output.display().to_string();
        out.json(&json!({"file": file, "chart": chart.name(), "machine": machine.as_deref(), "frame": args.frame}));
    }
    Ok(ExitStatus::Success)
}

fn draw_world(args: &Args, trace: &Trace, frame: Frame, out: &mut Output) -> anyhow::Result<ExitStatus> {
    args::require_frame(trace, frame)?;
    let (overview, machines, mut reader) =
        (Overview::of(trace), MachineFilter::new(args.machine.as_deref()), WorldReader::default());
    machines.require(overview.names())?;
    ensure!(
        overview.has_positions,
        "the trace has no positions\nhelp: call `set_position` on a machine, or give its JSON lines a `position`"
    );
    reader.read(trace, &frames_needed(frame, USUAL_TRAIL));
    let viewpoint = match args.from {
        ViewpointArg::Top => Viewpoint::Top,
        ViewpointArg::Side => Viewpoint::Side,
        ViewpointArg::Front => Viewpoint::Front,
    };
    let (plane, size) = (Plane::new(viewpoint, reader.tracks(), frame), WORLD_SIZE.into());
    let bounds = plane
        .bounds(reader.tracks(), frame)
        .with_context(|| format!("the trace shows no position in frame {frame}"))?;
    let selected = overview
        .lanes()
        .iter()
        .find(|lane| args.machine.is_some() && machines.matches(&lane.name) && lane.is_alive(frame));
    let view = WorldView {
        frame,
        size,
        plane,
        camera: WorldCamera::fitting(bounds, size),
        selected: selected.map(|lane| lane.id),
        trail_frames: USUAL_TRAIL,
        shows_shapes: true,
        heat: &[],
        covered: Default::default(),
    };
    let picture = WorldPicture::new(reader.tracks(), &overview.messages, &view);
    save_svg(&picture.svg(&view), &args.output, args.force.overwrite())?;
    if args.json {
        let (file, machine) = (args.output.display().to_string(), selected.map(|lane| &*lane.name));
        out.json(&json!({"file": file, "machine": machine, "frame": frame, "machines": picture.machines.len()}));
    }
    Ok(ExitStatus::Success)
}

fn of_trace(args: &Args, trace: &Trace, machines: &MachineFilter) -> anyhow::Result<Drawing> {
    let stats = stats::stats(trace);
    machines.require(stats.machines.iter().map(|(who, _)| &who.name))?;
    let charts = stats.by_chart(machines);
    let (_, usage) = charts.first().context("the trace has no machines")?;
    if charts.iter().any(|(_, other)| other.chart.name() != usage.chart.name()) {
        output::warn(format_args!(
            "the trace has several charts, and this is {}; --machine picks another",
            usage.chart.name()
        ));
    }
    let marks = Marks { heat: if args.heat { usage.heat() } else { Vec::new() }, ..Marks::default() };
    Ok(Drawing { chart: Arc::clone(&usage.chart), marks, machine: None })
}

fn of_frame(args: &Args, trace: &Trace, machines: &MachineFilter, frame: Frame) -> anyhow::Result<Drawing> {
    args::require_frame(trace, frame)?;
    // Expectations only add marks, so bad ones do not stop the picture.
    let results = check::expectations(&args.file, None)
        .and_then(|(path, list)| Ok(expect::check(trace, &list).map_err(InputError::of(&path))?));
    let results = results.inspect_err(|error| output::warn(error)).unwrap_or_default();
    let mismatches: Vec<&Mismatch> = results.mismatches.iter().filter(|mismatch| mismatch.frame == frame).collect();

    let moments = trace.moments(frame, machines);
    let mut reports = moments.iter().filter_map(|(_, moment)| moment.report());
    let mismatched =
        reports.clone().find(|report| mismatches.iter().any(|mismatch| mismatch.machine == report.machine.id));
    let Some(report) = mismatched.or(reports.next()) else {
        args::require_machine(trace, machines)?;
        bail!("the trace does not show that machine in frame {frame}");
    };
    if reports.next().is_some() {
        output::warn(format_args!(
            "the frame has several machines, and this is {}; --machine picks another",
            report.machine.name
        ));
    }
    let (chart, machine) = (Arc::clone(&report.machine.chart), Some(Arc::clone(&report.machine.name)));
    Ok(Drawing { chart, marks: Marks::of_frame(report, None, &mismatches), machine })
}
