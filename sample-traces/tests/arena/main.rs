mod crowd;
mod enemy;
mod fixes;
mod hero;
mod process;
mod samples;
mod story;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;
