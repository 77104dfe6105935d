//! Positions, shapes and the level's outline.

use statescope_analysis::{MachineFilter, Trace};
use statescope_core::{Record, Value};
use statescope_trace::{Frame, Outline, Replica, Up, Visitor};

use crate::files::twin;
use crate::{read, show, try_read};

/// What a trace gives the World view.
#[derive(Debug, Default, PartialEq)]
pub struct Drawn {
    records: Vec<String>,
    outline: Option<Outline>,
}

impl Visitor for Drawn {
    fn record(&mut self, machine: &Replica, record: Record) {
        match record {
            Record::ShapeText { text } => self.records.extend(machine.chart.symbol_text(text).map(String::from)),
            Record::Position { .. } | Record::Facing { .. } => self.records.push(format!("{record:?}")),
            _ => self.records.extend(record.is_shape().then(|| format!("{record:?}"))),
        }
    }

    fn outline(&mut self, outline: &Outline) {
        self.outline = Some(outline.clone());
    }
}

pub fn drawn(trace: &Trace) -> Drawn {
    let mut drawn = Drawn::default();
    trace.replay(Frame::ALL, &mut drawn);
    drawn
}

fn place(trace: &Trace, frame: u64) -> [Option<Value>; 2] {
    let moments = trace.moments(Frame(frame), &MachineFilter::default());
    let memory = &moments[0].1.report().unwrap().machine.snapshot.memory;
    [memory.position(), memory.facing()]
}

#[test]
fn a_position_and_a_facing_stay_until_the_next_or_a_gap() {
    let trace = read(
        r#"{"frame": 1, "active": "A", "position": [1, 2], "facing": {"x": 0, "y": 1}}
        {"frame": 2, "position": [1, 2]}
        {"frame": 3, "position": {"x": 1, "y": 2, "z": 3.5}}
        {"frame": 4, "dropped": 1}
        {"frame": 5, "active": "A"}"#,
    );
    assert_eq!(place(&trace, 2), [Some([1.0_f32, 2.0].into()), Some([0.0_f32, 1.0].into())]);
    assert_eq!(place(&trace, 3), [Some([1.0_f32, 2.0, 3.5].into()), Some([0.0_f32, 1.0].into())]);
    assert_eq!(place(&trace, 5), [None, None]);
    assert_eq!(drawn(&trace).records.len(), 3);
}

#[test]
fn shapes_belong_to_the_machine_or_to_a_guard() {
    let trace = read(
        r#"{"frame": 1, "active": "A", "shapes": [{"cone": 6, "towards": [0, 1], "label": "sight"}, {"label": "hi", "at": [1, 1]}]}
        {"frame": 2, "shapes": {"line": [9, 3]}, "candidates": [{"target": "B", "holds": false, "shapes": [{"circle": 1.5}]}]}"#,
    );
    let expected = [
        "Shape { kind: Cone, size: 6.0, degrees: 90.0, by_guard: false }",
        "ShapeTo { to: Vec2([0.0, 1.0]) }",
        "sight",
        "Shape { kind: Label, size: 0.0, degrees: 0.0, by_guard: false }",
        "ShapeAt { at: Vec2([1.0, 1.0]) }",
        "hi",
        "Shape { kind: Line, size: 0.0, degrees: 0.0, by_guard: false }",
        "ShapeTo { to: Vec2([9.0, 3.0]) }",
        "Shape { kind: Circle, size: 1.5, degrees: 0.0, by_guard: true }",
    ];
    assert_eq!(drawn(&trace).records, expected);
    crate::twin::assert_survives(&trace, "shapes");
}

#[test]
fn the_last_outline_holds_and_the_twin_has_it() {
    let trace = read(
        r#"{"outline": [[[0, 0], [1, 1]]]}
        {"frame": 1, "active": "A"}
        {"frame": 2, "outline": [[[0, 0], [8, 0], [8, 6]]], "up": "-y"}"#,
    );
    let expected = Some(Outline::new([[[0.0, 0.0], [8.0, 0.0], [8.0, 6.0]]]).up(Up::NegativeY));
    assert_eq!(drawn(&trace).outline, expected);
    assert_eq!(twin(&trace).matches(r#""record":"outline""#).count(), 2);
    assert_eq!(drawn(&read(twin(&trace))).outline, expected);
}

#[test]
fn a_malformed_part_is_left_out_and_the_rest_of_its_line_counts() {
    let long = format!(r#""outline": [[{}[0, 0]]]"#, "[0, 0], ".repeat(50_000));
    for (part, why) in [
        (r#""position": [1]"#, "`position` and `facing` must be"),
        (r#""facing": "north""#, "`position` and `facing` must be"),
        (r#""shapes": [{"square": 1}]"#, "a shape needs"),
        (r#""outline": [[1, 2]]"#, "`outline` must be a list of lines"),
        (r#""outline": [], "up": "x""#, "`up` must be"),
        (&long, "`outline` has more than 50,000 points"),
    ] {
        let trace = try_read(format!("{{\"active\": \"A\", {part}}}\n")).unwrap();
        assert!(trace.warnings()[0].starts_with(&format!("line 1: {why}")), "{:?}", trace.warnings());
        assert_eq!((show(&trace, "*", 0)["active"][0].as_str(), drawn(&trace)), (Some("A"), Drawn::default()));
    }
}
