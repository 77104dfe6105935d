use statescope_core::file::{ChartFile, MAX_BYTES};
use statescope_core::{BuildError, limits};

use crate::{assert_says, run};

type Loaded = Result<ChartFile, BuildError>;

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

fn deep(depth: usize) -> [Loaded; 2] {
    let json = nest(r#"{"initial": "s", "states": {"s": "#, "{}", "}}", depth);
    let scxml = format!("<scxml>{}</scxml>", nest("<state>", "", "</state>", depth));
    [ChartFile::from_json(&json), ChartFile::from_scxml(&scxml)]
}

/// A ring of states, all on one line.
fn wide(count: usize) -> [Loaded; 2] {
    let each = |state: fn(usize, usize) -> String| (0..count).map(|n| state(n, (n + 1) % count)).collect::<String>();
    let json = each(|n, next| format!(r#""é{n}": {{"on": {{"Next": {{"target": "é{next}", "guard": "1 > 0"}}}}}},"#));
    let scxml = each(|n, next| format!("<state id='é{n}'><transition event='Next' target='é{next}'/></state>"));
    [
        ChartFile::from_json(&format!(r#"{{"initial": "é0", "states": {{{json}}}}}"#)),
        ChartFile::from_scxml(&format!("<scxml>{scxml}</scxml>")),
    ]
}

#[test]
fn the_deepest_chart_runs_and_a_deeper_one_is_refused() {
    for file in deep(limits::DEPTH) {
        assert_eq!(run(&file.unwrap(), "")[0].steps.len(), limits::DEPTH);
    }
    for file in deep(limits::DEPTH + 1).into_iter().chain(deep(100_000)) {
        assert_says(&file.unwrap_err().0, &["too many levels"]);
    }
}

#[test]
fn ten_thousand_states_run_and_too_many_are_refused() {
    for file in wide(10_000) {
        let frames = run(&file.unwrap(), &"dispatch Next\n".repeat(9_999));
        assert_eq!(frames[9_999].active, ["é9999"]);
    }
    for file in wide(limits::STATES) {
        assert_says(&file.unwrap_err().0, &["too many states"]);
    }
}

#[test]
fn deep_actions_and_long_expressions_are_refused() {
    let json = |a: &str| ChartFile::from_json(&format!(r#"{{"states": {{"A": {a}}}}}"#));
    let ifs = nest(r#"{"if": "true", "then": "#, "[]", "}", 400);
    assert_says(&json(&format!(r#"{{"entry": {ifs}}}"#)).unwrap_err().0, &["too many `if` actions"]);
    let tree = nest(r#"{"invert": "#, r#""task""#, "}", 400);
    assert_says(&json(&format!(r#"{{"tree": {tree}}}"#)).unwrap_err().0, &["too many levels"]);
    let ifs = nest("<if cond='true'>", "", "</if>", 100_000);
    let scxml = ChartFile::from_scxml(&format!("<scxml><state><onentry>{ifs}</onentry></state></scxml>"));
    assert_says(&scxml.unwrap_err().0, &["too many <if> elements"]);
    let file = json(&format!(r#"{{"lock": "{}"}}"#, nest("(", "true", ")", 100_000))).unwrap();
    assert_says(&file.unsupported, &["too many parts in an expression"]);
}

#[test]
fn a_huge_file_is_refused() {
    assert_says(&ChartFile::from_json(&" ".repeat(MAX_BYTES + 1)).unwrap_err().0, &["the limit is 64 MiB"]);
}

#[test]
fn damaged_files_never_panic() {
    let json = r##"{"id":"é","context":{"n":0,"m":null},"global":{"event":"x","target":".B"},"states":{"A":{"defer":{"y":5},
        "after":{"5":{"push":"#é.B","guard":"n<1&&In('A')","actions":[{"set":{"m":"n/2"}},{"if":"g","then":{"raise":"x"}}]}}},
        "B":{"type":"parallel","on":{"*":{"pop":true,"guard":"event.a==n"}},"states":{"C":{"tree":{"repeat":2,"do":"t"}}}}}}"##;
    let scxml = r#"<scxml binding="late"><state id="é" initial="h"><datamodel><data id="n" expr="1"/></datamodel>
        <history id="h"><transition target="b"/></history><final id="b"/><transition event="a.* b" cond="n>0" target="é">
        <if cond="n==1"><send event="a" delay="1s"/><else/><assign location="n" expr="n/2"/></if></transition></state></scxml>"#;
    let mut random = fastrand::Rng::with_seed(1);
    for (text, load) in [(json, ChartFile::from_json as fn(&str) -> Loaded), (scxml, ChartFile::from_scxml)] {
        load(text).unwrap().runnable().unwrap();
        for _ in 0..3_000 {
            let mut chars: Vec<char> = text.chars().collect();
            let (at, other) = (random.usize(..chars.len()), random.usize(..chars.len()));
            match random.u8(..3) {
                0 => chars[at] = chars[other],
                1 => drop(chars.drain(at..chars.len().min(at + other % 12))),
                _ => chars.truncate(at),
            }
            let problems = match load(&chars.iter().collect::<String>()) {
                Ok(file) => [file.warnings, file.unsupported].concat(),
                Err(error) => error.0,
            };
            assert!(problems.iter().all(|problem| problem.position.is_some()), "{problems:?}");
        }
    }
}
