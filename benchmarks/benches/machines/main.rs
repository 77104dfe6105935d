//! Times machines and the recorder beside their peers: `cargo bench -p benchmarks [-- WORKLOAD]`.

mod bare;
mod by_hand;
mod calls;
mod capacity;
mod crowd;
mod demo;
mod disk;
mod dispatch;
mod fighter;
mod measured;
mod peer;
mod scaling;

fn main() {
    benchmarks::run_chosen(&[
        ("fighter", &fighter::run),
        ("capacity", &capacity::run),
        ("disk", &disk::run),
        ("dispatch", &dispatch::run),
        ("crowd", &crowd::run),
        ("keyframes", &crowd::keyframes),
        ("calls", &calls::run),
        ("scaling", &scaling::run),
    ]);
}
