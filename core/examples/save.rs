//! Rollback within a run, and a save game that outlives a patch. Needs `--features serde`.

use statescope_core::{Code, Machine, State, ms};

fn fighter() -> State {
    State::new("Fighter").var("hp", 100).initial("Idle").states([
        State::new("Idle").on("Punched", "Hit").on("Dodge", "Roll"),
        State::new("Hit").entry("bleed").defer("Dodge").after(ms(400), "Idle"),
        State::new("Roll").after(ms(300), "Idle"),
    ])
}

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let chart = fighter().build()?;
    let hp = chart.var::<i32>("hp")?;
    let program = Code::<()>::new().action("bleed", move |_, cx| cx.set(hp, cx.get(hp) - 10)).bind(&chart)?;
    let mut player = program.spawn();
    player.start(&mut ());

    // The game guesses that the other player did nothing, and then learns of a punch.
    let confirmed = player.checkpoint();
    player.dispatch("Dodge", &mut ())?;
    println!("predicted: {:?}", player.paths());
    player.roll_back(&confirmed)?;
    player.dispatch("Punched", &mut ())?;
    player.dispatch("Dodge", &mut ())?;
    player.tick(ms(250), &mut ());
    println!("corrected: {:?} with {} hp", player.paths(), player.get(hp));

    // The patch adds a state and a variable. The timer and the held dodge carry over.
    let file = serde_json::to_string(&player.save())?;
    let mut patched = Machine::new(&fighter().var("mana", 5).states([State::new("Block")]).build()?);
    patched.load(&serde_json::from_str(&file)?)?;
    patched.tick(ms(150), &mut ());
    println!("loaded, 150 ms later: {:?}", patched.paths());
    assert_eq!((patched.is_in("Roll")?, patched.get_named("hp")?), (true, 90));

    let unfit = State::new("Fighter").initial("Hits").states([State::new("Hits")]).build()?;
    let refusal = Machine::new(&unfit).load(&serde_json::from_str(&file)?).expect_err("Hit was renamed");
    println!("{refusal}");
    Ok(())
}
