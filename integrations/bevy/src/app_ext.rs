use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::Typed;
use bevy_state::state::States;
use statescope_core::typed::Field;

use crate::{bevy_states, variables};

/// The plugin's methods on `App`. They may be called before or after it is added.
pub trait StatescopeAppExt {
    /// Makes a variable follow a component, in every machine whose entity has that and whose chart has the variable.
    ///
    /// It is copied before a tick if the component has changed or the machine is new. After a restore or a reload, it is
    /// copied again before the second tick.
    fn add_variable_source<C: Component, T: Field>(
        &mut self,
        variable: impl Into<String>,
        read: impl Fn(&C) -> T + Send + Sync + 'static,
    ) -> &mut Self;

    /// Records one of Bevy's own states, sub-states or computed states, as a machine that has the type's name.
    fn record_state<S: States + Typed>(&mut self) -> &mut Self;
}

impl StatescopeAppExt for App {
    fn add_variable_source<C: Component, T: Field>(
        &mut self,
        variable: impl Into<String>,
        read: impl Fn(&C) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        variables::add_source(self, variable.into(), read);
        self
    }

    fn record_state<S: States + Typed>(&mut self) -> &mut Self {
        bevy_states::record::<S>(self);
        self
    }
}
