//! Godot's scenes and resources: the charts of godot-statecharts, and the state machines of animation trees.

mod animation;
mod animation_lengths;
mod expression;
mod guards;
mod scene;
mod statechart;
mod transitions;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::StateKind;
use statescope_core::file::ChartFile;
use statescope_core::{BuildError, Problem, StateId};

use self::scene::{Scene, SectionId};
use super::draft::Draft;
use super::{ChartOptions, syntax_error};

/// One of the state machines in a file.
struct Machine<'s> {
    /// What the editor calls it: its node's name, or its name in a blend tree.
    name: String,
    section: SectionId,
    /// The `AnimationTree` whose root it is.
    tree: Option<SectionId>,
    /// The chart's name.
    title: &'s str,
}

pub(super) fn read(text: &str, options: &ChartOptions<'_>) -> Result<ChartFile, BuildError> {
    let scene = Scene::parse(text)?;
    let machines = machines(&scene, options.name);
    let names = || machines.iter().map(|machine| machine.name.as_str());
    let machine = match options.machine {
        Some(name) if !machines.is_empty() => {
            machines.iter().find(|machine| machine.name == name).ok_or_else(|| {
                Problem::new(format!("the file has no state machine named {name:?}")).suggest(name, names())
            })?
        }
        _ => machines.first().ok_or_else(|| no_machine(&scene))?,
    };
    let line = scene[machine.section].line;
    let mut draft = Draft::new(machine.title, StateKind::Plain, line);
    if let (None, [first, others @ ..]) = (options.machine, &machines[..])
        && let Some(second) = others.first()
    {
        let others = names().skip(1).collect::<Vec<_>>().join(", ");
        let problem =
            Problem::new(format!("this is {}, and the file also has {}", first.name, crate::shortened(&others)));
        let help = format!(
            "`statescope chart FILE --machine \"{}\" -o OUT.json` writes that one as a chart file",
            second.name
        );
        draft.warn(StateId::ROOT, line, problem.help(help));
    }
    if scene[machine.section].tag == "node" {
        statechart::read(&scene, machine.section, &mut draft)?;
    } else {
        animation::read(&scene, machine.section, machine.tree, &mut draft)?;
    }
    draft.finish()
}

/// The state charts, and then the animation state machines that are not a state of another.
fn machines<'s>(scene: &'s Scene<'_>, file_name: &'s str) -> Vec<Machine<'s>> {
    let title = scene.root.map_or(file_name, |root| scene[root].name());
    let charts = scene.ids().filter(|&id| scene[id].tag == "node" && statechart::is_chart(scene, id));
    let mut machines: Vec<_> =
        charts.map(|section| Machine { name: scene[section].name().to_owned(), section, tree: None, title }).collect();

    let (mut nested, mut owners) = (FxHashSet::default(), FxHashMap::default());
    for id in scene.ids() {
        for (key, value) in &scene[id].properties {
            let Some(used) = scene.resource(value) else { continue };
            if key.starts_with("states/") {
                nested.insert(used);
            } else if key == "tree_root" {
                owners.insert(used, (scene[id].name(), Some(id)));
            } else if let Some(name) = key.strip_prefix("nodes/").and_then(|key| key.strip_suffix("/node")) {
                owners.insert(used, (name, None));
            }
        }
    }
    for section in scene.ids().filter(|&id| animation::is_machine(scene, id) && !nested.contains(&id)) {
        let (name, tree) = owners.get(&section).copied().unwrap_or((file_name, None));
        machines.push(Machine { name: name.to_owned(), section, tree, title });
    }

    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for machine in &mut machines {
        let count = uses.entry(machine.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            machine.name = format!("{} ({count})", machine.name);
        }
    }
    machines
}

fn no_machine(scene: &Scene<'_>) -> Problem {
    let problem = syntax_error(1, "it has no StateChart node and no AnimationNodeStateMachine");
    match scene.ids().map(|id| scene.file(scene[id].get("tree_root"))).find(|file| !file.is_empty()) {
        Some(file) => problem.help(format!("its AnimationTree's root is in {file}; open that")),
        None => problem.help("if the machine is in a scene that this one instances or inherits, open that"),
    }
}
