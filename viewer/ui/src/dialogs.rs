//! The questions that the window asks.
//!
//! A path can always be typed, as not every desktop has a file chooser to browse with.

use std::path::{Path, PathBuf};

use egui::{Align, Button, Context, Frame, Layout, Modal, ModalResponse, ScrollArea, Ui};
use statescope_export::{Overwrite, ProtectedFile, check_overwrite};
use statescope_import::{Listen, with_host};
use statescope_recorder::live::DEFAULT_ADDR;

use super::action::{Action, Actions, SaveKind, SessionAction};
use super::keys;
use super::log_preview::PatternForm;
use super::task::BackgroundTask;
use super::theme::Tone;
use super::widgets::{entered, field, focus, muted, plain, secret_field, toned};

/// A kind of dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialog {
    Open,
    OpenLog,
    JoinChart,
    Follow,
    Connect,
    Listen,
    Expectations,
    Compare,
    Save(SaveKind),
    SaveChart,
    Keys,
    About,
}

impl Dialog {
    /// Its title, what it says under that, and its button.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Open => (
                "Open",
                "A trace (.sstrace, JSON Lines, an XState capture or a console log) or a chart (.json, .scxml, .mmd, .controller, .tscn, .tres).",
                "Open",
            ),
            Self::OpenLog => (
                "Open a log with a pattern",
                "A regular expression finds the transitions. Its groups are `to` and, if the log has them, `from`, `machine`, \
                 `event`, `time` and `frame`. Lines such as Idle → Run need none.",
                "Open",
            ),
            Self::JoinChart => (
                "Join a chart",
                "The chart that another engine's machines run. Their rules and guards are then derived from it.",
                "Join",
            ),
            Self::Follow => ("Follow a file", "A trace or a log that a game is still writing.", "Follow"),
            Self::Connect => (
                "Connect to a game",
                "Where the game's recorder serves. The window keeps trying until it is there.",
                "Connect",
            ),
            Self::Listen => {
                ("Listen for other engines", "C++, Unity and XState programs connect to this address.", "Listen")
            }
            Self::Expectations => ("Load expectations", "They are checked again whenever the file is saved.", "Load"),
            Self::Compare => ("Compare with another run", "Machines are matched by name.", "Compare"),
            Self::Save(SaveKind::Run) => (
                "Save or export this run",
                "The ending picks the format: .sstrace, .jsonl, .json for Perfetto, or .parquet.",
                "Save",
            ),
            Self::Save(SaveKind::Clip | SaveKind::MachineClip) => {
                ("Clip the selected frames", "The clip stands alone and keeps its frame numbers.", "Save")
            }
            Self::Save(SaveKind::RangeExpectations) => (
                "Save as expectations",
                "What happened in the selected frames, as a file to edit and to give to `statescope check`.",
                "Save",
            ),
            Self::Save(SaveKind::Expectations) => {
                ("Save the expectations", "Those from the file, and those typed here.", "Save")
            }
            Self::Save(SaveKind::Picture) => {
                ("Save the chart as a picture", "An SVG with every state expanded and this frame's marks.", "Save")
            }
            Self::SaveChart => (
                "Save the edited chart",
                "Name the game's JSON file of this chart, and only your edits change in it. A new file gets the whole chart.",
                "Save",
            ),
            Self::Keys => ("Keys and mouse", "", "Close"),
            Self::About => (
                "Statescope",
                concat!(
                    "Version ",
                    env!("CARGO_PKG_VERSION"),
                    ", under the MIT or Apache-2.0 licence.\nCharts are laid out by ferrigura-elk, under the Eclipse Public License 2.0."
                ),
                "Close",
            ),
        }
    }

    fn is_address(self) -> bool {
        matches!(self, Self::Connect | Self::Listen)
    }
}

/// An open dialog, and what has been typed in it.
pub struct DialogState {
    dialog: Dialog,
    answer: String,
    token: String,
    pattern: PatternForm,
    browsing: Option<BackgroundTask<Option<PathBuf>>>,
    fresh: bool,
    /// The last path that was checked, and whether saving there would replace a protected file.
    checked: Option<(PathBuf, bool)>,
}

