//! An input is a script. One that reads is also run.

#![no_main]

mod chart;

use statescope_core::file::{Rehearsal, Script};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let chart = chart::chart("event.amount > 0").unwrap();
    match Script::parse(text, &chart) {
        Err(error) => drop(error.to_string()),
        Ok(script) => {
            let mut rehearsal = Rehearsal::new(&chart, ());
            for (_, command) in &script.commands {
                _ = rehearsal.apply(command);
                rehearsal.frame();
            }
        }
    }
});
