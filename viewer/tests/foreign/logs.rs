//! Logs as games print them, with a pattern or without.

use statescope_analysis::Trace;
use statescope_import::{LogPreview, Pattern, ReadOptions, follow_with};

use crate::commands::run;
use crate::faults::{inputs, is_unknown};
use crate::{Heard, read, read_with, show, transitions, try_read};

fn with_pattern(pattern: &str) -> ReadOptions {
    ReadOptions { pattern: Some(pattern.parse().unwrap()), ..ReadOptions::default() }
}

fn time(trace: &Trace, frame: u64) -> f64 {
    show(trace, "*", frame)["time"].as_f64().unwrap()
}

#[test]
fn common_logs_open_as_they_are() {
    for (name, expected, last_time) in [
        ("plain", ["1 machine: Idle -> Run", "2 machine: Run -> Idle"], None),
        ("prefixed-json", ["1 hero: - -> Idle", "5 hero: Idle -> Run"], None),
        ("seconds", ["1 HFSM: Idle -> Run", "2 HFSM: Run -> Idle"], Some(13.0)),
        ("smach", ["1 machine: WAIT -> DRIVE (go #1)", "2 machine: DRIVE -> WAIT (done #2)"], Some(101.5)),
        ("tagged", ["1 door: shut -> open", "2 door: open -> shut"], None),
    ] {
        let text = std::fs::read_to_string(inputs("logs").join(format!("{name}.log"))).unwrap();
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.trim_end().to_owned(), text] {
            let trace = read(text);
            assert_eq!(transitions(&trace), expected, "{name}");
            assert!(last_time.is_none_or(|last| time(&trace, 2) == last), "{name}");
            assert!(trace.summary.unwrap().starts_with("2 of 2 lines matched"), "{name}");
        }
    }
}

#[test]
fn common_time_stamps_give_the_times() {
    for (first, second, apart) in [
        ("[10:00:00.250] INFO", "[10:00:01.750] WARN", 1.5),
        ("2026-02-28T23:59:59.5Z", "2026-03-02T00:00:00Z", 86_400.5),
        ("2026-01-05 10:00:00,100 - DEBUG -", "2026-01-05 10:00:00,350 - DEBUG -", 0.25),
        ("[2026.01.05-10.00.00:100][ 12]LogTemp: Display:", "[2026.01.05-10.00.02:100][131]LogTemp: Display:", 2.0),
        ("01-05 23:59:59.000  812  840 D", "01-06 00:00:01.000  812  841 D", 2.0),
        ("11:59:59 AM", "12:00:03 PM", 4.0),
        ("[   12.500]", "[  112.500]", 100.0),
        ("[INFO] [1700000000.25]:", "[INFO] [1700000000.75]:", 0.5),
        ("10:00:00 t=3", "10:00:00 t=4.5", 1.5),
        ("(120ms) \u{1b}[32m", "(370ms) \u{1b}[31m", 0.25),
    ] {
        let trace = read(format!("{first} hero: Idle -> Run\n{second} hero: Run -> Idle\n"));
        assert_eq!(transitions(&trace), ["1 hero: Idle -> Run", "2 hero: Run -> Idle"], "{first}");
        assert!((time(&trace, 2) - time(&trace, 1) - apart).abs() < 1e-6, "{first}");
    }
}

#[test]
fn numbered_machines_are_told_apart_even_with_one_line() {
    for [first, second] in [["Enemy (1)", "Enemy (2)"], ["Goblin 1", "Goblin 2"], ["goblin_1", "goblin_2"]] {
        let trace = read(format!("{first}: Idle -> Chase\n{second}: Idle -> Chase\n{first}: Chase -> Idle\n"));
        assert!(
            trace
                .summary
                .as_ref()
                .unwrap()
                .contains(&format!("3 of 3 lines matched as transitions, of {first}, {second}"))
        );
        assert_eq!((transitions(&trace).len(), trace.warnings()), (3, vec![]));
    }
    assert_eq!(transitions(&read("tick 4: Idle -> Run\ntick 9: Run -> Idle\n")).len(), 2);
    let spaced = try_read("hero: Idle -> Run\nhero: Run -> Heavy Attack\n").unwrap();
    assert!(spaced.warnings().concat().contains("may have a space"));
}

