//! An animator: driven only by variables, with layers, fades and weights, and no code at all.

use statescope_core::{Machine, State, ms, to};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let legs = State::new("Legs").initial("Idle").states([
        State::new("Idle").when("speed > 0.1", to("Walk").fade(ms(200))),
        State::new("Walk").when("speed > 3", to("Run").fade(ms(400))).when("speed <= 0.1", to("Idle").fade(ms(200))),
        State::new("Run").when("speed <= 3", to("Walk").fade(ms(400))),
    ]);
    let arms = State::new("Arms").weight(0.8).initial("Swing").states([
        State::new("Swing").when("aiming", to("Aim").fade(ms(200))),
        // `elapsed` does the job of an exit time.
        State::new("Aim").when("!aiming && elapsed > 300", to("Swing").fade(ms(200))),
    ]);
    let chart = State::parallel("Body").var("speed", 0.0).var("aiming", false).states([legs, arms]).build()?;

    let (speed, aiming) = (chart.var::<f32>("speed")?, chart.var::<bool>("aiming")?);
    let (mut body, mut clips) = (Machine::new(&chart), Vec::new());
    for frame in 0..8 {
        body.set(speed, 2.0 * frame as f32);
        body.set(aiming, frame >= 3);
        if frame == 6 {
            body.set_weight("Arms", 0.5)?;
        }
        body.tick(ms(100), &mut ());

        // What an animation system would play. From frame 2, a second fade interrupts the first.
        body.blend(&mut clips);
        let words: Vec<_> =
            clips.iter().map(|&(clip, weight)| format!("{} {weight:.2}", chart.state_name(clip))).collect();
        println!("frame {frame}: {}", words.join(", "));
    }
    assert_eq!(clips, [(chart.find("Run")?, 1.0), (chart.find("Aim")?, 0.5)]);
    Ok(())
}
