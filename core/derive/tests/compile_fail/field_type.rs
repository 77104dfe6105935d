#[derive(statescope_core::Vars)]
struct Hero {
    name: String,
}

fn main() {}
