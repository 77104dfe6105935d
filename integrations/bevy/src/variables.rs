//! Variables that follow components.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use statescope_core::typed::Field;
use statescope_core::{Chart, VarId, closest};

use crate::machine::{ChartVersion, StateMachine};
use crate::recorder::AppRecorder;

/// A schedule of its own, so that a source can be added before the plugin has said where machines tick.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct CopyVariables;

pub(crate) fn build(app: &mut App) {
    // All its systems write the machines, so no two could run together.
    app.edit_schedule(CopyVariables, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
}

pub(crate) fn copy(world: &mut World) {
    world.run_schedule(CopyVariables);
}

/// A change to a disabled entity would be too old to be seen once that is enabled.
type Outdated<C> = (Or<(Changed<C>, Changed<ChartVersion>)>, Allow<Disabled>);

pub(crate) fn add_source<C: Component, T: Field>(
    app: &mut App,
    name: String,
    read: impl Fn(&C) -> T + Send + Sync + 'static,
) {
    // By a chart's address, which the `Weak` keeps from being used again.
    let mut ids: HashMap<usize, (Weak<Chart>, Option<VarId>)> = HashMap::new();
    let system = move |mut machines: Query<(&C, &mut StateMachine), Outdated<C>>, recorder: Res<AppRecorder>| {
        let mut last = None;
        for (component, mut machine) in &mut machines {
            let machine = machine.bypass_change_detection();
            let (chart, address) = (machine.chart(), Arc::as_ptr(machine.chart()).addr());
            let var = match last {
                Some((known, var)) if known == address => var,
                _ => {
                    ids.entry(address).or_insert_with(|| (Arc::downgrade(chart), find::<T>(chart, &name, &recorder))).1
                }
            };
            last = Some((address, var));
            let Some(var) = var else { continue };
            let value = read(component).to_value(chart);
            if machine.set_value(var, value).is_err() {
                let (chart, value) = (machine.chart(), machine.chart().literal(value));
                recorder.report_mistake(format!("{}: {value} is no value of {name}", chart.name()));
            }
        }
        ids.retain(|_, (chart, _)| chart.strong_count() > 0);
    };
    app.add_systems(CopyVariables, system);
}

/// Charts share components such as `Transform`, so one that lacks the variable is a mistake only if it has one like it.
fn find<T: Field>(chart: &Chart, name: &str, recorder: &AppRecorder) -> Option<VarId> {
    let why = match chart.find_var(name) {
        Ok(var) if chart.var_type(var) == T::TYPE => return Some(var),
        Ok(var) => format!("it is {}, and its source gives {}", chart.var_type(var), T::TYPE),
        Err(_) => format!(
            "the chart lacks it; did you mean {:?}?",
            closest(name, chart.vars().map(|var| chart.var_name(var)))?
        ),
    };
    recorder.report_mistake(format!("{}: the variable {name:?} is not copied: {why}", chart.name()));
    None
}
