mod reading;
mod unsaved;

use std::path::PathBuf;

use egui::{Context, Ui, UiBuilder};
use serde::{Deserialize, Serialize};
use statescope_analysis::Trace;
use statescope_analysis::chart_edit::Draft;
use statescope_analysis::expect::Expectations;
use statescope_analysis::stage::is_chart;
use statescope_import::{Feed, Listen};

use super::action::{Action, Actions, EditAction, SessionAction, Tab};
use super::dialogs::{Dialog, DialogState, show_error};
use super::model::{ChartRunner, FileWatcher, LoadedFile, Source, file_name};
use super::panels::menus::Menus;
use super::panels::{start, top_bar};
use super::samples::SAMPLES;
use super::session::Session;
use super::task::BackgroundTask;
use super::theme::{self, Palette};
use super::{fonts, keys};

const RECENT: usize = 8;

/// The whole debugger: menus, panels, tabs and dialogs.
///
/// The default one is for embedding. It leaves the host's style and fonts as they are, and takes keys and dropped
/// files only while the pointer is over it.
#[derive(Default)]
pub struct Viewer {
    settings: Settings,
    /// Whether it has the window to itself.
    standalone: bool,
    session: Option<Session>,
    /// The file being read. What was open stays visible until then.
    loading: Option<(LoadOrigin, BackgroundTask<Result<LoadedFile, String>>)>,
    reading: reading::Reading,
    dialog: Option<DialogState>,
    error: Option<String>,
    /// What would lose edits, while the user is asked about them.
    leaving: Option<unsaved::Leaving>,
}

/// What a host may store between runs. The panels' sizes are in egui's own memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    recent: Vec<PathBuf>,
    address: Option<String>,
}

enum LoadOrigin {
    File(PathBuf),
    Sample(usize),
}

impl Viewer {
    /// A viewer that has a window to itself. It styles the whole window, takes all keys and dropped files, and has
    /// menu items for the theme, the zoom and quitting.
    pub fn standalone() -> Self {
        Self { standalone: true, ..Self::default() }
    }

    /// The same viewer with the [`settings`](Self::settings) of an earlier run.
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The recent files and the last address, for the host to store.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The name of what is open, for a window's title.
    pub fn source_name(&self) -> Option<&str> {
        self.session.as_ref().map(|session| session.name.as_str())
    }

    /// Opens a trace or a chart in the background. The viewer shows any error.
    pub fn open_file(&mut self, ctx: &Context, path: impl Into<PathBuf>) {
        self.apply(ctx, Action::Open(path.into()));
    }

    /// Attaches to the game that serves at `HOST:PORT`, and keeps trying until it answers.
    pub fn connect(&mut self, ctx: &Context, address: impl Into<String>, token: Option<String>) {
        self.apply(ctx, Action::Connect(address.into(), token));
    }

    /// Shows and controls the game that this viewer is part of, with no socket.
    pub fn attach(&mut self, ctx: &Context, recorder: &statescope_recorder::Recorder) {
        self.begin(Session::new("This game".to_owned(), |shared| Source::in_process(ctx, shared, recorder)));
    }

    /// Shows the runs that an importer sends, under this name.
    pub fn open_feed(&mut self, ctx: &Context, name: impl Into<String>, feed: Feed) {
        self.begin_feed(ctx, name.into(), feed);
    }

    /// Fills the rest of `ui` with the debugger. Call it in every UI frame.
    pub fn ui(&mut self, ui: &mut Ui) {
        let (ctx, rect) = (ui.ctx().clone(), ui.available_rect_before_wrap());
        if fonts::install(&ctx) {
            if self.standalone {
                theme::install(&ctx);
            }
            let builder = UiBuilder::new().id_salt("statescope").max_rect(rect).layout(egui::Layout::default());
            let mut inner = ui.new_child(builder);
            inner.shrink_clip_rect(rect);
            Palette::of(ui).apply(inner.style_mut());
            self.show(&mut inner);
        }
        ui.advance_cursor_after_rect(rect);
    }

