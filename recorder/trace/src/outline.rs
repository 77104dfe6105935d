use std::sync::Arc;

use serde::{Deserialize, Serialize};
use statescope_core::{Value, Vector};

/// The walls of a level, which the World view draws behind the machines.
///
/// ```
/// use statescope_trace::{Outline, Up};
///
/// let room = [[0.0, 0.0], [8.0, 0.0], [8.0, 6.0], [0.0, 6.0], [0.0, 0.0]];
/// let outline = Outline::new([room]).up(Up::NegativeY);
/// assert_eq!(outline.lines().len(), 1);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Outline {
    lines: Arc<[Vec<Value>]>,
    up: Up,
}

/// Which way is up: on the screen in a 2D game, or in the world of a 3D one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Up {
    #[default]
    #[serde(rename = "y")]
    Y,
    #[serde(rename = "-y")]
    NegativeY,
    #[serde(rename = "z")]
    Z,
}

impl Outline {
    /// Every keyframe repeats the outline, so it has at most this many points.
    pub const MOST_POINTS: usize = 50_000;

    /// Lines through these points. Those past [`MOST_POINTS`](Self::MOST_POINTS) are left out, and that is logged.
    pub fn new<P: Vector>(lines: impl IntoIterator<Item = impl IntoIterator<Item = P>>) -> Self {
        Self::of_values(lines.into_iter().map(|line| line.into_iter().map(P::into).collect()))
    }

    /// The same, for points that may be 2D or 3D. Other values are left out.
    pub fn of_values(lines: impl IntoIterator<Item = Vec<Value>>) -> Self {
        let (mut kept, mut room) = (Vec::new(), Self::MOST_POINTS);
        for mut line in lines {
            line.retain(|point| point.ty().is_vector());
            let Some(left) = room.checked_sub(line.len()) else {
                log::warn!("the outline has more than {} points, and the rest are left out", Self::MOST_POINTS);
                break;
            };
            room = left;
            kept.extend((line.len() > 1).then_some(line));
        }
        Self { lines: kept.into(), up: Up::default() }
    }

    /// Says which way is up. The default is [`Up::Y`].
    pub fn up(self, up: Up) -> Self {
        Self { up, ..self }
    }

    /// Each line's points.
    pub fn lines(&self) -> &[Vec<Value>] {
        &self.lines
    }

    /// Which way is up.
    pub fn up_axis(&self) -> Up {
        self.up
    }
}
