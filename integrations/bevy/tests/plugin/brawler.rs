//! The brawler example from start to end, with a chart file changed on the way.

#[path = "../../examples/brawler/game.rs"]
mod game;

use std::path::Path;

use bevy::prelude::*;
use statescope_analysis::expect::{self, Expectations, Standing};
use statescope_bevy::prelude::*;
use statescope_core::{Literal, Record};
use statescope_trace::{Replica, Transitions, Visitor};

use self::game::{CHARTS, Charts, Phase};
use crate::support::{TestApp, app_with, notes, plugin, save, transitions};

const EXPECTED: &str = r#"{"expect": [
    {"machine": "player", "on": "Attack", "in": "Ground", "path": "Combo"},
    {"machine": "player", "on": "Damage", "in": "Combo", "consumed_by": "Alive"},
    {"machine": "boss", "on": "Damage", "in": "Fight", "consumed_by": "Alive"},
    {"machine": "boss", "on": "MinionDied", "in": "Shielded", "consumed_by": "Boss"},
    {"machine": "minion-*", "on": "Damage", "in": "Alive", "consumed_by": "Alive"},
    {"machine": "Phase", "never": ["Lost"]}
]}"#;

/// The entities that each machine was sent an event by.
#[derive(Default)]
struct Senders {
    names: Vec<(ChartEntity, String)>,
    pairs: std::collections::BTreeSet<String>,
}

impl Visitor for Senders {
    fn record(&mut self, machine: &Replica, record: Record) {
        match record {
            Record::Identity { entity } => self.names.push((entity, machine.name.to_string())),
            Record::Sender { entity, .. } => {
                let (_, sender) = self.names.iter().find(|(known, _)| *known == entity).unwrap();
                self.pairs.insert(format!("{sender} to {}", machine.name));
            }
            _ => {}
        }
    }
}

fn is_in(app: &App, phase: Phase) -> bool {
    *app.world().resource::<State<Phase>>() == phase
}

/// The game's time stands still meanwhile, so that the fight does not depend on how long a file takes.
fn wait(app: &mut App, is_done: impl FnMut(&mut App) -> bool) {
    let set_speed = |app: &mut App, speed| app.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(speed);
    set_speed(app, 0.0);
    app.update_until(is_done);
    set_speed(app, 1.0);
}

#[test]
fn the_bot_wins_a_fight_in_which_the_bosss_chart_is_edited() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["player.json", "boss.json", "minion.json"] {
        std::fs::copy(Path::new(CHARTS).join(name), folder.path().join(name)).unwrap();
    }
    let mut app = app_with(plugin().in_schedule(FixedUpdate).in_2d(), Some(folder.path()));
    app.add_plugins(game::plugin);
    wait(&mut app, |app| is_in(app, Phase::Fight));
    app.update_until(|app| app.world().resource::<AppRecorder>().current_frame().0 == 140);

    let (path, boss) = (folder.path().join("boss.json"), app.world().resource::<Charts>().boss.clone());
    let edited = std::fs::read_to_string(&path).unwrap().replace(r#""STAGGER": 2000"#, r#""STAGGER": 320"#);
    save(&path, edited);
    wait(&mut app, |app| {
        let ChartAsset(chart) = app.world().resource::<Assets<ChartAsset>>().get(&boss).unwrap();
        chart.constant("STAGGER") == Some(&Literal::Int(320))
    });
    app.update_until(|app| !is_in(app, Phase::Fight));
    assert!(is_in(&app, Phase::Won));

    let trace = app.trace();
    let results = expect::check(&trace, &Expectations::parse(EXPECTED).unwrap().list).unwrap();
    assert!(results.tallies.iter().all(|tally| tally.standing() == Standing::Passed), "{results}");
    assert_eq!(notes(&trace), [""; 0]);

    let mut stagger = Vec::new();
    let mut visitor = Transitions::new(|it| {
        if [&it.from, &it.to].iter().any(|states| it.places(states) == "Alive/Stagger") {
            stagger.push(it.frame.0);
        }
    });
    trace.replay(trace.frames(), &mut visitor);
    drop(visitor);
    assert_eq!(stagger[1] - stagger[0], 320 / 16);

    let log = transitions(&trace);
    assert_eq!(
        log.iter().filter(|line| line.contains("boss: - ->")).collect::<Vec<_>>(),
        ["1 boss: - -> Alive/Fight/Stalk"]
    );
    assert_eq!(log.iter().filter(|line| line.ends_with(": Gone -> -")).count(), 2, "{log:#?}");
    assert!(log.last().unwrap().ends_with("Phase: Fight -> Won"), "{log:#?}");

    let mut senders = Senders::default();
    trace.replay(trace.frames(), &mut senders);
    for pair in ["player to boss", "boss to player", "player to minion-1", "minion-2 to boss"] {
        assert!(senders.pairs.contains(pair), "{:?}", senders.pairs);
    }
}
