//! What a line gives the World view. A part that is malformed costs a warning, and the rest of its line still counts.

use statescope_core::{Chart, Record, ShapeKind, Value};

use super::line::Detail;
use crate::build::GrowingChart;
use crate::json_value::Json;
use crate::space::vector;

const KINDS: [(&str, ShapeKind); 4] =
    [("circle", ShapeKind::Circle), ("line", ShapeKind::Line), ("cone", ShapeKind::Cone), ("label", ShapeKind::Label)];

/// The records of a list of shapes, or of one.
pub(super) fn records(shapes: Option<&Json>, by_guard: bool, chart: &mut GrowingChart) -> Vec<Record> {
    let mut records = Vec::new();
    for shape in list(shapes).iter().filter_map(ShapeMember::read) {
        let ShapeMember { kind, size, degrees, at, to, text } = shape;
        records.push(Record::Shape { kind, size, degrees, by_guard });
        records.extend(at.map(|at| Record::ShapeAt { at }));
        records.extend(to.map(|to| Record::ShapeTo { to }));
        records.extend(text.map(|text| Record::ShapeText { text: chart.text(text) }));
    }
    records
}

/// Adds to a shape's object what one of its records says.
pub(crate) fn add_to_json(shape: &mut serde_json::Value, record: Record, chart: &Chart) {
    match record {
        Record::Shape { kind, size, degrees, .. }
            if let Some((key, _)) = KINDS.iter().find(|(_, other)| *other == kind) =>
        {
            (shape[key], shape["degrees"]) = (size.into(), degrees.into());
        }
        Record::ShapeAt { at } => shape["at"] = at.components().into(),
        Record::ShapeTo { to } => {
            let key = if shape.get("line").is_some() { "line" } else { "towards" };
            shape[key] = to.components().into();
        }
        Record::ShapeText { text } => shape["label"] = chart.symbol_text(text).into(),
        _ => {}
    }
}

/// What is wrong with a line's position, facing or shapes.
pub(super) fn problem(detail: &Detail) -> Option<&'static str> {
    let guards_shapes = detail.candidates.iter().map(|candidate| &candidate.shapes);
    let mut shapes = guards_shapes.chain([&detail.shapes]).flat_map(|shapes| list(shapes.as_ref()));
    if [&detail.position, &detail.facing].into_iter().flatten().any(|json| vector(json).is_none()) {
        Some("`position` and `facing` must be [x, y] or [x, y, z], and others are left out")
    } else if shapes.any(|shape| ShapeMember::read(shape).is_none()) {
        Some(
            "a shape needs `circle` and a radius, `line` and a point, `cone` and a range, or `label`; others are left out",
        )
    } else {
        None
    }
}

fn list(shapes: Option<&Json>) -> &[Json] {
    shapes.map_or(&[], |shapes| shapes.as_array().unwrap_or(std::slice::from_ref(shapes)))
}

struct ShapeMember<'a> {
    kind: ShapeKind,
    size: f32,
    degrees: f32,
    at: Option<Value>,
    to: Option<Value>,
    text: Option<&'a str>,
}

impl<'a> ShapeMember<'a> {
    fn read(shape: &'a Json) -> Option<Self> {
        let (kind, main) = KINDS.into_iter().find_map(|(key, kind)| Some((kind, shape.get(key)?)))?;
        let point = |key| shape.get(key).map_or(Some(None), |point| vector(point).map(Some));
        let (size, degrees, to) = match kind {
            ShapeKind::Circle => (main.as_f64()?, 0.0, None),
            ShapeKind::Line => (0.0, 0.0, Some(vector(main)?)),
            ShapeKind::Cone => {
                (main.as_f64()?, shape.get("degrees").map_or(Some(90.0), Json::as_f64)?, point("towards")?)
            }
            ShapeKind::Label => (0.0, 0.0, None),
        };
        let text = shape.get("label").and_then(Json::as_str);
        Some(Self { kind, size: size as f32, degrees: degrees as f32, at: point("at")?, to, text })
    }
}
