//! Only arithmetic and square roots, which round alike everywhere: a seed gives one run on any platform.

use std::ops::{Add, Mul, Sub};

use statescope_core::{Value, Vector};

/// A point or a direction, in metres. `y` grows downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Vec2 {
    pub x: f32,
    pub y: f32,
}

impl Vec2 {
    /// The origin, or no direction.
    pub const ZERO: Self = Self::new(0.0, 0.0);

    /// From its coordinates.
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    /// The dot product: of two directions, 1 if they agree and -1 if they are opposite.
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    /// Its length.
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// The same direction with length 1, or zero if it has none.
    pub fn direction(self) -> Self {
        let length = self.length();
        if length > 0.0 { self * (1.0 / length) } else { Self::ZERO }
    }

    /// Moves at most `step` towards `goal`.
    pub fn towards(self, goal: Self, step: f32) -> Self {
        if (goal - self).length() <= step { goal } else { self + (goal - self).direction() * step }
    }
}

impl From<Vec2> for Value {
    fn from(Vec2 { x, y }: Vec2) -> Self {
        [x, y].into()
    }
}

/// This lets the game give the debugger its own vectors.
impl Vector for Vec2 {}

impl Add for Vec2 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Vec2 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// The walled floor: a grid of square cells with an enemy's post in the middle of each.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    columns: u32,
    rows: u32,
}

impl Floor {
    const CELL: f32 = 8.0;

    /// A floor with room for this many posts, and one free cell.
    pub fn with_posts(posts: u32) -> Self {
        let columns = (posts * 2).isqrt().max(3);
        Self { columns, rows: (posts + 1).div_ceil(columns).max(2) }
    }

    /// The corner that is opposite the origin.
    pub fn size(self) -> Vec2 {
        Vec2::new(self.columns as f32, self.rows as f32) * Self::CELL
    }

    /// The corners of the walls, the first again at the end.
    pub fn walls(self) -> [Vec2; 5] {
        let Vec2 { x, y } = self.size();
        [Vec2::ZERO, Vec2::new(x, 0.0), Vec2::new(x, y), Vec2::new(0.0, y), Vec2::ZERO]
    }

    /// Where the gate is: in the middle of the top wall.
    pub fn gate(self) -> Vec2 {
        Vec2::new(self.size().x / 2.0, 0.0)
    }

    /// Where the hero starts: the middle of the free cell.
    pub fn start(self) -> Vec2 {
        self.middle_of(self.free_cell())
    }

    /// The post with this number.
    pub fn post(self, number: u32) -> Vec2 {
        self.middle_of(number + u32::from(number >= self.free_cell()))
    }

    /// The nearest point that is at least `margin` inside the walls.
    #[inline]
    pub fn confine(self, point: Vec2, margin: f32) -> Vec2 {
        let size = self.size();
        Vec2::new(point.x.clamp(margin, size.x - margin), point.y.clamp(margin, size.y - margin))
    }

    fn free_cell(self) -> u32 {
        self.rows / 2 * self.columns + self.columns / 2
    }

    fn middle_of(self, cell: u32) -> Vec2 {
        Vec2::new((cell % self.columns) as f32 + 0.5, (cell / self.columns) as f32 + 0.5) * Self::CELL
    }
}
