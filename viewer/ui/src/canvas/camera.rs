//! Which part of a picture a panel shows.

use egui::{PointerButton, Pos2, Response, Ui, pos2};
use kurbo::{Point, Rect, Size, Vec2};

use statescope_picture::DETAIL_SCALE;

/// A small chart is not blown up to fill the panel.
const LARGEST_FIT: f64 = 1.3;
const LARGEST_SCALE: f64 = 4.0;
/// The wheel's points that double the scale.
pub const WHEEL_POINTS: f64 = 300.0;

/// From a picture's units to the screen.
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    pub scale: f64,
    pub offset: Vec2,
}

impl Transform {
    pub fn point(&self, point: Point) -> Pos2 {
        pos2((point.x * self.scale + self.offset.x) as f32, (point.y * self.scale + self.offset.y) as f32)
    }

    pub fn rect(&self, rect: Rect) -> egui::Rect {
        egui::Rect::from_min_max(self.point(rect.origin()), self.point(Point::new(rect.x1, rect.y1)))
    }

    /// What is under a point of the screen.
    pub fn locate(&self, point: Pos2) -> Point {
        ((vector(point.to_vec2()) - self.offset) / self.scale).to_point()
    }

    pub fn length(&self, length: f64) -> f32 {
        (length * self.scale) as f32
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// What is in the middle of the panel.
    centre: Point,
    scale: f64,
    /// Whether it keeps the whole picture fitted to the panel, as it does until the user moves it.
    fitted: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self { centre: Point::ZERO, scale: 1.0, fitted: true }
    }
}

fn vector(vector: egui::Vec2) -> Vec2 {
    Vec2::new(vector.x.into(), vector.y.into())
}

fn fitting_scale(panel: egui::Rect, picture: Size) -> f64 {
    let room = vector(panel.size());
    (room.x / picture.width).min(room.y / picture.height).clamp(1e-4, LARGEST_FIT)
}

impl Camera {
    pub fn scale(&self) -> f64 {
        self.scale
    }

    pub fn fit(&mut self) {
        self.fitted = true;
    }

    /// Moves the camera by this much, to keep up with something that a new layout has moved.
    pub fn shift(&mut self, by: Vec2) {
        self.centre += by;
    }

    pub fn look_at(&mut self, centre: Point) {
        (self.centre, self.fitted) = (centre, false);
    }

    pub fn transform(&self, panel: egui::Rect) -> Transform {
        Transform { scale: self.scale, offset: vector(panel.center().to_vec2()) - self.centre.to_vec2() * self.scale }
    }

    /// The part of the picture that is in the panel.
    pub fn seen(&self, panel: egui::Rect) -> Rect {
        Rect::from_center_size(self.centre, (vector(panel.size()) / self.scale).to_size())
    }

    /// Moves only if `part` is out of sight or too small to read.
    pub fn bring_into_view(&mut self, panel: egui::Rect, picture: Rect, part: Rect) {
        self.keep_fitted(panel, picture);
        let too_small = self.scale < DETAIL_SCALE;
        if too_small {
            self.scale = 0.9;
        }
        // If the part is larger than the panel, show the corner with its name.
        let most = self.seen(panel).size() * 0.9;
        let part = part.with_size((part.width().min(most.width), part.height().min(most.height)));
        if too_small || !self.seen(panel).contains_rect(part) {
            // As near to its middle as the camera can go without showing what is beyond the picture.
            let room = self.seen(panel).size();
            let spare = (picture.size() - room).max(Size::ZERO).to_vec2() / 2.0;
            let off = part.center() - picture.center();
            self.look_at(picture.center() + (off.x.clamp(-spare.x, spare.x), off.y.clamp(-spare.y, spare.y)));
        }
    }

    /// Pans by a drag on `panel`, if it `may_drag`, and zooms at the pointer by the wheel or a pinch.
    pub fn update(&mut self, ui: &Ui, panel: &Response, picture: Rect, may_drag: bool) {
        self.keep_fitted(panel.rect, picture);
        let dragged = panel.dragged_by(PointerButton::Primary) || panel.dragged_by(PointerButton::Middle);
        let mut pan = if dragged && may_drag { panel.drag_delta() } else { egui::Vec2::ZERO };
        if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(panel.rect)) {
            let (wheel, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
            pan.x += wheel.x;
            let factor = f64::from(pinch) * (f64::from(wheel.y) / WHEEL_POINTS).exp2();
            if factor != 1.0 {
                let smallest = (fitting_scale(panel.rect, picture.size()) / 2.0).min(self.scale);
                let scale = (self.scale * factor).clamp(smallest, LARGEST_SCALE);
                self.centre += vector(pointer - panel.rect.center()) * (1.0 / self.scale - 1.0 / scale);
                (self.scale, self.fitted) = (scale, false);
            }
        }
        if pan != egui::Vec2::ZERO {
            self.centre -= vector(pan) / self.scale;
            self.fitted = false;
        }
        // Some of the picture always stays in sight.
        let reach = self.seen(panel.rect).size() * 0.4;
        let Rect { x0, y0, x1, y1 } = picture.inflate(reach.width.abs(), reach.height.abs());
        self.centre = Point::new(self.centre.x.clamp(x0, x1), self.centre.y.clamp(y0, y1));
    }

    /// Follows the sizes of the picture and the panel, unless the user has moved it.
    pub fn keep_fitted(&mut self, panel: egui::Rect, picture: Rect) {
        if self.fitted {
            (self.centre, self.scale) = (picture.center(), fitting_scale(panel, picture.size()));
        }
    }
}
