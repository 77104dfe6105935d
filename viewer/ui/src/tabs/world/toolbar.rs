//! What the World view shows, and the buttons that choose it.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Ui, UiBuilder, vec2};
use statescope_analysis::world::HeatOf;
use statescope_core::EventKind;
use statescope_picture::world::{USUAL_TRAIL, Viewpoint};
use statescope_picture::{Font, printable};

use crate::action::{Actions, SessionAction};
use crate::view::View;
use crate::widgets::{muted, tool};

const MOST_CHOICES: usize = 300;

pub struct WorldOptions {
    pub viewpoint: Viewpoint,
    pub follows: bool,
    pub trail_frames: u32,
    pub shows_shapes: bool,
    pub heat: Option<HeatOf>,
}

impl Default for WorldOptions {
    fn default() -> Self {
        Self { viewpoint: Viewpoint::Top, follows: false, trail_frames: USUAL_TRAIL, shows_shapes: true, heat: None }
    }
}

impl WorldOptions {
    /// Returns the room that the buttons took.
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, is_spatial: bool, out: &mut Actions) -> Rect {
        let corner = UiBuilder::new().max_rect(ui.max_rect().shrink2(vec2(8.0, 4.0)));
        let ui = &mut ui.new_child(corner.layout(Layout::right_to_left(Align::Min)));
        ui.spacing_mut().item_spacing.x = 4.0;
        let title = |text: &str| RichText::new(Font::LABEL.shorten(text, 150.0)).small();
        out.on(ui.add(tool("Fit")), SessionAction::Fit);
        let heat = match &self.heat {
            Some(HeatOf::State(name) | HeatOf::Event(name)) => format!("Heat: {name}"),
            None => "Heat".to_owned(),
        };
        ui.menu_button(title(&heat), |ui| {
            ScrollArea::vertical().max_height(360.0).show(ui, |ui| self.heat_menu(ui, view))
        })
        .response
        .on_hover_text("Where a state or an event happens most, over the whole run");
        self.shows_shapes ^= ui.add(tool("Shapes").selected(self.shows_shapes)).clicked();
        let trail = |frames| if frames == 0 { "No trails".to_owned() } else { format!("Trails: {frames} frames") };
        ui.menu_button(title(&trail(self.trail_frames)), |ui| {
            for frames in [0, 30, USUAL_TRAIL, 600] {
                ui.selectable_value(&mut self.trail_frames, frames, trail(frames));
            }
        });
        let follow = ui.add(tool("Follow").selected(self.follows));
        self.follows ^= follow.on_hover_text("Keep the selected machine in the middle").clicked();
        if is_spatial {
            ui.menu_button(title(&format!("{:?}", self.viewpoint)), |ui| {
                for viewpoint in [Viewpoint::Top, Viewpoint::Side, Viewpoint::Front] {
                    if ui.selectable_value(&mut self.viewpoint, viewpoint, format!("{viewpoint:?}")).changed() {
                        out.push(SessionAction::Fit);
                    }
                }
            });
        }
        ui.min_rect()
    }

    fn heat_menu(&mut self, ui: &mut Ui, view: &View<'_>) {
        let chart = view.chart;
        ui.selectable_value(&mut self.heat, None, "None");
        muted(ui, "Time in a state");
        for &state in chart.states()[1..].iter().filter(|&&state| !chart.is_history(state)).take(MOST_CHOICES) {
            let name = chart.unique_name(state);
            ui.selectable_value(&mut self.heat, Some(HeatOf::State(name.to_owned())), printable(name));
        }
        muted(ui, "An event");
        let events = (0..MOST_CHOICES).map_while(|index| chart.event_name(EventKind::at(index)));
        for name in events.filter(|name| *name != "*") {
            ui.selectable_value(&mut self.heat, Some(HeatOf::Event(name.to_owned())), printable(name));
        }
    }
}
