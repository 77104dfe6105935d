//! Results go to standard output, and warnings to standard error. Users' text stays text on both.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use statescope_analysis::{Trace, missing_detail};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Standard output. Once its reader has gone, writing does nothing, so that a command ends quietly.
pub struct Output {
    to: BufWriter<AutoStream<io::Stdout>>,
    error: Option<io::Error>,
}

impl Output {
    pub fn stdout() -> Self {
        Self { to: BufWriter::new(anstream::stdout()), error: None }
    }

    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if self.error.is_none() {
            self.error = write(&mut self.to).err();
        }
    }

    /// Whether more output would reach anybody.
    pub fn is_open(&self) -> bool {
        self.error.is_none()
    }

    /// One line in one style.
    pub fn line(&mut self, style: Style, text: impl Display) {
        self.parts(&[(style, &text)]);
    }

    /// One line in several styles.
    pub fn parts(&mut self, parts: &[(Style, &dyn Display)]) {
        self.write(|to| {
            parts.iter().try_for_each(|(style, text)| write!(to, "{style}{}{style:#}", escaped(text, &[])))?;
            writeln!(to)
        });
    }

    /// One value on one line.
    pub fn json(&mut self, value: &impl Serialize) {
        match serde_json::to_string(value) {
            Ok(text) => self.json_text(&text),
            Err(error) => self.write(|_| Err(error.into())),
        }
    }

    /// One line of JSON.
    pub fn json_text(&mut self, text: &str) {
        self.write(|to| {
            // JSON escapes only the first 32 controls, and a terminal obeys the others too.
            for part in text.split_inclusive(is_control) {
                match part.chars().next_back().filter(|&last| is_control(last)) {
                    Some(last) => write!(to, "{}\\u{:04x}", part.trim_end_matches(last), u32::from(last))?,
                    None => to.write_all(part.as_bytes())?,
                }
            }
            writeln!(to)
        });
    }

    /// Says, below the results so far, what more data from another engine would show.
    pub fn note_missing(&mut self, trace: &Trace) {
        if let Some(missing) = missing_detail(trace) {
            self.note(missing);
        }
    }

    /// Says why a state that was not found may exist all the same.
    pub fn note_unreached(&mut self, trace: &Trace) {
        if missing_detail(trace).is_some() {
            self.note("Another engine's trace has only the states that were reached, unless it declares its chart.");
        }
    }

    /// A remark on the results so far, which goes to standard error.
    pub fn note(&mut self, text: impl Display) {
        self.write(|to| to.flush());
        note(text);
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.write(|to| to.flush());
        self.error.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe).map_or(Ok(()), Err)
    }
}

/// Whether a terminal acts on the character. Direction overrides count, as they can make a line read as something else.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with its control characters spelled out, but for those in `kept`.
fn escaped(text: impl Display, kept: &[char]) -> String {
    let is_unsafe = |c: char| is_control(c) && !kept.contains(&c);
    let text = text.to_string();
    if !text.contains(is_unsafe) {
        return text;
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

fn report(style: Style, kind: &str, text: impl Display) {
    _ = writeln!(anstream::stderr(), "{style}{kind}:{style:#} {}", escaped(text, &['\n']));
}

pub fn note(text: impl Display) {
    report(BOLD, "note", text);
}

pub fn warn(text: impl Display) {
    report(WARN.bold(), "warning", text);
}

/// Warnings about one file.
pub fn warn_all(path: &std::path::Path, warnings: &[impl Display]) {
    for warning in warnings {
        warn(format_args!("{}: {warning}", path.display()));
    }
}

pub fn error(text: impl Display) {
    report(BAD.bold(), "error", text);
}

/// Prints what the libraries send to the `log` facade, such as a fall back to a first child.
pub struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("statescope")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            warn(record.args());
        }
    }

    fn flush(&self) {}
}
