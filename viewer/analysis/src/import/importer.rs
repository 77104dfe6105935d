use serde::de::IgnoredAny;
use statescope_trace::format::{Block, RunInfo};

use super::atom::describe;
use super::backlog::Backlog;
use super::console::{Change, Console};
use super::jsonl::Twin;
use super::text::{Found, pipeline, split};
use super::tiers::{Line, Tiers};
use super::xstate::{Message, XState};

const NOT_UTF8: &str =
    "it is not UTF-8 text, so names are misspelled here and perhaps elsewhere; save the file as UTF-8";

/// Turns the lines of one run into blocks. The first line that can only be of one format decides which it is.
#[derive(Debug, Default)]
pub(super) struct Importer {
    /// As far as the lines tell.
    pub run: RunInfo,
    pub backlog: Backlog,
    format: Format,
    /// How many lines it has had.
    number: u64,
    /// Why none of it can be read.
    refusal: Option<String>,
}

#[derive(Debug)]
enum Format {
    /// With the lines so far, and their numbers.
    Unknown(Vec<(u64, String)>),
    Twin(Twin),
    Tiers(Box<Tiers>),
    XState(XState),
    Console(Console),
}

impl Default for Format {
    fn default() -> Self {
        Self::Unknown(Vec::new())
    }
}

impl Importer {
    pub fn hear(&mut self, found: Found<'_>) {
        match found {
            Found::Whole(text) => self.lines(text),
            Found::TooLong(limit) => {
                self.number += 1;
                self.backlog
                    .warnings
                    .line(self.number, format_args!("it is longer than the limit of {} MiB", limit >> 20));
            }
        }
    }

    /// Hears what follows the last line break, unless it was cut short.
    pub fn hear_rest(&mut self, rest: &str) {
        // A crash can also leave a file padded with zeros.
        let Some(line) = split(rest.trim_end_matches('\0')).next().filter(|line| !line.is_empty()) else { return };
        let is_cut = match (&self.format, Change::parse(line)) {
            (Format::Console(console), Some(change)) => {
                change.map_or(true, |change| console.goes_back(change, &self.backlog))
            }
            (Format::Console(_) | Format::Unknown(_), _) => false,
            _ => !is_json(line),
        };
        if is_cut {
            return self.backlog.warnings.line(self.number + 1, "it is cut short, and left out");
        }
        self.lines(line);
        self.number -= 1;
    }

    fn lines(&mut self, mut text: &str) {
        while matches!(self.format, Format::Unknown(_)) && !text.is_empty() && self.refusal.is_none() {
            let line;
            (line, text) = text.split_at(text.find('\n').map_or(text.len(), |end| end + 1));
            self.number += 1;
            split(line).filter(|line| !line.is_empty()).for_each(|line| self.guess(line));
        }
        let Self { format, backlog: to, number, .. } = self;
        if !matches!(format, Format::Twin(_)) && memchr::memmem::find(text.as_bytes(), "\u{fffd}".as_bytes()).is_some()
        {
            let is_garbled = |line: &str| line.contains('\u{fffd}') && (is_json(line) || Change::parse(line).is_some());
            split(text).position(is_garbled).inspect(|&at| to.warnings.first(*number + at as u64 + 1, NOT_UTF8));
        }
        match format {
            Format::Unknown(_) => {}
            Format::Twin(twin) => {
                pipeline(text, twin.parser(), |parsed| twin.hear(parsed, number, &mut to.encoder, &mut to.warnings));
            }
            Format::Tiers(tiers) => {
                each_parsed(text, number, serde_json::from_str, |number, _, line| match line {
                    Ok(line) => tiers.hear(number, line, to),
                    Err(error) => to.warnings.line(number, describe(&error)),
                });
            }
            Format::XState(xstate) => {
                each_parsed(text, number, serde_json::from_str, |number, line, message| match message {
                    Ok(message) => {
                        xstate.hear(number, line, message, to).unwrap_or_else(|full| to.warnings.first(number, full.0))
                    }
                    Err(error) => to.warnings.line(number, describe(&error)),
                });
            }
            Format::Console(console) => each_parsed(text, number, Change::parse_all, |number, _, changes| {
                for change in changes {
                    match change {
                        Ok(change) => {
                            console.hear(number, change, to).unwrap_or_else(|full| to.warnings.first(number, full.0))
                        }
                        Err(why) => to.warnings.line(number, why),
                    }
                }
            }),
        }
    }

