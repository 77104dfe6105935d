use statescope_trace::format::Block;

use crate::build::TraceBuilder;
use crate::importers::log::Log;
use crate::importers::{FORMATS, Importer};
use crate::lines::{Piece, split};
use crate::{InputErrorKind, ReadError, ReadOptions};

/// Turns the lines of one run into blocks. The first line that can only be of one format decides which it is.
///
/// Any output may have an arrow in it, so a log of those is what remains once no such line has come.
#[derive(Debug, Default)]
pub(crate) struct TextDecoder {
    pub trace: TraceBuilder,
    importer: Option<Box<dyn Importer>>,
    /// The first lines and their numbers, until the format is known.
    undetected: Vec<(u64, String)>,
    /// The lines with arrows, until the format is known.
    arrows: Log,
    line_number: u64,
    /// Whether the last line that was read had no line break, and so is not counted yet.
    has_unfinished_line: bool,
    /// Why none of it can be read.
    refusal: Option<ReadError>,
}

impl TextDecoder {
    pub fn new(options: ReadOptions) -> Self {
        let importer = options.pattern.clone().map(|pattern| Box::new(Log::new(Some(pattern))) as _);
        let mut decoder = Self { importer, ..Self::default() };
        decoder.trace.options = options;
        decoder
    }

    /// For lines whose format is known.
    pub fn with_importer(importer: impl Importer + 'static, options: ReadOptions) -> Self {
        Self { importer: Some(Box::new(importer)), ..Self::new(options) }
    }

    pub fn read(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Whole(text) => {
                self.has_unfinished_line = false;
                self.read_lines(text);
            }
            Piece::TooLong(limit) => {
                let why = format_args!("it is longer than the limit of {} MiB", limit >> 20);
                self.trace.warnings.line(self.line_number + 1, why);
                self.skip("");
            }
        }
    }

    /// Reads what follows the last line break. If that was cut short, it is left out and returned.
    pub fn read_rest<'a>(&mut self, rest: &'a str) -> Option<&'a str> {
        // A crash can also leave a file padded with zeros.
        let line = split(rest.trim_end_matches('\0')).next().filter(|line| !line.is_empty())?;
        if self.importer.as_ref().is_some_and(|importer| importer.is_cut_short(line, &self.trace)) {
            self.trace.warnings.line(self.line_number + 1, "it is cut short, and left out");
            return Some(line);
        }
        self.read_lines(line);
        self.line_number -= 1;
        self.has_unfinished_line = true;
        None
    }

    /// Marks as unknown what the next line may have changed, of which `line` is as much as there is.
    pub fn skip(&mut self, line: &str) {
        self.line_number += 1;
        if let Some(importer) = &mut self.importer {
            importer.skip(self.line_number, line, &mut self.trace);
        }
    }

    fn read_lines(&mut self, mut text: &str) {
        while self.importer.is_none() && !text.is_empty() {
            let line;
            (line, text) = text.split_at(text.find('\n').map_or(text.len(), |end| end + 1));
            self.line_number += 1;
            if let Some(line) = split(line).find(|line| !line.is_empty() && self.refusal.is_none()) {
                self.detect(line);
            }
        }
        if let Some(importer) = &mut self.importer {
            importer.read(text, &mut self.line_number, &mut self.trace);
        }
    }

    /// Tries each format on a line. Once one fits, its importer is given the lines before too.
    fn detect(&mut self, line: &str) {
        const MAX_LINES: usize = 4_096;
        const MAX_BYTES: usize = 16 << 10;
        match FORMATS.iter().find_map(|format| (format.detect)(line)) {
            Some(Ok(importer)) => {
                (self.importer, self.arrows) = (Some(importer), Log::default());
                self.undetected.push((self.line_number, line.to_owned()));
                for (number, line) in std::mem::take(&mut self.undetected) {
                    self.line_number = number - 1;
                    self.read_lines(&line);
                }
            }
            Some(Err(error)) => self.refusal = Some(error),
            None => {
                let line = &line[..line.floor_char_boundary(MAX_BYTES)];
                self.undetected
                    .extend((self.undetected.len() < MAX_LINES).then(|| (self.line_number, line.to_owned())));
                self.arrows.probe(self.line_number, line);
                if self.arrows.is_full() {
                    self.settle_on_arrows();
                }
            }
        }
    }

    fn settle_on_arrows(&mut self) {
        if self.importer.is_none() && self.refusal.is_none() && self.arrows.has_machine() {
            self.importer = Some(Box::new(std::mem::take(&mut self.arrows)));
            self.undetected.clear();
        }
    }

    /// For a log: how many of its lines matched.
    pub fn summary(&self) -> Option<String> {
        self.importer.as_ref()?.summary(self.line_number + u64::from(self.has_unfinished_line))
    }

    /// Whether the format is one whose machines are joined to the options' charts.
    pub fn joins_charts(&self) -> bool {
        self.importer.as_ref().is_some_and(|importer| importer.joins_charts())
    }

    pub fn is_recognised(&self) -> bool {
        self.importer.is_some()
    }

    /// Whether the last frame is whole if the lines end here.
    pub fn is_closed(&self) -> bool {
        self.importer.as_ref().is_none_or(|importer| importer.is_closed())
    }

    /// Why no format was detected, if the lines give a hint.
    pub fn failure(&self) -> Option<ReadError> {
        let doubt = || self.arrows.doubt().map(|doubt| ReadError::new(InputErrorKind::UnknownFormat, doubt));
        self.refusal.clone().or_else(doubt).or_else(|| {
            self.undetected.iter().find_map(|(number, line)| {
                let why = FORMATS.iter().find_map(|format| (format.hint)(line))?;
                Some(ReadError::new(InputErrorKind::UnknownFormat, format!("line {number}: {why}")))
            })
        })
    }

    /// Whether a connection that begins with `line` and names no run can be of this run.
    #[cfg(feature = "listen")]
    pub fn continues_with(&self, line: &str) -> bool {
        self.importer.as_ref().is_some_and(|importer| importer.continues_with(line, &self.trace))
    }

    /// Called when the lines go on over a new connection.
    #[cfg(feature = "listen")]
    pub fn reconnected(&mut self) {
        if let Some(importer) = &mut self.importer {
            importer.reconnected();
        }
    }

    /// Closes a block. The importer may hold back the newest lines, in case earlier ones come late.
    pub fn pause(&mut self) {
        self.settle_on_arrows();
        if let Some(importer) = &mut self.importer {
            importer.pause(&mut self.trace);
        }
        self.trace.encode();
        self.trace.encoder.flush();
    }

    /// Closes a block with all the lines so far.
    pub fn finish(&mut self) {
        self.settle_on_arrows();
        if let Some(importer) = &mut self.importer {
            importer.finish(&mut self.trace);
        }
        if self.joins_charts() {
            self.trace.warn_of_unused_charts();
        }
        self.trace.warnings.finish();
        self.pause();
    }

    /// Takes the closed blocks, and the warnings.
    pub fn take(&mut self) -> (Vec<Block>, Vec<String>) {
        let TraceBuilder { encoder, warnings, .. } = &mut self.trace;
        if let Some(error) = encoder.take_error() {
            warnings.add(error);
        }
        (encoder.take_blocks().collect(), warnings.take())
    }
}
