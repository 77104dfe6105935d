//! The text formats, each behind [`Importer`].

pub(crate) mod json_lines;
pub(crate) mod log;
pub(crate) mod twin;
pub(crate) mod xstate;

use std::fmt::Debug;

use crate::ReadError;
use crate::build::TraceBuilder;
use crate::json::is_json;

/// Every format, in the order in which they are tried on a line.
pub(crate) const FORMATS: &[Format] = &[
    Format::of::<twin::TwinReader>(),
    Format::of::<xstate::XState>(),
    Format::of::<log::Log>(),
    Format::of::<json_lines::JsonLines>(),
];

/// Reads the lines of one run, in one format, into a [`TraceBuilder`].
pub(crate) trait Importer: Debug + Send {
    /// An importer for the run, if `line` can only be of this format. It is then given all lines, from the first.
    fn detect(line: &str) -> Option<Result<Self, ReadError>>
    where
        Self: Sized;

    /// If no format was detected: what is wrong with a line that seems meant to be of this one.
    fn hint(_line: &str) -> Option<String>
    where
        Self: Sized,
    {
        None
    }

    /// Reads whole lines, and counts them in `line_number`. [`each_parsed`](crate::lines::each_parsed) does both.
    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder);

    /// Marks as unknown what a line that could not be read may have changed. `line` is as much as there is of it.
    fn skip(&mut self, line_number: u64, line: &str, to: &mut TraceBuilder);

    /// Whether a last line that has no line break lacks more than that.
    fn is_cut_short(&self, line: &str, _to: &TraceBuilder) -> bool {
        !is_json(line)
    }

    /// Called when no more lines have come for now.
    fn pause(&mut self, _to: &mut TraceBuilder) {}

    /// Called when the file or the connection ends. Nothing may be held back after it.
    fn finish(&mut self, _to: &mut TraceBuilder) {}

    /// For a format that lies among other output: how many of the `lines` so far it has read, in words.
    fn summary(&self, _lines: u64) -> Option<String> {
        None
    }

    /// Whether its machines can be joined to the user's charts.
    fn joins_charts(&self) -> bool {
        false
    }

    /// Whether the last frame is whole if the lines end here.
    fn is_closed(&self) -> bool {
        true
    }

    /// Whether a connection that begins with `line` and names no run can be of this run.
    #[cfg(feature = "listen")]
    fn continues_with(&self, _line: &str, _to: &TraceBuilder) -> bool {
        false
    }

    /// Called when the lines go on over a new connection.
    #[cfg(feature = "listen")]
    fn reconnected(&mut self) {}
}

type Detection = Option<Result<Box<dyn Importer>, ReadError>>;

/// The functions of an [`Importer`] that need no instance.
pub(crate) struct Format {
    pub detect: fn(&str) -> Detection,
    pub hint: fn(&str) -> Option<String>,
}

impl Format {
    const fn of<I: Importer + 'static>() -> Self {
        Self { detect: |line| Some(I::detect(line)?.map(|importer| Box::new(importer) as _)), hint: I::hint }
    }
}
