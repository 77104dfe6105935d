mod crowd;
mod enemy;
mod hero;
mod process;
mod samples;
mod story;
