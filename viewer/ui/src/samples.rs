//! The demo's traces, built in so that the start page has something to show.

use crate::action::Tab;

pub struct Sample {
    pub name: &'static str,
    pub about: &'static str,
    /// What it opens on.
    pub tab: Tab,
    pub trace: &'static [u8],
    pub expectations: &'static str,
}

macro_rules! sample {
    ($name:literal, $about:literal, $tab:ident) => {
        Sample {
            tab: Tab::$tab,
            name: $name,
            about: $about,
            trace: include_bytes!(concat!("../../../sample-traces/", $name, ".sstrace")),
            expectations: include_str!(concat!("../../../sample-traces/", $name, ".expect.json")),
        }
    };
}

pub const SAMPLES: [Sample; 8] = [
    sample!("missed-dodge", "The hero takes a hit instead of rolling", Chart),
    sample!("short-buffer", "A press misses its buffer; try the fix", Chart),
    sample!("swallowed-event", "The wrong state consumes an event", Chart),
    sample!("lost-arbitration", "A transition loses to another", Chart),
    sample!("forgotten-route", "A patrol starts over instead of resuming", Chart),
    sample!("lost-event", "A death never reaches the gate", World),
    sample!("wrong-range", "A goblin overlooks a hero in plain sight", World),
    sample!("clean", "Half a minute of play with nothing wrong", Chart),
];