#[test]
fn common_phrases_give_frames_machines_and_events() {
    let trace = read(
        "[frame 10] goblin_1 changed state from 'Idle' to 'Chase'
        [frame 10] goblin_2: Idle --Spotted--> Combat::Chase
        [frame 12] goblin_1: Chase => Attack on InReach
        [frame 12] goblin_1: Attack → Idle (event: Done)
        [frame 30] fsm.cpp:42 goblin_2: Combat::Chase -> Idle\n",
    );
    let expected = [
        "10 goblin_1: Idle -> Chase",
        "10 goblin_2: Idle -> Combat/Chase (Spotted #1)",
        "12 goblin_1: Chase -> Attack (InReach #1)",
        "12 goblin_1: Attack -> Idle (Done #2)",
        "30 goblin_2: Combat/Chase -> Idle",
    ];
    assert_eq!(transitions(&trace), expected);
    assert_eq!(trace.charts().iter().count(), 1);
    assert!(trace.summary.unwrap().starts_with("5 of 5 lines matched as transitions, of goblin_1, goblin_2"));
}

#[test]
fn other_arrows_are_left_out_and_named() {
    let noise = "loading\n".repeat(5_000) + "hp 10 -> 8\nplayer->update()\nmenu -> options -> audio\n";
    let trace = try_read(noise + "door: shut -> open\ncopy save -> backup\ndoor: open -> shut\n").unwrap();
    assert_eq!(transitions(&trace), ["1 door: shut -> open", "2 door: open -> shut"]);
    assert!(matches!(&trace.warnings()[..], [only] if only.starts_with("line 5005: it looks like `From -> To`")));
    assert!(trace.summary.unwrap().starts_with("2 of 5006 lines matched"));

    let lines = "copy a -> b\ncopy b -> c\n".to_owned() + &crate::active("hero", 1, "Idle");
    assert_eq!(transitions(&try_read(lines).unwrap()), ["1 hero: - -> Idle"]);
}

#[test]
fn what_is_ambiguous_is_said_and_not_guessed() {
    let error = try_read("starting\ncopy a -> b\ncopy c -> d\n").unwrap_err();
    assert!(error.contains("line 2: it and 1 more look like") && error.contains("--pattern"), "{error}");

    let numbered = try_read("[1500] A -> B\n[1750] B -> A\n").unwrap();
    assert!(numbered.warnings()[0].starts_with("line 1: its number may be a time in any unit, a frame or an id"));
    assert!(numbered.summary.unwrap().contains("no times"));

    let shared = try_read("A -> B\nB -> C\nA -> B\n").unwrap();
    assert!(shared.warnings()[0].starts_with("line 3: it leaves a state that the log had not entered"));
    assert!(is_unknown(&shared, "machine", 3));
    assert_eq!(transitions(&shared), ["1 machine: A -> B", "2 machine: B -> C", "5 machine: A -> B"]);
}

