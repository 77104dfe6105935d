//! Replaying what was recorded gives the machines that were recorded.

use std::collections::BTreeMap;

use statescope_core::{Machine, Record};
use statescope_recorder::{Options, Recorder};

use crate::random::Case;
use crate::support::{DT, Memory, Trace, dump, lossless, states};

const INPUTS: usize = 90;

#[test]
fn replay_gives_every_machine_at_every_frame() {
    let runs = std::env::var("STATESCOPE_CASES").map_or(50, |count| count.parse().unwrap());
    for run in 0..runs {
        // A small ring makes small segments, so keyframes meet machines in every kind of state.
        let recorder = Recorder::with(Options { lossless: true, ring_bytes: 1, queue_bytes: 1, ..Options::default() });
        let (file, mut rng, mut truth) = (Memory::default(), fastrand::Rng::with_seed(run), BTreeMap::new());
        recorder.stream_into(file.clone()).unwrap();
        let cases: Vec<Case> = (0..4).map(|index| Case::new(4 * run + index, INPUTS)).collect();
        let spawn = |case: &Case| Machine::new(&case.chart).observed(recorder.tap("subject"));
        let mut machines: Vec<_> = cases.iter().map(|case| (spawn(case), case.inputs.iter(), case)).collect();
        let mut saved: Vec<_> = machines.iter().map(|(machine, ..)| machine.snapshot()).collect();

        while machines.iter().any(|(_, inputs, _)| inputs.len() > 0) {
            recorder.frame(DT);
            for _ in 0..rng.usize(..10) {
                let index = rng.usize(..machines.len());
                let (machine, inputs, case) = &mut machines[index];
                match rng.u8(..100) {
                    0 => *machine = spawn(case),
                    1 => machine.restore(&saved[index]).unwrap(),
                    2..6 => saved[index] = machine.snapshot(),
                    _ => {
                        if let Some(input) = inputs.next() {
                            input.apply(machine, &mut { case.host });
                        }
                    }
                }
            }
            truth.insert(recorder.current_frame(), states(machines.iter().map(|(machine, ..)| machine)));
        }
        recorder.close().unwrap();

        let trace = Trace::read(&file.bytes());
        assert!(trace.is_closed && trace.gaps.is_empty() && trace.damage.is_empty(), "run {run}");
        truth.iter().for_each(|(frame, machines)| assert_eq!(&trace.frames[frame], machines, "run {run}, {frame:?}"));
    }
}

#[test]
fn the_trace_holds_exactly_the_records_that_were_made() {
    for seed in 0..100 {
        let (case, recorder) = (Case::new(seed, INPUTS), lossless());
        let mut recorded = Machine::new(&case.chart).observed(recorder.tap("subject"));
        let mut plain = Machine::new(&case.chart).observed(Vec::<Record>::new());
        let mut made = Vec::new();
        for input in &case.inputs {
            recorder.frame(DT);
            input.apply(&mut recorded, &mut { case.host });
            input.apply(&mut plain, &mut { case.host });
            let (frame, id) = (recorder.current_frame(), recorded.observer().id().unwrap());
            made.extend(plain.observer_mut().drain(..).map(|record| (frame, id, record)));
        }
        assert_eq!(Trace::read(&dump(&recorder)).records, made, "seed {seed}");
    }
}
