//! Drives the real app through its widgets, with no display.

mod boss;
mod designer;
mod driver;
mod live;
mod opening;
mod samples;
