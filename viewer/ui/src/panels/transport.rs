//! The middle of the top bar: where the cursor is, and the buttons that move it.

use egui::{Button, ComboBox, DragValue, Rect, Response, Shape, Stroke, Ui, WidgetInfo, WidgetType, pos2, vec2};
use statescope_trace::Frame;

use crate::action::{Actions, Direction, SessionAction, StepTarget};
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::muted;
use statescope_analysis::words::grouped;

/// A part of a button's icon, with its offset to the right of the middle.
#[derive(Clone, Copy)]
enum IconPart {
    Bar(f32),
    Left(f32),
    Right(f32),
}

fn button(ui: &mut Ui, label: &str, key: &str, parts: &[IconPart]) -> Response {
    let response = ui.add(Button::new("").min_size(vec2(30.0, 24.0))).on_hover_text(format!("{label} ({key})"));
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, label));
    let (centre, colour) = (response.rect.center(), Palette::of(ui).text);
    let triangle = |x: f32, point: f32| {
        let corners = [(x - point, -5.0 * point.signum()), (x + point, 0.0), (x - point, 5.0 * point.signum())];
        Shape::convex_polygon(corners.map(|(x, y)| centre + vec2(x, y)).into(), colour, Stroke::NONE)
    };
    ui.painter().extend(parts.iter().map(|&part| match part {
        IconPart::Bar(x) => {
            Shape::rect_filled(Rect::from_center_size(pos2(centre.x + x, centre.y), vec2(2.0, 10.0)), 0.0, colour)
        }
        IconPart::Left(x) => triangle(x, -4.0),
        IconPart::Right(x) => triangle(x, 4.0),
    }));
    response
}

pub fn show(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    use IconPart::{Bar, Left, Right};
    let cursor = view.cursor;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        out.on(button(ui, "First frame", "Home", &[Bar(-7.0), Left(-2.0), Left(5.0)]), SessionAction::Seek(Frame(0)));
        out.on(
            button(ui, "Previous frame", "Left", &[Left(-2.0), Bar(5.0)]),
            SessionAction::Step(StepTarget::Frame, Direction::Backward),
        );
        let play = if cursor.playing {
            button(ui, "Pause", "Space", &[Bar(-3.5), Bar(-2.5), Bar(2.5), Bar(3.5)])
        } else {
            button(ui, "Play", "Space", &[Right(1.0)])
        };
        out.on(play, SessionAction::Play);
        out.on(
            button(ui, "Next frame", "Right", &[Bar(-5.0), Right(2.0)]),
            SessionAction::Step(StepTarget::Frame, Direction::Forward),
        );
        out.on(button(ui, "Last frame", "End", &[Right(-5.0), Right(2.0), Bar(7.0)]), SessionAction::End);
    });

    ui.add_space(4.0);
    let label = muted(ui, "Frame");
    let mut frame = cursor.frame.0;
    let range = view.run.first().0..=view.run.last().0;
    let number =
        ui.add_sized(vec2(62.0, 22.0), DragValue::new(&mut frame).range(range).speed(0.25).update_while_editing(false));
    if number.labelled_by(label.id).changed() && frame != cursor.frame.0 {
        out.push(SessionAction::Seek(Frame(frame)));
    }
    muted(ui, &format!("of {}", grouped(view.run.last().0)));
    let time = format!("{:.3} s", view.time.as_secs());
    if view.report().is_some_and(|report| report.time_is_estimated) {
        muted(ui, &format!("~{time}")).on_hover_text("The trace skips this frame, so its time is estimated.")
    } else {
        muted(ui, &time)
    };
    let speeds =
        ComboBox::from_id_salt("speed").width(50.0).selected_text(format!("{}×", cursor.speed)).show_ui(ui, |ui| {
            for speed in [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 16.0] {
                out.on(ui.selectable_label(speed == cursor.speed, format!("{speed}×")), SessionAction::Speed(speed));
            }
        });
    speeds.response.on_hover_text("Playback speed");
}
