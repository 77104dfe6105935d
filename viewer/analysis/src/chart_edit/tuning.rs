//! A what-if's change of a number, as an edit of the chart's file.

use statescope_core::{BuildError, Chart, RuleId, StateId};

use super::{ChartEdit, Declaration, Document, RuleField, RuleKey, StateField, StatePath};
use crate::what_if::{Change, Setting, Site, edited};

/// The edits that make `changes` in a document of `chart`.
pub fn edits_of_changes(chart: &Chart, changes: &[Change]) -> Result<Vec<ChartEdit>, BuildError> {
    let new = edited(chart, changes)?;
    let document = Document::of_chart(&new)?;
    let of_state = |state: StateId, field| {
        let path = StatePath::of(chart, state);
        vec![ChartEdit::SetState(path.clone(), field, document.state_field(&path, field))]
    };
    let of_rule = |rule: RuleId, field| {
        let keys = RuleKey::of(chart, rule).zip(RuleKey::of(&new, rule));
        keys.map(|(old, new)| ChartEdit::SetRule(old, field, document.rule_field(&new, field))).collect()
    };
    let declared = |kind, name: &str| {
        let value = document.declarations(kind).into_iter().filter(|(other, _)| *other == name);
        value.map(|(_, value)| ChartEdit::Declare(kind, name.to_owned(), value.to_owned())).collect()
    };
    let mut edits: Vec<ChartEdit> = changes
        .iter()
        .filter(|change| change.to != change.setting.value(chart))
        .flat_map(|change| match &change.setting {
            Setting::Constant(name) => declared(Declaration::Constant, name),
            Setting::Buffer(event) => declared(Declaration::Buffer, event),
            Setting::Number(Site::Guard(rule), _) => of_rule(*rule, RuleField::Guard),
            Setting::Number(Site::Action(rule, _), _) => of_rule(*rule, RuleField::Actions),
            Setting::Priority(rule) => of_rule(*rule, RuleField::Priority),
            Setting::Delay(rule) => {
                let keys = RuleKey::of(chart, *rule).zip(RuleKey::of(&new, *rule));
                keys.map(|(old, new)| ChartEdit::SetTrigger(old, new.trigger)).collect()
            }
            Setting::Number(Site::Lock(state), _) => of_state(*state, StateField::Lock),
            Setting::HoldLimit(state, _) => of_state(*state, StateField::Defer),
            Setting::DeepHistory(state) if chart.is_history(*state) => of_state(*state, StateField::Kind),
            Setting::DeepHistory(state) => of_state(*state, StateField::Remember),
        })
        .collect();
    // Another trigger gives a rule another key, and moves up the rules that were after it.
    edits.sort_by_key(|edit| if let ChartEdit::SetTrigger(rule, _) = edit { usize::MAX - rule.position } else { 0 });
    Ok(edits)
}
