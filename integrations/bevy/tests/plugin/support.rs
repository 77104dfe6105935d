use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_app::TaskPoolOptions;
use bevy_time::TimeUpdateStrategy;
use statescope_analysis::Trace;
use statescope_bevy::prelude::*;
use statescope_core::file::ChartFile;
use statescope_core::{Chart, ms};
use statescope_recorder::Options;
use statescope_trace::{Transitions, Visitor};

pub const FRAME: Duration = ms(16);
pub const TIMEOUT: Duration = Duration::from_secs(60);

pub fn plugin() -> StatescopePlugin {
    StatescopePlugin::default().without_crash_traces().with_options(Options { lossless: true, ..Options::default() })
}

pub fn app() -> App {
    app_with(plugin(), None)
}

/// Each update is one [`FRAME`], except the first, in which no time passes.
pub fn app_with(plugin: StatescopePlugin, assets: Option<&Path>) -> App {
    // Enough for several to tick machines, whatever the computer has.
    let plugins = DefaultPlugins.set(TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(8) });
    let mut app = App::new();
    match assets {
        Some(path) => {
            app.add_plugins(plugins.set(AssetPlugin { file_path: path.display().to_string(), ..Default::default() }))
        }
        None => app.add_plugins(plugins.disable::<AssetPlugin>()),
    };
    app.add_plugins(plugin).insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app
}

pub fn chart(json: &str) -> Arc<Chart> {
    ChartFile::from_json(json).unwrap().runnable().unwrap()
}

/// It shuts three frames after it was pushed open.
pub const DOOR: &str = r#"{"id": "Door", "initial": "Shut", "states": {
    "Shut": {"on": {"Push": "Open"}},
    "Open": {"initial": "Swinging", "after": {"48": "Shut"}, "states": {"Swinging": {"after": {"16": "Still"}}, "Still": {}}}
}}"#;

/// Replaces a file in one step, so that the watcher never reads half of it.
pub fn save(path: &Path, text: impl AsRef<[u8]>) {
    let draft = path.with_extension("draft");
    std::fs::write(&draft, text).unwrap();
    std::fs::rename(draft, path).unwrap();
}

pub trait TestApp {
    fn play(&mut self, updates: u32);
    fn update_until(&mut self, is_done: impl FnMut(&mut App) -> bool);
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn machine(&mut self, entity: Entity) -> Mut<'_, StateMachine>;
    fn has<C: Component>(&self, entity: Entity) -> bool;
    fn trace(&self) -> Trace;
}

impl TestApp for App {
    fn play(&mut self, updates: u32) {
        (0..updates).for_each(|_| self.update());
    }

    #[track_caller]
    fn update_until(&mut self, mut is_done: impl FnMut(&mut App) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !is_done(self) {
            assert!(Instant::now() < deadline, "it never happened");
            std::thread::sleep(ms(1));
            self.update();
        }
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    #[track_caller]
    fn machine(&mut self, entity: Entity) -> Mut<'_, StateMachine> {
        self.world_mut().get_mut(entity).unwrap()
    }

    fn has<C: Component>(&self, entity: Entity) -> bool {
        self.world().entity(entity).contains::<C>()
    }

    fn trace(&self) -> Trace {
        let mut bytes = Vec::new();
        self.world().resource::<AppRecorder>().dump_into(&mut bytes).unwrap();
        Trace::read(&bytes[..], bytes.len() as u64, &Default::default()).unwrap()
    }
}

/// Each as `frame machine: from -> to`.
pub fn transitions(trace: &Trace) -> Vec<String> {
    let mut all = Vec::new();
    let mut visitor = Transitions::new(|it| {
        all.push(format!("{} {}: {} -> {}", it.frame, it.name, it.places(&it.from), it.places(&it.to)));
    });
    trace.replay(trace.frames(), &mut visitor);
    drop(visitor);
    all
}

pub fn notes(trace: &Trace) -> Vec<String> {
    struct Notes(Vec<String>);
    impl Visitor for Notes {
        fn note(&mut self, text: &str) {
            self.0.push(text.to_owned());
        }
    }
    let mut notes = Notes(Vec::new());
    trace.replay(trace.frames(), &mut notes);
    notes.0
}
