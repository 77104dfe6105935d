//! Stands in for the `bevy` crate, which needs a later Rust than its parts do.

pub mod prelude {
    pub use bevy_app::prelude::*;
    pub use bevy_asset::prelude::*;
    pub use bevy_ecs::prelude::*;
    pub use bevy_math::prelude::*;
    pub use bevy_reflect::prelude::*;
    pub use bevy_state::prelude::*;
    pub use bevy_time::prelude::*;
    pub use bevy_transform::prelude::*;

    pub use crate::DefaultPlugins;
}

bevy_app::plugin_group! {
    /// Those of Bevy's that need no window.
    pub struct DefaultPlugins {
        bevy_app:::TaskPoolPlugin,
        bevy_time:::TimePlugin,
        bevy_transform:::TransformPlugin,
        bevy_app:::ScheduleRunnerPlugin,
        bevy_asset:::AssetPlugin,
        bevy_state::app:::StatesPlugin,
    }
}
