use std::collections::BTreeSet;

use itertools::Itertools;
use statescope_core::{State, StateId};

use super::*;
use crate::examples::{hero, is_on_border, missed_dodge, rings, rule};
use crate::layout::{Detail, PANEL};
use crate::svg;

fn whole(layout: &Layout) -> Viewport {
    Viewport { rect: layout.bounds(), scale: 1.0, controls: true }
}

/// Each piece of text, and the room that its letters take.
fn texts(layout: &Layout, chart: &Chart, marks: &Marks) -> Vec<(String, Rect)> {
    let text = |shape| match shape {
        Shape::Text { at, centred, text, font, .. } => {
            let width = font.width(&text);
            let middle = if centred { at } else { at + (width / 2.0, 0.0) };
            Some((text.into_owned(), Rect::from_center_size(middle, (width, font.size))))
        }
        _ => None,
    };
    layout.shapes(chart, marks, whole(layout)).into_iter().filter_map(text).collect()
}

/// The text that marks add or change.
fn marked(layout: &Layout, chart: &Chart, marks: &Marks) -> Vec<String> {
    let plain = texts(layout, chart, &Marks::default()).into_iter().map(|(text, _)| text).collect_vec();
    texts(layout, chart, marks).into_iter().map(|(text, _)| text).filter(|text| !plain.contains(text)).collect()
}

#[test]
fn marks_are_words_too_and_cover_no_text() {
    let chart = hero();
    let state = |name| chart.find(name).unwrap();
    let marks = Marks {
        holder: Some(state("Hit")),
        stacked: vec![state("Run")],
        weights: vec![(state("Idle"), 0.25)],
        requests: vec![(state("Run"), state("Dead"), false)],
        ..missed_dodge(&chart)
    };
    let layout = Layout::overview(&chart, PANEL).unwrap();
    let added = marked(&layout, &chart, &marks);
    for words in [
        "1",
        "2",
        "3",
        "consumed here",
        "held here",
        "400 ms: lost",
        "]: false",
        "request: lost",
        "expected",
        "stacked",
        "25%",
    ] {
        assert!(added.iter().any(|text| text.ends_with(words)), "no {words:?} in {added:?}");
    }
    for [(a, here), (b, there)] in texts(&layout, &chart, &marks).into_iter().array_combinations() {
        assert!(!here.overlaps(there), "{a:?} covers {b:?}");
    }
}

#[test]
fn the_winner_is_bold_and_the_loser_dashed() {
    let chart = hero();
    let layout = Layout::overview(&chart, PANEL).unwrap();
    let shapes = layout.shapes(&chart, &missed_dodge(&chart), whole(&layout));
    let style = |described| {
        let edge = layout.edges().iter().find(|edge| edge.rules().contains(&rule(&chart, described))).unwrap();
        let of_edge = |shape: &Shape| match shape {
            Shape::Line { points, style } if **points == edge.tail => Some(*style),
            _ => None,
        };
        shapes.iter().find_map(of_edge).unwrap()
    };
    let (won, lost, idle) = (style("Alive -> Hit"), style("Attack -> Idle"), style("Idle -> Run"));
    assert!(won.width > 2.0 * idle.width);
    assert_eq!([won.dashed, lost.dashed, idle.dashed], [false, true, false]);
}

#[test]
fn a_collapsed_container_shows_the_marks_of_what_is_in_it() {
    let chart = hero();
    let layout = Layout::new(&chart, &BTreeSet::from([chart.find("Alive").unwrap()]), Detail::Rules, PANEL).unwrap();
    assert_eq!(
        marked(&layout, &chart, &missed_dodge(&chart)),
        [
            "1–3",
            "consumed here",
            "Roll: expected",
            "Hit",
            "Damage",
            "after 400 ms: lost",
            "Dodge [stamina >= 10]: false"
        ]
    );
}

