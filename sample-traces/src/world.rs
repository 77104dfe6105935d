//! All characters, and the order in which they act in a frame.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use statescope_core::{Chart, Entity, Machine, Mailbox, Observer};

use crate::animator::Animator;
use crate::enemy::{ChartNames, Enemy, Kind, Target};
use crate::gate::Gate;
use crate::hero::{self, Hero, Input};
use crate::{Bug, Floor, Vec2};

/// The fixed time of a frame, at 60 a second.
pub const FRAME: Duration = Duration::from_nanos(16_666_667);

const SWORD_DAMAGE: i32 = 20;
const CLUB_DAMAGE: i32 = 25;
const ROCK_DAMAGE: i32 = 30;
/// From this many enemies on, falling rocks keep busy those that the hero never meets.
pub const CROWD: u32 = 100;
/// The frames between two rocks on one enemy, on average.
const ROCK_FRAMES: u32 = 900;

/// Is given each chart as it is built, and returns the one to run.
pub type ChartEdit<'a> = &'a dyn Fn(Arc<Chart>) -> Arc<Chart>;

/// What decides a run, besides the player.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// How many enemies there are at any time. The third is the sentry.
    pub enemies: u32,
    /// The seed of all chance.
    pub seed: u64,
    /// The mistake to plant.
    pub bug: Option<Bug>,
}

/// The game's state. `O` observes each machine: the recorder's `Tap`, or `()` for none.
#[allow(missing_docs)]
pub struct World<O> {
    pub floor: Floor,
    pub hero: Hero<O>,
    pub animator: Animator<O>,
    /// Each with the name of its machine.
    pub enemies: Vec<(String, Enemy<O>)>,
    pub goblins: Goblins,
    pub gate: Gate<O>,
    mailbox: Mailbox,
    last_entity: Entity,
    bug: Option<Bug>,
    rng: Rng,
}

/// Spawns goblins, and numbers them.
pub struct Goblins {
    /// Their chart and code.
    pub kind: Kind,
    spawned: u64,
}

impl Goblins {
    fn next_name(&mut self) -> String {
        self.spawned += 1;
        format!("goblin {}", self.spawned)
    }
}

impl<O: Observer> World<O> {
    /// The first frame. `observe` gives the observer for the machine with that name.
    pub fn new(setup: Setup, observe: impl Fn(&str) -> O) -> Result<Self> {
        Self::edited(setup, observe, &|chart| chart)
    }

    /// The same, with an edit of the hero's and the enemies' charts.
    pub fn edited(
        Setup { enemies: count, seed, bug }: Setup,
        observe: impl Fn(&str) -> O,
        edit: ChartEdit<'_>,
    ) -> Result<Self> {
        let (floor, mut rng) = (Floor::with_posts(count), Rng::with_seed(seed));
        let hero = Hero::edited(floor.start(), bug, observe("hero"), edit)?;
        let mut goblins = Goblins { kind: Kind::edited(ChartNames::GOBLIN, bug, edit)?, spawned: 0 };
        let sentry = Kind::edited(ChartNames::SENTRY, bug, edit)?;

        let (mut enemies, mut last_entity) = (Vec::new(), hero::ENTITY);
        for number in 0..count {
            let mut post = floor.post(number);
            if bug == Some(Bug::OddOne) && number == count / 5 {
                // Placed by hand, so near the wall that a waypoint is behind it.
                post.x = floor.size().x - 2.6;
            }
            let (name, kind) =
                if number == 2 { ("哨兵".to_owned(), &sentry) } else { (goblins.next_name(), &goblins.kind) };
            let position = post + Vec2::new(rng.f32() - 0.5, rng.f32() - 0.5) * 5.0;
            let mut enemy = kind.spawn(post, position, &mut target(&hero), observe(&name));
            enemy.machine.set_entity(next(&mut last_entity));
            enemies.push((name, enemy));
        }
        let (animator, gate) = (Animator::new(observe("hero animator"))?, Gate::new(floor.gate(), observe("gate"))?);
        let mailbox = Mailbox::new();
        let mut world = Self { floor, hero, animator, enemies, goblins, gate, mailbox, last_entity, bug, rng };
        world.report_positions();
        Ok(world)
    }

    /// Plays one frame.
    ///
    /// Input and blows are sent before the hero ticks, so that its chart weighs them in one step.
    pub fn tick(&mut self, input: Input, observe: impl Fn(&str) -> O) -> Result<()> {
        self.hero.control(input)?;
        if self.hero.is_paused() {
            self.hero.tick(FRAME, self.floor);
            return Ok(());
        }
        self.tick_enemies(observe);
        self.hero.tick(FRAME, self.floor);
        self.animator.tick(FRAME, &self.hero)?;
        if std::mem::take(&mut self.hero.body.striking) {
            self.strike()?;
        }
        self.drop_rocks()?;
        let enemies = self.enemies.iter_mut().map(|(_, enemy)| enemy.machine.as_mut());
        self.mailbox.deliver::<O, Machine<O>>(enemies.chain([&mut self.gate.machine]));
        self.gate.machine.tick(FRAME, &mut ());
        self.report_positions();
        Ok(())
    }

    fn report_positions(&mut self) {
        self.hero.report_position();
        self.enemies.iter_mut().for_each(|(_, enemy)| enemy.report_position());
    }

    fn tick_enemies(&mut self, observe: impl Fn(&str) -> O) {
        let mut target = target(&self.hero);
        for (name, enemy) in &mut self.enemies {
            enemy.tick(FRAME, &mut target, self.floor);
            if std::mem::take(&mut target.blows) > 0
                && let Some(entity) = enemy.machine.memory().entity()
            {
                self.hero.hurt(CLUB_DAMAGE, entity);
            }
            // Removing it in the tick of its death leaves the mailbox no chance to take its last event.
            if enemy.body.vanished || self.bug == Some(Bug::LostEvent) && enemy.is_overkilled() {
                // Dropping a machine is all that it takes to end it, in the trace too.
                *name = self.goblins.next_name();
                *enemy = self.goblins.kind.spawn(enemy.body.post, enemy.body.post, &mut target, observe(name));
                enemy.machine.set_entity(next(&mut self.last_entity));
            }
        }
    }

    fn strike(&mut self) -> Result<()> {
        for (_, enemy) in &mut self.enemies {
            if enemy.is_alive() && (enemy.body.position - self.hero.body.position).length() < hero::REACH {
                enemy.hurt(SWORD_DAMAGE, Some(hero::ENTITY))?;
            }
        }
        Ok(())
    }

    fn drop_rocks(&mut self) -> Result<()> {
        let count = self.enemies.len() as u32;
        let rocks = if count < CROWD { 0 } else { (count + self.rng.u32(..ROCK_FRAMES)) / ROCK_FRAMES };
        for _ in 0..rocks {
            let (_, enemy) = &mut self.enemies[self.rng.u32(..count) as usize];
            let sheltered = self.floor.confine(enemy.body.position, 1.0) != enemy.body.position;
            if enemy.is_alive() && !sheltered {
                enemy.hurt(ROCK_DAMAGE, None)?;
            }
        }
        Ok(())
    }
}

fn next(last: &mut Entity) -> Entity {
    last.0 += 1;
    *last
}

fn target<O: Observer>(hero: &Hero<O>) -> Target {
    Target { position: hero.body.position, alive: hero.is_alive(), grounded: hero.body.height < 0.3, blows: 0 }
}
