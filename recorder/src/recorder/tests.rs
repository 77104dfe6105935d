//! What needs the worker to stand still, which no public call can bring about.

use std::collections::BTreeMap;

use statescope_core::{Machine, Nanos, Snapshot, State, ms};
use statescope_trace::format::{Charts, Chunk, Decoder, Splitter};
use statescope_trace::{Gap, Visitor, World};

use super::*;

const TIMEOUT: Duration = Duration::from_secs(60);

fn while_the_worker_is_held(recorder: &Recorder, play: impl FnOnce()) {
    let ((hold, is_held), (release, is_released)) = (bounded(0), bounded::<()>(0));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            recorder.0.worker.call_timeout(TIMEOUT, move |_| (hold.send(()), is_released.recv_timeout(TIMEOUT)))
        });
        is_held.recv_timeout(TIMEOUT).unwrap();
        play();
        drop(release);
    });
}

#[derive(Default)]
struct Shown {
    times: Vec<(Frame, Nanos)>,
    machine: BTreeMap<Frame, Snapshot>,
    gaps: Vec<Gap>,
}

impl Visitor for Shown {
    fn end_frame(&mut self, world: &World) {
        self.times.push((world.frame, world.time));
        self.machine.extend(world.machines().map(|machine| (world.frame, machine.snapshot.clone())));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.gaps.push(why);
    }
}

#[test]
fn frames_that_outrun_the_worker_are_a_gap_too() {
    let states = [State::new("On").after(ms(16), "Off"), State::new("Off").after(ms(48), "On")];
    let chart = State::new("Lamp").initial("On").states(states).build().unwrap();
    let (recorder, mut truth) = (Recorder::new(), BTreeMap::new());
    let mut lamp = Machine::new(&chart).observed(recorder.tap("lamp"));
    truth.insert(Frame(0), lamp.snapshot());
    // A clock this slow is never ahead of real time, so the game does not wait.
    let mut play = |frames| {
        for _ in 0..frames {
            recorder.frame(Duration::from_nanos(1));
            lamp.tick(ms(16), &mut ());
            truth.insert(recorder.current_frame(), lamp.snapshot());
        }
    };
    while_the_worker_is_held(&recorder, || play(20_000));
    for _ in 0..3 {
        recorder.flush().unwrap();
        play(1);
    }

    let (mut bytes, mut splitter) = (Vec::new(), Splitter::default());
    recorder.dump_into(&mut bytes).unwrap();
    splitter.feed(&bytes);
    let (mut charts, mut decoder, mut shown) = (Charts::default(), Decoder::default(), Shown::default());
    while let Some(Chunk::Block(block)) = splitter.next_chunk().unwrap() {
        decoder.read(&block, &mut charts, &mut shown).unwrap();
    }
    decoder.finish(&mut shown);
    assert_eq!(shown.gaps, [Gap::Overload]);
    assert!(shown.times.len() < 20_000 && shown.times.iter().all(|(frame, time)| frame.0 == time.0));
    assert!(shown.machine.iter().all(|(frame, snapshot)| truth[frame] == *snapshot));
    assert_eq!(shown.machine.last_key_value(), truth.last_key_value());
}
