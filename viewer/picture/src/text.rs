//! Measuring, wrapping and shortening text without a window.

use std::sync::LazyLock;

use itertools::Itertools;
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};
use unicode_width::UnicodeWidthChar;

/// The size and weight of a piece of text.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
}

impl Font {
    /// A state's name. It is bold while active, so room is measured for that.
    pub const NAME: Self = Self { size: 13.5, bold: true };
    /// A rule on an edge or in a state.
    pub const LABEL: Self = Self { size: 12.0, bold: false };
    /// A mark's word, or a number on a route.
    pub const TAG: Self = Self { size: 11.5, bold: true };

    /// The same size in another weight.
    pub const fn with_bold(self, bold: bool) -> Self {
        Self { bold, ..self }
    }

    /// How wide `text` is in the built-in face.
    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.advance(c)).sum()
    }

    fn advance(self, c: char) -> f64 {
        static ASCII: LazyLock<[Vec<f64>; 2]> =
            LazyLock::new(|| [false, true].map(|bold| ('\0'..='\x7f').map(|c| ems(c, bold)).collect()));
        self.size * ASCII[usize::from(self.bold)].get(c as usize).copied().unwrap_or_else(|| ems(c, self.bold))
    }

    /// `text` on one line of at most `width`, ending in `…` if it was cut.
    pub fn shorten(self, text: &str, width: f64) -> String {
        let (head, rest) = text.split_at(self.fitting(text, width));
        if rest.is_empty() {
            return printable(head);
        }
        printable(head[..self.fitting(head, width - self.advance('…'))].trim_end()) + "…"
    }

    /// `text` on lines that break between words at about `width`. The last is shortened if need be.
    pub(super) fn wrap(self, text: &str, width: f64, most_lines: usize) -> Vec<String> {
        // A name may overhang this far before it is broken, or a last line before it is cut.
        let limit = width.max(190.0);
        let (mut lines, mut rest) = (Vec::new(), text.trim());
        while lines.len() + 1 < most_lines {
            let (soft, hard) = (self.fitting(rest, width), self.fitting(rest, limit));
            if soft == rest.len() {
                break;
            }
            let spaces = || rest[..hard].match_indices(' ').map(|(at, _)| at);
            // A comparison stays on one line when it can.
            let at_clause = |at: &usize| ["&& ", "|| "].iter().any(|start| rest[at + 1..].starts_with(start));
            let clause = spaces().rfind(|at| *at <= soft && at_clause(at)).or_else(|| spaces().find(at_clause));
            let whole = (self.fitting(rest, width * 1.4) == rest.len() && hard == rest.len()).then_some(rest.len());
            let word = || spaces().rfind(|&at| at <= soft).or_else(|| spaces().next());
            let end = rest[..hard].find(" [").or(clause).or(whole).or_else(word);
            let end = end.or_else(|| last_word(rest, hard).filter(|_| hard < rest.len())).unwrap_or(hard);
            lines.push(printable(&rest[..end]));
            rest = rest[end..].trim_start();
        }
        if !rest.is_empty() || lines.is_empty() {
            lines.push(self.shorten(rest, limit));
        }
        lines
    }

    /// A name on lines of at most `width`, which break between its words, as in `MainMenu` or `main_menu`.
    pub(super) fn break_name(self, name: &str, width: f64, most_lines: usize) -> Vec<String> {
        let (mut lines, mut rest) = (Vec::new(), name);
        while lines.len() + 1 < most_lines && self.width(rest) > width {
            let Some(end) = last_word(rest, self.fitting(rest, width)) else { break };
            lines.push(printable(rest[..end].trim_end()));
            rest = &rest[end..];
        }
        lines.push(self.shorten(rest, width));
        lines
    }

    /// How many bytes of `text` fit in `width`.
    fn fitting(self, text: &str, width: f64) -> usize {
        let mut used = 0.0;
        let over = text.char_indices().find(|&(_, c)| {
            // Even marks with no width must end a line at some point.
            used += self.advance(c).max(0.5);
            used > width
        });
        over.map_or(text.len(), |(at, _)| at)
    }
}

/// Where the last word of a name begins, among those that do so within `bytes`, and leaving aside the first.
fn last_word(name: &str, bytes: usize) -> Option<usize> {
    let pairs = name.char_indices().tuple_windows().take_while(|(_, (at, _))| *at <= bytes);
    let starts = pairs.filter(|&((_, a), (_, b))| !a.is_alphanumeric() || a.is_lowercase() && b.is_uppercase());
    starts.map(|(_, (at, _))| at).last()
}

/// Another face supplies what Noto Sans lacks: a square for a wide character, less for a narrow one.
fn ems(c: char, bold: bool) -> f64 {
    static FACES: LazyLock<[Option<FontRef<'static>>; 2]> =
        LazyLock::new(|| [notosans::REGULAR_TTF, notosans::BOLD_TTF].map(|bytes| FontRef::new(bytes).ok()));
    let c = replacement(c);
    let known = FACES[usize::from(bold)].as_ref().and_then(|face| {
        face.glyph_metrics(Size::new(1000.0), LocationRef::default()).advance_width(face.charmap().map(c)?)
    });
    known.map_or_else(|| (0.65 * c.width().unwrap_or(1) as f64).min(1.0), |advance| f64::from(advance) / 1000.0)
}

/// `text` with nothing that would break its line, reorder its neighbours or be illegal in XML.
pub fn printable(text: &str) -> String {
    text.chars().map(replacement).collect()
}

fn replacement(c: char) -> char {
    match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_follow_the_glyphs() {
        assert!(Font::LABEL.width("WWW") > 3.0 * Font::LABEL.width("iii"));
        assert_eq!(Font::LABEL.width("警觉"), 24.0);
    }

    #[test]
    fn a_guard_breaks_between_its_clauses() {
        assert_eq!(Font::LABEL.wrap("Dodge [stamina >= 10]", 90.0, 3), ["Dodge", "[stamina >= 10]"]);
        assert_eq!(Font::LABEL.wrap("Dodge [stamina >= 10]", 190.0, 3), ["Dodge [stamina >= 10]"]);
        assert_eq!(
            Font::LABEL.wrap("after 5 ms [distance < 5 && sees_hero]", 190.0, 3),
            ["after 5 ms", "[distance < 5 && sees_hero]"]
        );
    }

    #[test]
    fn a_name_breaks_between_its_words() {
        assert_eq!(Font::LABEL.break_name("MainMenuPage", 70.0, 2), ["MainMenu", "Page"]);
        assert_eq!(Font::LABEL.break_name("main_menu", 45.0, 2), ["main_", "menu"]);
        assert_eq!(Font::LABEL.break_name("MainMenuPage", 200.0, 2), ["MainMenuPage"]);
        let event = "Input.Buttons.Shoulders.LeftTriggerReleased";
        assert_eq!(Font::LABEL.wrap(event, 110.0, 3), ["Input.Buttons.Shoulders.Left", "TriggerReleased"]);
    }

    #[test]
    fn long_text_is_cut_and_says_so() {
        for text in ["word ".repeat(99), "警".repeat(999), "\u{301}".repeat(9999)] {
            let lines = Font::LABEL.wrap(&text, 100.0, 3);
            assert_eq!(lines.len(), 3);
            assert!(lines[2].ends_with('…'));
            assert!(lines.iter().all(|line| Font::LABEL.width(line) <= 190.0));
        }
    }
}
