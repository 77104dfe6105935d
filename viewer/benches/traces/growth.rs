//! Work that grows faster than its trace shows as a time for each record that grows.

use std::collections::BTreeSet;
use std::io::sink;
use std::time::Duration;

use benchmarks::{Amount, Target, best, report, time};
use serde_json::json;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::overview::Overview;
use statescope_analysis::search::{self, Query};
use statescope_analysis::{MachineFilter, Trace, clip, diff, findings, why};
use statescope_core::EventKind;
use statescope_export as export;
use statescope_picture::{Detail, Layout, Marks, PANEL, svg};
use statescope_trace::{Replica, Transitions};

use crate::shapes::{self, TraceKind};

type GrowthCase<'a> = &'a dyn Fn(&Trace) -> Duration;

/// Prints a row for each job and a column for each shape.
pub fn table<T>(title: &str, shapes: &[TraceKind], jobs: &[(&str, T)], column: impl Fn(&TraceKind) -> Vec<[f64; 2]>) {
    let columns: Vec<_> = shapes.iter().map(column).collect();
    println!("{title}\n{:<18}{}", "", shapes.iter().map(|shape| format!("{:>15}", shape.name)).collect::<String>());
    for (row, (job, _)) in jobs.iter().enumerate() {
        let cell = |column: &Vec<[f64; 2]>| format!("{:>15}", format!("{:.0} > {:.0}", column[row][0], column[row][1]));
        println!("{job:<18}{}", columns.iter().map(cell).collect::<String>());
    }
}

fn a_goblin(trace: &Trace) -> Replica {
    let moments = trace.moments(*trace.frames().end(), &MachineFilter::new(Some("goblin*")));
    moments.iter().find_map(|(_, moment)| moment.report()).unwrap().machine.clone()
}

fn why_not(trace: &Trace) -> Duration {
    let Replica { id, chart, .. } = a_goblin(trace);
    time(|| why::why(trace, id, *trace.frames().end(), *chart.states().last().unwrap())).0
}

fn check(trace: &Trace) -> Duration {
    let chart = a_goblin(trace).chart;
    let (event, path) = (chart.event_name(EventKind(0)), chart.path(chart.states()[1]));
    let file = json!({"expect": [{"machine": "goblin*", "on": event, "within": 30, "path": path}]});
    let expectations = Expectations::parse(&file.to_string()).unwrap().list;
    time(|| expect::check(trace, &expectations).unwrap()).0
}

pub fn run(shapes: &[TraceKind]) {
    let query = Query::parse("hp < 20").unwrap();

    let all = MachineFilter::default();
    let jobs: [(&str, GrowthCase<'_>); _] = [
        ("replay", &|trace| time(|| trace.replay(trace.frames(), &mut ())).0),
        ("timeline", &|trace| time(|| Overview::of(trace)).0),
        ("log", &|trace| {
            let mut log = Transitions::new(|transition| _ = std::hint::black_box(transition.to_string()));
            time(|| trace.replay(trace.frames(), &mut log)).0
        }),
        ("stats, findings", &|trace| time(|| findings::with_stats(trace, &all)).0),
        ("check", &check),
        ("search", &|trace| time(|| search::search(trace, &query, usize::MAX)).0),
        ("why", &why_not),
        ("diff", &|trace| time(|| diff::diff(trace, trace)).0),
        ("clip", &|trace| time(|| clip(trace, trace.frames(), &MachineFilter::new(Some("goblin*")))).0),
        ("to JSON Lines", &|trace| time(|| trace.write_twin(sink()).unwrap()).0),
        ("to Perfetto", &|trace| time(|| export::chrome(trace, sink()).unwrap()).0),
        ("to Parquet", &|trace| time(|| export::parquet(trace, sink()).unwrap()).0),
    ];
    table("Nanoseconds a record, at the usual size > at ten times that", shapes, &jobs, |shape| {
        let traces = shape.paths.each_ref().map(|path| Trace::open(path).unwrap());
        let each = |job: GrowthCase<'_>, trace| job(trace).min(job(trace)).as_nanos() as f64;
        jobs.iter()
            .map(|(_, job)| traces.each_ref().map(|trace| each(job, trace) / trace.record_count() as f64))
            .collect()
    });
}

pub fn layout() {
    for (name, shape) in [("wide", shapes::wide as fn(_) -> _), ("deep", shapes::deep), ("regions", shapes::regions)] {
        let charts = [100, 1_000].map(shape);
        let grow = |what: &str, job: &dyn Fn(usize)| {
            let [small, large] = [0, 1].map(|size| Amount::each(best(2, || job(size)), charts[size].states().len()));
            report(&format!("{name}: {what}, a state of 1,000 / of 100"), large, small, Target::None);
        };
        grow("lay out", &|size| _ = Layout::new(&charts[size], &BTreeSet::new(), Detail::Rules, PANEL).unwrap());
        grow("draw as SVG", &|size| _ = svg(&charts[size], &Marks::default()).unwrap());
    }
}
