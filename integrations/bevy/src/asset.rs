//! Chart files as assets.

use std::collections::HashMap;
use std::sync::Arc;

use bevy_app::{App, PreUpdate};
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetId, AssetLoadFailedEvent, AssetLoader, AssetServer, AssetTrackingSystems, Assets, Handle,
    LoadContext,
};
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_reflect::TypePath;
use statescope_core::Chart;
use statescope_core::file::ChartFile;

use crate::machine::StateMachine;
use crate::recorder::AppRecorder;

/// A chart, from a JSON or SCXML file or built in code. When the asset changes, its machines move to the new chart.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct ChartAsset(pub Arc<Chart>);

/// Gives its entity a [`StateMachine`]: at once if the chart has loaded, or else when it has.
#[derive(Component, Clone, Debug, Default)]
#[component(on_insert = on_insert)]
pub struct ChartHandle(pub Handle<ChartAsset>);

#[derive(Component)]
struct AwaitsChart;

/// The chart that each asset's machines run.
#[derive(Resource, Default)]
struct RunningCharts(HashMap<AssetId<ChartAsset>, Arc<Chart>>);

#[derive(TypePath)]
struct ChartLoader;

impl AssetLoader for ChartLoader {
    type Asset = ChartAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<ChartAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let (text, path) = (std::str::from_utf8(&bytes)?, context.path());
        let is_scxml = path.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("scxml"));
        let file = if is_scxml { ChartFile::from_scxml(text) } else { ChartFile::from_json(text) }?;
        for warning in &file.warnings {
            log::warn!("{path}: {warning}");
        }
        Ok(ChartAsset(file.runnable()?))
    }

    /// A typed `load` takes any file name, so plain `.json` is left to the game's other loaders.
    fn extensions(&self) -> &[&str] {
        &["chart.json", "scxml"]
    }
}

/// An app without `AssetPlugin` can still build its charts in code.
pub(crate) fn build(app: &mut App) {
    if app.world().contains_resource::<AssetServer>() {
        app.init_asset::<ChartAsset>().register_asset_loader(ChartLoader).init_resource::<RunningCharts>();
        app.add_systems(PreUpdate, (note_failures, reload, insert_machines).chain().after(AssetTrackingSystems));
    }
}

fn on_insert(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(running) = world.get_resource::<RunningCharts>() else {
        return log::error!("a ChartHandle needs AssetPlugin, and StatescopePlugin after it");
    };
    let chart = world.get::<ChartHandle>(entity).and_then(|handle| running.0.get(&handle.0.id()));
    match chart.map(StateMachine::new) {
        Some(machine) => world.commands().entity(entity).try_remove::<AwaitsChart>().try_insert(machine),
        None => world.commands().entity(entity).try_insert(AwaitsChart),
    };
}

fn insert_machines(
    mut commands: Commands,
    waiting: Query<(Entity, &ChartHandle), With<AwaitsChart>>,
    running: Res<RunningCharts>,
) {
    for (entity, handle) in &waiting {
        if let Some(chart) = running.0.get(&handle.0.id()) {
            commands.entity(entity).try_remove::<AwaitsChart>().try_insert(StateMachine::new(chart));
        }
    }
}

/// It compares charts, as an asset's event comes only after the game's systems have seen the new one.
fn reload(mut assets: ResMut<Assets<ChartAsset>>, mut running: ResMut<RunningCharts>, recorder: Res<AppRecorder>) {
    running.0.retain(|id, _| assets.contains(*id));
    let is_new = |(id, asset): &(_, &ChartAsset)| running.0.get(id).is_none_or(|chart| !Arc::ptr_eq(chart, &asset.0));
    let changed: Vec<_> = assets.iter().filter(is_new).map(|(id, _)| id).collect();
    for id in changed {
        let Some(ChartAsset(new)) = assets.get_mut_untracked(id) else { continue };
        let chart = running.0.entry(id).or_insert_with(|| Arc::clone(new));
        if !Arc::ptr_eq(chart, new) {
            match chart.reload(new) {
                Ok(next) => *chart = next,
                Err(error) => recorder.report_error(&format!("{} is not reloaded: {error}", chart.name())),
            }
            // A machine that the game makes from the asset must follow later changes too.
            *new = Arc::clone(chart);
        }
    }
}

/// Bevy logs them, and keeps the last version that loaded.
fn note_failures(mut failures: MessageReader<AssetLoadFailedEvent<ChartAsset>>, recorder: Res<AppRecorder>) {
    for failure in failures.read() {
        recorder.note(failure.error.to_string());
    }
}
