//! Menus on a stack, with a lock that protects a save and a priority that overrules a parent.

use statescope_core::{Machine, State, ms, pop, push, to};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let screens = State::new("Screens").initial("Play").on("Back", pop()).when("idle_seconds > 60", "Demo").states([
        State::new("Play").on("Menu", push("Pause")).on("Options", push("Options")),
        State::new("Pause").on("Options", push("Options")).on("Save", push("Saving")),
        // Without its priority, this would lose to the parent's rule when both hold.
        State::new("Options").when("idle_seconds > 60 && unsaved", to("Saving").priority(1)),
        State::new("Saving").lock("unsaved"),
    ]);
    let chart = State::new("Game")
        .var("idle_seconds", 0)
        .var("unsaved", false)
        .initial("Screens")
        .states([screens, State::new("Demo")])
        .build()?;

    let mut game = Machine::new(&chart);
    let show = |game: &Machine, what: &str, expected: &str| {
        println!("{what:<28} {:<16} stack of {}", game.paths()[0], game.memory().stack().len());
        assert_eq!(game.is_in(expected), Ok(true));
    };

    // Options does not know who opened it.
    for (event, screen) in
        [("Options", "Options"), ("Back", "Play"), ("Menu", "Pause"), ("Options", "Options"), ("Back", "Pause")]
    {
        game.dispatch(event, &mut ())?;
        show(&game, event, screen);
    }

    game.set_named("unsaved", true)?;
    game.dispatch("Save", &mut ())?;
    game.dispatch("Back", &mut ())?;
    show(&game, "Back, while saving", "Saving");
    game.set_named("unsaved", false)?;
    game.tick(ms(16), &mut ());
    show(&game, "the same press, once saved", "Pause");

    game.dispatch("Options", &mut ())?;
    game.set_named("unsaved", true)?;
    game.set_named("idle_seconds", 61)?;
    game.tick(ms(16), &mut ());
    show(&game, "left idle with changes", "Saving");
    game.set_named("unsaved", false)?;
    game.tick(ms(16), &mut ());
    show(&game, "still idle, once saved", "Demo");
    Ok(())
}
