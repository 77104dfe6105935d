//! Moving running machines to another chart.

use std::collections::BTreeSet;
use std::sync::Arc;

use statescope_core::def::StateKind;
use statescope_core::{
    Chart, Code, Depth, Entity, Hooks, Machine, Node, Observer, Record, Snapshot, State, StateId, Status, ms, stay, to,
};

use crate::random::Case;
use crate::rig::{Rig, leaves, parent};

type Log = Vec<&'static str>;

fn hero(roll: State) -> State {
    let idle = State::new("Idle").on("Dodge", roll.name().to_owned());
    parent("Hero", [parent("Alive", [idle, roll])]).var("hp", 100)
}

#[test]
fn what_still_fits_stays_and_new_constants_take_effect() {
    let roll = || State::new("Roll").defer("Jump").after("ROLL", "Idle");
    let mut rig = Rig::new(hero(roll()).constant("ROLL", 300));
    rig.machine.set_entity(Entity(7));
    rig.machine.set_position([1.0, 2.0]);
    rig.set("hp", 40).dispatch("Dodge");
    rig.dispatch("Jump");
    rig.tick(100);

    let edited = State::new("Hero").var("mana", 5).var("hp", 100).constant("ROLL", 150).initial("Alive");
    let edited = edited.states([State::new("Dead"), parent("Alive", [State::new("Idle").on("Jump", "Roll"), roll()])]);
    rig.machine.chart().reload(&edited.build().unwrap()).unwrap();
    assert_eq!(rig.tick(49), "");
    let (machine, memory) = (&rig.machine, rig.machine.memory());
    assert_eq!((machine.get_named("hp"), machine.get_named("mana")), (Ok(40), Ok(5)));
    assert_eq!((memory.entity(), memory.position()), (Some(Entity(7)), Some([1.0, 2.0].into())));
    assert_eq!(rig.tick(1), "-Roll Jump:released +Idle -Idle +Roll Jump:consumed");
}

#[test]
fn a_state_that_is_gone_exits_with_the_old_code_and_its_parent_starts_with_the_new() {
    let idle = || State::new("Idle").entry("shout").on("Rest", stay().run("land"));
    let old = parent("Hero", [parent("Alive", [State::new("Roll").exit("land"), idle()])]).build().unwrap();
    let counter = Hooks::<Log, u32>::new(0).update(|ticks, log, _| {
        *ticks += 1;
        log.extend((*ticks == 2).then_some("second tick"));
    });
    let code = Code::<Log>::new().action("land", |log, _| log.push("land")).action("shout", |log, _| log.push("shout"));
    let program = code.behaviour("Alive", counter).bind(&old).unwrap();
    let (mut actor, mut log) = (program.spawn(), Log::new());
    actor.tick(ms(16), &mut log);

    old.reload(&parent("Hero", [parent("Alive", [idle()]), State::new("Dead")]).build().unwrap()).unwrap();
    assert!(log.is_empty());
    actor.tick(ms(16), &mut log);
    assert_eq!((actor.paths(), log), (vec!["Alive/Idle".to_owned()], vec!["land", "shout", "second tick"]));
    assert!(program.chart().find("Dead").is_ok() && program.spawn().chart().find("Dead").is_ok());
}

