use std::path::Path;

use statescope_analysis::chart_text::mermaid;
use statescope_analysis::stage::open_chart;
use statescope_core::def::ChartDef;
use statescope_core::file::ChartFile;
use statescope_core::{Chart, Depth, State, ms, stay, to};
use statescope_import::charts::ChartFormat;

use crate::{assert_warns, first_states, input, read, rules, steps};

fn diagram(body: &str) -> Result<ChartFile, String> {
    read(ChartFormat::Mermaid, &format!("stateDiagram-v2\n{}", body.replace(" | ", "\n")))
}

#[test]
fn labels_are_events_guards_timers_and_actions() {
    let file = open_chart(&input("mermaid/shop.mmd")).unwrap();
    assert_eq!(file.drawing().name(), "Shop");
    let expected = [
        "Browsing -> At the \"counter\" on Buy, Sell",
        "Browsing -> End on Leave",
        "At the \"counter\" -> CanPay on Pay [item != '']",
        "At the \"counter\" -> Browsing after 1500 ms",
        "CanPay -> Browsing always",
        "CanPay -> Paying always [gold >= 10]",
        "Counting -> Counted when the clerk is ready",
        "Wrapping -> Wrapped on to Wrapped",
        "Paying -> Browsing on done",
    ];
    assert_eq!(rules(file.drawing()), expected);
    assert_warns(&file, "`the clerk is ready` is taken for a guard in code");
    assert_warns(&file, "an arrow with no label");
    let chart = file.drawing();
    assert_eq!(chart.vars().map(|var| chart.var_name(var)).collect::<Vec<_>>(), ["item", "gold"]);
}

#[test]
fn choices_regions_and_final_states_run() {
    let file = open_chart(&input("mermaid/shop.mmd")).unwrap();
    let script = "set item sword; set gold 10; dispatch Buy; dispatch Pay; set the clerk is ready true; tick 1; dispatch to Wrapped";
    let expected = [
        "-Browsing !ring bell +At the \"counter\"",
        "-At the \"counter\" +CanPay -CanPay +Paying +Region 1 +Counting +Region 2 +Wrapping",
        "-Counting +Counted",
        "-Wrapping +Wrapped -Wrapped -Region 2 -Counted -Region 1 -Paying +Browsing",
    ];
    assert_eq!(steps(&file, script), expected);
    assert!(steps(&file, "set item sword; dispatch Sell; dispatch Pay")[1].ends_with("-CanPay +Browsing"));
}

#[test]
fn a_diagram_is_found_in_markdown() {
    let page = "# Door\n```mermaid\nflowchart TD\n```\n```mermaid\nstateDiagram\n[*] --> Shut\n```\nA --> B\n";
    let file = read(ChartFormat::Mermaid, page).unwrap();
    assert_eq!((first_states(&file), file.drawing().states().len()), (vec!["Shut".to_owned()], 2));
}

#[test]
fn a_fork_is_drawn_and_not_run() {
    let file = diagram("state Split <<fork>> | [*] --> Split | Split --> A | Split --> B").unwrap();
    assert_eq!(file.drawing().rules().len(), 2);
    assert!(file.runnable().unwrap_err().to_string().starts_with("line 2, column 1: Split: a fork cannot be run"));
}

#[test]
fn mistakes_name_their_line() {
    let cases = [
        ("A --> B | state C {", "line 3, column 1: the `{` of this state is never closed"),
        ("A -> B", "line 2, column 1: this is no statement"),
        ("A -->", "line 2, column 1: a state's id is missing"),
        ("}", "line 2, column 1: `}` is outside"),
        ("note left of A | text", "line 2, column 1: `end note` is missing"),
        ("state A { B } | state B { A }", "line 2, column 1: A is in a state that is inside itself"),
        ("A | %% statescope {\"state\":[7,{}]}", "line 3, column 1: this comment is about s7"),
        (&"state A { | ".repeat(200), "line 102, column 1: too many levels"),
    ];
    for (body, expected) in cases {
        let error = diagram(body).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

/// The definition without what only says where and in which order things were first mentioned.
fn meaning(chart: &Chart) -> ChartDef {
    let mut def = chart.to_def();
    def.states.iter_mut().for_each(|state| state.position = None);
    def.rules.iter_mut().for_each(|rule| rule.position = None);
    def.events.sort_by(|a, b| a.name.cmp(&b.name));
    def.symbols.sort();
    def.states[0].id.take_if(|id| id == "(machine)");
    // The root's done event is named after that id.
    def.events
        .retain(|event| !["(machine)", chart.name()].map(|root| format!("done.state.{root}")).contains(&event.name));
    def
}

#[track_caller]
fn assert_round_trip(chart: &Chart) {
    let text = mermaid(chart);
    let file = read(ChartFormat::Mermaid, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(meaning(&file.runnable().unwrap()), meaning(chart), "{text}");
    assert_eq!(file.warnings, []);
}

#[test]
fn the_projects_charts_come_back_from_mermaid_unchanged() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = ["core/tests/files/engines", "recorder/examples/brawler"].map(|folder| repository.join(folder));
    let files = folders.iter().flat_map(|folder| std::fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let others = ["unity/knight.controller", "godot/guard.tscn", "godot/turret.tscn"].map(input);
    let files =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "json" || extension == "scxml"));
    let open = |path: std::path::PathBuf| open_chart(&path).unwrap_or_else(|error| panic!("{error}"));
    let mut charts: Vec<_> = files.chain(others).map(open).collect();
    for case in std::fs::read_dir(repository.join("core/tests/files/cases")).unwrap() {
        let case: serde_json::Value = serde_json::from_slice(&std::fs::read(case.unwrap().path()).unwrap()).unwrap();
        charts.push(ChartFile::from_json(&case["chart"].to_string()).unwrap());
    }
    assert!(charts.len() > 50);
    for file in charts {
        assert_round_trip(file.drawing());
    }
}

#[test]
fn names_that_look_like_syntax_come_back_unchanged() {
    let names = [
        "done",
        "always",
        "after 3 ms",
        "a, b",
        "x [y] / z",
        "a != b",
        " <br> ",
        "direction LR",
        "%%{init}%%",
        "#35;",
        "é\n",
    ];
    for name in names {
        let inner = [State::history("H", Depth::Deep), State::new(name).id("odd").entry(name), State::finish("F")];
        let parent = State::new("P").on(name, to("#odd").guard(format!("word == '{name}'"))).on_done("Q").states(inner);
        let other = State::new("Q").after(ms(1), "P.H").on(name, stay().run(name));
        assert_round_trip(&State::new(name).var("word", name).initial("P").states([parent, other]).build().unwrap());
    }
}

#[test]
fn a_rule_with_several_targets_and_a_parallel_root_come_back_unchanged() {
    let region = |name| State::new(name).initial("A").states([State::new("A"), State::new("B")]);
    let chart = State::parallel("Both").on("Go", to(".L.B").and(".R.B").priority(2)).states([region("L"), region("R")]);
    assert_round_trip(&chart.build().unwrap());
}
