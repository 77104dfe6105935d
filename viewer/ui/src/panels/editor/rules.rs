//! The selected state's rules. The selected one shows its fields.

use egui::{Align, ComboBox, Ui};
use statescope_analysis::chart_edit::{ChartEdit, RuleField, RuleKey, RuleTrigger, Vocabulary};
use statescope_core::StateId;

use super::field::{Field, Form, labelled};
use crate::action::EditAction;
use crate::theme::Palette;
use crate::widgets::{body, bold, card, paint_in, row, section, with_full_text};

pub fn show(ui: &mut Ui, form: &mut Form<'_>, state: StateId, wants_focus: bool) {
    let (open, palette) = (form.open, Palette::of(ui));
    section(ui, "Its rules");
    for (key, rule) in RuleKey::all_of(open.chart(), state) {
        if open.rule.as_ref() == Some(&key) {
            card(ui, "the selected rule", true, |ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                show_fields(ui, form, &key, state, wants_focus);
            });
            continue;
        }
        let goal = open.chart().rule_goal(rule).map_or_else(|| "reacts".to_owned(), |goal| format!("→ {goal}"));
        let global = if open.chart().rule(rule).global { "global: " } else { "" };
        let label = format!("{global}{}", open.chart().rule(rule).label());
        let (response, mut room) = row(ui, &format!("rule {label} {goal}"), false);
        let is_cut = paint_in(ui.painter(), &mut room, Align::Min, &goal, bold(), palette.accent)
            | paint_in(ui.painter(), &mut room, Align::Min, &label, body(), palette.text);
        form.out.on(with_full_text(response, is_cut, &label), EditAction::SelectRule(key));
    }
    let add = ui.button("Add a rule").on_hover_text("Or drag the dot on a state's edge to another state");
    form.out.on(add, EditAction::AddRule(open.state.clone(), None));
}

fn kind_words(trigger: &RuleTrigger) -> &'static str {
    match trigger {
        RuleTrigger::Event(_) => "on an event",
        RuleTrigger::After(_) => "after a time",
        RuleTrigger::When => "when (each step)",
        RuleTrigger::Always => "always (each round)",
        RuleTrigger::Done => "when its children are done",
        RuleTrigger::Global(_) => "global",
    }
}

fn show_fields(ui: &mut Ui, form: &mut Form<'_>, key: &RuleKey, state: StateId, wants_focus: bool) {
    let (chart, document) = (form.open.chart(), form.open.draft.document());
    let kinds = [
        (RuleTrigger::Event("Event".to_owned()), true),
        (RuleTrigger::After("1000".to_owned()), true),
        (RuleTrigger::When, true),
        (RuleTrigger::Always, true),
        (RuleTrigger::Done, !chart.is_leaf(state)),
        (RuleTrigger::Global(String::new()), state == StateId::ROOT),
    ];
    labelled(ui, "Tried", |ui| {
        let menu = ComboBox::from_id_salt("trigger").selected_text(kind_words(&key.trigger)).show_ui(ui, |ui| {
            for (kind, _) in kinds.into_iter().filter(|(_, is_offered)| *is_offered) {
                let is_own = kind_words(&kind) == kind_words(&key.trigger);
                if ui.selectable_label(is_own, kind_words(&kind)).clicked() && !is_own {
                    form.out.push(ChartEdit::SetTrigger(key.clone(), kind));
                }
            }
        });
        ui.ctx().accesskit_node_builder(menu.response.id, |node| node.set_label("Kind of trigger"));
        ui.with_layout(egui::Layout::right_to_left(Align::Center), |ui| {
            form.out.on(ui.small_button("Delete the rule"), ChartEdit::DeleteRule(key.clone()));
        });
    });
    if let Some(text) = key.trigger.text() {
        let (label, vocabulary, example) = match key.trigger {
            RuleTrigger::After(_) => ("Time", Vocabulary::Numbers, "ms, a constant or a variable"),
            RuleTrigger::Global(_) => ("Event", Vocabulary::Events, "none: it is polled"),
            _ => ("Event", Vocabulary::Events, ""),
        };
        let field = Field { example, wants_focus, ..Field::new(label, text, vocabulary) };
        form.row(ui, field, |text| ChartEdit::SetTrigger(key.clone(), key.trigger.with_text(text)));
    }
    for (label, field, vocabulary, example) in [
        ("Guard", RuleField::Guard, Vocabulary::Expression, "stamina >= 10"),
        ("Target", RuleField::Target, Vocabulary::States, "a state, push Menu, or pop"),
        ("Actions", RuleField::Actions, Vocabulary::Actions, "dust; hp = hp - 1"),
        ("Priority", RuleField::Priority, Vocabulary::Numbers, "0"),
        ("Fade", RuleField::Fade, Vocabulary::Numbers, "ms"),
    ] {
        let value = document.rule_field(key, field);
        let typed = Field { example, ..Field::new(label, &value, vocabulary) };
        form.row(ui, typed, |text| ChartEdit::SetRule(key.clone(), field, text.to_owned()));
    }
    let mut reenters = !document.rule_field(key, RuleField::Reenter).is_empty();
    if labelled(ui, "", |ui| ui.checkbox(&mut reenters, "exits and enters its own state")).changed() {
        form.out.push(ChartEdit::SetRule(
            key.clone(),
            RuleField::Reenter,
            if reenters { "true" } else { "" }.to_owned(),
        ));
    }
}
