//! Unity's Animator controllers. Each layer is a region, and each parameter a variable.

mod asset;
mod clips;
mod layer;
mod parameters;
mod timing;
mod transitions;

use statescope_core::def::{Semantics, StateKind};
use statescope_core::file::ChartFile;
use statescope_core::{BuildError, Problem, StateId};

use self::asset::{Asset, Object, Yaml};
pub use self::clips::{Clip, Clips, project_clips};
use self::layer::Layer;
use self::parameters::Parameters;
use self::timing::Timing;
use self::transitions::RuleWriter;
use super::draft::Draft;
use super::{ChartOptions, syntax_error};

pub(super) fn read(text: &str, options: &ChartOptions<'_>) -> Result<ChartFile, BuildError> {
    let asset = Asset::parse(text)?;
    let controller = controller(&asset)?;
    let name = Some(controller.get("m_Name").text()).filter(|name| !name.is_empty()).unwrap_or(options.name);
    let mut draft = Draft::new(name, StateKind::Parallel, controller.line);
    draft.def.semantics = Semantics::Animator;
    let parameters = Parameters::declare(controller, &mut draft);

    let guids = asset.objects.iter().map(|object| object.get("m_Motion").get("guid").text());
    let mut clips = (options.clips)(&guids.filter(|guid| !guid.is_empty()).collect::<Vec<_>>());
    let layers = controller.get("m_AnimatorLayers").list();
    let sets_timing =
        |layer: &Yaml<'_>| synced_index(layer).is_some() && layer.get("m_SyncedLayerAffectsTiming").is_set();
    // Lengths then depend on the layers' weights; and a parameter named `elapsed` hides the clock from guards.
    if layers.iter().any(sets_timing) || parameters.has("elapsed") {
        clips.clear();
    }

    let mut steps = 0;
    for (index, settings) in layers.iter().enumerate() {
        let region =
            draft.add_state(StateId::ROOT, settings.get("m_Name").text(), StateKind::Plain, controller.line)?;
        // Unity plays the first layer at full weight, whatever the file says.
        let weight = if index == 0 { None } else { settings.get("m_DefaultWeight").number() };
        draft.state(region).weight = weight.map(|weight| weight.clamp(0.0, 1.0) as f32);

        let source = synced_index(settings).and_then(|index| layers.get(index)).unwrap_or(settings);
        let Some(machine) = asset.find(source.get("m_StateMachine")) else {
            draft.warn(region, controller.line, Problem::new("the layer's state machine is not in this file"));
            continue;
        };
        let layer = Layer::read(&asset, machine, region, &mut draft)?;
        let timing = Timing::new(&asset, &layer, &clips, source.get("m_Name").text());
        RuleWriter {
            asset: &asset,
            layer: &layer,
            parameters: &parameters,
            timing,
            draft: &mut draft,
            steps: &mut steps,
        }
        .write()?;
    }
    draft.finish()
}

/// The layer whose state machine this one shares.
fn synced_index(layer: &Yaml<'_>) -> Option<usize> {
    layer.get("m_SyncedLayerIndex").text().parse().ok()
}

fn controller<'a, 't>(asset: &'a Asset<'t>) -> Result<&'a Object<'t>, Problem> {
    if let Some(object) = asset.first_of("AnimatorOverrideController") {
        let problem = syntax_error(object.line, "it is an override controller, which only replaces another's clips");
        return Err(problem.help("open the .controller that it overrides"));
    }
    if let Some(object) = asset.first_of("StateMachine") {
        let problem = syntax_error(object.line, "it is a controller of Unity 4, whose format is not read");
        return Err(problem.help("open the project in Unity 5 or later, change the controller and save it"));
    }
    asset.first_of("AnimatorController").ok_or_else(|| {
        syntax_error(1, "it is no Animator controller: it has no `AnimatorController` object")
            .help("a controller that Unity saved as text starts with `%YAML`")
    })
}