impl DialogState {
    /// `stem` is the open source's path without its ending, to suggest names from.
    pub fn new(ctx: &Context, dialog: Dialog, stem: &Path, address: Option<&str>) -> Self {
        let named = |ending| format!("{}{ending}", stem.display());
        let answer = match dialog {
            Dialog::Connect => address.map_or_else(|| DEFAULT_ADDR.to_string(), String::from),
            Dialog::Listen => Listen::DEFAULT_ADDR.to_string(),
            Dialog::Save(SaveKind::Run) => named("-saved.sstrace"),
            Dialog::Save(SaveKind::Clip | SaveKind::MachineClip) => named("-clip.sstrace"),
            Dialog::Save(SaveKind::RangeExpectations) => named("-clip.expect.json"),
            Dialog::Save(SaveKind::Expectations) | Dialog::Expectations => named(".expect.json"),
            Dialog::SaveChart => named(".json"),
            Dialog::Save(SaveKind::Picture) => named(".svg"),
            _ => String::new(),
        };
        let mut state = Self {
            dialog,
            answer,
            token: String::new(),
            pattern: PatternForm::default(),
            browsing: None,
            fresh: true,
            checked: None,
        };
        if dialog == Dialog::Open {
            state.browse(ctx);
        }
        state
    }

    /// The dialog for a pattern, on a file that is open or did not open.
    pub fn for_log(ctx: &Context, path: &Path, pattern: Option<&str>) -> Self {
        let pattern = PatternForm::new(pattern.unwrap_or_default().to_owned());
        Self { answer: path.display().to_string(), pattern, ..Self::new(ctx, Dialog::OpenLog, path, None) }
    }

    fn path(&self) -> &Path {
        // A file manager's "copy as path" adds quotes.
        Path::new(self.answer.trim().trim_matches('"'))
    }

    #[cfg(not(feature = "file-chooser"))]
    fn browse(&mut self, _: &Context) {}

    /// macOS requires the chooser to be created on the UI thread. A task awaits it.
    #[cfg(feature = "file-chooser")]
    fn browse(&mut self, ctx: &Context) {
        let chooser = rfd::AsyncFileDialog::new().set_title(self.dialog.words().0);
        let chooser = self.path().parent().into_iter().fold(chooser, |chooser, folder| chooser.set_directory(folder));
        let chosen = |file: Option<rfd::FileHandle>| file.map(|file| file.path().to_owned());
        self.browsing = Some(if let Dialog::Save(_) | Dialog::SaveChart = self.dialog {
            let choosing =
                chooser.set_file_name(self.path().file_name().unwrap_or_default().to_string_lossy()).save_file();
            BackgroundTask::spawn(ctx, move |_| chosen(pollster::block_on(choosing)))
        } else {
            let choosing = chooser.pick_file();
            BackgroundTask::spawn(ctx, move |_| chosen(pollster::block_on(choosing)))
        });
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, ui: &Ui, out: &mut Actions) -> bool {
        if let Some(chosen) = self.browsing.as_ref().and_then(BackgroundTask::poll) {
            self.browsing = None;
            // Not every system's chooser asks before it replaces a file, so this dialog stays open to ask.
            if let Ok(Some(path)) = chosen {
                self.answer = path.display().to_string();
                if !self.is_protected() && self.dialog != Dialog::OpenLog {
                    out.0.extend(self.action(path));
                    return false;
                }
            }
        }
        let modal = modal(ui, "dialog", |ui| self.contents(ui));
        if modal.inner == Some(true) {
            out.0.extend(self.action(self.path().to_owned()));
        }
        modal.inner.is_none() && !modal.should_close()
    }

    /// Whether saving to the typed path needs the user's consent. The file is read once for each path.
    fn is_protected(&mut self) -> bool {
        if !matches!(self.dialog, Dialog::Save(_)) {
            return false;
        }
        let path = self.path().to_owned();
        self.checked.take_if(|(checked, _)| *checked != path);
        let check = || {
            let refusal = check_overwrite(&path, Overwrite::Reproducible).err();
            (path, refusal.is_some_and(|error| error.is::<ProtectedFile>()))
        };
        self.checked.get_or_insert_with(check).1
    }

