use statescope_core::{Events, States, Vars};

#[derive(Clone, Copy, States)]
enum WithData {
    Stunned { ms: u32 },
}

#[derive(Clone, Copy, States)]
enum Twice {
    Windup,
    #[statescope(name = "Windup")]
    SecondWindup,
}

#[derive(Events)]
enum Unnamed {
    Damage(i32),
}

#[derive(Events)]
enum WrongKey {
    #[statescope(rename = "hit")]
    Hit,
}

#[derive(Vars)]
enum NoStruct {}

fn main() {}
