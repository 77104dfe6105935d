//! Other engines' chart files, each a ring of states, at a usual size and at ten times that.

use benchmarks::{Target, best, report};
use statescope_import::charts::{ChartFormat, ChartOptions};

/// The text of a ring with this many states.
type Ring = fn(usize) -> String;

fn each(states: usize, text: impl Fn(usize, usize) -> String) -> String {
    (0..states).map(|state| text(state, (state + 1) % states)).collect()
}

fn unity(states: usize) -> String {
    let children = each(states, |state, _| format!("  - m_State: {{fileID: 2{state}}}\n"));
    let objects = each(states, |state, next| {
        format!(
            "--- !u!1102 &2{state}\nAnimatorState:\n  m_Name: S{state}\n  m_Transitions:\n  - {{fileID: 3{state}}}\n\
             --- !u!1101 &3{state}\nAnimatorStateTransition:\n  m_DstState: {{fileID: 2{next}}}\n  m_HasExitTime: 0\n  \
             m_Conditions:\n  - m_ConditionMode: 1\n    m_ConditionEvent: Go\n"
        )
    });
    format!(
        "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!91 &9100000\nAnimatorController:\n  m_Name: Ring\n  \
         m_AnimatorParameters:\n  - m_Name: Go\n    m_Type: 9\n  m_AnimatorLayers:\n  - m_Name: Base\n    \
         m_StateMachine: {{fileID: 1}}\n    m_SyncedLayerIndex: -1\n--- !u!1107 &1\nAnimatorStateMachine:\n  m_Name: Base\n  \
         m_DefaultState: {{fileID: 20}}\n  m_ChildStates:\n{children}{objects}"
    )
}

fn godot(states: usize) -> String {
    let nodes = each(states, |state, _| format!("states/S{state}/node = SubResource( 1 )\n"));
    let rules = each(states, |state, next| format!(r#", "S{state}", "S{next}", SubResource( 2 )"#));
    format!(
        "[gd_resource type=\"AnimationNodeStateMachine\" format=2]\n[sub_resource type=\"AnimationNodeAnimation\" id=1]\n\
         [sub_resource type=\"AnimationNodeStateMachineTransition\" id=2]\nadvance_condition = \"go\"\n\
         [resource]\n{nodes}transitions = [{} ]\nstart_node = \"S0\"\n",
        &rules[1..]
    )
}

fn mermaid(states: usize) -> String {
    format!("stateDiagram-v2\n[*] --> S0\n{}", each(states, |state, next| format!("S{state} --> S{next}: Go\n")))
}

pub fn run() {
    let formats: [(_, Ring); _] =
        [(ChartFormat::Unity, unity), (ChartFormat::Godot, godot), (ChartFormat::Mermaid, mermaid)];
    for (format, write) in formats {
        let [usual, large] = [300, 3_000].map(|states| {
            let text = write(states);
            let read = || format.read(&text, &ChartOptions::default()).unwrap();
            assert!(read().drawing().rules().len() >= states);
            best(5, read)
        });
        report(&format!("{format:?}, 3,000 states / 300"), large, usual, Target::None);
    }
}
