//! An input is a scene or a resource.

#![no_main]

mod engine_chart;

use statescope_import::charts::ChartFormat;

libfuzzer_sys::fuzz_target!(|text: &str| engine_chart::check(ChartFormat::Godot, text));
