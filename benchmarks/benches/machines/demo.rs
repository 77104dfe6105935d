//! The demo's goblins, with their code. Every hundred have a hero of their own, so that the share that fights
//! is the same in a crowd of any size.

use arena::enemy::{Body, ChartNames, Enemy, Kind, Target};
use arena::{FRAME, Floor, Vec2};
use fastrand::Rng;
use statescope_core::Observer;

use crate::crowd::Play;

const SQUAD: u32 = 100;
const HERO_SPEED: f32 = 1.5;
/// The frames between two blows on one goblin, on average, and their damage: as the demo's falling rocks.
const BLOWS: (u32, i32) = (900, 30);

/// One way to write a goblin.
pub trait Goblin {
    fn tick(&mut self, hero: &mut Target, floor: Floor);
    fn hurt(&mut self, amount: i32);
    fn body(&self) -> &Body;
}

struct Squad<G> {
    goblins: Vec<G>,
    hero: Target,
    goal: Vec2,
}

pub struct Crowd<G, S> {
    squads: Vec<Squad<G>>,
    /// Is given a post and a position.
    spawn: S,
    rng: Rng,
}

impl<G: Goblin, S: Fn(Vec2, Vec2, &mut Target) -> G> Crowd<G, S> {
    pub fn new(count: usize, spawn: S) -> Self {
        let (floor, mut rng) = (Floor::with_posts(SQUAD), Rng::with_seed(1));
        let squad = |_| {
            let mut hero = Target { position: floor.start(), alive: true, grounded: true, blows: 0 };
            let mut near = |post| post + Vec2::new(rng.f32() - 0.5, rng.f32() - 0.5) * 5.0;
            let goblins = (0..SQUAD).map(|n| spawn(floor.post(n), near(floor.post(n)), &mut hero)).collect();
            Squad { goblins, goal: hero.position, hero }
        };
        Self { squads: (0..count / SQUAD as usize).map(squad).collect(), spawn, rng }
    }
}

/// The blows that the heroes have taken, and a sum of where all goblins stand.
impl<G: Goblin, S: Fn(Vec2, Vec2, &mut Target) -> G> Play<(u32, u32)> for Crowd<G, S> {
    #[inline(never)]
    fn frame(&mut self) -> (u32, u32) {
        let (floor, mut blows, mut places) = (Floor::with_posts(SQUAD), 0, 0_u32);
        for Squad { goblins, hero, goal } in &mut self.squads {
            if hero.position == *goal {
                *goal = floor.post(self.rng.u32(..SQUAD));
            }
            hero.position = hero.position.towards(*goal, HERO_SPEED * FRAME.as_secs_f32());
            if let Some(goblin) = goblins.get_mut(self.rng.u32(..BLOWS.0) as usize) {
                goblin.hurt(BLOWS.1);
            }
            for goblin in goblins {
                goblin.tick(hero, floor);
                let &Body { post, position, vanished, .. } = goblin.body();
                places = places.wrapping_add(position.x.to_bits());
                if vanished {
                    *goblin = (self.spawn)(post, post, hero);
                }
            }
            blows += hero.blows;
        }
        (blows, places)
    }
}

pub fn machines<O: Observer>(count: usize, observer: impl Fn() -> O) -> impl Play<(u32, u32)> {
    let kind = Kind::new(ChartNames::GOBLIN, None).unwrap();
    Crowd::new(count, move |post, position, hero: &mut Target| kind.spawn(post, position, hero, observer()))
}

impl<O: Observer> Goblin for Enemy<O> {
    #[inline]
    fn tick(&mut self, hero: &mut Target, floor: Floor) {
        Enemy::tick(self, FRAME, hero, floor);
    }

    fn hurt(&mut self, amount: i32) {
        if self.is_alive() {
            Enemy::hurt(self, amount, None).unwrap();
        }
    }

    #[inline]
    fn body(&self) -> &Body {
        &self.body
    }
}
