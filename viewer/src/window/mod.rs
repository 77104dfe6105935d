//! The native window around the [`Viewer`]: its title, its icon and its stored settings.

#[cfg(windows)]
mod console;
mod icon;

use eframe::egui::{Ui, ViewportBuilder, ViewportCommand};
use statescope_import::ReadOptions;
use statescope_picture::printable;
use statescope_ui::Viewer;

use crate::Start;

/// The eframe program.
pub struct App {
    /// All that the window shows.
    pub viewer: Viewer,
    title: String,
}

/// Opens the window, and returns once it is closed.
pub fn run(start: Start, options: ReadOptions) -> eframe::Result {
    #[cfg(windows)]
    console::close_if_own();
    let viewport = ViewportBuilder::default()
        .with_inner_size([1600.0, 960.0])
        .with_clamp_size_to_monitor_size(true)
        .with_min_inner_size([900.0, 520.0])
        .with_title("Statescope")
        .with_app_id("statescope")
        .with_icon(icon::icon())
        .with_drag_and_drop(true);
    let native = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native(
        "statescope",
        native,
        Box::new(|creation| Ok(Box::new(App::with_options(creation, start, options)))),
    )
}

impl App {
    /// A window that opens on `start`, with the settings of the last run.
    pub fn new(creation: &eframe::CreationContext<'_>, start: Start) -> Self {
        Self::with_options(creation, start, ReadOptions::default())
    }

    /// The same, with the charts and the pattern for the file that it opens on.
    pub fn with_options(creation: &eframe::CreationContext<'_>, start: Start, options: ReadOptions) -> Self {
        let settings = creation.storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY));
        let (ctx, mut viewer) = (&creation.egui_ctx, Viewer::standalone().with_settings(settings.unwrap_or_default()));
        match start {
            Start::Page => {}
            Start::File(path) => viewer.open_file_with(ctx, path, options),
            Start::Game(address, token) => viewer.connect(ctx, address, token),
            Start::Feed(name, feed) => viewer.open_feed(ctx, name, feed),
        }
        Self { viewer, title: String::new() }
    }

    /// The window's title.
    pub fn title(&self) -> &str {
        &self.title
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.viewer.ui(ui);
        let title = self.viewer.source_name().map_or("Statescope".to_owned(), |name| format!("{name} - Statescope"));
        if self.title != title {
            ui.ctx().send_viewport_cmd(ViewportCommand::Title(printable(&title)));
            self.title = title;
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, self.viewer.settings());
    }
}
