//! Times all that is done with a trace: `cargo bench -p statescope [-- WORKLOAD]`.

mod commands;
mod editing;
mod engine_charts;
mod growth;
mod importers;
mod live;
mod panels;
mod peer;
mod shapes;
mod window;

use std::cell::LazyCell;

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    if let Some(trace) = std::env::var_os(panels::MEMORY_OF) {
        return panels::print_memory(trace.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let small = LazyCell::new(|| shapes::demo(folder, 3, 10_000));
    let big = LazyCell::new(|| shapes::demo(folder, 1000, 10_000_000));
    let shapes = LazyCell::new(|| shapes::all(folder, &big));
    benchmarks::run_chosen(&[
        ("peer", &|| peer::run(&big)),
        ("seeking", &|| panels::seeking(&small, &big)),
        ("panels", &|| panels::each(&shapes)),
        ("world", &|| panels::world(folder)),
        ("editing", &editing::run),
        ("growth", &|| growth::run(&shapes)),
        ("layout", &growth::layout),
        ("importers", &|| importers::run(folder)),
        ("charts", &engine_charts::run),
        ("commands", &|| commands::run(&small, &big)),
        ("live", &live::run),
    ]);
}