#[test]
fn a_request_runs_from_border_to_border_between_any_two_states() {
    let chart = hero();
    let layout = Layout::overview(&chart, PANEL).unwrap();
    for (&source, &target) in chart.states()[1..].iter().cartesian_product(&chart.states()[1..]).filter(|(a, b)| a != b)
    {
        let marks = Marks { requests: vec![(source, target, true)], ..Marks::default() };
        let shapes = layout.shapes(&chart, &marks, whole(&layout));
        let ends = shapes.iter().filter_map(|shape| match shape {
            Shape::Line { points, style } if style.colour == Colour::Good => Some(points[0]),
            Shape::Triangle { corners, colour: Colour::Good } => Some(corners[0]),
            _ => None,
        });
        for (end, state) in ends.zip_eq([source, target]) {
            assert!(is_on_border(end, layout.shown(state).unwrap().rect), "{source:?} to {target:?}");
        }
    }
}

#[test]
fn ids_from_another_chart_are_ignored() {
    let chart = hero();
    let (layout, state) = (Layout::overview(&chart, PANEL).unwrap(), StateId(999));
    let marks = Marks {
        active: vec![state],
        route: vec![state],
        consumer: Some(state),
        won: vec![RuleId(999)],
        requests: vec![(state, state, true)],
        expected: vec![state],
        weights: vec![(state, 1.0)],
        heat: vec![(state, 1.0)],
        ..Marks::default()
    };
    assert_eq!(layout.shapes(&chart, &marks, whole(&layout)), layout.shapes(&chart, &Marks::default(), whole(&layout)));
}

#[test]
fn what_is_out_of_sight_is_left_out() {
    let chart = rings(6, 3);
    let layout = Layout::new(&chart, &BTreeSet::new(), Detail::Rules, PANEL).unwrap();
    let count = |viewport| layout.shapes(&chart, &Marks::default(), viewport).len();
    let corner = Viewport { rect: layout.boxes()[3].rect, ..whole(&layout) };
    assert!((1..count(whole(&layout)) / 20).contains(&count(corner)));
}

#[test]
fn in_an_svg_names_stay_text() {
    let names = ["<script>\"&'", "警觉", "bell\u{7}\nline"];
    let inner = State::new("]]>").states(names.map(State::new)).on("a<b", "]]>");
    let picture = svg(&State::new("</title>").states([inner]).build().unwrap(), &Marks::default()).unwrap();
    let document = roxmltree::Document::parse(&picture).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text")).filter_map(|node| node.text());
    assert_eq!(texts.collect_vec(), ["</title>", "]]>", "<script>\"&'", "警觉", "bell\u{fffd} line", "a<b"]);
}

#[test]
fn from_afar_every_box_keeps_a_name_of_a_size_to_read() {
    let chart = hero();
    let (layout, scale) = (Layout::overview(&chart, PANEL).unwrap(), 0.4);
    let shapes = layout.shapes(&chart, &Marks::default(), Viewport { scale, ..whole(&layout) });
    let name = |shape: &Shape| match shape {
        Shape::Text { text, font, .. } if font.size * scale > 7.9 => Some(text.to_string()),
        _ => None,
    };
    let names = shapes.iter().filter_map(name).sorted().collect_vec();
    assert_eq!(names, chart.states().iter().map(|&state| chart.state_name(state)).sorted().collect_vec());
}

#[test]
fn the_edges_of_the_selected_state_stand_out() {
    let chart = hero();
    let layout = Layout::overview(&chart, PANEL).unwrap();
    let marks = Marks { selected: chart.find("Run").ok(), ..Marks::default() };
    let bright = |shape| match shape {
        Shape::Text { text, font: Font::LABEL, colour: Colour::Text, .. } => Some(text),
        _ => None,
    };
    let labels = layout.shapes(&chart, &marks, whole(&layout)).into_iter().filter_map(bright);
    assert_eq!(labels.sorted().collect_vec(), ["speed <= 0.1", "speed > 0.1"]);
}
