//! Random charts that use every feature, with inputs and code for them. The same seed gives the same case.
//!
//! It needs only `statescope_core` and `fastrand`, so other crates' tests include it by path.
#![allow(dead_code)]

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use statescope_core::def::{
    ChartDef, Defer, EventDef, InvokeDef, Matching, RuleDef, StackOp, StateDef, StateKind, Trigger,
};
use statescope_core::{
    Action, Answer, Chart, Cmp, Cx, Delivery, Depth, Entity, Host, Literal, Machine, Nanos, Node, Observer, Probe,
    StateId, Status, Symbol, ms,
};

const EVENTS: [&str; 6] = ["a", "b", "c", "d", "hit", "hit.head"];

/// A chart, what happens to a machine of it, and its code.
pub struct Case {
    pub chart: Arc<Chart>,
    pub inputs: Vec<Input>,
    pub host: Game,
}

impl Case {
    /// A case with this many inputs. Every other chart leaves out a random half of the features.
    pub fn new(seed: u64, inputs: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let features = if rng.bool() { rng.u32(..) } else { u32::MAX };
        let def = Author { rng: rng.fork(), def: ChartDef::default(), features }.chart();
        let chart = Chart::new(def).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let inputs = (0..inputs).map(|_| Input::new(&mut rng, &chart)).collect();
        Self { chart, inputs, host: Game { seed } }
    }
}

/// One call on a machine.
#[derive(Clone, Debug)]
pub enum Input {
    Tick(Duration),
    Send(&'static str, Vec<(&'static str, Literal)>),
    Dispatch(&'static str, Vec<(&'static str, Literal)>),
    Set(&'static str, Literal),
    Request(StateId),
    Weight(StateId, f32),
    /// The oldest event for another machine is delivered.
    Deliver,
    Start,
    Stop,
}

impl Input {
    fn new(rng: &mut Rng, chart: &Chart) -> Self {
        let event = if rng.u8(..20) == 0 { pick(rng, &["stray", "hit.foot"]) } else { pick(rng, &EVENTS) };
        let fields = if event == "hit" && rng.bool() { vec![("damage", rng.i32(0..10).into())] } else { Vec::new() };
        let state = pick(rng, chart.states());
        match rng.u8(..100) {
            0..35 => Self::Tick(ms(pick(rng, &[0, 16, 16, 17, 50, 120]))),
            35 => Self::Set("place", [rng.f32() * 4.0, rng.f32()].into()),
            36 => Self::Set("target", rng.bool().then(|| Entity(rng.u64(..3))).into()),
            37 | 38 => Self::Deliver,
            39..58 => Self::Send(event, fields),
            58..78 => Self::Dispatch(event, fields),
            78..82 => Self::Set("n", rng.i32(0..5).into()),
            82..86 => Self::Set("speed", rng.f32().into()),
            86..89 => Self::Set("armed", rng.bool().into()),
            89..91 => Self::Set("weapon", pick(rng, &["bow", "axe", "spoon"]).into()),
            91..94 => Self::Request(state),
            94..96 if chart.is_region(state) => Self::Weight(state, rng.f32()),
            96 => Self::Stop,
            _ => Self::Start,
        }
    }

    /// Makes the call. A machine that has finished refuses some inputs, which is part of the case.
    pub fn apply<O: Observer>(&self, machine: &mut Machine<O>, host: &mut impl Host) {
        match self {
            Self::Tick(dt) => machine.tick(*dt, host),
            Self::Send(event, fields) => _ = machine.send_with(*event, fields),
            Self::Dispatch(event, fields) if fields.is_empty() => _ = machine.dispatch(*event, host),
            Self::Dispatch(event, fields) => _ = machine.dispatch_with(*event, fields, host),
            Self::Set(var, value) => machine.set_named(var, value.clone()).unwrap(),
            Self::Request(target) => _ = machine.request(*target),
            Self::Weight(layer, weight) => machine.set_weight(*layer, *weight).unwrap(),
            Self::Deliver => {
                if let Some(no) = machine.memory().outbox().first().map(|message| message.no) {
                    machine.settle_message(no, Delivery::Queued);
                }
            }
            Self::Start => machine.start(host),
            Self::Stop => machine.stop(host),
        }
    }
}

/// Code that acts only on what the machine holds, so a restored machine meets the same code.
#[derive(Clone, Copy, Debug)]
pub struct Game {
    seed: u64,
}

impl Game {
    fn dice(&self, cx: &Cx<'_>, salt: u64) -> Rng {
        let event = cx.event().map_or(0, |event| event.id.0);
        let parts = [salt, cx.now().as_millis() as u64, cx.state().0.into(), event.into()];
        Rng::with_seed(parts.iter().fold(self.seed, |seed, part| Rng::with_seed(seed ^ part).u64(..)))
    }

