/// A mistake that can be planted in the game, to find with the debugger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Bug {
    /// A dodge sometimes fails to cancel an attack
    MissedDodge,
    /// The hero cannot be hurt while attacking
    SwallowedEvent,
    /// A dodge in the very frame of a blow does nothing
    LostArbitration,
    /// An enemy that goes back on patrol starts its route again
    ForgottenRoute,
    /// A dodge that is pressed during a stagger is lost
    ShortBuffer,
    /// The gate stays shut after the third death
    LostEvent,
    /// Enemies overlook a hero who is well within their sight
    WrongRange,
    /// One enemy of a crowd is stuck (needs 100 enemies or more)
    OddOne,
}
