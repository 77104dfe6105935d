//! The brawler as a Bevy app without a window, played by a bot: `cargo run --example brawler`.
//!
//! `statescope connect` shows it, and an edit to a chart in `recorder/examples/brawler` takes effect at once.

mod game;

use std::time::Duration;

use bevy::prelude::*;
use bevy_app::ScheduleRunnerPlugin;
use statescope_bevy::prelude::*;

use self::game::{CHARTS, Phase};

fn main() -> AppExit {
    let statescope = StatescopePlugin::default().in_schedule(FixedUpdate).in_2d();
    #[cfg(feature = "live")]
    let statescope = statescope.serve();
    let assets = AssetPlugin { file_path: CHARTS.to_owned(), ..Default::default() };
    App::new()
        .add_plugins(DefaultPlugins.set(assets).set(ScheduleRunnerPlugin::run_loop(Duration::from_millis(8))))
        .add_plugins((statescope, game::plugin))
        .add_systems(OnEnter(Phase::Won), |mut exit: MessageWriter<AppExit>| _ = exit.write(AppExit::Success))
        .add_systems(OnEnter(Phase::Lost), |mut exit: MessageWriter<AppExit>| _ = exit.write(AppExit::error()))
        .run()
}
