use statescope_analysis::stage::open_chart;
use statescope_core::file::ChartFile;
use statescope_core::{Machine, ms};
use statescope_import::charts::ChartFormat;

use crate::{assert_warns, edited, first_states, input, read, rules, steps, text};

const KNIGHT: &str = "unity/knight.controller";

fn knight() -> ChartFile {
    open_chart(&input(KNIGHT)).unwrap()
}

/// The controller in a project where Fall's clip loops, and Hurt's and Slash's last 400 and 800 ms.
fn in_project(controller: &str) -> ChartFile {
    let project = tempfile::tempdir().unwrap();
    let [controllers, clips] = ["Assets/Knight", "Assets/Art/Clips"].map(|folder| project.path().join(folder));
    std::fs::create_dir_all(&controllers).unwrap();
    std::fs::create_dir_all(&clips).unwrap();
    for (digit, secs, loops) in [("2", 1.0, 1), ("3", 0.4, 0), ("4", 0.8, 0)] {
        let settings = format!("    m_StartTime: 0\r\n    m_StopTime: {secs}\r\n    m_LoopTime: {loops}\r\n");
        std::fs::write(
            clips.join(format!("{digit}.anim")),
            format!("AnimationClip:\r\n  m_AnimationClipSettings:\r\n{settings}"),
        )
        .unwrap();
        std::fs::write(
            clips.join(format!("{digit}.anim.meta")),
            format!("fileFormatVersion: 2\nguid: {}\n", digit.repeat(32)),
        )
        .unwrap();
    }
    std::fs::write(controllers.join("Knight.controller"), controller).unwrap();
    open_chart(&controllers.join("Knight.controller")).unwrap()
}

#[test]
fn layers_are_regions_with_weights_and_parameters_keep_their_names() {
    let file = knight();
    assert_eq!(first_states(&file), ["Base Layer/Idle", "Face/Calm", "Shadow/Calm"]);
    let chart = file.runnable().unwrap();
    let names: Vec<_> = chart.vars().map(|var| chart.var_name(var)).collect();
    assert_eq!(names, ["Speed", "Is Grounded", "Weapon", "Attack", "Hit", "Dead"]);

    let (mut machine, mut blend) = (Machine::new(&chart), Vec::new());
    machine.set_named("Speed", 1.0).unwrap();
    machine.tick(ms(16), &mut ());
    machine.tick(ms(125), &mut ());
    machine.blend(&mut blend);
    let weights: Vec<_> = blend.iter().map(|&(state, weight)| format!("{} {weight}", chart.path(state))).collect();
    assert_eq!(weights, ["Base Layer/Idle 0.5", "Base Layer/Move 0.5", "Face/Calm 0.5", "Shadow/Calm 0.25"]);
}

#[test]
fn each_way_through_entry_and_exit_is_a_rule_and_muted_ones_are_not() {
    let expected = [
        "Base Layer -> Dead when Dead && !In('Base Layer/Dead')",
        "Base Layer -> Hurt when Hit",
        "Idle -> Shoot when Attack && Weapon == 1",
        "Idle -> Slash when Attack",
        "Idle -> Move when Speed > 0.1",
        "Idle -> Fall when !{Is Grounded}",
        "Move -> Idle when Speed < 0.1",
        "Fall -> Idle when {Is Grounded} && {Fall at 50%}",
        "Hurt -> Idle when Hurt at 100%",
        "Slash -> Fall when {Combat/Slash at 75%} && !{Is Grounded}",
        "Slash -> Idle when Combat/Slash at 75%",
        "Shoot -> Fall when Weapon != 1 && !{Is Grounded}",
        "Shoot -> Idle when Weapon != 1",
        "Face/Calm -> Face/Wince é when Hit",
        "Face/Wince é -> Face/Calm when Dead",
        "Shadow/Calm -> Shadow/Wince é when Hit",
        "Shadow/Wince é -> Shadow/Calm when Dead",
    ];
    assert_eq!(rules(knight().drawing()), expected);
}

#[test]
fn a_trigger_waits_until_a_transition_takes_it() {
    let script = "set Speed 1; tick 16; set Attack true; tick 16; set Speed 0; tick 16; tick 16;\
        set Combat/Slash at 75% true; tick 16; tick 16";
    let expected = ["-Idle +Move", "", "-Move +Idle", "-Idle +Combat +Slash", "-Slash -Combat +Idle", ""];
    assert_eq!(steps(&knight(), script), expected);
}