#[test]
fn json_after_a_prefix_lies_among_other_output() {
    let trace = try_read(
        r#"10:00:00.0 INFO started {"fps": 60}
        10:00:00.5 INFO {"machine": "hero", "active": "Idle"} (trace.gd:12)
        10:00:01.0 INFO {"event": "login"}
        10:00:02.5 INFO {"machine": "hero", "active": "Run", "vars": {"speed": NaN}}
        10:00:03.0 INFO {"machine": "hero", "active": "Ro
        10:00:04.0 INFO {"machine": "hero", "active": "Idle"}
        bye"#,
    )
    .unwrap();
    assert_eq!(transitions(&trace), ["0 hero: - -> Idle", "1 hero: Idle -> Run"]);
    assert_eq!(time(&trace, 2), 3.5);
    assert!(matches!(&trace.warnings()[..], [only] if only.starts_with("line 5: ")), "{:?}", trace.warnings());
    assert_eq!(trace.summary.unwrap(), "3 of 7 lines matched as JSON after a prefix");
}

const ENTERS: &str = r"#(?<frame>\d+) (?<time>\S+) (?<machine>\w+) enters (?<to>\w+)(?: by (?<event>\w+))?";
const ENTRIES: &str = "boot\n#4 0.5 hero enters 1\n#4 0.5 bat enters Fly\n#9 1500ms hero enters 2 by Go\n";

#[test]
fn a_pattern_reads_any_other_log() {
    let trace = read_with(ENTRIES, &with_pattern(ENTERS)).unwrap();
    assert_eq!(transitions(&trace), ["4 hero: - -> 1", "4 bat: - -> Fly", "9 hero: 1 -> 2 (Go #1)"]);
    assert_eq!((time(&trace, 9), trace.warnings().len()), (1.5, 0));
    assert_eq!(trace.summary.unwrap(), "3 of 4 lines matched as transitions, of hero, bat");

    let stamped = read_with("10:00:00 in A\n10:00:02 in B\n", &with_pattern(r"in (?<to>\w+)")).unwrap();
    assert_eq!(time(&stamped, 1), 2.0);
    let odd = read_with("#1 noon hero enters A\n", &with_pattern(ENTERS)).unwrap();
    assert_eq!(odd.warnings(), ["line 1: its `time` is neither seconds nor a time of day"]);
}

#[test]
fn a_bad_pattern_says_what_is_wrong() {
    let why = |pattern: &str| pattern.parse::<Pattern>().unwrap_err().message;
    assert!(why("(?<to>").contains("unclosed group"));
    assert!(why(r"enters (\w+)").starts_with("the pattern has no group `to`"));
    assert!(why("(?<to>a)(?<form>b)").ends_with("did you mean `from`?"));
    assert_eq!(read_with("a\n", &with_pattern("(?<to>b)")).unwrap_err(), "the pattern `(?<to>b)` matches no line");
}

#[test]
fn a_preview_says_how_each_line_is_read() {
    let preview = LogPreview::of(ENTRIES.as_bytes(), Some(&ENTERS.parse().unwrap()));
    let meanings: Vec<_> = preview.lines.iter().map(|line| line.meaning.as_deref()).collect();
    assert_eq!([meanings[0], meanings[3]], [None, Some("hero: … -> 2 on Go, frame 9, 1.5 s")]);
    assert!(preview.summary.starts_with("3 of 4 lines"));
}

#[test]
fn a_followed_log_is_read_once_its_lines_follow_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.log");
    std::fs::write(&path, "door: a -> b\ndoor: b -> c\nlamp: off -> on\n").unwrap();
    let (feed, mut heard) = (follow_with(&path, ReadOptions::default()), Heard::default());
    heard.until(&feed, |heard| heard.count() == 2 && heard.status.contains("2 of 3 lines matched"));
    let mut file = std::fs::OpenOptions::new().append(true).open(&path).unwrap();
    std::io::Write::write_all(&mut file, b"lamp: on -> off\n").unwrap();
    heard.until(&feed, |heard| heard.count() == 4);
    assert_eq!(heard.transitions()[0][2..], ["4 lamp: off -> on", "5 lamp: on -> off"]);
}

#[test]
fn commands_take_a_pattern_and_count_its_matches() {
    let (status, text) = run(&inputs("logs"), r"log tagged.log --pattern ->\s(?<to>open)");
    assert!(status == 0 && text.contains("machine: - -> open") && text.contains("1 of 2 lines matched"), "{text}");
    let (status, text) = run(&inputs("logs"), "stats tagged.log --pattern open");
    assert!(status == 2 && text.contains("no group `to`"), "{text}");
}

#[test]
fn any_mix_of_a_logs_pieces_gives_a_trace_or_an_error() {
    let pieces: Vec<&str> =
        "A|B|A/B|跳| -> |-->| → |[HFSM]|\n|\n|\n|\r| @ |1.5|99999999999999999999|18446744073709551615|ms| |\
        [|]|frame |t=|23:59:59|9999-99-99 |2026-01-01 |'|:| on |state from | to |\u{1b}[0m|{\"active\":\"A\"}|{\"|.|\0"
            .split('|')
            .collect();
    let pattern = with_pattern(r"(?<frame>\d*)(?<time>[^A]*)(?<from>A)?.*?(?<to>[B/].*)");
    for seed in 0..2_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let start = rng.choice(["", "A -> B\nB -> A\n", "[HFSM] A -> B @ 1\n"]).unwrap().to_owned();
        let text = start + &(0..60).map(|_| *rng.choice(&pieces).unwrap()).collect::<String>();
        for options in [&ReadOptions::default(), &pattern] {
            LogPreview::of(text.as_bytes(), options.pattern.as_ref());
            if let Ok(trace) = read_with(&text, options) {
                transitions(&trace);
                assert!(trace.warnings().iter().all(|warning| !warning.contains("cannot be built")), "{text:?}");
            }
        }
    }
}
