//! Random edits of several files, with seeds.

use fastrand::Rng;
use statescope_analysis::chart_edit::ChartEdit::*;
use statescope_analysis::chart_edit::{
    ChartEdit, Declaration, Document, Draft, RuleField, RuleKey, RuleTrigger, StateField, StatePath,
};
use statescope_core::Chart;

use crate::HERO;

const VERSION_4: &str = r#"{"initial": "a", "context": {"n": 0}, "states": {"a": {"onEntry": "go", "on": [{"event": "X", "target": "b", "cond": "n > 0"}, {"event": "Y", "in": "b.c"}]}, "b": {"initial": "c", "on": {"done.state.b": "a", "Z": null}, "states": {"c": {"invoke": {"src": "load", "onDone": "d"}}, "d": {"type": "final"}, "h": {"type": "history", "target": "c"}}}}}"#;

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn random_edit(rng: &mut Rng, document: &Document) -> Option<ChartEdit> {
    let chart = document.chart();
    let [state, other] = [(); 2].map(|()| pick(rng, chart.states()));
    let rule = rng.choice(RuleKey::all_of(chart, state)).map(|(key, _)| key);
    let (state, other) = (StatePath::of(chart, state), StatePath::of(chart, other));
    let name = pick(rng, &["Idle", "Roll", "a", "b", "New", "two words", "哨兵", "it's", "v1.2", "\"q\""]).to_owned();
    let triggers = [
        RuleTrigger::Event(name.clone()),
        RuleTrigger::Event("Dodge".into()),
        RuleTrigger::After("400".into()),
        RuleTrigger::When,
        RuleTrigger::Always,
        RuleTrigger::Global("Dodge".into()),
    ];
    let (trigger, kind) = (pick(rng, &triggers), pick(rng, &[Declaration::Variable, Declaration::Constant]));
    let declared = rng.choice(document.declarations(kind)).map(|(name, _)| name.to_owned());
    let mut text = |texts: &[&str]| pick(rng, texts).to_owned();
    let (guard, actions, number) = (text(&["", "elapsed > 5"]), text(&["", "a; b(c: 1)", "raise X"]), text(&["", "3"]));
    Some(match rng.u8(..16) {
        0 | 1 => AddState(state, name),
        2 => RenameState(state, name),
        3 | 4 => MoveState(state, other),
        5 => DeleteState(state),
        6 => SetState(state, StateField::Entry, actions),
        7 => SetState(state, StateField::Lock, guard),
        8 | 9 => AddRule(state, trigger, Some(other)),
        10 => SetTrigger(rule?, trigger),
        11 => {
            let (field, text) =
                pick(rng, &[(RuleField::Guard, guard), (RuleField::Actions, actions), (RuleField::Priority, number)]);
            SetRule(rule?, field, text)
        }
        12 => DeleteRule(rule?),
        13 => Declare(kind, format!("v{}", rng.u8(..4)), "7".into()),
        14 => Rename(kind, declared?, format!("w{}", rng.u8(..4))),
        _ => Undeclare(kind, declared.filter(|name| name.starts_with('v'))?),
    })
}

/// Each rule's source and targets, with `from` at the start of a path replaced by `to`.
fn wiring(chart: &Chart, from: &StatePath, to: &StatePath) -> Vec<Vec<Vec<String>>> {
    let moved = |&state| {
        let StatePath(names) = StatePath::of(chart, state);
        names.strip_prefix(&from.0[..]).map_or(names.clone(), |below| [&to.0[..], below].concat())
    };
    let rules =
        chart.rules().map(|rule| chart.rule(rule)).filter(|rule| rule.trigger != statescope_core::def::Trigger::Done);
    let mut wiring: Vec<Vec<_>> =
        rules.map(|rule| [&rule.source].into_iter().chain(&rule.targets).map(moved).collect()).collect();
    wiring.sort();
    wiring
}

#[test]
fn random_edits_keep_what_rules_mean_and_their_undos_give_the_file_back_byte_for_byte() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chart.json");
    let utf_16 = format!("\u{feff}{HERO}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", HERO.replace('\n', "\r\n")).into_bytes();
    let player = include_bytes!("../../../../recorder/examples/brawler/player.json").to_vec();
    let (files, mut made) = ([HERO.into(), windows, utf_16, VERSION_4.into(), player], 0);
    for seed in 0..100 {
        let (rng, original): (_, &Vec<u8>) = (&mut Rng::with_seed(seed), &files[seed as usize % files.len()]);
        std::fs::write(&path, original).unwrap();
        let mut draft = Draft::open(&path).unwrap();
        let save = |draft: &mut Draft| {
            draft.save(&path, |bytes, _| std::fs::write(&path, bytes).map_err(|error| error.to_string())).unwrap()
        };
        for _ in 0..30 {
            let before = draft.document().clone();
            let Some(edit) = random_edit(rng, &before) else { continue };
            let context = || format!("seed {seed}: {edit:?} on\n{}", before.text());
            if let Err(error) = draft.apply(vec![edit.clone()]) {
                assert!(!error.to_string().contains("not valid JSON"), "{error}: {}", context());
                continue;
            }
            made += 1;
            let (from, to) = match &edit {
                RenameState(state, name) if !state.0.is_empty() => (state.clone(), state.parent().child(name)),
                MoveState(state, parent) => (state.clone(), parent.child(state.0.last().unwrap())),
                AddState(..) | RenameState(..) | Rename(..) | SetRule(..) | SetTrigger(..) => Default::default(),
                _ => continue,
            };
            let (after, same) = (draft.document(), StatePath::default());
            assert_eq!(wiring(before.chart(), &from, &to), wiring(after.chart(), &same, &same), "{}", context());
            assert_eq!(before.text().matches("//").count(), after.text().matches("//").count(), "{}", context());
        }
        let last = draft.document().text().to_owned();
        save(&mut draft);
        assert_eq!(Draft::open(&path).unwrap().document().text(), last);
        while draft.can_undo() {
            draft.undo();
        }
        save(&mut draft);
        assert!(std::fs::read(&path).unwrap() == *original, "seed {seed}");
        while draft.can_redo() {
            draft.redo();
        }
        assert_eq!(draft.document().text(), last);
    }
    assert!(made > 1500, "only {made} edits were made");
}
