//! Frames as people type them.

use std::ops::RangeInclusive;

use statescope_core::Problem;
use statescope_trace::Frame;

/// A frame's number.
pub fn parse(text: &str) -> Result<Frame, Problem> {
    text.trim().parse().map(Frame).map_err(|_| Problem::new(format!("{text:?} is not a frame's number")))
}

/// `A..B`, which includes B; either end may be left out, and `N` is one frame.
pub fn parse_range(text: &str) -> Result<RangeInclusive<Frame>, Problem> {
    let Some((first, last)) = text.split_once("..") else {
        return parse(text).map(|frame| frame..=frame).map_err(|problem| problem.help("write a range as 400..450"));
    };
    let end = |text: &str, open: Frame| if text.trim().is_empty() { Ok(open) } else { parse(text) };
    let range = end(first, *Frame::ALL.start())?..=end(last.trim_start_matches('='), *Frame::ALL.end())?;
    if range.is_empty() { Err(Problem::new("the range ends before it begins")) } else { Ok(range) }
}