    /// Hears a line before the format is known. Once it is, the lines before are read again.
    fn guess(&mut self, line: &str) {
        const KEPT: usize = 4_096;
        const LONGEST: usize = 16 << 10;
        let Format::Unknown(earlier) = &mut self.format else { return };
        let format = if let Some(header) = line.starts_with('{').then(|| Twin::header(line)).flatten() {
            match header {
                Ok((run, twin)) => (self.run, self.format) = (run, Format::Twin(twin)),
                Err(why) => self.refusal = Some(why),
            }
            return;
        } else if Message::is_likely(line) && serde_json::from_str::<Message>(line).is_ok() {
            self.run.game = "XState".to_owned();
            Format::XState(XState::default())
        } else if line.starts_with('{') && serde_json::from_str::<Line<'_>>(line).is_ok_and(|line| line.is_ours()) {
            Format::Tiers(Box::default())
        } else if matches!(Change::parse(line), Some(Ok(_))) {
            Format::Console(Console::default())
        } else {
            if earlier.len() < KEPT {
                earlier.push((self.number, line[..line.floor_char_boundary(LONGEST)].to_owned()));
            }
            return;
        };
        let mut lines = std::mem::take(earlier);
        lines.push((self.number, line.to_owned()));
        if matches!(format, Format::Tiers(_)) {
            let mut setups = lines.iter().filter_map(|(_, line)| serde_json::from_str::<Line<'_>>(line).ok()?.setup);
            self.run.game = setups.find_map(|setup| setup.game).unwrap_or_default();
        }
        self.format = format;
        for (number, line) in lines {
            self.number = number - 1;
            self.lines(&line);
        }
    }

    pub fn is_recognised(&self) -> bool {
        !matches!(self.format, Format::Unknown(_))
    }

    /// Whether the end of the lines is the end of a whole frame.
    pub fn ends_whole(&self) -> bool {
        !matches!(&self.format, Format::Twin(twin) if twin.is_open)
    }

    /// Why nothing could be read, if the lines give a hint.
    pub fn hint(&self) -> Option<String> {
        let Format::Unknown(lines) = &self.format else { return None };
        self.refusal.clone().or_else(|| {
            lines.iter().find_map(|(number, line)| {
                let why = match Change::parse(line) {
                    Some(change) => change.err()?.to_owned(),
                    None if line.starts_with("{\0") => {
                        "it looks like UTF-16 with no byte-order mark; save it as UTF-8".into()
                    }
                    None if !line.starts_with(['{', '[']) => return None,
                    None if line.contains('\r') => "its lines end in CR alone; save it with LF or CRLF".into(),
                    None if line.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) => {
                        "it is one JSON list; write one object a line, as `jq -c '.[]'` does".into()
                    }
                    None => serde_json::from_str::<Line<'_>>(line).map_or_else(
                        |error| format!("expected one JSON object a line: {}", describe(&error)),
                        |_| "it has neither `active`, nor `machine` and `event`".to_owned(),
                    ),
                };
                Some(format!("line {number}: {why}"))
            })
        })
    }

    /// Whether a line is later than all that has been [drained](Self::drain), and so can be of the same run.
    pub fn goes_on_with(&self, line: &Line<'_>) -> bool {
        let (frame, time) = self.backlog.now();
        matches!(self.format, Format::Tiers(_)) && line.frame.map_or(line.time > Some(time), |next| next > frame)
    }

    /// Says that the lines go on over a new connection.
    pub fn reconnected(&mut self) {
        if let Format::XState(xstate) = &mut self.format {
            xstate.reconnected();
        }
    }

    /// Closes a block with the lines that came before the last pause. Later ones may yet be overtaken.
    pub fn pause(&mut self) {
        if let Format::Tiers(tiers) = &mut self.format {
            tiers.pause(&mut self.backlog);
        }
        self.backlog.encode();
        self.backlog.encoder.flush();
    }

    /// Closes a block with all the lines so far.
    pub fn drain(&mut self) {
        match &mut self.format {
            Format::Tiers(tiers) => tiers.drain(&mut self.backlog),
            Format::XState(xstate) => xstate.finish(&mut self.backlog),
            _ => {}
        }
        self.backlog.warnings.finish();
        self.pause();
    }

    /// Takes the closed blocks, and the warnings.
    pub fn take(&mut self) -> (Vec<Block>, Vec<String>) {
        let Backlog { encoder, warnings, .. } = &mut self.backlog;
        encoder.take_error().into_iter().for_each(|error| warnings.add(error));
        (encoder.take_blocks().collect(), warnings.take())
    }
}

pub(super) fn is_json(line: &str) -> bool {
    line.starts_with('{') && serde_json::from_str::<IgnoredAny>(line).is_ok()
}

/// Parses the lines that are not blank on all cores, and applies them in order. `number` counts the lines.
fn each_parsed<'a, T: Send>(
    text: &'a str,
    number: &mut u64,
    parse: impl Fn(&'a str) -> T + Sync,
    mut apply: impl FnMut(u64, &'a str, T) + Send,
) {
    let piece = |text| split(text).map(|line| (!line.is_empty()).then(|| (line, parse(line)))).collect::<Vec<_>>();
    pipeline(text, piece, |lines| {
        for line in lines {
            *number += 1;
            line.into_iter().for_each(|(line, parsed)| apply(*number, line, parsed));
        }
    });
}
