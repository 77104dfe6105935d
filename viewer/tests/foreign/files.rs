//! Files as people really produce them.

use statescope_analysis::Trace;

use crate::{active, read, sample, transitions, try_read};

pub fn twin(trace: &Trace) -> String {
    let mut text = Vec::new();
    trace.write_twin(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// One of each text format, with names that need more than ASCII.
fn clean_files() -> [String; 4] {
    let tiers = crate::tiers::manual().replace("Roll", "翻滚𝄞");
    [twin(&read(&tiers)), tiers, crate::xstate::door(), crate::console::LOG.to_owned()]
}

#[test]
fn encodings_line_ends_and_blank_lines_change_nothing() {
    for clean in clean_files() {
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
        let variants: [Vec<u8>; 8] = [
            windows.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            format!("\n \n{}", clean.replace('\n', " \n\t\n  ")).into(),
            clean.trim_end().into(),
            format!("[\n{}]\n", clean.replace("}\n", "},\n")).into(),
            clean.replace("}\n", ",\"unknown\":{\"active\":[1]}}\n").into(),
            [clean.as_bytes(), &[0; 100]].concat(),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(twin(&read(variant)), twin(&read(&clean)), "variant {index} of {clean}");
        }
    }
}

#[test]
fn a_last_line_cut_by_a_crash_costs_only_itself() {
    for clean in clean_files() {
        let start = clean.trim_end().rfind('\n').unwrap() + 1;
        let whole = transitions(&try_read(&clean[..start]).unwrap());
        for end in start..clean.trim_end().len() {
            let trace = try_read(&clean.as_bytes()[..end]).unwrap();
            assert_eq!(transitions(&trace), whole, "{}", String::from_utf8_lossy(&clean.as_bytes()[start..end]));
        }
    }
}

#[test]
fn lines_of_different_machines_may_be_out_of_order() {
    let line = |machine, frame: u64| active(machine, frame, ["A", "B"][frame as usize % 2]);
    let ordered: String = (0..300).flat_map(|frame| [line("a", frame), line("b", frame)]).collect();
    let in_turns: String = (0..60)
        .flat_map(|turn| ["a", "b"].into_iter().flat_map(move |name| (0..5).map(move |n| line(name, 5 * turn + n))))
        .collect();
    let apart: String = ["a", "b"].into_iter().flat_map(|name| (0..300).map(move |frame| line(name, frame))).collect();
    assert_eq!(twin(&read(in_turns)), twin(&read(&ordered)));
    assert_eq!(twin(&read(apart)), twin(&read(&ordered)));
}

#[test]
fn a_malformed_line_is_reported_with_its_number_and_the_rest_loads() {
    let bad = ["Loading...", r#"{"machine": "m", "frame": -1, "active": "X"}"#, r#"{"event": "E", "status": "eaten"}"#];
    let text = format!("{}\n{}\n{}\n{}\n{}{{\"mach", bad[0], active("m", 1, "A"), bad[1], bad[2], active("m", 2, "B"));
    let trace = try_read(text).unwrap();
    assert_eq!(transitions(&trace), ["1 m: - -> A"]);
    assert_eq!((crate::show(&trace, "m", 2)["active"][0].as_str(), trace.is_closed()), (Some("B"), false));
    let starts = [
        "line 1: expected value",
        "line 4: `frame` must be a whole number",
        "line 5: `status` must be",
        "line 7: it is cut",
        "the recording was not closed",
    ];
    assert_eq!(trace.warnings().len(), starts.len());
    trace.warnings().iter().zip(starts).for_each(|(warning, start)| assert!(warning.starts_with(start), "{warning}"));
}

#[test]
fn numbers_stay_right_in_a_file_that_is_parsed_on_many_cores() {
    let line =
        |frame| if frame == 44_443 { "oops\n".to_owned() } else { active("m", frame, ["A", "B"][frame as usize % 2]) };
    let trace = try_read((0..80_000).map(line).collect::<String>()).unwrap();
    assert_eq!(trace.warnings(), ["line 44444: expected value at column 1"]);
    assert_eq!(transitions(&trace).len(), 80_000 - 2);
}

#[test]
fn a_line_past_the_limit_is_a_gap() {
    let trace = try_read([active("m", 1, "A"), "x".repeat(65 << 20) + "\n", active("m", 2, "B")].concat()).unwrap();
    assert_eq!(
        (transitions(&trace).len(), trace.warnings()),
        (1, vec!["line 2: it is longer than the limit of 64 MiB".to_owned()])
    );
}

#[test]
fn text_in_an_old_code_page_is_not_misread_in_silence() {
    let trace = try_read(b"{\"active\": \"Idle\"}\n{\"active\": \"Caf\xe9\"}\n").unwrap();
    assert!(trace.warnings()[0].starts_with("line 2: it is not UTF-8"));
}

#[test]
fn what_is_no_trace_says_why() {
    let why = |bytes: &[u8]| try_read(bytes).unwrap_err();
    assert_eq!(why(b""), "the file is empty");
    assert!(why(b"hello\nworld\n").starts_with("this is not a Statescope trace\nhelp:"));
    assert!(why(b"{\n  \"active\": \"A\"\n}\n").contains("line 1: expected one JSON object a line"));
    assert!(why(b"{\"machine\": \"m\", \"state\": \"A\"}\n").contains("line 1: it has neither `active`"));
    assert!(why(&active("m", 1, "A").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).contains("UTF-16"));
    let two = [active("m", 1, "A"), active("m", 2, "B")].concat();
    assert!(why(two.replace('\n', "\r").as_bytes()).contains("end in CR alone"));
    assert!(why(format!("[{}]", two.trim_end().replace('\n', ",")).as_bytes()).contains("one JSON list"));
    assert!(why(&std::fs::read(sample("clean.expect.json")).unwrap()).starts_with("this is not a Statescope trace"));
    let endless = Trace::read(std::io::repeat(0), 0, &Default::default());
    assert!(endless.unwrap_err().message.starts_with("this is not a Statescope trace"));
}

#[test]
fn a_binary_trace_with_a_damaged_start_is_still_one() {
    let mut bytes = std::fs::read(sample("clean.sstrace")).unwrap();
    let whole = transitions(&read(&bytes));
    bytes[..4].copy_from_slice(b"{\"a\n");
    assert_eq!(transitions(&try_read(bytes).unwrap()), whole);
}

#[test]
fn an_error_has_a_kind() {
    use statescope_analysis::InputErrorKind::{Empty, Io, NoFrames, UnknownFormat};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    assert_eq!(Trace::open(&path).unwrap_err().kind, Io(std::io::ErrorKind::NotFound));
    for (text, kind) in [("", Empty), ("hello\n", UnknownFormat), ("{\"statescope\":2}\n", NoFrames)] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(Trace::open(&path).unwrap_err().kind, kind);
    }
}
