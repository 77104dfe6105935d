//! What the ring keeps, and what keeping it costs the game.

use statescope_core::{Machine, Nanos, State, ms};
use statescope_recorder::{Options, Recorder, Tap};
use statescope_trace::Frame;

use crate::game::{DT, Game, chart};
use crate::support::{Memory, Trace, dump, lossless, states};

const RING: usize = 64 << 10;

fn small() -> Recorder {
    Recorder::with(Options { ring_bytes: RING, lossless: true, ..Options::default() })
}

#[test]
fn a_ring_that_has_wrapped_many_times_opens_complete() {
    let recorder = small();
    let statue = State::new("雕像").var("age", 7).initial("Still").states([State::new("Still")]).build().unwrap();
    let mut idle = Machine::new(&statue).observed(recorder.tap("雕像"));
    idle.start(&mut ());
    let mut game = Game::new(&recorder, 4);
    game.play(20_000);

    let trace = Trace::read(&dump(&recorder));
    assert!(trace.frames.keys().next() > Some(&Frame(18_000)) && trace.gaps.is_empty() && trace.damage.is_empty());
    assert_eq!(trace.names.values().collect::<Vec<_>>(), ["雕像", "guard-0", "guard-1", "guard-2", "guard-3"]);
    assert_eq!(trace.frames[&Frame(20_000)], states(game.guards.iter().chain([&idle])));
    assert!(trace.frames.values().all(|machines| machines.len() == 5));
}

#[test]
fn the_ring_stays_within_its_size_while_machines_and_charts_come_and_go() {
    for (is_framed, flush_every) in [(true, 7), (false, 7), (true, 1000)] {
        let (recorder, mut most) = (small(), 0);
        for round in 0..3000 {
            if is_framed {
                recorder.frame(DT);
            }
            Machine::new(&chart()).observed(recorder.tap(format!("spark-{round}"))).tick(DT, &mut ());
            if round % flush_every == 0 {
                recorder.flush().unwrap();
                most = most.max(recorder.stats().unwrap().ring_bytes);
            }
        }
        let bytes = dump(&recorder);
        assert!((RING / 2..=RING).contains(&most), "{most}");
        assert_eq!(Trace::read(&bytes).names.values().next_back().unwrap(), "spark-2999");
    }
}

#[test]
fn the_last_transitions_have_time_and_cause() {
    let recorder = Recorder::new();
    let mut game = Game::new(&recorder, 2);
    game.play(6);
    game.guards[1].send_with("Damage", &[("amount", 100.into())]).unwrap();
    game.play(2);
    let lines = |transitions: Vec<_>| transitions.iter().map(ToString::to_string).collect::<Vec<_>>();
    let expected = [
        "     0     0.000s  guard-1: - -> Alive/Rest  (start)",
        "     5     0.080s  guard-1: Alive/Rest -> Alive/Walk  (after 80 ms, a rule of Rest)",
        "     7     0.112s  guard-1: Alive/Walk -> Dead  (hp <= 0, a rule of Alive)",
    ];
    assert_eq!(lines(recorder.last_transitions_of("guard-1", 100)), expected);
    assert_eq!(lines(recorder.last_transitions(2)), expected[1..]);
    assert!(recorder.last_transitions(0).is_empty() && recorder.last_transitions_of("nobody", 5).is_empty());
}

#[test]
fn the_last_transitions_reach_back_through_segments() {
    let recorder = small();
    Game::new(&recorder, 2).play(1500);
    let frames: Vec<_> = recorder.last_transitions_of("guard-0", 100).iter().map(|one| one.frame.0).collect();
    assert_eq!(frames, (751..=1500).filter(|frame| matches!(frame % 15, 0 | 5)).collect::<Vec<_>>());
}

