//! The plugin in Bevy apps without a window.

mod assets;
mod bevy_states;
mod brawler;
mod control;
mod files;
mod inputs;
mod manual;
mod outputs;
mod support;
