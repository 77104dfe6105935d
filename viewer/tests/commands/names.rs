//! Names stay text wherever they are written.

use serde_json::{Value, json};

use crate::Workspace;

const NAME: &str = "<b a=\"1\">&'\u{1b}[2J\u{9b}\u{7}\u{202e}x";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    let states =
        json!({"A": {"on": {"go": {"target": "#bad"}}}, NAME: {"id": "bad", "entry": [NAME, {"raise": NAME}]}});
    workspace.write("c.json", json!({"id": NAME, "initial": "A", "states": states}).to_string());
    workspace.write("script", "tick 1\ndispatch go\ntick 1");
    workspace.write("t.expect.json", r#"{"expect": [{"frame": 2, "path": "A"}]}"#);
    workspace.expect(0, "run c.json --script script -o t.sstrace");
    workspace.write("script2", "tick 1\ntick 1\ntick 1");
    workspace.expect(0, "run c.json --script script2 -o u.sstrace");
    workspace
}

fn has_name(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(NAME),
        Value::Array(items) => items.iter().any(has_name),
        Value::Object(members) => members.values().any(has_name),
        _ => false,
    }
}

#[test]
fn in_the_terminal_and_in_json() {
    let workspace = workspace();
    let is_obeyed = |c: char| c != '\n' && c.is_control() || c == '\u{202e}';
    for line in [
        "run c.json --script script",
        "log t.sstrace",
        "show t.sstrace --frame 2",
        "why t.sstrace --frame 2 --state A",
        "search t.sstrace state:*",
        "check t.sstrace",
        "expect t.sstrace",
        "diff t.sstrace u.sstrace",
        "stats t.sstrace",
    ] {
        let (text, json) = (workspace.run(line), workspace.run(&format!("{line} --json")));
        assert!(
            text.out.contains("<b a=") && ![&text.out, &text.err, &json.out].iter().any(|out| out.contains(is_obeyed)),
            "{line}"
        );
        assert!(json.out.lines().any(|line| has_name(&serde_json::from_str(line).unwrap())), "{line}");
    }
    let error = workspace.run("why t.sstrace --frame 1 --state Nowhere").err;
    assert!(error.contains("<b a=") && !error.contains(is_obeyed));
}

#[test]
fn in_pictures_and_exports() {
    let workspace = workspace();
    for line in ["draw c.json -o c.svg", "draw t.sstrace --frame 2 -o c.svg"] {
        workspace.expect(0, line);
        let text = workspace.read("c.svg");
        let picture = roxmltree::Document::parse(&text).unwrap();
        assert!(
            picture
                .descendants()
                .any(|node| node.has_tag_name("text")
                    && node.text().is_some_and(|text| text.starts_with("<b a=\"1\">&'")))
        );
        assert!(!picture.descendants().any(|node| node.has_tag_name("b")));
    }
    workspace.expect(0, "run c.json --script script -o t.json");
    assert!(has_name(&serde_json::from_str(&workspace.read("t.json")).unwrap()));
}
