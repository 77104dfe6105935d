//! Paints a picture's shapes. Text is laid out at its size on the screen, so it is sharp at any zoom.

use std::f32::consts::FRAC_PI_3;

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Stroke, StrokeKind, Vec2, epaint};
use kurbo::{ParamCurve, Shape as _};

use super::camera::Transform;
use crate::fonts;
use crate::theme::Palette;
use statescope_picture::{Font, LineStyle, Shape};

/// Text smaller than this, in points, cannot be read.
const SMALLEST_TEXT: f32 = 3.5;
/// Below this scale, curves and dashes are too small to see.
const PLAIN_SCALE: f64 = 0.25;

pub fn paint(painter: &Painter, palette: &Palette, transform: Transform, shapes: &[Shape]) {
    painter.extend(convert(painter, palette, transform, shapes));
}

pub fn convert(painter: &Painter, palette: &Palette, transform: Transform, shapes: &[Shape]) -> Vec<egui::Shape> {
    let mut converter =
        ShapeConverter { painter, palette, transform, pixels_per_point: painter.pixels_per_point(), out: Vec::new() };
    for shape in shapes {
        converter.add(shape);
    }
    converter.out
}

#[inline]
fn add_fan(mesh: &mut Mesh, points: impl IntoIterator<Item = Pos2>, colour: Color32) {
    let first = mesh.vertices.len() as u32;
    points.into_iter().for_each(|point| mesh.colored_vertex(point, colour));
    (first + 2..mesh.vertices.len() as u32).for_each(|last| mesh.add_triangle(first, last - 1, last));
}

struct ShapeConverter<'a> {
    painter: &'a Painter,
    palette: &'a Palette,
    transform: Transform,
    pixels_per_point: f32,
    out: Vec<egui::Shape>,
}

impl ShapeConverter<'_> {
    fn add(&mut self, shape: &Shape) {
        let (transform, palette) = (self.transform, self.palette);
        let plain = transform.scale < PLAIN_SCALE;
        let corner = |radius: f64| if plain { 0.0 } else { transform.length(radius) };
        match shape {
            Shape::Box { rect, radius, fill, style } => {
                let dashed = style.filter(|style| style.dashed && !plain);
                let stroke = style.filter(|_| dashed.is_none()).map_or(Stroke::NONE, |style| self.stroke(style));
                let fill = fill.map(|colour| palette.colour(colour)).unwrap_or_default();
                let shape =
                    epaint::RectShape::new(transform.rect(*rect), corner(*radius), fill, stroke, StrokeKind::Middle);
                self.out.push(shape.into());
                if let Some(style) = dashed {
                    let pieces = rect.to_rounded_rect(*radius).path_segments(0.1).collect::<Vec<_>>();
                    let outline = pieces.iter().flat_map(|piece| [0.0, 0.33, 0.67, 1.0].map(|at| piece.eval(at)));
                    self.line(outline.collect::<Vec<_>>().as_slice(), style);
                }
            }
            Shape::Tint { rect, radius, colour, opacity } => {
                let fill = palette.colour(*colour).gamma_multiply(*opacity);
                self.out.push(egui::Shape::rect_filled(transform.rect(*rect), corner(*radius), fill));
            }
            Shape::Line { points, style } => self.line(points, *style),
            Shape::FaintLine { points, colour, width, opacity } => {
                let stroke = Stroke::new(transform.length(*width), palette.colour(*colour).gamma_multiply(*opacity));
                let mut points: Vec<Pos2> = points.iter().map(|&point| transform.point(point)).collect();
                points.dedup();
                self.out.push(egui::Shape::line(points, stroke));
            }
            Shape::Area { points, colour, opacity } => {
                let (mut mesh, colour) = (Mesh::default(), palette.colour(*colour).gamma_multiply(*opacity));
                add_fan(&mut mesh, points.iter().map(|&point| transform.point(point)), colour);
                self.out.push(mesh.into());
            }
            Shape::Dots { dots, radius } => {
                // At this size a hexagon looks round, and has a fraction of a smooth circle's triangles.
                let corners = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]
                    .map(|corner: f32| Vec2::angled(corner * FRAC_PI_3) * transform.length(*radius));
                let mut mesh = Mesh::default();
                mesh.reserve_vertices(6 * dots.len());
                mesh.reserve_triangles(4 * dots.len());
                for &(at, colour) in dots {
                    let at = transform.point(at);
                    add_fan(&mut mesh, corners.map(|corner| at + corner), palette.colour(colour));
                }
                self.out.push(mesh.into());
            }
            Shape::Triangle { .. } if plain => {}
            Shape::Triangle { corners, colour } => {
                // Lines snap to pixels, and an arrowhead must stay on its line.
                let tip = transform.point(corners[0]);
                let snap = tip.round_to_pixel_center(self.pixels_per_point) - tip;
                let corners = corners.map(|corner| transform.point(corner) + snap);
                self.out.push(egui::Shape::convex_polygon(corners.into(), palette.colour(*colour), Stroke::NONE));
            }
            Shape::Text { at, centred, text, font, colour } => {
                let Some(font) = self.font(*font) else { return };
                let galley = self.painter.layout_no_wrap(text.to_string(), font, palette.colour(*colour));
                let anchor = if *centred { Align2::CENTER_CENTER } else { Align2::LEFT_CENTER };
                let corner = anchor.anchor_size(transform.point(*at), galley.size()).min;
                self.out.push(egui::Shape::galley(corner, galley, palette.text));
            }
        }
    }

    fn line(&mut self, points: &[kurbo::Point], style: LineStyle) {
        // Snapping sharpens horizontal and vertical pieces, and would make a curve ragged.
        let square = points.windows(2).all(|ends| kurbo::Rect::from_points(ends[0], ends[1]).size().min_side() < 0.01);
        let snap = |point: Pos2| if square { point.round_to_pixel_center(self.pixels_per_point) } else { point };
        let mut points: Vec<Pos2> = points.iter().map(|&point| snap(self.transform.point(point))).collect();
        points.dedup();
        let stroke = self.stroke(style);
        if !style.dashed {
            return self.out.push(egui::Shape::line(points, stroke));
        }
        // A long line, far zoomed in, has many dashes out of sight.
        let reach: Rect = self.painter.clip_rect().expand(20.0);
        let points: Vec<Pos2> = points.into_iter().map(|point| reach.clamp(point)).collect();
        let [dash, gap] = LineStyle::DASH.map(|length| self.transform.length(length).max(2.5));
        egui::Shape::dashed_line_many(&points, stroke, dash, gap, &mut self.out);
    }

    fn stroke(&self, style: LineStyle) -> Stroke {
        // Marked lines stay bolder than the rest however far out the view is.
        let width = self.transform.length(style.width).max(style.width as f32 * 0.7);
        let pixels = (width * self.pixels_per_point).round().max(1.0);
        Stroke::new(pixels / self.pixels_per_point, self.palette.colour(style.colour))
    }

    /// Sizes come in steps, or a zoom would fill the glyph atlas.
    fn font(&self, font: Font) -> Option<FontId> {
        let exact = self.transform.length(font.size);
        let step = if exact < 16.0 { 0.25 } else { 1.0 };
        let size = (exact / step + 0.01).floor() * step;
        (size >= SMALLEST_TEXT).then(|| if font.bold { fonts::bold(size) } else { fonts::regular(size) })
    }
}
