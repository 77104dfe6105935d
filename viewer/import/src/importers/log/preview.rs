use rustc_hash::FxHashMap;

use super::line::{Change, Syntax};
use super::{Clock, Importer, Log, Pattern};
use crate::lines::split;

/// How a text would be read as a log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogPreview {
    /// Every line that is not blank.
    pub lines: Vec<PreviewLine>,
    /// How many lines matched, in words.
    pub summary: String,
}

/// One line of a [`LogPreview`].
#[derive(Clone, Debug, PartialEq)]
pub struct PreviewLine {
    /// Counted from 1.
    pub number: u64,
    /// Its first 200 characters.
    pub text: String,
    /// What it is read as, if it is a transition: `door: shut -> open on Push, 1.5 s`.
    pub meaning: Option<String>,
}

impl LogPreview {
    /// Reads the bytes of a file with a pattern, or with the forms that need none.
    pub fn of(bytes: &[u8], pattern: Option<&Pattern>) -> Self {
        let text = &*encoding_rs::UTF_8.decode(bytes).0;
        let tagged = || split(text).find_map(Log::detect)?.ok();
        let mut log = pattern.is_none().then(tagged).flatten().unwrap_or_else(|| Log::new(pattern.cloned()));
        let (mut lines, mut count) = (Vec::new(), 0);
        for (number, line) in (1..).zip(split(text)) {
            count = number;
            log.probe(number, line);
            let text = crate::shortened(line).into_owned();
            lines.extend((!line.is_empty()).then_some(PreviewLine { number, text, meaning: None }));
        }
        let mut clock = Clock::default();
        let changes = log.waiting.iter().filter_map(|(number, change)| Some((*number, change.as_ref()?)));
        let mut meanings: FxHashMap<u64, String> = changes
            .filter(|(_, change)| !matches!(log.syntax, Syntax::Arrows) || log.machines[&change.machine].is_real)
            .map(|(number, change)| (number, describe(change, &log, &mut clock)))
            .collect();
        for line in &mut lines {
            line.meaning = meanings.remove(&line.number);
        }
        Self { lines, summary: log.summary(count).unwrap_or_default() }
    }
}

fn describe(change: &Change, log: &Log, clock: &mut Clock) -> String {
    let parts = [
        Some(format!("{}: {} -> {}", change.machine, change.from.as_deref().unwrap_or("…"), change.to)),
        change.event.as_ref().map(|event| format!(" on {event}")),
        change.frame.map(|frame| format!(", frame {frame}")),
        change.time.map(|time| format!(", {} s", clock.convert(log.with_unit(time)).as_secs())),
        change.doubt.map(|doubt| format!(" ({doubt})")),
    ];
    parts.into_iter().flatten().collect()
}
