//! The charts' names as Rust types. Each is checked against its file when the game starts.

use statescope_core::{Entity, Events, States, Symbols, Vars};

#[derive(Clone, Copy, Debug, PartialEq, States)]
pub enum PlayerState {
    Idle,
    Run,
    Coyote,
    Rise,
    Fall,
    Windup1,
    Active1,
    Recover1,
    Windup2,
    Active2,
    Recover2,
    Windup3,
    Active3,
    Recover3,
    Roll,
    Hit,
    Dead,
}

#[derive(Clone, Copy, Debug, Events)]
pub enum Input {
    Attack,
    Dodge,
    Jump,
    Damage { amount: i32, stun: i32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Symbols)]
pub enum Stance {
    Sword,
    Bow,
}

#[derive(Vars)]
pub struct Player {
    pub hp: i32,
    pub stun: i32,
    pub grounded: bool,
    pub speed: f32,
    pub stance: Stance,
    pub position: [f32; 2],
    pub target: Option<Entity>,
    pub target_position: [f32; 2],
}

/// The parameters of the action `hit_stop`.
#[derive(Vars)]
pub struct HitStop {
    pub millis: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, States)]
pub enum MinionState {
    Alive,
    Chase,
    Bite,
    Dying,
    Gone,
}

#[derive(Vars)]
pub struct Minion {
    pub hp: i32,
    pub boss: Option<Entity>,
    pub position: [f32; 2],
    pub target: Option<Entity>,
    pub target_position: [f32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, States)]
pub enum BossState {
    Stalk,
    Windup,
    Summon,
    Shielded,
    Stagger,
    Slain,
}

#[derive(Vars)]
pub struct Boss {
    pub hp: i32,
    pub minions: u32,
    pub summoned: bool,
    pub position: [f32; 2],
    pub target: Option<Entity>,
    pub target_position: [f32; 2],
}
