//! Drives the real app through its widgets, with no display.

mod boss;
mod chart_file;
mod crowd;
mod driver;
mod editor;
mod first_release;
mod large_chart;
mod live;
mod opening;
mod other_engines;
mod sample_fixes;
mod samples;
mod sending;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;
mod what_if;
mod whole_game;
