use std::fmt::Display;

use rustc_hash::FxHashSet;

/// What an import could not read. A stream of garbage gives a few warnings and a count.
#[derive(Debug, Default)]
pub(crate) struct Warnings {
    untaken: Vec<String>,
    count: usize,
    left_out: u64,
    given_once: FxHashSet<&'static str>,
}

impl Warnings {
    const MAX: usize = 50;

    pub fn add(&mut self, text: impl Display) {
        if self.count < Self::MAX {
            self.count += 1;
            self.untaken.push(text.to_string());
        } else {
            self.left_out += 1;
        }
    }

    pub fn line(&mut self, number: u64, why: impl Display) {
        self.add(format_args!("line {number}: {why}"));
    }

    /// For a fault that may concern every later line too: only its first line gets a warning.
    pub fn once(&mut self, number: u64, why: &'static str) {
        if self.given_once.insert(why) {
            self.untaken.push(format!("line {number}: {why}"));
        }
    }

    /// Warns once if a line that was read had bytes that are not UTF-8.
    #[inline]
    pub fn check_encoding(&mut self, number: u64, line: &str) {
        const NOT_UTF8: &str =
            "it is not UTF-8 text, so names are misspelled here and perhaps elsewhere; save the file as UTF-8";
        if !line.is_ascii() && line.contains(char::REPLACEMENT_CHARACTER) {
            self.once(number, NOT_UTF8);
        }
    }

    pub fn finish(&mut self) {
        if self.left_out > 0 {
            self.untaken.push(format!("{} more warnings are left out", std::mem::take(&mut self.left_out)));
        }
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.untaken)
    }
}
