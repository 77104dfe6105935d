//! What the commands say of constants, buffers, entities, parameters and tasks, in a real run of the brawler example.

#[path = "../../../recorder/examples/brawler/main.rs"]
mod example;

use statescope_recorder::Recorder;

use self::example::game::Game;
use self::example::types::Input;
use crate::Workspace;

pub fn recorded(play: impl FnOnce(&mut Game)) -> Workspace {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    play(&mut Game::new(&recorder).unwrap());
    recorder.dump_into(std::fs::File::create(workspace.path("brawler.sstrace")).unwrap()).unwrap();
    workspace
}

/// The player attacks in these frames.
pub fn attacks(frames: &'static [u32]) -> Workspace {
    recorded(|game| (1..=60).for_each(|frame| game.frame(if frames.contains(&frame) { &[Input::Attack] } else { &[] })))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:#?} in\n{text}");
}

#[test]
fn show_names_entities_senders_parameters_and_buffers() {
    let workspace = attacks(&[1, 7]);
    let player = workspace.expect(0, "show brawler.sstrace --frame 8 --machine player");
    assert_has(
        &player,
        &["send Damage amount=15 to boss", "run hit_stop millis=60", "target = boss", "Attack #2 for 32 ms of 120 ms"],
    );
    assert_has(
        &workspace.expect(0, "show brawler.sstrace --frame 9 --machine boss"),
        &["amount=15 from player", "target = player"],
    );
    assert_eq!(workspace.json(0, "show brawler.sstrace --frame 9 --machine boss")[0]["events"][0]["from"], "player");
}

#[test]
fn why_tells_of_a_buffer_that_kept_a_press_or_let_it_expire() {
    let why =
        |frames, frame| attacks(frames).expect(0, &format!("why brawler.sstrace --frame {frame} --state Windup2"));
    assert_has(&why(&[1, 18], 24), &["had no effect in frame 18, and its input buffer of BUFFER = 120 ms kept it"]);
    assert_has(
        &why(&[1, 17], 24),
        &[
            "it expired in frame 24, as 128 ms is past its input buffer's BUFFER = 120 ms; it missed its next offer, in frame 24, by 8 ms",
        ],
    );
}

#[test]
fn why_names_a_sender_a_task_and_a_variable_delay() {
    let workspace = recorded(|game| _ = example::play(game));
    let log = workspace.json(0, "log brawler.sstrace");
    let why = |machine: &str, from: &str, state: &str, offset: i64| {
        let is_it = |row: &&serde_json::Value| {
            row["machine"] == machine && row["from"].to_string().contains(from) && row["to"].to_string().contains(state)
        };
        let frame =
            log.iter().find(is_it).unwrap_or_else(|| panic!("{:?}", log[0]))["frame"].as_i64().unwrap() + offset;
        workspace.expect(0, &format!("why brawler.sstrace --frame {frame} --machine {machine} --state {state}"))
    };
    assert_has(&why("player", "Hit", "Idle", 0), &["its timer took 500 ms from stun", "boss sent Damage"]);
    assert_has(&why("boss", "Summon", "Shielded", 0), &["the end of the task summon raised"]);
    assert_has(&why("boss", "Summon", "Shielded", -1), &["the task summon is still running"]);
}

#[test]
fn a_misspelt_or_undelivered_event_is_a_finding() {
    let workspace = recorded(|game| {
        game.player.send("Atack").unwrap();
        game.player.set_entity(statescope_core::Entity(99));
        (1..=300).for_each(|frame| game.frame(if frame == 2 { &[Input::Attack] } else { &[] }));
        game.boss.set(example::types::Boss::TARGET, Some(statescope_core::Entity(7)));
        (0..300).for_each(|_| game.frame(&[]));
    });
    let stats = workspace.expect(0, "stats brawler.sstrace");
    assert_has(&stats, &["Did you mean \"Attack\"?", "Damage was not delivered, as no machine was that entity"]);
}

#[test]
fn an_f32_is_shown_with_the_digits_that_decided() {
    let workspace = recorded(|game| {
        [1.0, 0.1].into_iter().for_each(|speed| {
            game.player.set(example::types::Player::SPEED, speed);
            game.frame(&[]);
        })
    });
    let shown = workspace.expect(0, "show brawler.sstrace --frame 2 --machine player");
    assert_has(&shown, &["false: speed is 0.10000000149011612 (test: <= 0.1, the f32 nearest to 0.1)"]);
}
