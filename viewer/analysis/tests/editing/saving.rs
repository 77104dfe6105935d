//! A draft and its file, or its game.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use statescope_analysis::chart_edit::{ChartEdit, Document, Draft, RuleField, edits_of_changes};
use statescope_analysis::chart_text::differences;
use statescope_analysis::what_if::{Change, Setting, edited};
use statescope_core::Chart;
use statescope_core::def::Semantics;

use crate::{HERO, on};

fn file(name: &str, text: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    (folder, path)
}

fn chart(text: &str) -> Arc<Chart> {
    Document::new(text).unwrap().file().runnable().unwrap()
}

fn cheaper(mut draft: Draft) -> Draft {
    draft.apply(vec![ChartEdit::SetRule(on("Alive/Idle", "Dodge"), RuleField::Guard, "stamina >= 8".into())]).unwrap();
    draft
}

fn save(draft: &mut Draft, path: &Path) -> Result<String, String> {
    draft
        .save(path, |bytes, _| fs::write(path, bytes).map_err(|error| error.to_string()))
        .map_err(|error| error.why)?;
    Ok(fs::read_to_string(path).unwrap())
}

#[test]
fn an_edit_of_a_recorded_chart_changes_only_its_place_in_the_games_file() {
    let ((_folder, path), mut draft) = (file("hero.json", HERO), cheaper(Draft::of_chart(&chart(HERO)).unwrap()));
    assert!(draft.is_unsaved());
    assert_eq!(save(&mut draft, &path).unwrap(), HERO.replace(">= COST", ">= 8"));
    assert!(!draft.is_unsaved());
    draft.undo();
    assert_eq!(save(&mut draft, &path).unwrap(), HERO);
}

#[test]
fn a_change_on_disk_is_kept_and_one_in_the_same_place_stops_the_save() {
    let (_folder, path) = file("hero.json", HERO);
    let mut draft = cheaper(Draft::open(&path).unwrap());
    let theirs = HERO.replace("\"400\"", "\"450\"").replace("The player", "The hero");
    fs::write(&path, &theirs).unwrap();
    assert_eq!(save(&mut draft, &path).unwrap(), theirs.replace(">= COST", ">= 8"));

    for theirs in [HERO.replace(">= COST", ">= 9"), "{".to_owned()] {
        fs::write(&path, HERO).unwrap();
        let mut draft = cheaper(Draft::open(&path).unwrap());
        fs::write(&path, &theirs).unwrap();
        assert!(draft.read_changes().is_err());
        assert!(save(&mut draft, &path).unwrap_err().contains("save under a new name"));
        assert_eq!(fs::read_to_string(&path).unwrap(), theirs);
        assert_eq!(
            save(&mut draft, &path.with_file_name(format!("{}.json", theirs.len()))).unwrap(),
            HERO.replace(">= COST", ">= 8")
        );
    }
}

#[test]
fn deleting_a_state_that_has_changed_on_disk_stops_the_save() {
    let ours = r#"{"id": "Lamp", "initial": "Off", "states": {"Off": {}, "Dim": {"after": {"400": "Off"}}}}"#;
    let (_folder, path) = file("lamp.json", ours);
    let mut draft = Draft::open(&path).unwrap();
    draft.apply(vec![ChartEdit::DeleteState(statescope_analysis::chart_edit::StatePath(vec!["Dim".into()]))]).unwrap();
    let theirs = ours.replace("400", "450");
    fs::write(&path, &theirs).unwrap();
    assert!(save(&mut draft, &path).unwrap_err().contains("a place that you edited too"));
    draft.undo();
    assert!(draft.read_changes().unwrap() && draft.document().text() == theirs);
}

#[test]
fn another_chart_or_notation_is_never_replaced() {
    let scxml = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" name="Door"><state id="Shut"/></scxml>"#;
    let ((_folder, door), (_other, hero)) = (file("door.scxml", scxml), file("hero.json", HERO));
    let mut draft = Draft::open(&door).unwrap();
    draft.apply(vec![ChartEdit::AddState(Default::default(), "Open".into())]).unwrap();
    assert_eq!((draft.path(), draft.runnable().unwrap().to_def().semantics), (None, Semantics::Scxml));
    assert!(save(&mut draft, &door).unwrap_err().contains("saved as JSON"));
    assert!(save(&mut draft, &hero).unwrap_err().contains("it holds another chart, Hero"));
    assert!(save(&mut draft, &door.with_extension("json")).unwrap().contains("\"Open\": {}"));
    assert_eq!([door, hero].map(|path| fs::read_to_string(path).unwrap()), [scxml, HERO]);
}

#[test]
fn a_game_whose_chart_has_moved_on_gets_only_the_edit() {
    let (mut draft, later) = (cheaper(Draft::of_chart(&chart(HERO)).unwrap()), HERO.replace("300", "350"));
    let sent = draft.chart_for_game(&chart(&later)).unwrap();
    assert_eq!(differences(&sent, &chart(&later.replace(">= COST", ">= 8"))), [""; 0]);
    assert!(draft.chart_for_game(&chart(&HERO.replace(">= COST", ">= 9"))).is_err());
}

#[test]
fn every_tunable_number_becomes_an_edit_that_makes_the_same_chart() {
    for text in [HERO, include_str!("../../../../recorder/examples/brawler/player.json")] {
        let chart = chart(text);
        let mut settings = Setting::constants(&chart);
        settings.extend(chart.rules().flat_map(|rule| Setting::of_rule(&chart, rule)));
        settings.extend(chart.states().iter().flat_map(|&state| Setting::of_state(&chart, state)));
        settings.extend([Setting::of_buffer(&chart, "Damage"), Setting::DeepHistory(chart.find("Alive").unwrap())]);
        for setting in settings {
            let changes = [Change { to: setting.value(&chart) + 1.0, setting }];
            let edits = edits_of_changes(&chart, &changes).unwrap();
            let document =
                edits.iter().fold(Document::new(text).unwrap(), |document, edit| document.apply(edit).unwrap());
            assert_eq!(differences(&edited(&chart, &changes).unwrap(), document.chart()), [""; 0], "{edits:?}");
        }
    }
}
