use std::sync::Arc;

use statescope_core::def::{ChartDef, RuleDef, StateDef, StateKind, Trigger};
use statescope_core::{State, to};

use super::*;
use crate::Font;
use crate::examples::{hero, is_on_border, rings, rule};

fn expanded(chart: &Chart) -> Layout {
    Layout::new(chart, &BTreeSet::new(), Detail::Rules, PANEL).unwrap()
}

/// Any tree, with rules between any two of its states.
fn random_chart(seed: u64) -> Arc<Chart> {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.usize(2..18);
    let state = |index: usize| StateDef {
        name: format!("{}{index}", ["S", "警觉", "A rather long name "][index % 3]),
        parent: (index > 0).then(|| StateId::at(random.usize(..index))),
        kind: if random.u8(..8) == 0 { StateKind::Parallel } else { StateKind::Plain },
        ..StateDef::default()
    };
    let states = (0..count).map(state).collect();
    let rule = |_| RuleDef {
        source: StateId::at(random.usize(..count)),
        targets: (0..random.usize(..8).min(1)).map(|_| StateId::at(random.usize(..count))).collect(),
        trigger: Trigger::On(vec!["Go".repeat(random.usize(1..12))]),
        ..RuleDef::default()
    };
    Chart::new(ChartDef { states, rules: (0..count * 3 / 2).map(rule).collect(), ..ChartDef::default() }).unwrap()
}

fn cuts(a: Rect, b: Rect) -> bool {
    a.inset(-0.6).overlaps(b)
}

fn check(chart: &Chart, layout: &Layout, case: &str) {
    let rect = |state| layout.shown(state).unwrap().rect;
    for shown in &layout.boxes()[1..] {
        let parent = layout.shown(chart.parent(shown.state).unwrap()).unwrap();
        assert!(parent.rect.contains_rect(shown.rect), "{case}: {:?} is outside its parent", shown.state);
    }
    let headers = layout.boxes().iter().map(StateBox::header);
    let texts: Vec<Rect> = headers.chain(layout.edges().iter().map(|edge| edge.label)).collect();
    for (index, &a) in texts.iter().enumerate() {
        assert!(layout.bounds().contains_rect(a), "{case}: {a:?} is out of bounds");
        assert!(texts[..index].iter().all(|&b| !cuts(a, b)), "{case}: {a:?} overlaps other text");
    }
    for a in layout.boxes() {
        let apart = |b: &&StateBox| !chart.contains(a.state, b.state) && !chart.contains(b.state, a.state);
        assert!(layout.boxes().iter().filter(apart).all(|b| !cuts(a.rect, b.rect)), "{case}: boxes overlap");
    }
    for edge in layout.edges() {
        assert!(edge.source == StateId::ROOT || is_on_border(edge.tail[0], rect(edge.source)), "{case}: {edge:?}");
        assert!(is_on_border(*edge.head.last().unwrap(), rect(edge.target)), "{case}: {edge:?}");
        for ends in edge.tail.windows(2).chain(edge.head.windows(2)) {
            let piece = Rect::from_points(ends[0], ends[1]);
            assert!(piece.size().min_side() < 0.01, "{case}: {edge:?} is slanted");
            let crossed = texts.iter().find(|&&text| text != edge.label && cuts(text, piece));
            assert_eq!(crossed, None, "{case}: {edge:?} crosses text");
        }
    }
}

#[test]
fn random_charts_are_tidy_and_show_every_rule() {
    for seed in 0..16 {
        let chart = random_chart(seed);
        let layout = expanded(&chart);
        check(&chart, &layout, &format!("seed {seed}"));
        let noted = layout.boxes().iter().flat_map(|shown| &shown.content.notes).flat_map(|note| note.rules.clone());
        let shown: BTreeSet<RuleId> = layout.edges().iter().flat_map(Edge::rules).chain(noted).collect();
        assert_eq!(shown, chart.rules().collect(), "seed {seed}");

        let collapsed = containers(&chart).into_iter().step_by(2).collect();
        check(
            &chart,
            &Layout::new(&chart, &collapsed, Detail::Rules, PANEL).unwrap(),
            &format!("seed {seed}, collapsed"),
        );
        check(
            &chart,
            &Layout::new(&chart, &BTreeSet::new(), Detail::Names, PANEL).unwrap(),
            &format!("seed {seed}, names"),
        );
    }
}

#[test]
fn the_hero_is_legible_in_one_panel() {
    let chart = hero();
    let layout = Layout::overview(&chart, PANEL).unwrap();
    check(&chart, &layout, "hero");
    assert_eq!(layout.boxes().len(), chart.states().len());
    assert!(Font::LABEL.size * layout.fitted_scale(PANEL) >= 11.0, "{:?}", layout.bounds());
}

#[test]
fn a_collapsed_container_takes_over_the_edges_that_leave_it() {
    let chart = hero();
    let [action, roll, idle] = ["Action", "Roll", "Idle"].map(|name| chart.find(name).unwrap());
    let layout = Layout::new(&chart, &BTreeSet::from([action]), Detail::Rules, PANEL).unwrap();
    assert_eq!(layout.shown(roll).unwrap().state, action);
    let leaving: Vec<_> = layout.edges().iter().filter(|edge| edge.source == action).collect();
    assert_eq!(leaving.iter().map(|edge| edge.target).collect::<Vec<_>>(), [idle]);
    assert_eq!(leaving[0].rules().collect::<Vec<_>>(), [rule(&chart, "Attack -> Idle"), rule(&chart, "Roll -> Idle")]);
}

