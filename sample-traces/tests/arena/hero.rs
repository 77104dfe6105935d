use arena::hero::{Hero, Input};
use arena::{Bug, FRAME, Floor, Vec2};

const NOTHING: Input = Input { stick: Vec2::ZERO, jump: false, attack: false, dodge: false, pause: false };
const ATTACK: Input = Input { attack: true, ..NOTHING };
const DODGE: Input = Input { dodge: true, ..NOTHING };
const PAUSE: Input = Input { pause: true, ..NOTHING };

/// The hero alone, and the leaves that it has been in.
struct Stage {
    hero: Hero<()>,
    leaves: Vec<String>,
}

impl Stage {
    fn new(bug: Option<Bug>) -> Self {
        Self { hero: Hero::new(Vec2::new(4.0, 4.0), bug, ()).unwrap(), leaves: Vec::new() }
    }

    fn frame(&mut self, input: Input, damage: Option<i32>) -> &mut Self {
        self.hero.control(input).unwrap();
        if let Some(amount) = damage {
            self.hero.hurt(amount, statescope_core::Entity(2));
        }
        self.hero.tick(FRAME, Floor::with_posts(0));
        let machine = &self.hero.machine;
        self.leaves.extend(machine.leaves().map(|leaf| machine.chart().state_name(leaf).to_owned()));
        self.leaves.dedup();
        self
    }

    fn wait(&mut self, frames: u32) -> &mut Self {
        (0..frames).fold(self, |stage, _| stage.frame(NOTHING, None))
    }

    /// The leaves, `hp` and `stamina`.
    fn outcome(&self) -> (String, i32, i32) {
        let Hero { machine, vars, .. } = &self.hero;
        (self.leaves.join(" "), machine.get(vars.hp), machine.get(vars.stamina))
    }
}

#[test]
fn a_dodge_pressed_while_hit_follows_at_once_unless_it_is_stale() {
    let dodge_after =
        |frames| Stage::new(None).frame(NOTHING, Some(25)).wait(frames).frame(DODGE, None).wait(20).outcome();
    assert_eq!(dodge_after(5), ("Hit Roll".into(), 75, 40));
    assert_eq!(dodge_after(0), ("Hit Idle".into(), 75, 50));
}

#[test]
fn a_dodge_beats_a_blow_in_the_same_frame_only_with_its_priority() {
    let clash = |bug| Stage::new(bug).frame(DODGE, Some(25)).wait(2).outcome();
    assert_eq!(clash(None), ("Roll".into(), 100, 40));
    assert_eq!(clash(Some(Bug::LostArbitration)), ("Hit".into(), 75, 50));
}

#[test]
fn an_attack_leaves_enough_stamina_to_dodge_unless_it_is_paid_twice() {
    let cancel = |bug| {
        let mut stage = Stage::new(bug);
        stage.hero.machine.set(stage.hero.vars.stamina, 28);
        stage.frame(ATTACK, None).frame(DODGE, None).outcome()
    };
    assert_eq!(cancel(None), ("Attack Roll".into(), 100, 8));
    assert_eq!(cancel(Some(Bug::MissedDodge)), ("Attack".into(), 100, 8));
}

#[test]
fn an_attacker_is_hurt_unless_action_swallows_the_damage() {
    let trade = |bug| Stage::new(bug).frame(ATTACK, None).frame(NOTHING, Some(25)).outcome();
    assert_eq!(trade(None), ("Attack Hit".into(), 75, 40));
    assert_eq!(trade(Some(Bug::SwallowedEvent)), ("Attack".into(), 100, 40));
}

#[test]
fn a_pause_returns_to_the_state_that_it_interrupted() {
    let outcome = Stage::new(None).frame(ATTACK, None).frame(PAUSE, None).wait(100).frame(PAUSE, None).outcome();
    assert_eq!(outcome, ("Attack Paused Attack".into(), 100, 40));
}

#[test]
fn the_dead_cannot_pause_and_come_back_whole() {
    let outcome = Stage::new(None).frame(NOTHING, Some(100)).wait(1).frame(PAUSE, None).wait(90).outcome();
    assert_eq!(outcome, ("Hit Dead Idle".into(), 100, 50));
}

#[test]
fn a_running_jump_lands_and_runs_on() {
    let run = Input { stick: Vec2::new(1.0, 0.0), ..NOTHING };
    let mut stage = Stage::new(None);
    for frame in 0..60 {
        stage.frame(Input { jump: frame == 10, ..run }, None);
    }
    assert_eq!(stage.wait(20).outcome().0, "Idle Run Jump Idle Run Idle");
}