    fn meddle(&self, cx: &mut Cx<'_>, salt: u64, one_in: u8) {
        let mut dice = self.dice(cx, salt);
        match dice.u16(..3 * u16::from(one_in)) {
            0 => _ = cx.raise(pick(&mut dice, &EVENTS)),
            1 => _ = cx.request(pick(&mut dice, cx.chart().states())),
            2 => cx.set_named("n", dice.i32(0..5)).unwrap(),
            _ if dice.u8(..100) == 0 => {
                cx.send_to_with(Entity(1), "hello", &[("from", [1.0, 2.0, 3.0].into())]).unwrap()
            }
            _ if dice.u8(..50) == 0 => _ = cx.raise_with("hit", &[("damage", dice.i32(0..10).into())]),
            _ => {}
        }
    }
}

impl Host for Game {
    fn enter(&mut self, cx: &mut Cx<'_>) {
        self.meddle(cx, 1, 20);
    }

    fn update(&mut self, cx: &mut Cx<'_>) {
        self.meddle(cx, 2, 30);
    }

    fn exit(&mut self, cx: &mut Cx<'_>) {
        self.meddle(cx, 3, 20);
    }

    fn event(&mut self, cx: &mut Cx<'_>) -> Answer {
        self.meddle(cx, 8, 60);
        match self.dice(cx, 4).u8(..40) {
            0 => Answer::Consumed,
            1 => Answer::Pending,
            _ => Answer::Ignored,
        }
    }

    fn action(&mut self, _: Symbol, cx: &mut Cx<'_>) {
        self.meddle(cx, 5, 4);
    }

    fn halt(&mut self, _: Symbol, cx: &mut Cx<'_>) {
        self.meddle(cx, 10, 4);
    }

    fn guard(&mut self, _: Symbol, probe: &mut Probe<'_>) -> bool {
        let distance = f64::from(self.dice(probe, 6).u8(..10));
        probe.compare("distance", distance, Cmp::Lt, 4.0)
    }

