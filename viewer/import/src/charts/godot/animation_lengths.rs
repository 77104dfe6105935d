//! The lengths of the animations that an `AnimationTree` plays, where its scene holds them.

use rustc_hash::FxHashMap;

use super::scene::{Scene, SectionId};

/// The seconds of each animation that plays once, by the name that a tree's nodes use.
pub(super) fn lengths(scene: &Scene<'_>, tree: SectionId) -> FxHashMap<String, f64> {
    let player = &scene[scene.node_at(tree, scene[tree].get("anim_player").text()).unwrap_or(tree)];
    let with_prefix =
        |prefix| player.properties.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value)));

    // Godot 3 lists animations. Godot 4 lists libraries, in a dictionary or as a property each.
    let mut animations: Vec<_> = with_prefix("anims/").map(|(name, value)| (name.to_owned(), value)).collect();
    let libraries = player.get("libraries").entries().iter().map(|[name, value]| (name.text(), value));
    for (library, value) in libraries.chain(with_prefix("libraries/")) {
        let entries = scene.resource(value).map_or(&[][..], |id| scene[id].get("_data").entries());
        let prefix = if library.is_empty() { String::new() } else { format!("{library}/") };
        let room = statescope_core::limits::NAMES.saturating_sub(animations.len());
        animations.extend(entries.iter().take(room).map(|[name, value]| (format!("{prefix}{}", name.text()), value)));
    }
    let length = |(name, value)| {
        let animation = &scene[scene.resource(value)?];
        let loops =
            animation.get("loop").is_true() || animation.get("loop_mode").number().is_some_and(|mode| mode != 0.0);
        (animation.tag == "sub_resource" && !loops).then(|| (name, animation.get("length").number().unwrap_or(1.0)))
    };
    animations.into_iter().filter_map(length).collect()
}
