//! Weights and fades.

use statescope_core::{State, ms, to};

use crate::rig::{Rig, parent};

fn animator() -> Rig {
    let gaits = parent("Base", ["Idle", "Walk", "Run"].map(State::new));
    let fade = |target| to(target).fade(ms(100));
    let base = gaits.on("walk", fade(".Walk")).on("run", fade(".Run")).on("idle", fade(".Idle")).on("snap", ".Idle");
    let body = State::parallel("Body").states([base, parent("Arms", [State::new("Aim")]).weight(0.5)]);
    Rig::new(parent("R", [body.on("die", fade("Dead")), State::new("Dead")]))
}

fn blend(rig: &Rig) -> String {
    let mut pairs = Vec::new();
    rig.machine.blend(&mut pairs);
    assert_eq!(pairs, rig.machine.snapshot().blend(rig.machine.chart()));
    let words = pairs.iter().map(|&(leaf, weight)| format!("{} {weight:.2}", rig.machine.chart().state_name(leaf)));
    words.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_fade_shares_its_layers_weight_linearly() {
    let mut rig = animator();
    rig.dispatch("walk");
    assert_eq!(blend(&rig), "Idle 1.00, Walk 0.00, Aim 0.50");
    rig.machine.set_weight("Base", 0.8).unwrap();
    rig.tick(25);
    assert_eq!(blend(&rig), "Idle 0.60, Walk 0.20, Aim 0.50");
    rig.tick(75);
    assert_eq!(blend(&rig), "Walk 0.80, Aim 0.50");
}

#[test]
fn an_interrupted_fade_goes_on_from_what_showed() {
    let cases = [
        ("run", "Idle 0.30, Walk 0.20, Run 0.50, Aim 0.50"),
        ("idle", "Idle 0.80, Walk 0.20, Aim 0.50"),
        ("snap", "Idle 1.00, Aim 0.50"),
        ("die", "Idle 0.30, Walk 0.20, Aim 0.25, Dead 0.50"),
    ];
    for (event, halfway) in cases {
        let mut rig = animator();
        rig.dispatch("walk");
        rig.send(event).tick(40);
        rig.tick(50);
        assert_eq!(blend(&rig), halfway, "{event}");
    }
}

#[test]
fn a_fade_into_the_roots_final_state_plays_out() {
    let mut rig =
        Rig::new(parent("R", [State::new("Idle").on("die", to("Dead").fade(ms(100))), State::finish("Dead")]));
    rig.dispatch("die");
    assert_eq!((rig.tick(50), blend(&rig)), (String::new(), "Idle 0.50, Dead 0.50".into()));
    assert_eq!((rig.tick(50), blend(&rig)), (String::new(), "Dead 1.00".into()));
}

#[test]
fn only_a_layer_takes_a_weight_and_only_a_finite_one() {
    let help = "\nhelp: a weight is a finite number, and belongs to a child of a parallel state";
    let refusal = |layer, weight| animator().machine.set_weight(layer, weight).unwrap_err().to_string();
    assert_eq!(refusal("Idle", 1.0), format!("Body/Base/Idle: it cannot have the weight 1{help}"));
    assert_eq!(refusal("Arms", f32::NAN), format!("Body/Arms: it cannot have the weight NaN{help}"));
}