    fn task(&mut self, name: Symbol, cx: &mut Cx<'_>) -> Status {
        self.meddle(cx, 9, 20);
        let statuses = [Status::Success, Status::Failure, Status::Running, Status::Running];
        pick(&mut self.dice(cx, 7 + u64::from(name.0)), &statuses)
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[derive(Clone, Copy)]
enum Feature {
    Regions,
    Finals,
    History,
    Defers,
    Locks,
    Trees,
    Polls,
    Always,
    Globals,
    Stack,
    Fades,
    Actions,
    Prefixes,
    /// Guards with arithmetic, time or code.
    RichGuards,
    Buffers,
    Invokes,
    /// Times that a constant or a variable gives.
    NamedTimes,
}

struct Author {
    rng: Rng,
    def: ChartDef,
    /// A bit for each [`Feature`].
    features: u32,
}

impl Author {
    fn uses(&mut self, feature: Feature, percent: u8) -> bool {
        self.rng.u8(..100) < percent && self.features >> feature as u32 & 1 == 1
    }

    fn chart(mut self) -> ChartDef {
        let vars = [("n", 0.into()), ("speed", 0.0.into()), ("armed", false.into()), ("weapon", "bow".into())];
        self.def.vars = vars.map(|(name, first): (&str, Literal)| (name.into(), first)).into();
        self.def.vars.extend([
            ("place".into(), [0.0, 0.0].into()),
            ("target".into(), Entity(2).into()),
            ("stun".into(), "SHORT".into()),
        ]);
        self.def.constants = vec![("SHORT".into(), 40.into()), ("REACH".into(), 2.0.into())];
        self.def.enums = vec![("weapon".into(), ["bow", "axe", "spoon"].map(String::from).into())];
        for event in EVENTS {
            if self.uses(Feature::Buffers, 12) {
                let (limit, limit_name) = (Some(self.time()), self.rng.bool().then(|| "SHORT".into()));
                self.def.buffers.push(Defer { event: event.into(), limit, limit_name });
            }
        }
        self.def.events = vec![EventDef { name: "hit".into(), fields: vec![("damage".into(), 3.into())] }];
        self.def.guards = vec!["near".into()];
        if self.uses(Feature::Prefixes, 15) {
            self.def.matching = Matching::Prefix;
        }

        // Level by level, so that ids are not in chart order.
        let kind = if self.uses(Feature::Regions, 15) { StateKind::Parallel } else { StateKind::Plain };
        self.def.states.push(StateDef { name: "Random".into(), kind, ..StateDef::default() });
        let size = self.rng.usize(3..24);
        let mut next = 0;
        while next < self.def.states.len().min(size) {
            self.add_children(StateId::at(next), size);
            next += 1;
        }
        let shape = Chart::new(self.def.clone()).unwrap();
        shape.states().iter().for_each(|&state| self.furnish(&shape, state));
        self.def
    }

    fn add_children(&mut self, parent: StateId, size: usize) {
        let kind = self.def.states[parent.index()].kind;
        let wanted = kind == StateKind::Parallel || parent == StateId::ROOT || self.rng.bool();
        if !wanted || !matches!(kind, StateKind::Plain | StateKind::Parallel) || self.def.states.len() > size {
            return;
        }
        let mut kinds = Vec::new();
        for index in 0..self.rng.usize(2..5) {
            let may_end = index > 0 && kind == StateKind::Plain;
            kinds.push(match () {
                () if self.uses(Feature::Regions, 15) => StateKind::Parallel,
                () if may_end && self.uses(Feature::Finals, if parent == StateId::ROOT { 3 } else { 20 }) => {
                    StateKind::Final
                }
                () => StateKind::Plain,
            });
        }
        if self.uses(Feature::History, 30) {
            kinds.push(StateKind::History(self.depth()));
        }
        for kind in kinds {
            let name = format!("S{}", self.def.states.len());
            self.def.states.push(StateDef { name, parent: Some(parent), kind, ..StateDef::default() });
        }
    }

    fn depth(&mut self) -> Depth {
        pick(&mut self.rng, &[Depth::Shallow, Depth::Deep])
    }

    fn furnish(&mut self, shape: &Chart, state: StateId) {
        let mut def = shape.state(state).clone();
        let inside = shape.subtree(shape.stands_for(state))[1..].iter().copied();
        let inside: Vec<StateId> = inside.filter(|&inner| !shape.is_history(inner)).collect();
        if !inside.is_empty() && self.rng.u8(..4) > 0 {
            def.initial = vec![pick(&mut self.rng, &inside)];
            def.initial_actions = self.actions(shape, 10);
        }
        if !shape.is_history(state) {
            (def.entry, def.exit) = (self.actions(shape, 20), self.actions(shape, 15));
            def.remember = (!inside.is_empty() && self.uses(Feature::History, 20)).then(|| self.depth());
            def.lock = self.uses(Feature::Locks, 12).then(|| pick(&mut self.rng, &["elapsed < 60", "armed"]).into());
            def.weight = (shape.is_region(state) && self.rng.bool()).then_some(0.5);
            def.tree = (inside.is_empty() && self.uses(Feature::Trees, 20)).then(|| self.tree(shape, 3));
            while self.uses(Feature::Defers, 15) {
                def.defer.push(Defer {
                    event: self.heard(),
                    limit: self.rng.bool().then(|| self.time()),
                    limit_name: None,
                });
            }
            if self.uses(Feature::Invokes, 10) {
                let invoke = InvokeDef { src: "retreat".into(), id: def.name.clone() };
                for event in invoke.events() {
                    let (trigger, targets) = (Trigger::On(vec![event]), self.targets(shape, state));
                    self.def.rules.push(RuleDef { source: state, trigger, targets, ..RuleDef::default() });
                }
                def.invoke.push(invoke);
            }
            for _ in 0..self.rng.usize(..5) {
                let rule = self.rule(shape, state);
                self.def.rules.push(rule);
            }
        }
        self.def.states[state.index()] = def;
    }

    fn time(&mut self) -> Nanos {
        ms(pick(&mut self.rng, &[0, 10, 40, 100, 250])).into()
    }

    fn event(&mut self) -> String {
        pick(&mut self.rng, &EVENTS).into()
    }

    fn heard(&mut self) -> String {
        if self.rng.u8(..20) == 0 { "*".into() } else { self.event() }
    }

    fn rule(&mut self, shape: &Chart, source: StateId) -> RuleDef {
        let mut rule = RuleDef { source, actions: self.actions(shape, 30), ..RuleDef::default() };
        rule.trigger = match () {
            () if self.uses(Feature::Polls, 12) => Trigger::When,
            () if self.uses(Feature::Polls, 15) => Trigger::After(self.time()),
            () if self.uses(Feature::Always, 4) => Trigger::Always,
            () if !shape.is_leaf(source) && self.uses(Feature::Finals, 15) => Trigger::Done,
            () => Trigger::On(vec![self.heard()]),
        };
        if matches!(rule.trigger, Trigger::After(_)) && self.uses(Feature::NamedTimes, 30) {
            rule.delay_name = Some(pick(&mut self.rng, &["SHORT", "stun"]).into());
        }
        let fits_global = source == StateId::ROOT && matches!(rule.trigger, Trigger::When | Trigger::On(_));
        rule.global = fits_global && self.uses(Feature::Globals, 50);
        if matches!(rule.trigger, Trigger::When | Trigger::Always) || self.rng.u8(..4) == 0 {
            let hit = rule.trigger == Trigger::On(vec!["hit".into()]);
            rule.guard = Some(if hit { "event.damage > n".into() } else { self.guard(shape) });
        }
        // Most `always` rules switch themselves off, as a loop takes a thousand rounds.
        if rule.trigger == Trigger::Always && self.rng.u8(..10) > 0 {
            rule.guard = Some("n == 3".into());
            rule.actions.push(Action::set("n", "n + 1"));
        }
        rule.priority = pick(&mut self.rng, &[0, 0, 0, 0, 0, 1, -1]);
        if self.uses(Feature::Stack, 10) {
            rule.stack = Some(StackOp::Pop);
        } else if self.rng.u8(..6) > 0 {
            rule.targets = self.targets(shape, source);
            rule.reenter = self.rng.u8(..6) == 0;
            rule.stack = self.uses(Feature::Stack, 15).then_some(StackOp::Push);
        }
        if rule.moves() && self.uses(Feature::Fades, 25) {
            rule.fade = self.time();
        }
        rule
    }

    fn targets(&mut self, shape: &Chart, source: StateId) -> Vec<StateId> {
        let near = shape.parent(source).filter(|_| self.rng.u8(..4) > 0).unwrap_or(StateId::ROOT);
        let [a, b] = [(); 2].map(|()| pick(&mut self.rng, shape.subtree(near)));
        let [x, y] = [a, b].map(|target| shape.stands_for(target));
        let shared = shape.common_ancestor(x, y);
        if shape.is_parallel(shared) && shared != x && shared != y { vec![a, b] } else { vec![a] }
    }

    fn guard(&mut self, shape: &Chart) -> String {
        let terms = [
            "n < 2",
            "speed > 0.7",
            "armed",
            "weapon == 'axe'",
            "n * 2 + 1 == 7",
            "elapsed >= 50",
            "near",
            "length(place) < REACH",
            "target != null",
            "(armed ? min(n, 3) : speed) > 0.5",
        ];
        let terms = if self.uses(Feature::RichGuards, 100) { &terms[..] } else { &terms[..4] };
        match self.rng.u8(..10) {
            0 => format!("In('{}')", shape.state_name(pick(&mut self.rng, shape.states()))),
            1 => format!("{} && !({})", self.guard(shape), self.guard(shape)),
            2 => format!("{} || {}", pick(&mut self.rng, terms), self.guard(shape)),
            _ => pick(&mut self.rng, terms).into(),
        }
    }

    fn actions(&mut self, shape: &Chart, percent: u8) -> Vec<Action> {
        let mut actions = Vec::new();
        while self.uses(Feature::Actions, percent) {
            actions.push(match self.rng.u8(..17) {
                12 => Action::set("stun", "clamp(n * 30, 10, SHORT * 2)"),
                13 => Action::set("place", "place * 0.5 + [speed, 1]"),
                14 => Action::raise("hit").with("damage", "n + 1"),
                15 => Action::send_to("hit", "target").with("damage", "n").with("with", "weapon"),
                16 => Action::call("dust").with("size", "speed * REACH"),
                0 => Action::raise(self.event()),
                1 | 2 => Action::set("n", "(n + 1) % 5"),
                3 => Action::set("armed", "!armed"),
                4 | 5 => Action::send(self.event(), self.time()),
                6 | 7 => Action::Cancel(self.event()),
                8 => Action::If {
                    branches: vec![(self.guard(shape), self.actions(shape, 40))],
                    otherwise: self.actions(shape, 20),
                },
                _ => pick(&mut self.rng, &["dust", "sound"]).into(),
            });
        }
        actions
    }

    fn tree(&mut self, shape: &Chart, levels: u8) -> Node {
        let choice = self.rng.u8(..if levels == 0 { 4 } else { 19 });
        let (time, times) = (self.time(), self.rng.u32(1..4));
        match choice {
            0 => return Node::condition(self.guard(shape)),
            1 => return Node::wait(time),
            2 | 3 => return Node::task(pick(&mut self.rng, &["attack", "retreat"])),
            _ => {}
        }
        let mut child = || self.tree(shape, levels - 1);
        match choice {
            4 | 5 => Node::sequence([child(), child()]),
            6 | 7 => Node::selector([child(), child()]),
            8 | 9 => Node::reactive_sequence([child(), child()]),
            10 | 11 => Node::reactive_selector([child(), child()]),
            12 => child().invert(),
            13 => child().succeed(),
            14 => child().fail(),
            15 => child().repeat(times),
            16 => child().retry(times),
            17 => child().timeout(time),
            _ => child().cooldown(time),
        }
    }
}