#[test]
fn a_chart_that_does_not_bind_changes_nothing_and_says_why() {
    let old = hero(State::new("Roll")).build().unwrap();
    let (_bare, with_code) = (Code::<Log>::new().bind(&old), Code::<Log>::new().enter("Roll", |_, _| {}).bind(&old));
    let mut actor = with_code.unwrap().spawn();

    let refusal = |roll| old.reload(&hero(roll).build().unwrap()).unwrap_err().to_string();
    assert!(refusal(State::new("Roll").entry("dust")).contains(r#"no code is bound to the action "dust""#));
    assert!(refusal(State::new("Tumble")).contains(r#"there is no state "Roll""#));
    actor.dispatch("Dodge", &mut Log::new()).unwrap();
    assert!(Arc::ptr_eq(actor.chart(), &old) && Arc::ptr_eq(old.latest(), &old));
}

#[test]
fn handles_and_symbols_keep_their_meaning() {
    let old = hero(State::new("Roll")).var("weapon", "sword").build().unwrap();
    let (roll, idle) = (old.state_handle("Roll").unwrap(), old.state_handle("Idle").unwrap());
    let (hp, weapon, dodge) = (old.var::<i32>("hp").unwrap(), old.var("weapon").unwrap(), old.event("Dodge").unwrap());
    let (bow, mut machine) = (old.symbol("bow").unwrap(), Machine::new(&old));
    machine.start(&mut ());

    let states = [State::new("Stand").on("Wave", "Stand").on("Dodge", "Action"), parent("Action", leaves(["Roll"]))];
    let new = parent("Hero", [parent("Alive", states)]).var("stance", "low").var("weapon", "axe").var("hp", 1);
    old.reload(&new.build().unwrap()).unwrap();
    machine.dispatch(dodge, &mut ()).unwrap();
    machine.set(weapon, bow);
    assert!(machine.is_in(roll) && !machine.is_in(idle) && machine.request(idle).is_err());
    assert_eq!((machine.get(hp), machine.chart().symbol_text(machine.get(weapon))), (100, Some("bow")));
}

#[test]
fn a_running_task_is_halted_only_if_its_tree_changes() {
    let chart = |tree| parent("Goblin", [State::new("Fight").tree(tree)]).build().unwrap();
    let old = chart(Node::task("chase").timeout(ms(500)));
    let code = Code::<Log>::new().task("chase", |_, _| Status::Running).halt("chase", |log, _| log.push("halt"));
    let (mut actor, mut log) = (code.bind(&old).unwrap().spawn(), Log::new());
    for (tree, halts) in [(Node::task("chase").timeout(ms(900)), 0), (Node::task("chase"), 1)] {
        actor.tick(ms(16), &mut log);
        old.reload(&chart(tree)).unwrap();
        actor.tick(ms(16), &mut log);
        assert_eq!(log.len(), halts);
    }
}

#[test]
fn a_checkpoint_crosses_a_reload_and_a_bare_snapshot_is_refused() {
    let old = hero(State::new("Roll")).build().unwrap();
    let mut actor = Code::<()>::new().bind(&old).unwrap().spawn();
    actor.start(&mut ());
    let (checkpoint, snapshot) = (actor.checkpoint(), actor.snapshot());

    // Idle and Roll swap their ids.
    let alive =
        State::new("Alive").initial("Idle").states([State::new("Roll"), State::new("Idle").on("Dodge", to("Roll"))]);
    old.reload(&parent("Hero", [alive]).var("hp", 100).build().unwrap()).unwrap();
    actor.dispatch("Dodge", &mut ()).unwrap();
    assert!(actor.restore(&snapshot).unwrap_err().to_string().contains("reloaded"));
    actor.roll_back(&checkpoint).unwrap();
    assert_eq!(actor.paths(), ["Alive/Idle"]);
}

/// Follows the active paths by entries and exits alone, and the whole machine as a trace's reader does.
#[derive(Default)]
struct Follower {
    active: BTreeSet<Vec<String>>,
    machine: Option<(Arc<Chart>, Snapshot)>,
}

fn path(chart: &Chart, state: StateId) -> Vec<String> {
    chart.lineage(state).map(|state| chart.state_name(state).to_owned()).collect()
}

impl Observer for Follower {
    fn record(&mut self, record: Record) {
        let (chart, snapshot) = self.machine.as_mut().unwrap();
        assert!(record.fits(chart));
        snapshot.apply(chart, record);
        match record {
            Record::Enter { state, .. } => {
                assert!(chart.parent(state).is_none_or(|parent| self.active.contains(&path(chart, parent))));
                assert!(self.active.insert(path(chart, state)), "entered twice");
            }
            Record::Exit { state } => {
                assert!(self.active.remove(&path(chart, state)), "it was not active");
                assert!(chart.substates(state).all(|child| !self.active.contains(&path(chart, child))));
            }
            _ => {}
        }
    }

    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.machine.get_or_insert_with(|| (Arc::clone(chart), snapshot()));
    }

    fn restored(&mut self) {
        self.machine = None;
    }
}

/// Another random chart, or the same with some states renamed or of another kind.
fn edited(chart: &Chart, rng: &mut fastrand::Rng) -> Arc<Chart> {
    let mut def = chart.to_def();
    for _ in 0..rng.usize(1..4) {
        let index = rng.usize(..def.states.len());
        match rng.u8(..4) {
            0 if index > 0 => def.states[index].name += "'",
            1 => def.states[index].kind = [StateKind::Plain, StateKind::Parallel, StateKind::Final][rng.usize(..3)],
            2 => def.states[index].remember = Some(Depth::Deep).filter(|_| !chart.is_leaf(StateId::at(index))),
            _ => def.states[index].tree = None,
        }
    }
    Chart::new(def).ok().filter(|_| rng.u8(..4) > 0).unwrap_or_else(|| Case::new(rng.u64(..), 0).chart)
}

#[test]
fn a_reload_at_any_step_leaves_a_legal_machine_with_entries_and_exits_paired() {
    let mut moved = 0;
    for seed in 0..400 {
        let (case, mut rng) = (Case::new(seed, 40), fastrand::Rng::with_seed(seed));
        let mut machine = Machine::new(&case.chart).observed(Follower::default());
        for input in &case.inputs {
            if rng.u8(..8) == 0 {
                let before = machine.paths();
                case.chart.reload(&edited(machine.chart(), &mut rng)).unwrap();
                machine.step(&mut { case.host });
                moved += usize::from(machine.paths() != before);
            }
            // A weight or a request names a state by its id in the first chart.
            if !matches!(input, crate::random::Input::Weight(..)) {
                input.apply(&mut machine, &mut { case.host });
            }
            let (chart, snapshot, follower) = (machine.chart(), machine.snapshot(), machine.observer());
            assert_eq!(snapshot.check(chart), Ok(()), "seed {seed}");
            assert_eq!(follower.active, snapshot.states().map(|state| path(chart, state)).collect(), "seed {seed}");
            assert_eq!(follower.machine.as_ref().map(|(_, followed)| followed), Some(&snapshot), "seed {seed}");
        }
    }
    assert!(moved > 200, "{moved}");
}
