//! The game around the three charts: it moves the minions, picks targets, and freezes time after a hit.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use statescope_core::file::ChartFile;
use statescope_core::{Actor, Chart, Code, Entity, Life, Mailbox, Program, Status, ms};
use statescope_recorder::{Recorder, Tap};

use super::types::{Boss, BossState, HitStop, Input, Minion, MinionState, Player, PlayerState};

pub const FRAME: Duration = ms(16);
const PLAYER: Entity = Entity(1);
const BOSS: Entity = Entity(2);
const BOSS_POSITION: [f32; 2] = [1.5, 0.0];
const MINION_START: [f32; 2] = [0.0, 4.0];
/// The share of its distance to the player that a minion covers in a second.
const MINION_PACE: f32 = 1.5;

/// What the charts' code can reach.
#[derive(Default)]
pub struct World {
    /// How much longer the machines' clocks stand still.
    hit_stop: Duration,
    summoned: u32,
}

pub struct Game {
    pub player: Actor<World, Tap>,
    pub boss: Actor<World, Tap>,
    pub minions: Vec<Actor<World, Tap>>,
    minion_program: Program<World>,
    minions_made: u32,
    mailbox: Mailbox,
    world: World,
    recorder: Recorder,
}

fn chart(json: &str) -> Result<Arc<Chart>, Box<dyn Error>> {
    Ok(ChartFile::from_json(json)?.runnable()?)
}

fn player() -> Result<Program<World>, Box<dyn Error>> {
    let chart = chart(include_str!("player.json"))?;
    chart.bind::<PlayerState>()?;
    chart.bind::<Input>()?;
    chart.bind::<Player>()?;
    let code = Code::<World>::new().action("hit_stop", |world, cx| {
        if let Some(HitStop { millis }) = cx.params() {
            world.hit_stop = ms(millis.into());
        }
    });
    Ok(code.bind(&chart)?)
}

fn minion() -> Result<Program<World>, Box<dyn Error>> {
    let chart = chart(include_str!("minion.json"))?;
    chart.bind::<MinionState>()?;
    chart.bind::<Minion>()?;
    let code = Code::<World>::new().update(MinionState::Chase, |_, cx| {
        let (from, to, share) =
            (cx.get(Minion::POSITION), cx.get(Minion::TARGET_POSITION), MINION_PACE * cx.dt().as_secs_f32());
        cx.set(Minion::POSITION, [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share));
    });
    Ok(code.bind(&chart)?)
}

fn boss() -> Result<Program<World>, Box<dyn Error>> {
    let chart = chart(include_str!("boss.json"))?;
    chart.bind::<BossState>()?;
    chart.bind::<Boss>()?;
    // One minion a frame.
    let code = Code::<World>::new().task("summon", |world, cx| {
        world.summoned += 1;
        if world.summoned < cx.get(Boss::MINIONS) { Status::Running } else { Status::Success }
    });
    Ok(code.bind(&chart)?)
}

impl Game {
    pub fn new(recorder: &Recorder) -> Result<Self, Box<dyn Error>> {
        let mut world = World::default();
        let mut player = player()?.spawn().observed(recorder.tap("player"));
        let mut boss = boss()?.spawn().observed(recorder.tap("boss"));
        player.set_entity(PLAYER);
        player.start(&mut world);
        boss.set_entity(BOSS);
        boss.set(Boss::POSITION, BOSS_POSITION);
        boss.start(&mut world);
        let (minion_program, mailbox, recorder) = (minion()?, Mailbox::new(), recorder.clone());
        Ok(Self { player, boss, minions: Vec::new(), minion_program, minions_made: 0, mailbox, world, recorder })
    }

    /// Plays one frame, with the buttons that were pressed in it.
    pub fn frame(&mut self, pressed: &[Input]) {
        self.recorder.frame(FRAME);
        let frozen = self.world.hit_stop.min(FRAME);
        self.world.hit_stop -= frozen;
        if self.minions_made < self.world.summoned {
            self.spawn_minion();
        }
        self.aim();
        for &input in pressed {
            // The trace shows a press that the machine refuses.
            _ = self.player.send(input);
        }
        for actor in [&mut self.player, &mut self.boss].into_iter().chain(&mut self.minions) {
            actor.tick(FRAME - frozen, &mut self.world);
        }
        self.mailbox.deliver([&mut self.player, &mut self.boss].into_iter().chain(&mut self.minions));
        self.minions.retain(|minion| minion.life() != Life::Done);
    }

    fn spawn_minion(&mut self) {
        self.minions_made += 1;
        let mut minion =
            self.minion_program.spawn().observed(self.recorder.tap(format!("minion-{}", self.minions_made)));
        minion.set_entity(Entity(BOSS.0 + u64::from(self.minions_made)));
        minion.set(Minion::BOSS, Some(BOSS));
        minion.set(Minion::TARGET, Some(PLAYER));
        minion.set(Minion::POSITION, MINION_START);
        self.minions.push(minion);
    }

    /// The player goes for a living minion, or else for the boss.
    fn aim(&mut self) {
        let (target, position) = match self.minions.iter().find(|minion| minion.is_in(MinionState::Alive)) {
            Some(minion) => (minion.memory().entity(), minion.get(Minion::POSITION)),
            None => ((!self.boss.is_in(BossState::Slain)).then_some(BOSS), self.boss.get(Boss::POSITION)),
        };
        self.player.set(Player::TARGET, target);
        self.player.set(Player::TARGET_POSITION, position);
        let position = self.player.get(Player::POSITION);
        self.boss.set(Boss::TARGET_POSITION, position);
        self.minions.iter_mut().for_each(|minion| minion.set(Minion::TARGET_POSITION, position));
    }
}