    /// Returns true if the user confirmed, false if they cancelled, and None until then.
    fn contents(&mut self, ui: &mut Ui) -> Option<bool> {
        let (title, about, verb) = self.dialog.words();
        ui.set_width(match self.dialog {
            Dialog::Keys => 860.0,
            Dialog::OpenLog => 780.0,
            _ => 520.0,
        });
        ui.heading(title);
        if self.dialog == Dialog::Keys {
            let most = ui.ctx().content_rect().height() - 140.0;
            ScrollArea::vertical().max_height(most).min_scrolled_height(most).show(ui, keys::list).inner
        } else {
            _ = muted(ui, about)
        }
        ui.add_space(8.0);
        if matches!(self.dialog, Dialog::Keys | Dialog::About) {
            return ui.button(verb).clicked().then_some(false);
        }

        let line = ui.horizontal(|ui| {
            let line = field(
                ui,
                &mut self.answer,
                if self.dialog.is_address() { "Address, or a port on this computer" } else { "The file's path" },
                420.0,
            );
            let can_browse = cfg!(feature = "file-chooser") && !self.dialog.is_address();
            if can_browse && ui.add_enabled(self.browsing.is_none(), Button::new("Browse…")).clicked() {
                self.browse(ui.ctx());
            }
            line
        });
        let is_fresh = std::mem::take(&mut self.fresh);
        if is_fresh {
            // Selected, so that typing replaces the suggestion.
            focus(&line.inner, 0..self.answer.chars().count());
        }
        let mut pressed = entered(&line.inner);
        if self.dialog.is_address() {
            pressed |= entered(&secret_field(ui, &mut self.token, "Token, needed only across a network", 420.0));
        }
        if self.dialog == Dialog::OpenLog {
            let path = self.path().to_owned();
            pressed |= self.pattern.show(ui, &path, is_fresh && path.is_file());
        }
        // Replacing a protected file takes a click on a button that says so; Enter is not enough.
        let replaces = self.is_protected();
        if replaces {
            toned(ui, "There is a file of this name already, and Statescope could not make it again.", Tone::Warn);
        }
        ui.add_space(8.0);
        let is_given = !self.answer.trim().is_empty();
        let buttons = ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            let agreed =
                ui.add_enabled(is_given, Button::new(if replaces { "Replace" } else { verb }).selected(true)).clicked();
            let refused = ui.button("Cancel").clicked();
            (agreed || pressed && is_given && !replaces).then_some(true).or(refused.then_some(false))
        });
        buttons.inner
    }

    fn action(&self, path: PathBuf) -> Option<Action> {
        let (address, token) =
            (with_host(self.answer.trim()), Some(self.token.clone()).filter(|token| !token.is_empty()));
        Some(match self.dialog {
            Dialog::Open => Action::Open(path),
            Dialog::OpenLog => Action::OpenLog(path, self.pattern.pattern()),
            Dialog::JoinChart => Action::JoinChart(path),
            Dialog::Follow => Action::Follow(path),
            Dialog::Connect => Action::Connect(address, token),
            Dialog::Listen => Action::Listen(address, token),
            Dialog::Expectations => SessionAction::LoadExpectations(path).into(),
            Dialog::Compare => SessionAction::Compare(Some(path)).into(),
            Dialog::Save(kind) => {
                let was_warned = matches!(self.checked, Some((_, true)));
                Action::Save(kind, path, if was_warned { Overwrite::Force } else { Overwrite::Reproducible })
            }
            Dialog::SaveChart => Action::SaveChart(Some(path)),
            Dialog::Keys | Dialog::About => return None,
        })
    }
}

pub fn modal<R>(parent: &Ui, id: &str, contents: impl FnOnce(&mut Ui) -> R) -> ModalResponse<R> {
    let frame = Frame::popup(parent.style()).inner_margin(16);
    Modal::new(parent.id().with(id)).frame(frame).show(parent.ctx(), |ui| {
        ui.set_style(parent.style().clone());
        contents(ui)
    })
}

/// Shows an error. Returns whether it stays open.
pub fn show_error(ui: &Ui, error: &str, out: &mut Actions) -> bool {
    let modal = modal(ui, "error", |ui| {
        ui.set_width(560.0);
        ui.heading("That did not open");
        ScrollArea::vertical().max_height(320.0).show(ui, |ui| plain(ui, error));
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            let closes = ui.button("Close").clicked();
            let tries_pattern = error.contains("pattern") && ui.button("Try a pattern…").clicked();
            out.0.extend(tries_pattern.then_some(Action::ShowDialog(Dialog::OpenLog)));
            closes || tries_pattern
        })
        .inner
    });
    !modal.inner && !modal.should_close()
}