#[test]
fn the_game_names_the_time() {
    let recorder = Recorder::new();
    recorder.frame(ms(10));
    recorder.frame_at(ms(500));
    recorder.frame(ms(20));
    recorder.frame_at(ms(3));
    recorder.frame_at(ms(1));
    recorder.frame_at(ms(31));
    let trace = Trace::read(&dump(&recorder));
    assert!(trace.times.values().copied().eq([0, 10, 500, 520, 540, 560, 590].map(|millis| Nanos::from(ms(millis)))));
    assert_eq!(trace.notes(), [(4, "the game's clock went back from 0.520 s to 0.003 s; the trace's time runs on")]);
}

#[test]
fn a_stay_keeps_its_length_when_the_games_clock_starts_again() {
    let recorder = Recorder::new();
    for frame in (0..600).chain(0..600) {
        recorder.frame_at(frame * DT);
    }
    let times = Trace::read(&dump(&recorder)).times;
    assert_eq!(times[&Frame(900)] - times[&Frame(300)], Nanos::from(600 * DT));
}

#[test]
fn the_ring_stays_within_its_size_in_a_frame_that_never_ends() {
    let (recorder, mut rng) = (small(), fastrand::Rng::with_seed(1));
    let (mut game, mut most) = (Game::new(&recorder, 50), 0);
    for step in 0..300_000 {
        game.guards[step % 50].set_named("noise", rng.i64(..)).unwrap();
        if step % 1000 == 0 {
            most = most.max(recorder.stats().unwrap().ring_bytes);
        }
    }
    assert!((RING / 2..=RING).contains(&most), "{most}");
    assert_eq!(Trace::read(&dump(&recorder)).frames[&Frame(0)], states(&game.guards));
}

#[test]
fn late_symbols_take_their_size_once_in_the_ring_and_in_a_stream() {
    const SYMBOLS: usize = 4000;
    const LENGTH: usize = 200;
    const RING: usize = 2 << 20;
    let (recorder, file) =
        (Recorder::with(Options { ring_bytes: RING, lossless: true, ..Options::default() }), Memory::default());
    recorder.stream_into(file.clone()).unwrap();
    let sign = State::new("Sign").var("text", "").initial("Up").states([State::new("Up")]).build().unwrap();
    let (mut sign, mut rng) = (Machine::new(&sign).observed(recorder.tap("sign")), fastrand::Rng::with_seed(1));
    for symbol in 0..SYMBOLS {
        // A segment for every 18 symbols.
        for _ in 0..100 {
            recorder.frame(DT);
        }
        let text: String = std::iter::repeat_with(|| rng.alphanumeric()).take(LENGTH).collect();
        sign.set_named("text", text).unwrap();
        if symbol % 4 == 0 {
            recorder.flush().unwrap();
            assert!(recorder.stats().unwrap().ring_bytes <= RING);
        }
    }
    let ring = Trace::read(&dump(&recorder));
    assert!(ring.frames.len() > 10_000, "the names have pushed out all but {} frames", ring.frames.len());
    assert_eq!(ring.frames[&ring.last_frame()], states([&sign]));
    recorder.close().unwrap();
    // A file has a second copy of each, against damage.
    assert!(file.bytes().len() < 3 * SYMBOLS * LENGTH, "{}", file.bytes().len());
    assert_eq!(Trace::read(&file.bytes()).frames.last_key_value(), ring.frames.last_key_value());
}

#[test]
fn a_long_note_is_cut_between_characters() {
    let recorder = Recorder::new();
    recorder.note("雕".repeat(1_000_000));
    assert_eq!(Trace::read(&dump(&recorder)).notes(), [(0, &*"雕".repeat(1365))]);
}

#[test]
fn a_steady_frame_allocates_nothing_on_the_game_thread() {
    let recorder = lossless();
    let mut game = Game::new(&recorder, 200);
    game.guards.push(Machine::new(&chart()).observed(Tap::off()));
    game.play(30);
    // Enough to go through every page of the queue.
    assert_eq!(allocation_counter::measure(|| game.play(1000)).count_total, 0);
    assert!(recorder.stats().unwrap().records > 400_000);
}
