//! The viewer inside another egui program, beside that program's own widgets.

use std::time::{Duration, Instant};

use egui::{FontDefinitions, FontFamily, Key, Panel, Rect, accesskit, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use statescope_ui::Viewer;

#[derive(Default)]
struct Editor {
    viewers: Vec<Viewer>,
    saves: u32,
    right_presses: u32,
}

/// An editor with a side bar, and a column for each viewer.
fn editor(traces: &[&str]) -> Harness<'static, Editor> {
    let show = |ui: &mut egui::Ui, editor: &mut Editor| {
        Panel::left("left")
            .exact_size(200.0)
            .show(ui, |ui| editor.saves += u32::from(ui.button("Save level").clicked()));
        for (index, viewer) in editor.viewers.iter_mut().enumerate() {
            Panel::left(egui::Id::new(index)).exact_size(1300.0).show(ui, |ui| viewer.ui(ui));
        }
        editor.right_presses += u32::from(ui.input(|input| input.key_pressed(Key::ArrowRight)));
    };
    let mut harness = Harness::builder().with_size(vec2(2900.0, 900.0)).build_ui_state(show, Editor::default());
    for trace in traces {
        let mut viewer = Viewer::default();
        viewer.open_file(&harness.ctx, format!("{}/../../sample-traces/{trace}.sstrace", env!("CARGO_MANIFEST_DIR")));
        harness.state_mut().viewers.push(viewer);
    }
    harness
}

/// The frame that each viewer shows, from left to right.
fn frames(harness: &Harness<'_, Editor>) -> Vec<f64> {
    let mut spinners: Vec<_> = harness.query_all_by_role(accesskit::Role::SpinButton).collect();
    spinners.sort_by(|a, b| a.rect().left().total_cmp(&b.rect().left()));
    spinners.iter().filter_map(|node| node.accesskit_node().numeric_value()).collect()
}

#[track_caller]
fn wait_for_frames(harness: &mut Harness<'_, Editor>, expected: &[f64]) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while frames(harness) != expected {
        assert!(Instant::now() < deadline, "the viewers show frames {:?}", frames(harness));
        std::thread::sleep(Duration::from_millis(5));
        harness.step();
    }
    harness.run_steps(3);
}

#[test]
fn it_stays_in_its_area_and_leaves_the_hosts_style_and_fonts_alone() {
    let mut harness = editor(&["missed-dodge"]);
    let (style, button) = (harness.ctx.global_style(), harness.get_by_label("Save level").rect());
    wait_for_frames(&mut harness, &[447.0]);

    let area = Rect::from_x_y_ranges(200.0..=1520.0, 0.0..=900.0);
    for label in ["File", "machine hero", "tree Alive/Hit", "Timeline ruler", "Go to the next mismatch"] {
        assert!(area.contains_rect(harness.get_by_label(label).rect()), "{label} is outside the viewer's area");
    }
    assert_eq!((harness.ctx.global_style(), harness.get_by_label("Save level").rect()), (style, button));
    let families = harness.ctx.fonts(|fonts| fonts.definitions().families.clone());
    for family in [FontFamily::Proportional, FontFamily::Monospace] {
        assert_eq!(families[&family], FontDefinitions::default().families[&family]);
    }

    harness.get_by_label("Save level").click();
    harness.run_steps(3);
    assert_eq!(harness.state().saves, 1);
    harness.get_by_label("File").click();
    harness.run_steps(3);
    assert!(harness.query_by_label("Start page").is_some() && harness.query_by_label("Quit").is_none());
}

#[test]
fn keys_go_to_the_viewer_under_the_pointer_and_otherwise_to_the_host() {
    let mut harness = editor(&["missed-dodge", "lost-arbitration"]);
    wait_for_frames(&mut harness, &[447.0, 243.0]);
    for (x, expected, host_presses) in
        [(100.0, [447.0, 243.0], 1), (800.0, [448.0, 243.0], 1), (2100.0, [448.0, 244.0], 1)]
    {
        harness.hover_at(egui::pos2(x, 400.0));
        harness.run_steps(2);
        harness.key_press(Key::ArrowRight);
        harness.run_steps(3);
        assert_eq!((frames(&harness), harness.state().right_presses), (expected.into(), host_presses));
    }
}

#[test]
fn the_host_may_replace_its_fonts_at_any_time() {
    let mut harness = editor(&["missed-dodge"]);
    wait_for_frames(&mut harness, &[447.0]);
    harness.ctx.set_fonts(FontDefinitions::default());
    harness.run_steps(3);
    assert_eq!(frames(&harness), [447.0]);
}
