use crate::Position;

/// Turns byte offsets into lines and columns, quickly even in a file that is one long line.
pub(super) struct LineIndex {
    starts: Vec<u32>,
    /// The bytes that continue a character, which columns do not count.
    continuations: Vec<u32>,
}

impl LineIndex {
    /// `text` is at most [`MAX_BYTES`](super::MAX_BYTES) long, so its offsets fit.
    pub fn new(text: &str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let inside = (0..text.len()).filter(|&at| !text.is_char_boundary(at));
        Self { starts: std::iter::once(0).chain(breaks).collect(), continuations: inside.map(|at| at as u32).collect() }
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start as usize <= offset);
        let characters = |offset: u32| offset - self.continuations.partition_point(|&at| at < offset) as u32;
        Position { line: line as u32, column: characters(offset as u32) - characters(self.starts[line - 1]) + 1 }
    }
}
