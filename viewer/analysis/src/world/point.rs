use statescope_core::Value;

/// A position or a direction in the game's world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Point {
    Flat([f32; 2]),
    Spatial([f32; 3]),
}

impl Point {
    /// None unless the value is a vector, all of whose components are finite.
    #[inline]
    pub fn of(value: Value) -> Option<Self> {
        let point = match value {
            Value::Vec2(parts) => Self::Flat(parts),
            Value::Vec3(parts) => Self::Spatial(parts),
            _ => return None,
        };
        value.components().iter().all(|part| part.is_finite()).then_some(point)
    }
}
