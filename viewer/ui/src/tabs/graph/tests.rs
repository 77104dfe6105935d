use egui_kittest::kittest::Queryable;

use super::*;
use crate::tabs::chart::tests::harness;
use statescope_picture::examples::{hero, missed_dodge};

#[test]
fn it_shows_the_tree_or_the_states_of_the_transitions_taken() {
    let chart = hero();
    let [idle, run, hit] = ["Idle", "Run", "Hit"].map(|name| chart.find(name).unwrap());
    let (marks, taken) = (missed_dodge(&chart), [(idle, run, 9), (run, idle, 8), (run, run, 2), (run, hit, 1)]);
    let mut harness = harness((GraphTab::default(), Actions::default()), |ui, (view, out)| {
        view.show(ui, MarkedChart { chart: &chart, marks: &marks, view: None }, &taken, out);
    });
    // `run` fails if the graph keeps asking to be repainted.
    harness.run();
    assert_eq!(harness.query_all_by_label_contains("node ").count(), chart.states().len());
    harness.get_by_label("node Alive/Hit").click();
    harness.run();
    assert_eq!(harness.state().1.0, [SessionAction::SelectState(Some(hit)).into()]);

    harness.get_by_label("Transitions taken").click();
    harness.run();
    assert_eq!(harness.query_all_by_label_contains("node ").count(), 3);
}

#[test]
fn busier_transitions_weigh_more_and_repeats_add_up() {
    let chart = hero();
    let [idle, run] = ["Idle", "Run"].map(|name| chart.find(name).unwrap());
    let layout = GraphLayout::taken(&chart, &[(idle, run, 10), (run, idle, 4), (idle, run, 6), (StateId(999), run, 1)]);
    let weights = layout.graph.edges_iter().filter_map(|(_, edge)| match *edge.payload() {
        GraphEdge::Taken { count, weight, .. } => Some((count, weight)),
        GraphEdge::Branch { .. } => None,
    });
    assert_eq!(weights.collect::<Vec<_>>(), [(4, 0.5), (16, 1.0)]);
}