    fn show(&mut self, ui: &mut Ui) {
        let (ctx, mut out) = (ui.ctx().clone(), Actions::default());
        self.poll_loading(ui);
        if self.standalone || ui.rect_contains_pointer(ui.max_rect()) {
            self.read_drops(&ctx, &mut out);
            if self.dialog.is_none() && self.error.is_none() && self.leaving.is_none() {
                keys::read(&ctx, &mut out);
            }
        }

        let menus = Menus { recent: &self.settings.recent, standalone: self.standalone };
        if let Some(session) = &mut self.session {
            session.show(ui, menus, &mut out);
        } else {
            top_bar::show(ui, |ui| menus.show(ui, None, None, &mut out));
            start::show(ui, menus.recent, &mut out);
        }
        self.dialog.take_if(|dialog| !dialog.show(ui, &mut out));
        self.error.take_if(|error| !show_error(ui, error, &mut out));
        self.ask_about_edits(ui, &mut out);
        for action in out.0 {
            self.apply(&ctx, action);
        }
    }

    /// Does what the user asked for.
    pub fn apply(&mut self, ctx: &Context, action: Action) {
        ctx.request_repaint();
        if self.would_lose_edits(&action) {
            self.leaving = Some(unsaved::Leaving::Action(action));
        } else {
            self.carry_out(ctx, action);
        }
    }

