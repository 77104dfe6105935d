//! The World view: where each machine was in the cursor's frame.

mod toolbar;
mod tracks;

use egui::{Align2, Pos2, Rect, Response, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};
use kurbo::{Point, Size, Vec2};
use statescope_analysis::world::{self, HeatOf};
use statescope_picture::world::{Plane, WorldCamera, WorldPicture, WorldView, frames_needed};
use statescope_trace::Frame;

use self::toolbar::WorldOptions;
use self::tracks::TrackCache;
use crate::action::{Actions, SessionAction};
use crate::canvas::camera::{Transform, WHEEL_POINTS};
use crate::canvas::paint::paint;
use crate::task::CachedQuery;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{body, muted};

/// The pointer picks a machine within this many points.
const REACH: f64 = 12.0;
/// Up to this many machines are widgets of their own, which a keyboard or a screen reader can reach.
const MOST_WIDGETS: usize = 50;

#[derive(Default)]
pub struct WorldTab {
    options: WorldOptions,
    tracks: TrackCache,
    heat: CachedQuery<HeatOf, Vec<(world::Point, f32)>>,
    /// Where the user has put the camera.
    camera: Option<WorldCamera>,
    /// Until then, what it keeps in sight in this run. It only grows, so that playback does not shake the picture.
    fitted: Option<(u64, kurbo::Rect)>,
    /// The last picture with its frame, which stays while the next is read.
    picture: Option<(WorldPicture, Frame)>,
    is_spatial: bool,
    toolbar: kurbo::Rect,
}

impl WorldTab {
    pub fn fit(&mut self) {
        (self.camera, self.fitted, self.options.follows) = (None, None, false);
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let (rect, background) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        background.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "World view"));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect));
        ui.shrink_clip_rect(rect);
        self.draw(ui, view, &background);
        let transform = Transform { scale: 1.0, offset: Vec2::new(rect.min.x.into(), rect.min.y.into()) };
        let note = match &self.picture {
            Some((picture, frame)) => {
                paint(ui.painter(), Palette::of(ui), transform, &picture.shapes);
                interact(ui, view, picture, transform, background, out);
                (*frame != view.cursor.frame).then(|| format!("This is frame {frame}. Reading…"))
            }
            None if self.fitted.is_none() && !view.run.overview.has_positions => {
                Some("The trace has no positions.".to_owned())
            }
            None => Some("No position is known yet.".to_owned()),
        };
        if let Some(note) = note {
            ui.painter().text(rect.max - vec2(10.0, 6.0), Align2::RIGHT_BOTTOM, note, body(), Palette::of(ui).warn);
        }
        let toolbar = self.options.show(ui, view, self.is_spatial, out);
        self.toolbar = kurbo::Rect::from_points(transform.locate(toolbar.min), transform.locate(toolbar.max));
        if self.options.heat.is_some() {
            let below = &mut ui.new_child(UiBuilder::new().max_rect(rect.shrink2(vec2(10.0, 32.0))));
            self.heat.answer_or_progress(below, "Counting");
        }
    }

    fn draw(&mut self, ui: &Ui, view: &View<'_>, panel: &Response) {
        let (options, run) = (&mut self.options, view.run);
        let frames = frames_needed(view.cursor.frame, options.trail_frames);
        let Some((tracks, frame)) = self.tracks.get(ui.ctx(), run, frames) else { return };
        let (plane, size) = (
            Plane::new(options.viewpoint, tracks, frame),
            Size::new(panel.rect.width().into(), panel.rect.height().into()),
        );
        self.is_spatial = tracks.is_spatial();
        if self.camera.is_none() {
            let before = self.fitted.filter(|(key, _)| *key == run.key).map(|(_, bounds)| bounds);
            let bounds = before.into_iter().chain(plane.bounds(tracks, frame)).reduce(|a, b| a.union(b));
            self.fitted = bounds.map(|bounds| (run.key, bounds));
        }
        let Some(mut camera) = self.camera.or(self.fitted.map(|(_, bounds)| WorldCamera::fitting(bounds, size))) else {
            return self.picture = None;
        };
        let before = camera;
        options.follows &= !steer(ui, panel, &mut camera);
        if let Some(at) = tracks.of(view.lane.id).and_then(|track| track.position(frame)).filter(|_| options.follows) {
            camera.centre = plane.flatten(at);
        }
        if camera != before {
            self.camera = Some(camera);
        }
        let heat =
            options.heat.clone().and_then(|of| self.heat.get(ui.ctx(), run, of, |trace, of| world::heat(trace, &of)));
        let world = WorldView {
            frame,
            size,
            plane,
            camera,
            selected: Some(view.lane.id),
            trail_frames: options.trail_frames,
            shows_shapes: options.shows_shapes,
            heat: heat.map_or(&[], Vec::as_slice),
            covered: self.toolbar,
        };
        self.picture = Some((WorldPicture::new(tracks, &run.overview.messages, &world), frame));
    }
}

/// Zooms by the wheel and pans by a drag. Returns whether it panned.
fn steer(ui: &Ui, panel: &Response, camera: &mut WorldCamera) -> bool {
    let vector = |vector: egui::Vec2| Vec2::new(vector.x.into(), vector.y.into());
    if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(panel.rect)) {
        let (wheel, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        camera
            .zoom(f64::from(pinch) * (f64::from(wheel.y) / WHEEL_POINTS).exp2(), vector(pointer - panel.rect.center()));
    }
    camera.centre -= vector(panel.drag_delta()) / camera.scale;
    panel.drag_delta() != egui::Vec2::ZERO
}

fn interact(
    ui: &Ui,
    view: &View<'_>,
    picture: &WorldPicture,
    transform: Transform,
    panel: Response,
    out: &mut Actions,
) {
    let describe = |machine| {
        let lane = view.run.overview.lane(machine);
        lane.map(|lane| format!("{}: {}", lane.name, view.run.describe_state(lane, view.cursor.frame)))
            .unwrap_or_default()
    };
    let mut offer = |response: Response, machine| {
        out.on(
            response.on_hover_ui_at_pointer(|ui| _ = muted(ui, &describe(machine))),
            SessionAction::SelectMachine(machine),
        );
    };
    if picture.machines.len() <= MOST_WIDGETS {
        for &(machine, at) in &picture.machines {
            let rect = Rect::from_center_size(transform.point(at), egui::Vec2::splat(1.5 * REACH as f32));
            let response = ui.interact(rect, ui.id().with(machine), Sense::click());
            response.widget_info(|| {
                WidgetInfo::labeled(WidgetType::Button, true, format!("on the map, {}", describe(machine)))
            });
            offer(response, machine);
        }
    } else if let Some(machine) =
        panel.hover_pos().and_then(|pointer: Pos2| nearest(picture, transform.locate(pointer)))
    {
        offer(panel, machine);
    }
}

fn nearest(picture: &WorldPicture, to: Point) -> Option<statescope_trace::MachineId> {
    let near = picture.machines.iter().map(|&(machine, at)| (machine, at.distance_squared(to)));
    near.filter(|(_, square)| *square < REACH * REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(machine, _)| machine)
}
