use std::fmt::Display;

use rustc_hash::FxHashSet;

/// What an import could not read. A stream of garbage gives a few warnings and a count.
#[derive(Debug, Default)]
pub(super) struct Warnings {
    fresh: Vec<String>,
    told: usize,
    left_out: u64,
    told_once: FxHashSet<&'static str>,
}

impl Warnings {
    const MOST: usize = 50;

    pub fn add(&mut self, text: impl Display) {
        match self.told < Self::MOST {
            true => self.fresh.push(text.to_string()),
            false => self.left_out += 1,
        }
        self.told = self.told.saturating_add(1);
    }

    pub fn line(&mut self, number: u64, why: impl Display) {
        self.add(format_args!("line {number}: {why}"));
    }

    /// For a fault that, once it has begun, may concern every line.
    pub fn first(&mut self, number: u64, why: &'static str) {
        if self.told_once.insert(why) {
            self.fresh.push(format!("line {number}: {why}"));
        }
    }

    pub fn finish(&mut self) {
        if self.left_out > 0 {
            self.fresh.push(format!("{} more warnings are left out", std::mem::take(&mut self.left_out)));
        }
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.fresh)
    }
}