    fn carry_out(&mut self, ctx: &Context, action: Action) {
        match action {
            Action::NewChart => {
                let file = Draft::empty().document().file().clone();
                let source = |shared: &std::sync::Arc<egui::mutex::Mutex<_>>| {
                    Source::Chart(Box::new(ChartRunner::new(ctx, None, file, &mut shared.lock())))
                };
                self.begin(Session::new("New chart".to_owned(), source)).tab = Tab::Edit;
            }
            Action::SaveChart(path) => {
                if self.session.as_mut().is_some_and(|session| !session.save_chart(ctx, path)) {
                    self.carry_out(ctx, Dialog::SaveChart.into());
                }
            }
            Action::DiscardEdits => self.carry_out(ctx, EditAction::Discard.into()),
            Action::Open(path) => {
                let (origin, options) = (LoadOrigin::File(path.clone()), self.reading.options_for(&path));
                self.loading = Some((
                    origin,
                    BackgroundTask::spawn(ctx, move |progress| LoadedFile::file(&path, &options, progress)),
                ));
            }
            Action::OpenLog(path, pattern) => self.open_log(ctx, path, pattern.as_deref()),
            Action::JoinChart(path) => self.join_chart(ctx, &path),
            Action::ShowDialog(Dialog::OpenLog) => self.dialog = Some(self.reading.dialog(ctx)),
            Action::OpenSample(index) => {
                let bytes = SAMPLES[index].trace;
                let read = move |progress: &_| {
                    let trace = Trace::read(bytes, bytes.len() as u64, progress).map_err(|error| error.to_string())?;
                    Ok(LoadedFile::trace(trace, progress))
                };
                self.loading = Some((LoadOrigin::Sample(index), BackgroundTask::spawn(ctx, read)));
            }
            Action::Follow(path) => {
                let feed = statescope_import::follow_with(&path, self.reading.options_for(&path));
                let session = self.begin_feed(ctx, file_name(&path), feed);
                session.expected.watch(ctx, Expectations::path_beside(&path));
            }
            Action::Listen(address, token) => {
                let addr = address
                    .parse()
                    .map_err(|_| format!("{address:?} is not an address such as {}", Listen::DEFAULT_ADDR));
                let listen = |addr| {
                    statescope_import::listen(Listen { addr, token, ..Listen::default() })
                        .map_err(|why| format!("cannot listen on {addr}: {why}"))
                };
                match addr.and_then(listen) {
                    Ok((addr, feed)) => _ = self.begin_feed(ctx, addr.to_string(), feed),
                    Err(error) => self.error = Some(error),
                }
            }
            Action::Connect(address, token) => {
                let breakpoints = self.session.take().map(|session| session.breakpoints.list).unwrap_or_default();
                let mut session = Session::new(address.clone(), |shared| {
                    Source::game(ctx, shared, &address, token, breakpoints.clone())
                });
                session.breakpoints.list = breakpoints;
                self.settings.address = Some(address);
                self.begin(session);
            }
            Action::Reload => {
                if let Some(path) = self.session.as_ref().and_then(Session::trace_path) {
                    self.apply(ctx, Action::Open(path.to_owned()));
                }
            }
            Action::Close => (self.session, self.loading) = (None, None),
            Action::ShowDialog(dialog) => {
                let open =
                    self.session.as_ref().and_then(|session| session.source.path()).map(|path| path.with_extension(""));
                let mut stem = open.unwrap_or_else(|| std::env::current_dir().unwrap_or_default().join("run"));
                if let Some(chart) =
                    self.session.as_ref().and_then(Session::unsaved_chart).filter(|_| dialog == Dialog::SaveChart)
                {
                    stem.set_file_name(chart.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_"));
                }
                self.dialog = Some(DialogState::new(ctx, dialog, &stem, self.settings.address.as_deref()));
            }
            Action::Save(kind, path, overwrite) => {
                if let Some(session) = &mut self.session {
                    session.save(ctx, kind, path, overwrite);
                }
            }
            Action::Session(action) => {
                if let Some(session) = &mut self.session {
                    session.apply(ctx, action);
                }
            }
        }
    }

    fn begin_feed(&mut self, ctx: &Context, name: String, feed: Feed) -> &mut Session {
        self.begin(Session::new(name, |shared| Source::feed(ctx, shared, feed)))
    }

    /// Opens a session, and cancels any file being read so that it does not replace the session later.
    fn begin(&mut self, session: Session) -> &mut Session {
        self.loading = None;
        self.session.insert(session)
    }

    fn finish_loading(&mut self, ctx: &Context, origin: LoadOrigin, opened: LoadedFile) {
        let (name, path) = match &origin {
            LoadOrigin::File(path) => (file_name(path), Some(path.clone())),
            LoadOrigin::Sample(index) => (SAMPLES[*index].name.to_owned(), None),
        };
        let same = self.session.as_mut().filter(|session| path.is_some() && session.trace_path() == path.as_deref());
        let opened = match (same, opened) {
            (Some(session), LoadedFile::Trace(run)) => return session.replace_run(*run),
            (_, opened) => opened,
        };
        let mut session = Session::new(name, |shared| match opened {
            LoadedFile::Trace(run) => {
                shared.lock().runs.push(*run);
                Source::Recording(path.map(|path| FileWatcher::new(ctx, path)))
            }
            LoadedFile::Chart(file) => Source::Chart(Box::new(ChartRunner::new(ctx, path, file, &mut shared.lock()))),
        });
        match origin {
            LoadOrigin::File(path) => {
                session.expected.watch(ctx, Expectations::path_beside(&path));
                let (path, recent) = (std::path::absolute(&path).unwrap_or(path), &mut self.settings.recent);
                recent.retain(|other| *other != path);
                recent.insert(0, path);
                recent.truncate(RECENT);
            }
            LoadOrigin::Sample(index) => {
                session.tab = SAMPLES[index].tab;
                session.expected.set(Expectations::parse(SAMPLES[index].expectations).unwrap_or_default().list)
            }
        }
        self.session = Some(session);
    }

    fn poll_loading(&mut self, ui: &mut Ui) {
        let Some((origin, task)) = self.loading.take() else { return };
        match task.poll().map(Result::flatten) {
            Some(Ok(opened)) => self.finish_loading(ui.ctx(), origin, opened),
            Some(Err(error)) => self.error = Some(error),
            None if task.float(ui, "Opening") => {}
            None => self.loading = Some((origin, task)),
        }
    }

    fn read_drops(&self, ctx: &Context, out: &mut Actions) {
        for file in ctx.input(|input| input.raw.dropped_files.clone()) {
            let path = file.path().to_owned();
            let is_expectations = file_name(&path).ends_with(".expect.json") && self.session.is_some();
            out.push(if is_expectations {
                SessionAction::LoadExpectations(path).into()
            } else if is_chart(&path) && self.session.as_ref().is_some_and(Session::is_of_other_engine) {
                Action::JoinChart(path)
            } else {
                Action::Open(path)
            });
        }
    }
}
