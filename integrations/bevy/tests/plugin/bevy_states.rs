//! Bevy's own states in the trace.

use bevy::prelude::*;
use statescope_bevy::prelude::*;

use crate::support::{TestApp, app, notes, transitions};

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Level(u32),
}

#[derive(SubStates, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Level(_))]
enum Play {
    #[default]
    Running,
    Paused,
}

#[derive(Reflect, Clone, Debug, PartialEq, Eq, Hash)]
struct InMenu;

impl ComputedStates for InMenu {
    type SourceStates = Screen;

    fn compute(screen: Screen) -> Option<Self> {
        (screen == Screen::Menu).then_some(Self)
    }
}

fn go<S: bevy_state::state::FreelyMutableState>(app: &mut App, state: S) {
    app.world_mut().resource_mut::<NextState<S>>().set(state);
    app.update();
}

#[test]
fn states_sub_states_and_computed_states_are_recorded() {
    let mut app = app();
    app.init_state::<Screen>().add_sub_state::<Play>().add_computed_state::<InMenu>();
    app.record_state::<Screen>().record_state::<Play>().record_state::<InMenu>();
    app.update();
    go(&mut app, Screen::Level(1));
    go(&mut app, Play::Paused);
    go(&mut app, Screen::Level(2));
    go(&mut app, Screen::Menu);

    let trace = app.trace();
    let of = |name: &str| -> Vec<String> {
        let lines = transitions(&trace).into_iter().filter(|line| line.contains(&format!(" {name}:")));
        lines.skip(1).map(|line| line.replacen(&format!(" {name}:"), "", 1)).collect()
    };
    assert_eq!(of("Screen"), ["0 (none) -> Menu", "2 Menu -> Level", "5 Level -> Menu"]);
    assert_eq!(of("Play"), ["2 (none) -> Running", "3 Running -> Paused", "5 Paused -> (none)"]);
    assert_eq!(of("InMenu"), ["0 (none) -> InMenu", "2 InMenu -> (none)", "5 (none) -> InMenu"]);
    assert_eq!(notes(&trace), ["Screen is Level(1)", "Screen is Level(2)"]);
}
