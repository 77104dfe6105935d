//! What differs between two reports of one frame, in words.

use statescope_trace::Frame;

use super::Difference;
use crate::report::{Effect, FrameReport, Input};

type Reports = [Option<FrameReport>; 2];

fn compare(frame: Frame, what: &str, [a, b]: [String; 2]) -> Option<Difference> {
    (a != b).then(|| Difference { frame, what: what.to_owned(), a, b })
}

fn list(items: impl Iterator<Item = String>) -> String {
    Some(items.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".to_owned())
}

pub(super) fn states(frame: Frame, reports: &Reports) -> Difference {
    let each = |words: fn(&FrameReport) -> String| {
        reports.each_ref().map(|report| report.as_ref().map_or_else(|| "no such machine".to_owned(), words))
    };
    let chain = |report: &FrameReport| {
        let moves = report.chain.iter().filter(|effect| matches!(effect, Effect::Exit(_) | Effect::Enter(_)));
        list(moves.map(|effect| effect.describe(report)))
    };
    let life = |report: &FrameReport| if report.destroyed { "destroyed" } else { "goes on" }.to_owned();
    let [a, b] = each(life);
    (compare(frame, "states", each(|report| list(report.paths().into_iter()))))
        .or_else(|| compare(frame, "chain", each(chain)))
        .unwrap_or(Difference { frame, what: "life".to_owned(), a, b })
}

pub(super) fn inputs(frame: Frame, reports: &Reports) -> Option<Difference> {
    let [Some(a), Some(b)] = reports else { return None };
    let of = |what: &str| {
        let words = |report: &FrameReport| {
            list(report.inputs.iter().filter(|input| input.what() == what).map(|input| input.describe(report.chart())))
        };
        compare(frame, what, [a, b].map(words))
    };
    let variable = |by_game: bool| {
        a.chart().vars().find_map(|var| {
            let name = a.chart().var_name(var);
            let sides = [(a, var), (b, b.chart().find_var(name).ok()?)];
            let in_chain = sides.iter().any(|(report, var)| {
                report.chain.iter().any(|effect| matches!(effect, Effect::Set(set, _) if set == var))
            });
            let values = sides.map(|(report, var)| {
                report.chart().literal(report.machine.snapshot.memory.vars()[var.index()]).to_string()
            });
            let mut writes =
                sides.iter().flat_map(|(report, var)| report.writes.iter().filter(move |write| write.var == *var));
            let by_chart = writes.clone().next().is_some() && writes.all(|write| write.by.origin.is_chart());
            let what = format!("variable {name}{}", if by_chart { ", which the chart itself wrote" } else { "" });
            compare(frame, &what, values).filter(|_| by_game != in_chain)
        })
    };
    let loads = |report: &FrameReport| {
        let loads = report.chain.iter().filter(|effect| matches!(effect, Effect::Load(_)));
        list(loads.map(|load| load.describe(report)))
    };
    // What the game did comes before what the machine made of it.
    (compare(frame, "loads", [a, b].map(loads)).or_else(|| of(Input::EVENTS)).or_else(|| variable(true)))
        .or_else(|| [Input::TICK, Input::GUARDS, Input::REQUESTS].into_iter().find_map(of))
        .or_else(|| variable(false))
        .or_else(|| {
            let all = |report: &FrameReport| list(report.inputs.iter().map(|input| input.describe(report.chart())));
            compare(frame, "order of inputs", [a, b].map(all))
        })
}
