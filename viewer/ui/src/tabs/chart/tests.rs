use egui::{Event, Modifiers, MouseWheelUnit, TouchPhase};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::fonts;
use statescope_picture::Marks;
use statescope_picture::examples::{hero, missed_dodge, rings};

/// A panel with the window's fonts and theme.
pub fn harness<'a, S>(state: S, mut show: impl FnMut(&mut Ui, &mut S) + 'a) -> Harness<'a, S> {
    let show = move |ui: &mut Ui, state: &mut S| {
        if fonts::install(ui.ctx()) {
            Palette::of(ui).apply(ui.style_mut());
            show(ui, state);
        }
    };
    Harness::builder().with_size(vec2(800.0, 560.0)).with_max_steps(20).build_ui_state(show, state)
}

struct Fixture {
    view: ChartView,
    chart: Arc<Chart>,
    marks: Marks,
    actions: Actions,
}

fn open(chart: Arc<Chart>) -> Harness<'static, Fixture> {
    let app = Fixture { view: ChartView::default(), chart, marks: Marks::default(), actions: Actions::default() };
    let mut harness = harness(app, |ui, app| {
        app.view.show(ui, MarkedChart { chart: &app.chart, marks: &app.marks, view: None }, &mut app.actions)
    });
    settle(&mut harness);
    harness
}

/// `run` fails if the view keeps asking to be repainted.
fn settle(harness: &mut Harness<Fixture>) {
    harness.step();
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !harness.state().view.canvases.last().is_some_and(|canvas| canvas.layouts.is_settled()) {
        assert!(std::time::Instant::now() < deadline, "the layout never settles");
        std::thread::sleep(std::time::Duration::from_millis(5));
        harness.step();
    }
    harness.run();
}

fn place(harness: &Harness<Fixture>, path: &str) -> Rect {
    harness.get_by_label(&format!("state {path}")).rect()
}

#[test]
fn a_click_selects_the_innermost_state() {
    let mut harness = open(hero());
    let roll = harness.state().chart.find("Roll").unwrap();
    harness.get_by_label("state Alive/Action/Roll").click();
    harness.run();
    assert_eq!(harness.state().actions.0, [SessionAction::SelectState(Some(roll)).into()]);
}

#[test]
fn a_click_on_a_label_selects_the_state_that_it_leads_to() {
    let mut harness = open(hero());
    let (dead, canvas) = (harness.state().chart.find("Dead").unwrap(), &harness.state().view.canvases[0]);
    let layout = canvas.layouts.current().unwrap();
    let edge = layout.edges().iter().find(|edge| edge.target == dead).unwrap();
    let from_box = (edge.label.center() - layout.shown(dead).unwrap().rect.center()) * canvas.camera.scale();
    let label = place(&harness, "Dead").center() + vec2(from_box.x as f32, from_box.y as f32);
    harness.hover_at(label);
    harness.run_steps(2);
    harness.drag_at(label);
    harness.drop_at(label);
    harness.run_steps(2);
    assert_eq!(harness.state().actions.0, [SessionAction::SelectState(Some(dead)).into()]);
}

#[test]
fn containers_collapse_and_a_reveal_opens_them() {
    let mut harness = open(hero());
    let mut after_click = |label: &str| {
        harness.get_by_label(label).click();
        settle(&mut harness);
        harness.query_all_by_label_contains("state ").count()
    };
    assert_eq!(["Collapse Alive/Move", "Expand Alive/Move", "Collapse all"].map(&mut after_click), [9, 12, 4]);
    let roll = harness.state().chart.find("Roll").unwrap();
    harness.state_mut().view.reveal(roll);
    settle(&mut harness);
    assert!(harness.ctx.content_rect().contains_rect(place(&harness, "Alive/Action/Roll")));
    assert!(harness.query_by_label("state Alive/Move/Idle").is_none());
    assert_eq!(harness.state().actions.0, []);
}

#[test]
fn rules_can_be_hidden_and_shown_again() {
    let mut harness = open(hero());
    let mut after_click = |label: &str| {
        harness.get_by_label(label).click();
        settle(&mut harness);
        let layout = harness.state().view.canvases[0].layouts.current().unwrap();
        layout.edges().iter().flat_map(|edge| &edge.items).any(|item| !item.lines.is_empty())
    };
    let clicks = ["Hide rules", "Collapse Alive/Move", "Show rules"];
    assert_eq!(clicks.map(&mut after_click), [false, false, true]);
}

#[test]
fn it_stays_fitted_until_the_wheel_zooms_at_the_pointer() {
    let mut harness = open(hero());
    let large = place(&harness, "Alive");
    harness.set_size(vec2(500.0, 400.0)).run();
    assert!(place(&harness, "Alive").width() < 0.8 * large.width());

    let fitted = place(&harness, "Alive/Hit");
    harness.hover_at(fitted.center());
    let (unit, phase) = (MouseWheelUnit::Point, TouchPhase::Move);
    harness.event(Event::MouseWheel { unit, delta: vec2(0.0, 300.0), phase, modifiers: Modifiers::NONE });
    harness.run_steps(8);
    let zoomed = place(&harness, "Alive/Hit");
    assert!(zoomed.center().distance(fitted.center()) < 1.0);
    assert!((zoomed.width() / fitted.width() - 2.0).abs() < 0.05);

    harness.state_mut().view.fit();
    harness.step();
    assert_eq!(place(&harness, "Alive/Hit"), fitted);
}

#[test]
fn a_drag_that_starts_on_a_state_pans_and_selects_nothing() {
    let mut harness = open(hero());
    let (from, by) = (place(&harness, "Alive/Hit").center(), vec2(-60.0, -40.0));
    harness.hover_at(from);
    harness.drag_at(from);
    harness.hover_at(from + by);
    harness.drop_at(from + by);
    harness.run();
    assert!(place(&harness, "Alive/Hit").center().distance(from + by) < 1.0);
    assert_eq!(harness.state().actions.0, []);
}

#[test]
fn nothing_moves_with_the_marks_or_after_a_look_at_another_chart() {
    let chart = hero();
    let mut harness = open(chart.clone());
    let before = place(&harness, "Alive/Hit");
    harness.state_mut().chart = rings(3, 1);
    settle(&mut harness);
    (harness.state_mut().marks, harness.state_mut().chart) = (missed_dodge(&chart), chart);
    harness.step();
    assert_eq!(place(&harness, "Alive/Hit"), before);
}

#[test]
fn a_crowded_chart_opens_whole_unless_it_has_an_active_state_to_show() {
    let mut harness = open(rings(300, 1));
    assert_eq!(harness.query_all_by_label_contains("state S").count(), 300);

    let active = vec![harness.state().chart.find("S150").unwrap()];
    (harness.state_mut().marks.active, harness.state_mut().view) = (active, ChartView::default());
    settle(&mut harness);
    assert!(place(&harness, "S150").height() > 25.0);
    harness.get_by_label("Map of the chart");
}

#[test]
fn a_failed_layout_is_explained() {
    open(rings(4_000, 1)).get_by_label_contains("Cannot draw this: Rings has 4000 states");
}
