//! One sub-chart with its code: run alone, then mounted twice in a larger chart.

use std::time::Duration;

use statescope_core::{Behaviour, Code, Cx, State, ms};

type Shots = Vec<String>;

/// It knows nothing of what it is mounted in.
fn gun(trigger: &str, reload: Duration) -> State {
    let ready = State::new("Ready").on(trigger, "Reload");
    State::new("Gun").initial("Ready").states([ready, State::new("Reload").after(reload, "Ready")])
}

fn gun_code(sound: &'static str) -> Code<Shots> {
    Code::new().behaviour("Reload", Barrel { sound, fired: 0 })
}

/// Each mount, in each machine, has its own count.
#[derive(Clone)]
struct Barrel {
    sound: &'static str,
    fired: u32,
}

impl Behaviour<Shots> for Barrel {
    fn enter(&mut self, shots: &mut Shots, _: &mut Cx<'_>) {
        self.fired += 1;
        shots.push(format!("{} {}", self.sound, self.fired));
    }
}

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut shots = Shots::new();
    let mut alone = gun_code("click").bind(&gun("Fire", ms(100)).build()?)?.spawn();
    alone.dispatch("Fire", &mut shots)?;
    assert_eq!(std::mem::take(&mut shots), ["click 1"]);

    let guns = [gun("Fire", ms(100)).named("Pistol"), gun("Fire", ms(300)).named("Shotgun")];
    let chart = State::parallel("Hero").states(guns).build()?;
    let code = Code::new().mount("Pistol", gun_code("pop")).mount("Shotgun", gun_code("boom"));
    let mut hero = code.bind(&chart)?.spawn();
    for _ in 0..3 {
        hero.dispatch("Fire", &mut shots)?;
        hero.tick(ms(150), &mut shots);
        println!("{:?}", hero.paths());
    }
    println!("{shots:?}");
    assert_eq!(shots, ["pop 1", "boom 1", "pop 2", "pop 3", "boom 2"]);
    Ok(())
}
