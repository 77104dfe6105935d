//! A pattern for a log, tried on the log's first lines as it is typed.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use egui::{Align, Context, ScrollArea, Sense, Ui, WidgetInfo, WidgetType, vec2};
use statescope_import::{LogPreview, Pattern, PreviewLine};
use statescope_picture::printable;

use crate::task::BackgroundTask;
use crate::theme::{Palette, Tone};
use crate::widgets::{arrows, body, entered, field, mono, muted, paint_in, toned};

/// How much of a file is previewed.
const BYTES: u64 = 256 << 10;
const ROW_HEIGHT: f32 = 18.0;
const ROWS: f32 = 12.0;
/// The share of a row that the line's own text gets.
const TEXT_SHARE: f32 = 0.6;

#[derive(Default)]
pub struct PatternForm {
    text: String,
    only_matches: bool,
    /// The file and the pattern that the task is for, or else the preview.
    asked: Option<(PathBuf, String)>,
    task: Option<BackgroundTask<Result<LogPreview, String>>>,
    preview: Option<Result<LogPreview, String>>,
}

impl PatternForm {
    pub fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// What was typed, unless that is nothing.
    pub fn pattern(&self) -> Option<String> {
        Some(self.text.clone()).filter(|text| !text.trim().is_empty())
    }

    /// Returns whether Enter was pressed in it.
    pub fn show(&mut self, ui: &mut Ui, path: &Path, takes_focus: bool) -> bool {
        let hint = r"The pattern, such as (?<machine>\w+) enters (?<to>\w+)";
        let line = field(ui, &mut self.text, hint, ui.available_width() - 16.0);
        if takes_focus {
            line.request_focus();
        }
        let pressed = entered(&line);
        self.update(ui.ctx(), path);
        ui.add_space(4.0);
        // Its size is fixed, so that the field does not move while the user types.
        ui.allocate_ui(vec2(ui.available_width(), ROW_HEIGHT * (ROWS + 4.0)), |ui| {
            ui.set_min_size(ui.available_size());
            match &self.preview {
                _ if path.as_os_str().is_empty() => {}
                None => _ = muted(ui, "Reading…"),
                Some(Err(why)) => _ = toned(ui, why, Tone::Warn),
                Some(Ok(preview)) => {
                    muted(ui, &preview.summary);
                    ui.checkbox(&mut self.only_matches, "Only the lines that match");
                    let lines: Vec<_> =
                        preview.lines.iter().filter(|line| !self.only_matches || line.meaning.is_some()).collect();
                    ui.spacing_mut().item_spacing.y = 0.0;
                    ScrollArea::vertical().max_height(ROW_HEIGHT * ROWS).show_rows(
                        ui,
                        ROW_HEIGHT,
                        lines.len(),
                        |ui, rows| {
                            lines[rows].iter().for_each(|line| show_line(ui, line));
                        },
                    );
                }
            }
        });
        pressed
    }

    /// One task runs at a time, and the last preview stays until the next is there.
    fn update(&mut self, ctx: &Context, path: &Path) {
        if let Some(result) = self.task.as_ref().and_then(BackgroundTask::poll) {
            (self.task, self.preview) = (None, Some(result.flatten()));
        }
        let wanted = (path.to_owned(), self.text.clone());
        if self.task.is_none() && self.asked.as_ref() != Some(&wanted) {
            let (path, pattern) = (path.to_owned(), self.pattern());
            self.task = Some(BackgroundTask::spawn(ctx, move |_| preview(&path, pattern.as_deref())));
            self.asked = Some(wanted);
        }
    }
}

fn preview(path: &Path, pattern: Option<&str>) -> Result<LogPreview, String> {
    let pattern = pattern.map(str::parse::<Pattern>).transpose();
    // The lines before its last only draw the pattern again, for a terminal.
    let pattern = pattern.map_err(|error| error.message.rsplit("\nerror: ").next().unwrap_or_default().to_owned())?;
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(BYTES).read_to_end(&mut bytes)).map_err(|error| error.to_string())?;
    let mut preview = LogPreview::of(&bytes, pattern.as_ref());
    if bytes.len() as u64 == BYTES {
        preview.summary.insert_str(0, "At the start of the file, ");
    }
    Ok(preview)
}

fn show_line(ui: &mut Ui, line: &PreviewLine) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let (palette, text) = (Palette::of(ui), printable(&format!("{:>4}  {}", line.number, line.text)));
    let meaning = line.meaning.as_deref().map(|meaning| printable(&arrows(meaning)));
    let (mut left, mut right) = rect.split_left_right_at_fraction(TEXT_SHARE);
    paint_in(
        ui.painter(),
        &mut left,
        Align::Min,
        &text,
        mono(),
        if meaning.is_some() { palette.text } else { palette.muted },
    );
    right.min.x += 8.0;
    paint_in(ui.painter(), &mut right, Align::Min, meaning.as_deref().unwrap_or_default(), body(), palette.good);
    let whole = format!("{}\n{}", text.trim(), meaning.unwrap_or_default());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, &whole));
    response.on_hover_text(whole.trim());
}
