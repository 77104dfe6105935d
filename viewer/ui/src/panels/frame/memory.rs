//! The machine's memory at the end of the frame: waiting events, the stack, the blend and history.

use egui::{ProgressBar, Ui};
use statescope_analysis::report::{FrameReport, status_word};
use statescope_core::memory::EventPlace;
use statescope_core::{Leaves, StateId, blend};

use super::events::{MOST_SHOWN, show_rest};
use crate::theme::Palette;
use crate::widgets::{body, cell, mono, muted, plain, section, text, trailing};

pub fn show(ui: &mut Ui, report: &FrameReport) {
    let (chart, snapshot, palette) = (report.chart(), &report.machine.snapshot, Palette::of(ui));
    let memory = &snapshot.memory;
    let paths = |leaves: &[StateId]| leaves.iter().map(|&leaf| chart.place(leaf)).collect::<Vec<_>>().join(", ");
    let mut list = |title: &str, rows: Vec<(String, String)>| {
        if !rows.is_empty() {
            section(ui, title);
            for (what, how) in rows.iter().take(MOST_SHOWN) {
                ui.horizontal_wrapped(|ui| plain(ui, what) | trailing(ui, how, body(), palette.muted));
            }
            show_rest(ui, rows.len());
        }
    };

    let waiting = memory.events().iter().filter_map(|event| {
        let how = match event.place {
            EventPlace::Held { holder, since } => {
                let limit =
                    chart.hold_limit(holder, event.kind).map(|limit| format!(" of {limit}")).unwrap_or_default();
                format!("held by {} for {}{limit}", chart.state_name(holder), memory.now() - since)
            }
            EventPlace::Queued { carried: true } => format!(
                "in its input buffer for {} of {}",
                memory.now() - event.born,
                chart.describe_buffer(event.kind)?
            ),
            EventPlace::Scheduled { due, .. } => format!("due in {}", due - memory.now()),
            _ => return None,
        };
        Some((format!("{} {}", chart.event_name(event.kind)?, event.id), how))
    });
    list("Waiting events", waiting.collect());
    list(
        "Invoked tasks",
        report.invoked().map(|(name, status)| (name.to_owned(), status_word(status).to_owned())).collect(),
    );
    let stack = memory.stack().iter().rev().enumerate();
    let entry = |(depth, (domain, leaves)): (usize, &(StateId, Leaves))| {
        (paths(leaves), format!("{}under {}", if depth == 0 { "top, " } else { "" }, chart.state_name(*domain)))
    };
    list("Stack", stack.map(entry).collect());
    list(
        "History",
        memory
            .history()
            .iter()
            .map(|(parent, leaves)| (chart.state_name(*parent).to_owned(), format!("remembers {}", paths(leaves))))
            .collect(),
    );
    let layers = snapshot.states().filter(|&state| chart.is_region(state));
    let weighs =
        |state| chart.state(state).weight.is_some() || memory.weights().iter().any(|(layer, _)| *layer == state);
    let is_layered = layers.clone().any(weighs);
    let weights = layers.filter(|_| is_layered).map(|layer| {
        (chart.state_name(layer).to_owned(), format!("weight {:.2}", blend::weight(chart, memory, layer)))
    });
    list("Layers", weights.collect());

    if is_layered || !memory.fades().is_empty() {
        section(ui, "Blend");
        for (leaf, weight) in snapshot.blend(chart).into_iter().take(MOST_SHOWN) {
            ui.horizontal_wrapped(|ui| {
                cell(ui, chart.state_name(leaf), body(), palette.text, 90.0);
                ui.add(ProgressBar::new(weight).desired_width(110.0).desired_height(8.0).fill(palette.accent));
                text(ui, &format!("{weight:.2}"), mono(), palette.text);
                if !snapshot.is_active(chart, leaf) {
                    muted(ui, "fading out");
                }
            });
        }
    }
}
