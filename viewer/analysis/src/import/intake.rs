use statescope_trace::format::{Block, BlockKind, Chunk, Header, MAX_PAYLOAD, Splitter};

use super::importer::{Importer, is_json};
use super::text::Lines;

/// Turns the bytes of a file into blocks, whichever of our formats it has. It does no I/O.
pub(crate) struct Intake {
    source: Source,
    /// What the bytes gave, to be taken by the caller. A run's block comes before its others.
    pub pieces: Vec<Chunk>,
    pub warnings: Vec<String>,
}

enum Source {
    /// The first few bytes, which are too few to tell.
    Unknown(Vec<u8>),
    Binary(Splitter),
    Text(Box<Text>),
}

struct Text {
    lines: Lines,
    importer: Importer,
    has_begun: bool,
    has_zeros: bool,
}

impl Default for Intake {
    fn default() -> Self {
        Self { source: Source::Unknown(Vec::new()), pieces: Vec::new(), warnings: Vec::new() }
    }
}

/// As long as the marker that begins each block.
const ENOUGH: usize = 8;

impl Intake {
    /// Fails only for a newer format.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), String> {
        match &mut self.source {
            Source::Unknown(start) => {
                start.extend_from_slice(bytes);
                return if start.len() < ENOUGH { Ok(()) } else { self.decide() };
            }
            Source::Binary(splitter) => splitter.feed(bytes),
            Source::Text(text) => text.lines.feed(bytes, |found| text.importer.hear(found)),
        }
        self.collect()
    }

    fn decide(&mut self) -> Result<(), String> {
        let Source::Unknown(start) = &mut self.source else { return Ok(()) };
        let start = std::mem::take(start);
        // The first blocks may be damaged.
        let has_block = || start.windows(ENOUGH).any(|bytes| !bytes[0].is_ascii() && Splitter::recognises(bytes));
        self.source = match Splitter::recognises(&start) || has_block() {
            true => Source::Binary(Splitter::default()),
            false => {
                // A twin holds a whole chart on one line.
                let (lines, has_zeros) = (Lines::new(MAX_PAYLOAD), start.contains(&0));
                Source::Text(Box::new(Text { lines, importer: Importer::default(), has_begun: false, has_zeros }))
            }
        };
        self.feed(&start)
    }

    /// Says that no more bytes have come for now.
    pub fn pause(&mut self) -> Result<(), String> {
        if let Source::Text(text) = &mut self.source {
            // Some writers put the line break before the next line.
            if text.lines.rest().ends_with('}') && is_json(text.lines.rest()) {
                text.importer.hear_rest(&text.lines.take_rest());
            }
            text.importer.pause();
        }
        self.collect()
    }

    /// Says that no more bytes will come.
    pub fn end(&mut self) -> Result<(), String> {
        self.decide()?;
        match &mut self.source {
            Source::Text(text) => {
                text.importer.hear_rest(&text.lines.take_rest());
                text.importer.drain();
                let end = super::end_block().filter(|_| text.importer.ends_whole());
                self.collect()?;
                self.pieces.extend(end.map(Chunk::Block));
            }
            Source::Binary(splitter) => splitter.end(),
            Source::Unknown(_) => {}
        }
        self.collect()
    }

    fn collect(&mut self) -> Result<(), String> {
        match &mut self.source {
            Source::Unknown(_) => {}
            Source::Binary(splitter) => {
                while let Some(piece) = splitter.next_chunk().map_err(|error| error.to_string())? {
                    self.pieces.push(piece);
                }
            }
            Source::Text(text) => {
                let (blocks, warnings) = text.importer.take();
                if !blocks.is_empty() && !std::mem::replace(&mut text.has_begun, true) {
                    self.pieces.extend(Block::json(Header::of(BlockKind::RUN), &text.importer.run).map(Chunk::Block));
                }
                self.pieces.extend(blocks.into_iter().map(Chunk::Block));
                self.warnings.extend(warnings);
            }
        }
        Ok(())
    }

    pub fn is_text(&self) -> bool {
        matches!(self.source, Source::Text(_))
    }

    /// Whether it is neither text nor a trace, like a film, which is not searched to its end.
    pub fn is_hopeless(&self) -> bool {
        matches!(&self.source, Source::Text(text) if text.has_zeros && !text.importer.is_recognised() && !text.lines.is_utf16())
    }

    /// Why it gave no frame.
    pub fn excuse(&self) -> String {
        const HELP: &str =
            "help: a trace is .sstrace, JSON Lines, an XState capture, or a log with `[HFSM] A -> B @ TIME`";
        match &self.source {
            Source::Text(text) if !text.importer.is_recognised() => {
                let hint = text.importer.hint().map(|hint| format!(": {hint}")).unwrap_or_default();
                format!("this is not a Statescope trace{hint}\n{HELP}")
            }
            _ => "the trace ends before its first frame; it was cut short, or nothing was recorded".to_owned(),
        }
    }
}