#[test]
fn any_state_goes_first_in_every_layer_and_restarts_a_state_only_if_it_may() {
    let script = "set Speed 1; set Hit true; tick 16; tick 16; set Hit true; tick 16; tick 16";
    assert_eq!(steps(&knight(), script), ["-Calm -Calm -Idle +Hurt +Wince é +Wince é", "", "-Hurt +Hurt", ""]);
    assert_eq!(steps(&knight(), "set Dead true; tick 16; tick 16"), ["-Idle +Dead", ""]);
}

#[test]
fn exit_times_come_from_the_projects_clips_and_the_states_speed() {
    let file = in_project(&text(KNIGHT));
    let script = "set Attack true; tick 16; tick 299; set Is Grounded false; tick 1";
    assert_eq!(steps(&file, script), ["-Idle +Combat +Slash", "", "-Slash -Combat +Fall"]);
    assert_eq!(file.drawing().guard_names().collect::<Vec<_>>(), ["Fall at 50%"]);
    assert_warns(&file, "Base Layer/Fall: Unity tries the conditions only in the frames");
}

#[test]
fn an_exit_time_that_the_files_do_not_fix_is_a_guard_in_code() {
    assert_warns(
        &knight(),
        "Base Layer/Hurt: the length of its clip is not known, so \"Hurt at 100%\" is a guard in code",
    );
    let cases = [
        ("  m_CanTransitionToSelf: 1\n", "  m_TransitionOffset: 0.2\n", "Hurt: a transition with an offset"),
        ("  m_Speed: 2\n", "  m_SpeedParameterActive: 1\n", "Slash: its clip does not play forwards at a fixed speed"),
        ("  m_CanTransitionToSelf: 1\n", "  m_HasExitTime: 1\n  m_ExitTime: 0.9\n", "\"Any State at 90%\""),
        (
            "  m_DstState: {fileID: 11}\n",
            "  m_DstState: {fileID: 11}\n  m_HasExitTime: 1\n",
            "Move: a blend tree's length",
        ),
    ];
    for (old, new, warning) in cases {
        assert_warns(&in_project(&text(KNIGHT).replacen(old, new, 1)), warning);
    }
}

#[test]
fn what_is_left_out_or_assumed_is_named() {
    assert_warns(&knight(), "while a transition blends");
    let cases = [
        ("m_Name: Attack\n", "m_Name: Renamed\n", "\"condition on Attack\" is a guard in code"),
        ("  m_ExitTime: 1\n  m_HasExitTime: 1\n", "", "Hurt: a transition with no condition and no exit time"),
        ("    - {fileID: 122}\n", "", "Combat: Unity's manual does not say where Exit leads"),
        ("m_Name: Combat\n", "m_Name: Fall\n", "one is \"Fall (2)\" here"),
        ("m_Name: Move\n", "m_Name: Move\n  m_StateMachineBehaviours:\n  - {fileID: 9}\n", "scripts do not run"),
    ];
    for (old, new, warning) in cases {
        assert_warns(&edited(KNIGHT, old, new).unwrap(), warning);
    }
}

#[test]
fn a_parameter_may_be_named_like_a_literal() {
    let file = read(ChartFormat::Unity, &text(KNIGHT).replace("Attack", "true")).unwrap();
    assert_eq!(steps(&file, "tick 16; set true true; tick 16"), ["", "-Idle +Combat +Slash"]);
}

#[test]
fn broken_yaml_and_endless_entries_are_refused_with_their_line() {
    let line = text(KNIGHT).lines().position(|line| line == "  m_Name: Move").unwrap() + 1;
    let error = edited(KNIGHT, "  m_Name: Move\n", "  m_Name: a: b\n").unwrap_err();
    assert!(error.starts_with(&format!("line {line}, column 1: this is not valid YAML")), "{error}");
    let error = edited(KNIGHT, "  m_Name: Move\n", "<<<<<<< HEAD\n  m_Name: Move\n=======\n").unwrap_err();
    assert!(error.ends_with("help: resolve the merge conflict"), "{error}");
    let error = edited(KNIGHT, "m_DstState: {fileID: 22}", "m_DstStateMachine: {fileID: 2}").unwrap_err();
    assert!(error.contains("too many Entry and Exit nodes"), "{error}");
}
