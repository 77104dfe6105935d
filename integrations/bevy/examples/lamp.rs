use bevy::prelude::*;
use statescope_bevy::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, StatescopePlugin::default().serve()))
        .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn((Name::new("lamp"), Transform::default(), ChartHandle(assets.load("lamp.json"))));
        })
        .run();
}
