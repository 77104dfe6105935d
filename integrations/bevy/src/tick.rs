//! The one pass over all machines in a frame.

use bevy_ecs::prelude::*;
use bevy_time::Time;
use bevy_transform::components::{GlobalTransform, Transform};
use bevy_utils::Parallel;

use crate::machine::{ChartVersion, StateMachine};
use crate::markers::StateMarkers;
use crate::report::{BusyMachine, BusyMachines};

/// How a transform becomes a place in the World view.
#[derive(Resource, Clone, Copy, Debug)]
pub(crate) enum Dimensions {
    Two,
    Three,
}

type Placement = (Ref<'static, Transform>, Ref<'static, GlobalTransform>, Has<ChildOf>, Ref<'static, ChartVersion>);

pub(crate) fn tick(
    mut machines: Query<(Entity, &mut StateMachine, Option<Placement>, Has<StateMarkers>)>,
    time: Res<Time>,
    dimensions: Res<Dimensions>,
    mut busy_by_thread: Local<Parallel<Vec<BusyMachine>>>,
    mut busy: ResMut<BusyMachines>,
) {
    let (dt, dimensions, by_thread) = (time.delta(), *dimensions, &*busy_by_thread);
    machines.par_iter_mut().for_each_init(
        || by_thread.borrow_local_mut(),
        |busy, (entity, mut component, placement, has_markers)| {
            let machine = component.bypass_change_detection();
            match placement {
                // Bevy brings a global transform up to date only at the end of a frame, so a root uses its own.
                Some((local, _, false, version)) if local.is_changed() || version.is_changed() => {
                    place(machine, &local, dimensions);
                }
                Some((_, global, true, version))
                    if (global.is_changed() || version.is_changed()) && is_propagated(&global) =>
                {
                    place(machine, &global.compute_transform(), dimensions);
                }
                _ => {}
            }
            machine.advance(dt);
            if machine.has_outputs() {
                busy.push(BusyMachine { entity, has_mail: !machine.memory().outbox().is_empty(), has_markers });
                component.set_changed();
            }
        },
    );
    busy_by_thread.drain_into(&mut busy.0);
    // What the game is told must not depend on how the threads shared the work.
    busy.0.sort_unstable_by_key(|busy| busy.entity.index_u32());
}

/// A new child's global transform is at the origin until then, which is not where it is.
fn is_propagated(global: &Ref<GlobalTransform>) -> bool {
    global.last_changed() != global.added() || **global != GlobalTransform::IDENTITY
}

fn place(machine: &mut StateMachine, transform: &Transform, dimensions: Dimensions) {
    match dimensions {
        Dimensions::Two => {
            machine.set_position(transform.translation.truncate().to_array());
            machine.set_facing((transform.rotation * bevy_math::Vec3::X).truncate().to_array());
        }
        Dimensions::Three => {
            machine.set_position(transform.translation.to_array());
            machine.set_facing((transform.rotation * bevy_math::Vec3::NEG_Z).to_array());
        }
    }
}