#[test]
fn a_large_chart_starts_with_its_depths_collapsed() {
    let layout = Layout::overview(&rings(10, 3), PANEL).unwrap();
    assert!((11..=61).contains(&layout.boxes().len()));
}

#[test]
fn a_chart_that_is_illegible_with_its_rules_starts_with_whole_names_alone() {
    let name = |at: usize| format!("ChooseTheNextPage{}", at % 16);
    let page =
        |at| State::new(name(at)).on("OnTheLongAwaitedAnswer", name(at + 1)).on("OnAnyOtherAnswer", name(at / 4));
    let chart = State::new("Root").states((0..16).map(page)).build().unwrap();
    let layout = Layout::overview(&chart, PANEL).unwrap();
    check(&chart, &layout, "pages");
    assert_eq!(layout.detail(), Detail::Names);
    assert!(Font::NAME.size * layout.fitted_scale(PANEL) >= 10.0, "{:?}", layout.bounds());
    assert!(layout.boxes().iter().all(|shown| shown.content.title.concat() == chart.state_name(shown.state)));
    assert_eq!(layout.edges().iter().flat_map(Edge::rules).count(), chart.rules().len());
}

#[test]
fn many_rules_between_two_states_share_one_short_label() {
    let from = (0..30).fold(State::new("A"), |state, number| state.on(format!("E{number}"), to("B")));
    let layout = expanded(&State::new("Root").states([from, State::new("B")]).build().unwrap());
    let [edge] = layout.edges() else { panic!("not one edge") };
    assert_eq!(edge.items.iter().map(|item| &*item.lines[0]).collect::<Vec<_>>(), ["E0", "E1", "E2", "27 more"]);
    assert_eq!(edge.rules().count(), 30);
}

#[test]
fn in_a_crowd_rules_into_a_hub_are_written_in_their_states() {
    let page = |at: usize| State::new(format!("P{at}")).on("Next", format!("P{}", (at + 1) % 30)).on("Fail", "Error");
    let chart = State::new("Root").states((0..30).map(page).chain([State::new("Error")])).build().unwrap();
    let layout = expanded(&chart);
    check(&chart, &layout, "hub");
    let note = |name| &layout.shown(chart.find(name).unwrap()).unwrap().content.notes[0].lines[0];
    assert_eq!((layout.edges().len(), &**note("P7"), &**note("Error")), (30, "Fail → Error", "← 30 not drawn"));
}

#[test]
fn a_chart_may_be_only_its_root() {
    assert_eq!(expanded(&State::new("Alone").build().unwrap()).boxes()[0].fold, Fold::Leaf);
}

#[test]
fn a_crowd_and_a_panic_are_errors() {
    let error = Layout::new(&rings(4_000, 1), &BTreeSet::new(), Detail::Rules, PANEL).unwrap_err();
    assert_eq!(error.to_string(), "Rings has 4000 states directly in it; a picture can show 3000");
    assert!(matches!(elk::on_large_stack::<()>(|| panic!("a fault in the engine")), Err(LayoutError::Engine(_))));
}

#[test]
fn a_dense_chart_gets_an_edge_into_each_state_and_has_its_other_rules_written_in_their_states() {
    const STATES: usize = 700;
    let mut random = fastrand::Rng::with_seed(1);
    let state = |at| {
        (0..3).fold(State::new(format!("S{at}")), |state, event| {
            state.on(format!("E{event}"), format!("S{}", random.usize(..STATES)))
        })
    };
    let chart = State::new("Root").states((0..STATES).map(state)).build().unwrap();
    let layout = expanded(&chart);
    check(&chart, &layout, "dense");
    let noted = layout.boxes().iter().flat_map(|shown| &shown.content.notes).flat_map(|note| note.rules.clone());
    let shown: BTreeSet<RuleId> = layout.edges().iter().flat_map(Edge::rules).chain(noted).collect();
    assert_eq!(shown, chart.rules().collect());
    // The engine's time and memory grow with the bends that it makes.
    let corners: usize = layout.edges().iter().map(|edge| edge.tail.len() + edge.head.len()).sum();
    assert!((600..STATES).contains(&layout.edges().len()) && corners < 10 * STATES, "{corners} corners");
}

#[test]
fn after_an_edit_states_move_less_than_in_a_fresh_layout() {
    let (old, mut total) = (hero(), [0.0; 2]);
    let before = Layout::new(&old, &BTreeSet::new(), Detail::Rules, PANEL).unwrap();
    for &parent in old.states().iter().filter(|&&state| !old.is_leaf(state)) {
        let mut def = old.to_def();
        let (source, added) = (old.children(parent)[0], StateId::at(def.states.len()));
        def.states.push(StateDef { name: "Added".into(), parent: Some(parent), ..StateDef::default() });
        def.rules.push(RuleDef { source, targets: vec![added], ..RuleDef::default() });
        let new = Chart::new(def).unwrap();
        let previous = PreviousLayout::new(&old, &before, &new);
        for (total, kept) in total.iter_mut().zip([&previous, &PreviousLayout::default()]) {
            let after = Layout::after(kept, &new, &BTreeSet::new(), Detail::Rules, PANEL).unwrap();
            for &state in old.states() {
                let rects: Vec<_> = old.children(state).iter().map(|&child| after.shown(child).unwrap().rect).collect();
                *total += previous.movement(old.children(state), &rects, (1.0, 1.0));
            }
        }
    }
    assert!(total[0] < total[1] * 0.7, "{total:?}");
}
