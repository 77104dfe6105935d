//! Each sort of mistake has a kind that callers can match.

use statescope_core::ProblemKind::{Invalid, OverLimit, Syntax, UnknownName, Unsupported, WrongType};
use statescope_core::file::{ChartFile, Script};
use statescope_core::{State, to};

#[test]
fn a_files_problems_have_kinds() {
    for (text, kind) in [
        ("", Syntax),
        ("{", Syntax),
        (r#"{"states": {}, "states": {}}"#, Syntax),
        (r#"{"states": 1}"#, WrongType),
        (r#"{"states": {"A": {"on": {"E": "B"}}}}"#, UnknownName),
        (r#"{"states": {"A": {"activities": ["beep"]}}}"#, Unsupported),
        (r#"{"states": {"A": {"context": {}}}}"#, Invalid),
        (&"[".repeat(10_000), OverLimit),
        ("<scxml>", Syntax),
        ("<scxml><state><transition target='b'/></state></scxml>", UnknownName),
        ("<scxml><script>go()</script><state/></scxml>", Unsupported),
        ("<!DOCTYPE a [<!ENTITY b 'c'>]><scxml/>", Unsupported),
    ] {
        let file = if text.starts_with('<') { ChartFile::from_scxml(text) } else { ChartFile::from_json(text) };
        assert_eq!(file.and_then(|file| file.runnable()).unwrap_err().0[0].kind, kind, "{text}");
    }
}

#[test]
fn an_expressions_problems_have_kinds() {
    for (guard, kind) in [
        ("hp >", Syntax),
        ("hp = 1", Syntax),
        ("(hp > 1", Syntax),
        ("hp > 1s", Syntax),
        ("hp", WrongType),
        ("mp > 1", UnknownName),
        ("In('Nope')", UnknownName),
        ("event.x > 1", UnknownName),
        (&"1 + ".repeat(1000), OverLimit),
    ] {
        let chart = State::new("R").var("hp", 1).states([State::new("A").on("E", to("A").guard(guard))]);
        assert_eq!(chart.build().unwrap_err().0[0].kind, kind, "{guard}");
    }
}

#[test]
fn a_scripts_problems_have_kinds() {
    let a = State::new("A").on("E", to("A").guard("ready"));
    let chart = State::new("R").var("hp", 1).code_guard("ready").states([a]).build().unwrap();
    for (line, kind) in [
        ("tick", Syntax),
        ("tick soon", Syntax),
        ("set hp 'x", Syntax),
        ("set hp true", WrongType),
        ("set ready 1", WrongType),
        ("set mp 1", UnknownName),
        ("jump", UnknownName),
    ] {
        assert_eq!(Script::parse(line, &chart).unwrap_err().0[0].kind, kind, "{line}");
    }
}
