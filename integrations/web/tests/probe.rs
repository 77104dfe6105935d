//! Scenarios for `run.mjs` that the brawler does not reach.

#![expect(unsafe_code, reason = "`no_mangle` is how a module exports a function")]

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use statescope_core::{Chart, Code, Machine, State, ms};
use statescope_recorder::live::{Access, LinkEvent};
use statescope_recorder::{Dumps, Error, Options, Recorder, Serve};

/// Its queue is the smallest that there is.
static RECORDER: LazyLock<Recorder> =
    LazyLock::new(|| Recorder::with(Options { queue_bytes: 0, ..Options::default() }));
static DUMP: OnceLock<Vec<u8>> = OnceLock::new();

fn lamp() -> Arc<Chart> {
    let states = [State::new("Off").after(ms(10), "On"), State::new("On").after(ms(10), "Off")];
    State::new("Lamp").initial("Off").states(states).build().unwrap()
}

/// Each frame writes several times what the queue holds.
#[unsafe(no_mangle)]
pub extern "C" fn crowd() {
    let chart = lamp();
    let mut lamps: Vec<_> = (0..5000).map(|_| Machine::new(&chart).observed(RECORDER.tap("lamp"))).collect();
    for _ in 0..10 {
        RECORDER.frame(ms(10));
        lamps.iter_mut().for_each(|lamp| lamp.tick(ms(10), &mut ()));
    }
    assert_eq!(RECORDER.stats().unwrap().gaps, 0);
    assert_eq!(RECORDER.last_transitions(1)[0].frame.0, 10);
}

#[unsafe(no_mangle)]
pub extern "C" fn crash() {
    std::panic::set_hook(Box::new(|panic| RECORDER.note(panic.payload_as_str().unwrap_or_default())));
    let program = Code::<()>::new().enter("On", |_, _| panic!("the bulb blew")).bind(&lamp()).unwrap();
    RECORDER.frame(ms(10));
    program.spawn().observed(RECORDER.tap("lamp")).tick(ms(10), &mut ());
}

/// What needs a file, a socket or a thread fails, and the ring goes on.
#[unsafe(no_mangle)]
pub extern "C" fn unsupported() {
    assert!(RECORDER.keep_on_disk("traces").is_err() && RECORDER.dump_on(Dumps::into_folder("traces")).is_err());
    assert!(RECORDER.dump("run.sstrace").is_err() && RECORDER.stream_to("run.sstrace").is_err());
    assert!(RECORDER.stream_into(Vec::new()).is_err() && RECORDER.watch_chart("lamp.json").is_err());
    assert!(RECORDER.serve(Serve::default()).is_err() && !RECORDER.wait_for_debugger(Duration::MAX));
    assert!(matches!(RECORDER.link(Access::Watch).events().try_recv(), Ok(LinkEvent::Disconnected(_))));
    RECORDER.flush().unwrap();

    let closed = Recorder::new();
    let mut unrecorded = Machine::new(&lamp()).observed(closed.tap("unrecorded"));
    closed.close().unwrap();
    closed.frame(ms(10));
    unrecorded.tick(ms(10), &mut ());
    assert!(matches!(closed.stats(), Err(Error::Closed)));

    Machine::new(&lamp()).observed(RECORDER.tap("lamp")).start(&mut ());
}

#[unsafe(no_mangle)]
pub extern "C" fn dump() -> *const u8 {
    let mut bytes = Vec::new();
    RECORDER.dump_into(&mut bytes).unwrap();
    DUMP.get_or_init(|| bytes).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn dump_length() -> usize {
    DUMP.get().map_or(0, Vec::len)
}
