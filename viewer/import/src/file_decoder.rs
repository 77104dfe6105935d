use statescope_trace::format::{Block, BlockKind, Chunk, Header, MAX_PAYLOAD, Splitter};

use crate::json::is_json;
use crate::lines::LineSplitter;
use crate::text_decoder::TextDecoder;
use crate::{InputErrorKind, ReadError, ReadOptions};

/// The length of the marker that begins each block.
const MARKER_BYTES: usize = 8;

/// Turns the bytes of a file into blocks. The content decides the format. It does no I/O.
///
/// Its methods fail only for a binary trace of a later release.
#[derive(Default)]
pub struct FileDecoder {
    options: ReadOptions,
    content: Content,
    chunks: Vec<Chunk>,
    warnings: Vec<String>,
}

enum Content {
    /// The first bytes, while they are too few to decide.
    Undecided(Vec<u8>),
    Binary(Splitter),
    Text(Box<TextContent>),
}

impl Default for Content {
    fn default() -> Self {
        Self::Undecided(Vec::new())
    }
}

struct TextContent {
    lines: LineSplitter,
    decoder: TextDecoder,
    has_run_block: bool,
    has_zeros: bool,
}

impl FileDecoder {
    /// A decoder that reads other engines' lines with these options.
    pub fn new(options: ReadOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Takes the next bytes.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), ReadError> {
        match &mut self.content {
            Content::Undecided(start) => {
                start.extend_from_slice(bytes);
                return if start.len() < MARKER_BYTES { Ok(()) } else { self.decide() };
            }
            Content::Binary(splitter) => splitter.feed(bytes),
            Content::Text(text) => text.lines.feed(bytes, |piece| text.decoder.read(piece)),
        }
        self.collect()
    }

    fn decide(&mut self) -> Result<(), ReadError> {
        let Content::Undecided(start) = &mut self.content else { return Ok(()) };
        let start = std::mem::take(start);
        // The first blocks may be damaged.
        let is_marker = |bytes: &[u8]| !bytes[0].is_ascii() && Splitter::recognises(bytes);
        self.content = if Splitter::recognises(&start) || start.windows(MARKER_BYTES).any(is_marker) {
            Content::Binary(Splitter::default())
        } else {
            // A twin holds a whole chart on one line.
            let (lines, has_zeros) = (LineSplitter::new(MAX_PAYLOAD), start.contains(&0));
            Content::Text(Box::new(TextContent {
                lines,
                decoder: TextDecoder::new(self.options.clone()),
                has_run_block: false,
                has_zeros,
            }))
        };
        self.feed(&start)
    }

    /// Closes a block, as no more bytes have come for now.
    pub fn pause(&mut self) -> Result<(), ReadError> {
        if let Content::Text(text) = &mut self.content {
            // Some writers put the line break before the next line.
            if text.lines.rest().ends_with('}') && is_json(text.lines.rest()) {
                text.decoder.read_rest(&text.lines.take_rest());
            }
            text.decoder.pause();
        }
        self.collect()
    }

    /// Decodes all that is left, as no more bytes will come.
    pub fn end(&mut self) -> Result<(), ReadError> {
        self.decide()?;
        match &mut self.content {
            Content::Text(text) => {
                let is_whole = text.decoder.read_rest(&text.lines.take_rest()).is_none();
                text.decoder.finish();
                let end = crate::end_block().filter(|_| is_whole && text.decoder.is_closed());
                self.collect()?;
                self.chunks.extend(end.map(Chunk::Block));
            }
            Content::Binary(splitter) => splitter.end(),
            Content::Undecided(_) => {}
        }
        self.collect()
    }

    fn collect(&mut self) -> Result<(), ReadError> {
        match &mut self.content {
            Content::Undecided(_) => {}
            Content::Binary(splitter) => {
                let newer = |error| ReadError::new(InputErrorKind::NewerFormat, format!("{error}"));
                while let Some(chunk) = splitter.next_chunk().map_err(newer)? {
                    self.chunks.push(chunk);
                }
            }
            Content::Text(text) => {
                let (blocks, warnings) = text.decoder.take();
                if !blocks.is_empty() && !std::mem::replace(&mut text.has_run_block, true) {
                    let run = Block::json(Header::of(BlockKind::RUN), &text.decoder.trace.run);
                    self.chunks.extend(run.map(Chunk::Block));
                }
                self.chunks.extend(blocks.into_iter().map(Chunk::Block));
                self.warnings.extend(warnings);
            }
        }
        Ok(())
    }

    /// Takes what the bytes have given so far. A run's block comes before its others.
    pub fn take_chunks(&mut self) -> impl Iterator<Item = Chunk> {
        self.chunks.drain(..)
    }

    /// Takes the warnings about lines that could not be read.
    pub fn take_warnings(&mut self) -> impl Iterator<Item = String> {
        self.warnings.drain(..)
    }

    /// Whether the file is text, which is parsed on all cores.
    pub fn is_text(&self) -> bool {
        matches!(self.content, Content::Text(_))
    }

    /// For a log: how many of its lines have matched, in words.
    pub fn summary(&self) -> Option<String> {
        if let Content::Text(text) = &self.content { text.decoder.summary() } else { None }
    }

    /// Whether the options' charts are joined as it is read. A whole trace needs a [`ChartJoiner`](crate::ChartJoiner).
    pub fn joins_charts(&self) -> bool {
        matches!(&self.content, Content::Text(text) if text.decoder.joins_charts())
    }

    /// Whether the file is neither text nor a trace, such as a video, and so not worth reading to its end.
    pub fn is_other_binary(&self) -> bool {
        let Content::Text(text) = &self.content else { return false };
        text.has_zeros && !text.decoder.is_recognised() && !text.lines.is_utf16()
    }

    /// The error for a file that gave no frame.
    pub fn failure(&self) -> ReadError {
        const HELP: &str = "help: a trace is .sstrace, JSON Lines, an XState capture, or a log with lines such as `Idle -> Run`; \
            for other logs there is --pattern";
        match &self.content {
            Content::Text(_) if let Some(pattern) = &self.options.pattern => ReadError::new(
                InputErrorKind::UnknownFormat,
                format!("the pattern `{}` matches no line", pattern.as_str()),
            ),
            Content::Text(text) if !text.decoder.is_recognised() => {
                let cause = text.decoder.failure();
                let kind = cause.as_ref().map_or(InputErrorKind::UnknownFormat, |cause| cause.kind);
                let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
                ReadError::new(kind, format!("this is not a Statescope trace{cause}\n{HELP}"))
            }
            _ => ReadError::new(
                InputErrorKind::NoFrames,
                "the trace ends before its first frame; it was cut short, or nothing was recorded",
            ),
        }
    }
}
