mod coverage;
mod damage;
mod diff;
mod expect;
mod findings;
mod growing;
mod large_frames;
mod late_labels;
#[path = "../../../../core/tests/machine/random.rs"]
mod random;
mod replay;
mod reports;
mod rig;
mod search;
mod stats;
mod stored;
mod what_if;
mod why;
