//! A flat machine as a table: a row for each transition, with its callback.

use statescope_core::Table;

#[derive(Default)]
struct Till {
    coins: u32,
    visitors: u32,
}

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = Table::<Till>::new("Turnstile")
        .row("Locked", "coin", "Open", |till, _| till.coins += 1)
        .row("Locked", "push", "Locked", |_, _| println!("  it does not budge"))
        .row("Open", "push", "Locked", |till, _| till.visitors += 1)
        .build()?;

    let (mut turnstile, mut till) = (program.spawn(), Till::default());
    for event in ["push", "coin", "coin", "push"] {
        turnstile.dispatch(event, &mut till)?;
        println!("{event}: {}", turnstile.paths()[0]);
    }
    // No row takes a coin while it is open.
    assert_eq!((till.coins, till.visitors), (1, 1));
    Ok(())
}
