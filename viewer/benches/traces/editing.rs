//! An edit of a chart, and a reload of its machines, at a usual size and at ten times that.

use std::time::Duration;

use benchmarks::{Amount, Target, best, report, time};
use statescope_analysis::chart_edit::{ChartEdit, Document, RuleField, RuleKey, StatePath};
use statescope_core::Machine;

use crate::shapes::wide;

pub fn run() {
    let charts = [100, 1_000].map(wide);
    let documents = charts.each_ref().map(|chart| Document::of_chart(chart).unwrap());
    let [group, other] = ["G0", "G1"].map(|name| StatePath::default().child(name));
    let (rule, _) = RuleKey::all_of(documents[0].chart(), group.find(documents[0].chart()).unwrap()).remove(0);
    for (what, edit) in [
        ("a keystroke in a guard", ChartEdit::SetRule(rule, RuleField::Guard, "hp > 5".to_owned())),
        ("renaming a state", ChartEdit::RenameState(group.clone(), "First".to_owned())),
        ("moving a state", ChartEdit::MoveState(group, other)),
    ] {
        let [usual, large] = documents.each_ref().map(|document| best(5, || document.apply(&edit).unwrap()));
        report(&format!("{what}, 1,000 states / 100"), large, usual, Target::None);
    }
    let [usual, large] = [1_000, 10_000].map(|count| {
        let chart = wide(30);
        let mut machines: Vec<_> = (0..count).map(|_| Machine::new(&chart)).collect();
        let mut tick = || machines.iter_mut().for_each(|machine| machine.tick(Duration::ZERO, &mut ()));
        tick();
        Amount::each(time(|| (chart.reload(&chart).unwrap(), tick())).0, count)
    });
    report("a reload, a machine of 10,000 / of 1,000", large, usual, Target::None);
}
