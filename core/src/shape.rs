//! What a game gives the debugger's World view. No machine runs differently for it.

use crate::{Chart, Record, Value};

/// A point or a direction: `[f32; 2]`, `[f32; 3]`, or with their features a vector of `glam` or `mint`.
pub trait Vector: Copy + Into<Value> {}

/// Something to show in the World view for one frame. Unless [`at`](Self::at) says otherwise, it is where its machine is.
///
/// ```
/// use statescope_core::{Cmp, Code, Shape};
///
/// let code = Code::<f32>::new().guard("in_range", |distance, probe| {
///     probe.draw(Shape::circle(3.0));
///     probe.compare("distance", *distance, Cmp::Lt, 3.0)
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Shape {
    kind: ShapeKind,
    size: f32,
    degrees: f32,
    at: Option<Value>,
    to: Option<Value>,
    text: Option<&'static str>,
    value: Option<Value>,
}

/// What sort of shape a [`Shape`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ShapeKind {
    Circle,
    Line,
    Cone,
    Label,
}

impl Shape {
    fn new(kind: ShapeKind, size: f32) -> Self {
        Self { kind, size, degrees: 0.0, at: None, to: None, text: None, value: None }
    }

    /// A circle, or in 3D a sphere.
    pub fn circle(radius: f32) -> Self {
        Self::new(ShapeKind::Circle, radius)
    }

    /// A line to a point.
    pub fn line_to(point: impl Vector) -> Self {
        Self { to: Some(point.into()), ..Self::new(ShapeKind::Line, 0.0) }
    }

    /// A cone that opens by `degrees` from edge to edge, the way that the machine faces.
    pub fn cone(range: f32, degrees: f32) -> Self {
        Self { degrees, ..Self::new(ShapeKind::Cone, range) }
    }

    /// Text alone.
    pub fn label(text: &'static str) -> Self {
        Self::new(ShapeKind::Label, 0.0).text(text)
    }

    /// Moves its centre, start or tip to a point.
    pub fn at(self, point: impl Vector) -> Self {
        Self { at: Some(point.into()), ..self }
    }

    /// Turns a cone in a direction.
    pub fn towards(self, direction: impl Vector) -> Self {
        Self { to: Some(direction.into()), ..self }
    }

    /// Writes beside it. The text is fixed, as a run keeps each one; give what changes as a [`value`](Self::value).
    pub fn text(self, text: &'static str) -> Self {
        Self { text: Some(text), ..self }
    }

    /// Writes a value after its text.
    pub fn value(self, value: impl Into<Value>) -> Self {
        Self { value: Some(value.into()), ..self }
    }

    pub(crate) fn to_records(self, chart: &Chart, by_guard: bool, emit: impl FnMut(Record)) {
        let Self { kind, size, degrees, at, to, text, value } = self;
        let records = [
            Some(Record::Shape { kind, size, degrees, by_guard }),
            at.map(|at| Record::ShapeAt { at }),
            to.map(|to| Record::ShapeTo { to }),
            text.and_then(|text| chart.symbol(text).ok()).map(|text| Record::ShapeText { text }),
            value.map(|value| Record::ShapeValue { value }),
        ];
        records.into_iter().flatten().for_each(emit);
    }
}
