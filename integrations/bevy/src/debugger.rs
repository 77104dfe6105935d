//! The debugger inside the game, through `bevy_egui`.

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_egui::egui::{Align2, Window};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};
use bevy_input::keyboard::KeyCode;
use bevy_input::{ButtonInput, InputSystems};
use statescope_ui::{Overlay, Viewer};

use crate::recorder::AppRecorder;

/// The share of the screen that the panels take at first.
const WINDOW_SHARE: f32 = 0.85;

/// Opens the debugger's panels on a key. It needs `EguiPlugin` and [`StatescopePlugin`](crate::StatescopePlugin).
#[derive(Clone, Debug)]
pub struct DebuggerPlugin {
    /// The key that opens and closes the panels. F12 by default.
    pub key: Option<KeyCode>,
    /// The name of a machine to show in the overlay. None by default.
    pub overlay: Option<String>,
}

/// What the debugger shows. The game may change it at any time.
#[derive(Resource, Clone, Debug, Default)]
pub struct InGameDebugger {
    /// Whether the panels are open. Closing them resumes a game that they had paused.
    pub is_open: bool,
    /// The name of the machine in the overlay.
    pub overlay: Option<String>,
}

/// Each reads the recorder for as long as it exists.
#[derive(Default)]
struct Widgets {
    viewer: Option<Viewer>,
    overlay: Option<(String, Overlay)>,
}

impl Default for DebuggerPlugin {
    fn default() -> Self {
        Self { key: Some(KeyCode::F12), overlay: None }
    }
}

impl Plugin for DebuggerPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(InGameDebugger { is_open: false, overlay: self.overlay.clone() });
        app.add_systems(EguiPrimaryContextPass, show);
        if let Some(key) = self.key {
            let toggle = move |keys: Res<ButtonInput<KeyCode>>, mut debugger: ResMut<InGameDebugger>| {
                if keys.just_pressed(key) {
                    debugger.is_open ^= true;
                }
            };
            app.add_systems(PreUpdate, toggle.after(InputSystems));
        }
    }
}

fn show(
    mut contexts: EguiContexts,
    mut debugger: ResMut<InGameDebugger>,
    recorder: Res<AppRecorder>,
    mut widgets: Local<Widgets>,
) {
    let (Ok(ctx), Widgets { viewer, overlay }) = (contexts.ctx_mut(), &mut *widgets) else { return };
    let screen = ctx.content_rect();

    if overlay.as_ref().map(|(name, _)| name) != debugger.overlay.as_ref() {
        *overlay = debugger.overlay.clone().map(|name| (name.clone(), Overlay::new(&recorder, name)));
    }
    if let Some((_, overlay)) = overlay {
        overlay.show(ctx, screen, Align2::LEFT_TOP);
    }

    if !debugger.is_open {
        *viewer = None;
        return;
    }
    let viewer = viewer.get_or_insert_with(|| {
        let mut viewer = Viewer::default();
        viewer.attach(ctx, &recorder);
        viewer
    });
    let window = Window::new("Statescope").default_rect(screen.scale_from_center(WINDOW_SHARE));
    window.open(&mut debugger.is_open).show(ctx, |ui| viewer.ui(ui));
}
