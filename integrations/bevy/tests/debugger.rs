//! The debugger inside a Bevy app, as far as the shapes that `bevy_egui` would hand to the renderer.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_egui::egui::{self, Shape};
use bevy_egui::{EguiContext, EguiFullOutput, EguiInput, EguiPlugin, EguiPostUpdateSet, PrimaryEguiContext};
use bevy_input::keyboard::{Key, KeyCode, KeyboardInput};
use bevy_input::{ButtonState, InputPlugin};
use statescope_bevy::prelude::*;
use statescope_core::State;

#[derive(Resource, Default)]
struct ScreenText(Vec<String>);

fn read_screen(mut output: Single<&mut EguiFullOutput>, mut screen: ResMut<ScreenText>) {
    fn add(shape: &Shape, texts: &mut Vec<String>) {
        match shape {
            Shape::Text(text) => texts.push(text.galley.text().to_owned()),
            Shape::Vec(shapes) => shapes.iter().for_each(|shape| add(shape, texts)),
            _ => {}
        }
    }
    screen.0.clear();
    if let Some(output) = &mut output.0 {
        output.shapes.iter().for_each(|clipped| add(&clipped.shape, &mut screen.0));
        // A renderer would take these.
        output.textures_delta.clear();
    }
}

fn set_screen(mut input: Single<&mut EguiInput>) {
    input.screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1600.0, 900.0)));
}

fn press_f12(app: &mut App) {
    for state in [ButtonState::Pressed, ButtonState::Released] {
        let (key_code, logical_key, window) = (KeyCode::F12, Key::F12, Entity::PLACEHOLDER);
        app.world_mut().write_message(KeyboardInput {
            key_code,
            logical_key,
            state,
            text: None,
            repeat: false,
            window,
        });
        app.update();
    }
}

#[track_caller]
fn wait_for(app: &mut App, shown: &[&str], hidden: &[&str]) {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        app.update();
        let ScreenText(texts) = app.world().resource();
        let is_shown = |wanted: &&str| texts.iter().any(|text| text == wanted);
        if shown.iter().all(is_shown) && !hidden.iter().any(is_shown) {
            return;
        }
        assert!(Instant::now() < deadline, "the screen shows {texts:?}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn the_overlay_shows_a_machine_and_f12_opens_and_closes_the_panels() {
    let mut app = App::new();
    let debugger = DebuggerPlugin { overlay: Some("door".into()), ..DebuggerPlugin::default() };
    app.add_plugins((
        DefaultPlugins.build().disable::<AssetPlugin>(),
        InputPlugin,
        bevy_window::WindowPlugin::default(),
    ))
    .add_plugins((EguiPlugin::default(), StatescopePlugin::default().without_crash_traces(), debugger))
    .init_resource::<ScreenText>()
    .add_systems(Update, set_screen)
    .add_systems(PostUpdate, read_screen.after(EguiPostUpdateSet::EndPass).before(EguiPostUpdateSet::ProcessOutput));
    app.world_mut().spawn((EguiContext::default(), PrimaryEguiContext));
    let states = [State::new("Shut").on("Push", "Open"), State::new("Open")];
    let mut door = StateMachine::new(&State::new("Door").initial("Shut").states(states).build().unwrap());
    door.send("Push").unwrap();
    app.world_mut().spawn((Name::new("door"), door));

    wait_for(&mut app, &["door", "Open", "Shut → Open"], &["This game"]);
    press_f12(&mut app);
    wait_for(&mut app, &["This game", "live", "Shut"], &[]);
    press_f12(&mut app);
    app.world_mut().resource_mut::<InGameDebugger>().overlay = None;
    wait_for(&mut app, &[], &["This game", "door"]);
}
