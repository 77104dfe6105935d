use statescope_core::{Events, Machine, States, Vars};

#[derive(Clone, Copy, States)]
enum S {
    Roll,
}

#[derive(Events)]
enum Input {
    Attack,
    Damage { amount: i32 },
}

#[derive(Vars)]
struct Hero {
    speed: f32,
}

fn play(hero: &mut Machine) {
    _ = hero.send(Input::Atack);
    _ = hero.send(Input::Damage { amuont: 10 });
    hero.is_in(S::Rol);
    hero.set(Hero::SPED, 1.0);
}

fn main() {}
