mod crowd;
mod enemy;
mod fixes;
mod hero;
mod process;
mod samples;
mod story;
