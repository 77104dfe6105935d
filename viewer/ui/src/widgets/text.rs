//! Text that wraps.

use egui::{Color32, FontId, Label, Response, RichText, Ui};

use super::{pill, width_of};
use crate::fonts;
use crate::theme::{BODY_SIZE, Palette, SMALL_SIZE, Tone};
use statescope_picture::printable;

pub fn body() -> FontId {
    fonts::regular(BODY_SIZE)
}

pub fn small() -> FontId {
    fonts::regular(SMALL_SIZE)
}

pub fn bold() -> FontId {
    fonts::bold(BODY_SIZE)
}

pub fn mono() -> FontId {
    fonts::mono(12.0)
}

/// The analysis writes `->`, which every terminal can show.
pub fn arrows(text: &str) -> String {
    text.replace(" -> ", " → ")
}

/// Messages put code between backticks, which this font sets as accents on the next letter.
pub(super) fn with_quotes(text: &str) -> String {
    let mut quotes = ['‘', '’'].into_iter().cycle();
    printable(text).chars().map(|c| if c == '`' { quotes.next().unwrap_or(c) } else { c }).collect()
}

/// Text that wraps. Line breaks in it are kept, as errors have their help on a line of its own.
pub fn text(ui: &mut Ui, text: &str, font: FontId, colour: Color32) -> Response {
    let lines: Vec<String> = text.lines().map(with_quotes).collect();
    ui.add(Label::new(RichText::new(lines.join("\n")).font(font).color(colour)).wrap())
}

pub fn plain(ui: &mut Ui, words: &str) -> Response {
    text(ui, words, body(), Palette::of(ui).text)
}

pub fn muted(ui: &mut Ui, words: &str) -> Response {
    text(ui, words, body(), Palette::of(ui).muted)
}

pub fn toned(ui: &mut Ui, words: &str, tone: Tone) -> Response {
    text(ui, words, body(), Palette::of(ui).tone(tone).0)
}

pub fn link(ui: &mut Ui, words: &str) -> Response {
    // A link that would break across lines moves to the next one whole.
    let width = width_of(ui.painter(), words, body());
    if ui.layout().main_wrap()
        && width > ui.available_size_before_wrap().x
        && ui.cursor().min.x > ui.max_rect().min.x + 1.0
    {
        ui.end_row();
    }
    ui.link(printable(words))
}

/// In a wrapping line: text that takes at least `width`, so that lines form columns.
pub fn cell(ui: &mut Ui, words: &str, font: FontId, colour: Color32, width: f32) -> Response {
    let response = text(ui, words, font, colour);
    ui.add_space((width - response.rect.width()).max(0.0));
    response
}

/// In a wrapping line: moves on so that something `width` wide ends at the right edge, on the next line if it must.
fn align_right(ui: &mut Ui, width: f32) {
    if width >= ui.available_size_before_wrap().x {
        ui.end_row();
    }
    ui.add_space((ui.available_size_before_wrap().x - width - 1.0).max(0.0));
}

/// In a wrapping line: text at the right edge.
pub fn trailing(ui: &mut Ui, words: &str, font: FontId, colour: Color32) -> Response {
    align_right(ui, width_of(ui.painter(), words, font.clone()));
    text(ui, words, font, colour)
}

/// In a wrapping line: a pill at the right edge, or plain text if no pill would fit.
pub fn trailing_pill(ui: &mut Ui, words: &str, tone: Tone) -> Response {
    let width = width_of(ui.painter(), words, fonts::bold(SMALL_SIZE)) + 16.0;
    align_right(ui, width);
    if width < ui.max_rect().width() { pill(ui, printable(words), tone) } else { toned(ui, words, tone) }
}
