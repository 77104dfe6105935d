use statescope_core::file::ChartFile;
use statescope_core::{Machine, Record};

use crate::{assert_says, run, steps};

/// `body` starts on line 2.
fn text(attributes: &str, body: &str) -> String {
    format!("<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" xmlns:qt=\"urn:qt\" {attributes}>\n{body}\n</scxml>")
}

#[track_caller]
fn chart(body: &str) -> ChartFile {
    ChartFile::from_scxml(&text("", body)).unwrap()
}

#[test]
fn mistakes_are_errors_with_their_place() {
    for (body, expected) in [
        (r#"<state id="idle"><transition target="idel"/></state>"#, "line 2, column 18: idle:"),
        (r#"<state id="idle"><transition target="idel"/></state>"#, "did you mean \"idle\"?"),
        (r#"<state id="a"><state id="b"/></state><state id="b"/>"#, "another state has the id \"b\""),
        (r#"<state id="a"><transition cond="1 < 2"/></state>"#, "write `<` as `&lt;`"),
        (r#"<state id="a"><transition cond="a && b"/></state>"#, "`&` as `&amp;`"),
        (r#"<state id="a">"#, "line 3, column 1: this is not valid XML"),
        (r#"<state id="a"><onentry><raise/></onentry></state>"#, "<raise> needs the attribute `event`"),
        (r#"<state id="a"><transition type="intrnal"/></state>"#, "did you mean \"internal\"?"),
        (r#"<state><onexit><if cond="true"><else/><else/></if></onexit></state>"#, "<else> comes after <else>"),
        (r#"<state><onexit><if cond="true"><else><raise event="e"/></else></if></onexit></state>"#, "holds no actions"),
    ] {
        assert_says(&ChartFile::from_scxml(&text("", body)).unwrap_err().0, &[expected]);
    }
    assert_says(&ChartFile::from_scxml("<html/>").unwrap_err().0, &["not <scxml>"]);
    assert_says(&ChartFile::from_scxml("<!DOCTYPE a [<!ENTITY b 'c'>]><scxml/>").unwrap_err().0, &["XML entities"]);
}

#[test]
fn what_cannot_run_is_drawn_and_refused_by_line() {
    for (action, expected) in [
        ("<script>go()</script>", "line 3, column 1: a: <script> cannot be run"),
        (r#"<foreach array="x" item="y"/>"#, "<foreach> cannot be run"),
        ("<qt:beep>twice</qt:beep>", "<beep> cannot be run"),
        (r#"<assign location="x" expr="f(1)"/>"#, "line 3, column 1: a: `x = f(1)`"),
        (r#"<assign location="y" expr="1"/>"#, "no variable named \"y\""),
        (r#"<if cond="typeof x"/>"#, "line 3, column 5: a: the guard `typeof x`"),
        (r##"<send event="e" target="#_parent"/>"##, "<send> to \"#_parent\""),
        (r#"<send event="e" delayexpr="x"/>"#, "`delayexpr` with the expression `x`"),
        (r#"<send event="e" delay="5"/>"#, "the delay \"5\""),
        (r#"<send eventexpr="x"/>"#, "`eventexpr`"),
        (r#"<send event="e" namelist="x"/><if cond="_event.data.x"/>"#, "<send> with `namelist`"),
        (r#"</onentry><invoke src="other.scxml"/><onentry>"#, "<invoke> cannot be run"),
    ] {
        let start = r#"<datamodel><data id="x"/></datamodel><state id="a"><onentry>"#;
        let file =
            chart(&format!("{start}\n{action}</onentry><transition event='e' target='b'/></state><state id='b'/>"));
        assert_says(&file.runnable().unwrap_err().0, &[expected]);
        let drawing = file.drawing();
        assert_eq!(drawing.rules().map(|rule| drawing.describe_rule(rule)).collect::<Vec<_>>(), ["a -> b on e"]);
    }
}

#[test]
fn misspellings_and_dropped_output_warn_and_metadata_does_not() {
    let file = chart(
        r#"<qt:editorinfo/><state id="a" qt:x="1" intial="b"><!-- note --><transtion/>
        <onentry><qt:editorinfo/><log expr="1"/><log expr="2"/><send event="e"><param name="p" expr="1"/></send></onentry>
        </state>"#,
    );
    let expected = ["did you mean \"initial\"?", "did you mean \"transition\"?", "<log>", "never reads them"];
    assert_says(&file.warnings, &expected);
    assert!(file.runnable().is_ok());
}

#[test]
fn a_file_as_people_save_it_gives_the_same_chart() {
    let clean = text("", "<state id='a'>\n<transition event='e\nf' target='b'/></state>\n<final id='b'/>");
    let load = |text: &str| ChartFile::from_scxml(text).unwrap().drawing().to_def();
    assert_eq!(load(&format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"))), load(&clean));
    let bare = ChartFile::from_scxml("<?xml version='1.0' encoding='UTF-16'?><!DOCTYPE scxml><scxml><state/></scxml>");
    assert_eq!(run(&bare.unwrap(), "")[0].active, ["state 1:63"]);
}

#[test]
fn the_first_child_is_no_fallback() {
    let chart = chart("<state id='a'><history id='h'/><state id='b'/><state id='c'/></state>").runnable().unwrap();
    let mut machine = Machine::new(&chart).observed(Vec::new());
    machine.start(&mut ());
    assert_eq!(machine.paths(), ["a/b"]);
    assert!(!machine.observer().iter().any(|record| matches!(record, Record::FellBack { .. })));
}

#[test]
fn only_a_truly_internal_transition_spares_its_source() {
    let file = chart(
        r#"<state id="a"><state id="b"/>
          <transition event="external" target="b"/>
          <transition event="internal" type="internal" target="b"/>
          <transition event="self" type="internal" target="a"/>
          <transition event="go" target="p"/></state>
        <parallel id="p"><state id="q"/><transition event="internal" type="internal" target="q"/></parallel>"#,
    );
    let script = "dispatch external.x\ndispatch internal\ndispatch self\ndispatch go\ndispatch internal";
    assert_eq!(steps(&file, script), ["-b -a +a +b", "-b +b", "-b -a +a +b", "-b -a +p +q", "-q -p +p +q"]);
}

#[test]
fn data_get_types_and_first_values() {
    let file = chart(
        r#"<datamodel><data id="n">4</data><data id="twice" expr="n * 2"/><data id="mode"/><data id="on"/>
          <data id="copy" expr="null"/><data id="low" expr="-1"/></datamodel>
        <state id="a"><onentry><assign location="copy" expr="mode"/><assign location="mode" expr="'run';"/>
            <assign location="on" expr="twice === 8"/><assign location="n" expr="n / 8"/></onentry>
          <transition event="e" cond="on &amp;&amp; n == 0.5 &amp;&amp; mode == _event.data.mode" target="b"/></state>
        <state id="b"/>"#,
    );
    assert_eq!(steps(&file, "dispatch e mode=walk\ndispatch e mode=run"), ["", "-a +b"]);
}

#[test]
fn late_data_are_bound_at_the_first_entry_only() {
    let body = r#"<state id="a"><transition event="e" cond="n != 1" target="b"/></state>
        <state id="b"><datamodel><data id="n" expr="1"/></datamodel>
          <onentry><assign location="n" expr="n + 1"/></onentry>
          <transition cond="n == 3" target="c"/><transition event="e" target="b"/></state>
        <state id="c"/>"#;
    let file = ChartFile::from_scxml(&text("binding='late'", body)).unwrap();
    assert_eq!(steps(&file, "dispatch e\ndispatch e"), ["-a +b", "-b +b -b +c"]);
}
