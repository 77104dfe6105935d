//! Each edit changes only the text that it is about.

use statescope_analysis::chart_edit::ChartEdit::*;
use statescope_analysis::chart_edit::{
    ChartEdit, Declaration, Document, RuleField, RuleTrigger, StateField, Vocabulary,
};
use statescope_analysis::chart_text::builder_changes;

use crate::{HERO, on, path};

fn edited(text: &str, edit: &ChartEdit) -> Document {
    Document::new(text).unwrap().apply(edit).unwrap()
}

/// The edit replaces exactly these pieces of the file, with either kind of line end.
#[track_caller]
fn changes(edit: ChartEdit, pieces: &[(&str, &str)]) {
    let expected = pieces.iter().fold(HERO.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    let text = edited(HERO, &edit).text().to_owned();
    assert!(text == expected, "{text}");
    assert_eq!(edited(&HERO.replace('\n', "\r\n"), &edit).text(), expected.replace('\n', "\r\n"));
}

#[test]
fn renaming_a_state_updates_every_reference_in_its_own_style() {
    changes(
        RenameState(path("Alive/Idle"), "Rest".into()),
        &[("\"Idle\"", "\"Rest\""), ("'Idle'", "'Rest'"), ("/Idle", "/Rest"), (".Idle", ".Rest")],
    );
    changes(
        RenameState(path("Alive/Roll"), "Dash".into()),
        &[("\"Roll\"", "\"Dash\""), ("Roll:", "Dash:"), ("'Roll'", "'Dash'"), (".Roll", ".Dash")],
    );
    changes(RenameState(path(""), "Knight".into()), &[("Hero", "Knight")]);
}

#[test]
fn a_new_state_does_not_take_over_a_reference() {
    let added = edited(HERO, &AddState(path("Alive/Hit"), "Roll".into()));
    assert_eq!(added.state_field(&path("Alive/Hit"), StateField::Lock), "In('Alive/Roll')");
    assert_eq!(added.state_field(&path("Alive/Hit"), StateField::Initial), "Roll");
    changes(AddState(path(""), "Paused".into()), &[("\"hp > 9\"}]}}\n", "\"hp > 9\"}]}},\n    \"Paused\": {}\n")]);
}

#[test]
fn a_moved_state_takes_its_comments_along_and_rules_keep_their_targets() {
    let moved = edited(HERO, &MoveState(path("Alive/Idle"), path("")));
    let idle = "    // Standing still.\n    \"Idle\": {\"on\": {\"Dodge\": {\"guard\": \"stamina >= COST\", \"target\": \"Alive.Roll\"}}} // the default\n  }";
    assert!(moved.text().contains(idle) && moved.text().contains("\"states\": {\n        Roll:"), "{}", moved.text());
    assert_eq!(moved.state_field(&path("Alive"), StateField::Initial), "Roll");
    assert_eq!(moved.rule_field(&on("Dead", "Revive"), RuleField::Target), "Idle");
}

#[test]
fn a_deleted_state_takes_the_rules_that_lead_to_it() {
    let deleted = edited(HERO, &DeleteState(path("Alive/Roll")));
    assert!(deleted.text().contains("\"Idle\": {}, // the default\n        \"Hit\""), "{}", deleted.text());
    assert!(deleted.text().contains("[\"Alive.Idle\"]"));
    assert!(deleted.file().unsupported[0].message.contains("In('Roll')"), "a test of it is for the user to mend");
}

#[test]
fn rules_gain_and_lose_fields_where_they_stand() {
    changes(
        SetRule(on("Alive/Idle", "Dodge"), RuleField::Guard, "stamina >= 8".into()),
        &[("stamina >= COST", "stamina >= 8")],
    );
    changes(
        SetRule(on("Alive/Idle", "Dodge"), RuleField::Guard, String::new()),
        &[("\"guard\": \"stamina >= COST\", ", "")],
    );
    changes(
        SetRule(on("Dead", "Revive"), RuleField::Priority, "2".into()),
        &[("\"Alive.Idle\"", "{\"target\": \"Alive.Idle\", \"priority\": 2}")],
    );
    changes(SetRule(on("Dead", "Revive"), RuleField::Target, "Hit".into()), &[("Alive.Idle", "Alive.Hit")]);
    changes(SetTrigger(on("Alive", "Damage"), RuleTrigger::Event("Hurt".into())), &[("\"Damage\"", "\"Hurt\"")]);
    changes(
        SetTrigger(on("Alive/Idle", "Dodge"), RuleTrigger::When),
        &[(
            "\"on\": {\"Dodge\": {\"guard\": \"stamina >= COST\", \"target\": \"Roll\"}}",
            "\"when\": {\"guard\": \"stamina >= COST\", \"target\": \"Roll\"}",
        )],
    );
    changes(
        AddRule(path("Alive/Hit"), RuleTrigger::Event("Parry".into()), Some(path("Alive/Roll"))),
        &[("\"Alive/Idle\"},\n", "\"Alive/Idle\"},\n          \"on\": {\"Parry\": \"Roll\"},\n")],
    );
    changes(DeleteRule(on("Dead", "Revive")), &[("\"Alive.Idle\", ", "")]);
}

#[test]
fn renaming_a_variable_or_a_constant_leaves_text_that_only_looks_like_it() {
    let rename = |kind, old: &str, new: &str| Rename(kind, old.into(), new.into());
    changes(rename(Declaration::Variable, "hp", "health"), &[("hp", "health"), ("health bar", "hp bar")]);
    changes(rename(Declaration::Constant, "ROLL", "DASH"), &[("ROLL", "DASH")]);
    changes(rename(Declaration::Constant, "COST", "PRICE"), &[("COST", "PRICE")]);
    let refusal = Document::new(HERO).unwrap().apply(&rename(Declaration::Variable, "hp", "ROLL")).unwrap_err();
    assert_eq!(refusal.to_string(), "\"ROLL\" already means something in this chart");
}

#[test]
fn actions_read_back_as_they_were_typed() {
    for typed in [
        "dust",
        "hp = max(hp - 1, 0), stamina = 3; hit(damage: 20, kind: fire)",
        "raise Hurt(amount: hp / 2); send Ready after ROLL; cancel Ready",
        "send Died(hp: hp) to self",
        "if hp < 20 { flee; hp = 20 } else { fight }",
        r#"{"send": "Ready", "delay": 5, "id": "x"}"#,
    ] {
        let document = edited(HERO, &SetState(path("Dead"), StateField::Entry, typed.into()));
        assert_eq!(document.file().unsupported, []);
        assert_eq!(document.state_field(&path("Dead"), StateField::Entry), typed);
    }
    let kept = "dust(size: hp / 2, kind: hp bar); shake";
    changes(
        SetState(path("Alive/Roll"), StateField::Entry, kept.into()),
        &[("\"hp bar\"}}]", "\"hp bar\"}}, \"shake\"]")],
    );
}

#[test]
fn an_edit_that_could_not_be_drawn_is_refused_with_its_cause() {
    let refusal = |edit| Document::new(HERO).unwrap().apply(&edit).unwrap_err().0[0].message.clone();
    assert_eq!(refusal(RenameState(path("Alive/Idle"), "Hit".into())), "two children are named \"Hit\"");
    assert_eq!(refusal(MoveState(path("Alive"), path("Alive/Hit"))), "Alive cannot go inside itself");
    assert_eq!(
        refusal(SetRule(on("Dead", "Revive"), RuleField::Target, "Idel".into())),
        "there is no state \"Idel\" in Hero"
    );
    assert_eq!(refusal(SetState(path("Dead"), StateField::Entry, "hp =".into())), "`hp =` is no action");
}

#[test]
fn names_complete_by_what_a_field_takes() {
    let document = Document::new(HERO).unwrap();
    let complete = |vocabulary: Vocabulary, typed| vocabulary.complete(document.chart(), typed).names;
    assert_eq!(complete(Vocabulary::Expression, "hp > 0 && sta"), ["stamina"]);
    assert_eq!(complete(Vocabulary::Expression, "!In('r"), ["Roll"]);
    assert_eq!(complete(Vocabulary::Expression, "event.a"), ["amount"]);
    assert_eq!(complete(Vocabulary::Actions, "dust; raise Re"), ["Revive"]);
    assert_eq!(complete(Vocabulary::States, "push De"), ["Dead"]);
}

#[test]
fn an_edit_is_shown_as_calls_of_the_builder() {
    let new = edited(HERO, &SetRule(on("Alive/Idle", "Dodge"), RuleField::Actions, "stamina = 0".into()));
    assert_eq!(
        builder_changes(Document::new(HERO).unwrap().chart(), new.chart()),
        "// Alive/Idle\n- .on(\"Dodge\", to(\"Roll\").guard(\"stamina >= COST\"))\n\
         + .on(\"Dodge\", to(\"Roll\").guard(\"stamina >= COST\").set(\"stamina\", \"0\"))\n"
    );
}
