//! The three tiers of JSON Lines: which machine a line is about, and when.

mod apply;
mod line;
mod reorder;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::def::{StateKind, Trigger};
use statescope_core::{Leaves, StateId};
use statescope_trace::{Engine, Gap};

pub(crate) use self::line::Line;
use self::line::{Detail, Setup};
use self::reorder::{Released, ReorderBuffer, Span};
use super::Importer;
use crate::ReadError;
use crate::UNNAMED;
use crate::build::ForeignMachine;
use crate::build::{ChartIndex, TraceBuilder};
use crate::build::{GrowingChart, LimitReached, names};
use crate::json::describe;
use crate::lines::each_parsed;

const LATE: &str = "it comes too late for its frame and is shown in a later one, as are any others that do";

#[derive(Debug, Default)]
pub(super) struct JsonLines {
    /// By name and instance.
    slot_by_key: FxHashMap<Box<str>, usize>,
    machines: Vec<Slot>,
    charts: FxHashMap<Box<str>, ChartIndex>,
    order: ReorderBuffer<PendingLine>,
    run: Option<String>,
    /// Of the lines that only name a frame.
    clock: Span,
}

/// A name, and the machine that has it now.
#[derive(Debug)]
struct Slot {
    name: Arc<str>,
    chart: ChartIndex,
    span: Span,
    last_active: Option<u64>,
    machine: Option<ForeignMachine>,
}

/// A line that waits for its frame. Its states are in the tree already, so that earlier lines can name them by a tail.
#[derive(Debug)]
struct PendingLine {
    number: u64,
    about: Option<(usize, ChartIndex)>,
    active: Option<Leaves>,
    detail: Option<Box<Detail>>,
}

impl Importer for JsonLines {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        let is_ours = line.starts_with('{') && serde_json::from_str::<Line<'_>>(line).is_ok_and(|line| line.is_ours());
        is_ours.then(|| Ok(Self::default()))
    }

    fn hint(line: &str) -> Option<String> {
        Some(if line.starts_with("{\0") {
            "it looks like UTF-16 with no byte-order mark; save it as UTF-8".into()
        } else if !line.starts_with(['{', '[']) {
            return None;
        } else if line.contains('\r') {
            "its lines end in CR alone; save it with LF or CRLF".into()
        } else if line.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) {
            "it is one JSON list; write one object a line, as `jq -c '.[]'` does".into()
        } else if let Err(error) = serde_json::from_str::<Line<'_>>(line) {
            format!("expected one JSON object a line: {}", describe(&error))
        } else {
            "it has neither `active`, nor `machine` and `event`".into()
        })
    }

    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder) {
        each_parsed(text, line_number, serde_json::from_str, |number, text, line| {
            match line.map(|line| self.hold(number, line, to)) {
                Ok(Ok(())) => to.warnings.check_encoding(number, text),
                Ok(Err(limit)) => to.warnings.once(number, limit.0),
                Err(error) => to.warnings.line(number, describe(&error)),
            }
            while self.order.len() > ReorderBuffer::<PendingLine>::WINDOW {
                self.release(to);
            }
        });
    }

    fn skip(&mut self, _: u64, _: &str, _: &mut TraceBuilder) {}

    fn pause(&mut self, to: &mut TraceBuilder) {
        while self.order.is_due() {
            self.release(to);
        }
        self.order.pause();
    }

    fn finish(&mut self, to: &mut TraceBuilder) {
        self.drain(to);
    }

    #[cfg(feature = "listen")]
    fn continues_with(&self, line: &str, to: &TraceBuilder) -> bool {
        let ((frame, time), line) = (to.now(), serde_json::from_str::<Line<'_>>(line).unwrap_or_default());
        line.frame.map_or(line.time > Some(time), |next| next > frame)
    }
}

impl JsonLines {
    /// Tells all the lines that wait.
    pub fn drain(&mut self, to: &mut TraceBuilder) {
        while self.order.len() > 0 {
            self.release(to);
        }
    }

    fn hold(&mut self, number: u64, line: Line<'_>, to: &mut TraceBuilder) -> Result<(), LimitReached> {
        let Line { frame, time, ref active, .. } = line;
        let setup = line.setup.as_deref();
        if let Some(game) = setup.and_then(|setup| setup.game.as_ref()).filter(|_| to.run.game.is_empty()) {
            to.run.game.clone_from(game);
        }
        if let Some(run) = setup.and_then(|setup| setup.run.as_ref())
            && self.run.replace(run.clone()).is_some_and(|earlier| earlier != *run)
        {
            self.restart(number, to);
        }
        let concerns_a_machine = active.is_some() || line.detail.as_deref().is_some_and(Detail::concerns_a_machine);
        let named_chart = setup.and_then(|setup| setup.chart.as_deref()).map(|name| self.chart(name, to));
        let declares =
            setup.is_some_and(|setup| named_chart.is_none() && !(setup.states.is_empty() && setup.rules.is_empty()));
        let slot =
            (concerns_a_machine || declares || line.machine.is_some()).then(|| self.slot(&line, named_chart, to));
        let about = slot.map(|slot| (slot, self.machines[slot].chart));
        if let Some((setup, chart)) = setup.zip(named_chart.or(about.map(|(_, chart)| chart))) {
            declare(setup, &mut to[chart])?;
        }

        let stamped = frame.is_some() || time.is_some();
        if !stamped && active.is_none() && line.detail.is_none() {
            return Ok(());
        }
        let active = active.as_ref().zip(about).map(|(paths, (_, chart))| {
            let paths = paths.iter().filter(|path| names(path).next().is_some());
            paths.map(|path| state(path, &mut to[chart])).collect()
        });
        let active: Option<Leaves> = active.transpose()?;
        let is_clock = slot.is_none() && line.detail.is_none();
        let place = self.order.place(frame, time);
        if stamped
            && self.span(slot, is_clock).is_some_and(|span| ReorderBuffer::<PendingLine>::goes_back(*span, place))
        {
            self.restart(number, to);
        }
        if let Some(slot) = slot.filter(|_| !stamped) {
            self.order.count(&mut self.machines[slot].last_active, active.is_some());
        }
        let held = PendingLine { number, about: about.filter(|_| concerns_a_machine), active, detail: line.detail };
        let place = self.order.hold(frame, time, held);
        if let Some(span) = self.span(slot, is_clock).filter(|_| stamped) {
            let (first, latest) = span.get_or_insert((place, place));
            (*first, *latest) = (place.min(*first), place.max(*latest));
        }
        Ok(())
    }

    fn span(&mut self, slot: Option<usize>, is_clock: bool) -> Option<&mut Span> {
        slot.map(|slot| &mut self.machines[slot].span).or(is_clock.then_some(&mut self.clock))
    }

    /// A file that a game appends to holds one start after another.
    fn restart(&mut self, number: u64, to: &mut TraceBuilder) {
        self.drain(to);
        self.order.restart();
        self.clock = None;
        for slot in &mut self.machines {
            slot.span = None;
            slot.machine.take().into_iter().for_each(|machine| machine.destroyed(to));
        }
        if to.has_begun() {
            to.note("the game starts again");
            let last = to.now().0;
            to.warnings.line(number, format_args!("the game starts again; its frames are shown after frame {last}"));
        }
    }

    fn chart(&mut self, name: &str, to: &mut TraceBuilder) -> ChartIndex {
        let known = self.charts.get(name).copied();
        known.unwrap_or_else(|| *self.charts.entry(name.into()).or_insert(to.add_chart(GrowingChart::new(name))))
    }

    fn slot(&mut self, line: &Line<'_>, chart: Option<ChartIndex>, to: &mut TraceBuilder) -> usize {
        let name = line.machine.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or(UNNAMED);
        let with_instance = line.instance.as_ref().map(|instance| format!("{name}\0{instance}"));
        let key = with_instance.as_deref().unwrap_or(name);
        let slot = self.slot_by_key.get(key).copied().unwrap_or_else(|| {
            let chart = chart.or(self.charts.get(name).copied()).unwrap_or_else(|| self.chart(kind_of(name), to));
            self.machines.push(Slot { name: name.into(), chart, span: None, last_active: None, machine: None });
            *self.slot_by_key.entry(key.into()).or_insert(self.machines.len() - 1)
        });
        self.machines[slot].chart = chart.unwrap_or(self.machines[slot].chart);
        slot
    }

    fn release(&mut self, to: &mut TraceBuilder) {
        let Some(Released { frame, time, lines, late }) = self.order.release() else { return };
        to.frame(frame, time);
        let mut undecided = Vec::new();
        for PendingLine { number, about, active, detail } in lines {
            if late && about.is_some() {
                to.warnings.once(number, LATE);
            }
            if let Some(detail) = &detail {
                match detail.dropped {
                    Some(0) if about.is_none() => to.note("the game may have dropped lines"),
                    Some(count @ 1..) => to.note(&format!("the game dropped {count} lines")),
                    _ => {}
                }
                // On a machine's line, 0 is only a counter that has not moved.
                if detail.dropped.is_some_and(|count| count > 0 || about.is_none()) {
                    to.gap(Gap::Overload);
                }
                detail.note.iter().for_each(|note| to.note(note));
            }
            let Some((slot, chart)) = about else { continue };
            let Slot { name, machine: place, .. } = &mut self.machines[slot];
            place.take_if(|machine| machine.chart != chart).into_iter().for_each(|machine| machine.destroyed(to));
            let machine =
                place.get_or_insert_with(|| ForeignMachine::new(Arc::clone(name), chart, Engine::Foreign, to));
            if let Err(limit) = apply::line(machine, active.as_deref(), detail.as_deref(), to) {
                to.warnings.once(number, limit.0);
            }
            if let Some(detail) = detail {
                to.warn_of_overflow(chart, number);
                undecided.extend(active.is_none().then_some(slot));
                place.take_if(|_| detail.destroyed).into_iter().for_each(|machine| machine.destroyed(to));
            }
            to.encode_if_due();
        }
        for slot in undecided {
            self.machines[slot].machine.iter_mut().for_each(|machine| machine.record_winners(to));
        }
        to.encode_if_due();
    }
}

/// A machine's name without its number: `goblin` of `goblin_12` and of `goblin (3)`.
fn kind_of(name: &str) -> &str {
    let is_number = |c: char| c.is_ascii_digit() || " _-#:.()[]".contains(c);
    let kind = name.trim_end_matches(is_number);
    match name[kind.len()..].contains(|c: char| c.is_ascii_digit()) {
        true if kind.is_empty() => UNNAMED,
        true => kind,
        false => name,
    }
}

/// The state with this path. Once the game has listed its states, a tail will do.
fn state(path: &str, chart: &mut GrowingChart) -> Result<StateId, LimitReached> {
    let known = chart.declares_states.then(|| chart.find(path, StateId::ROOT));
    known.flatten().map_or_else(|| chart.path(path), Ok)
}

fn trigger(event: Option<&str>) -> Trigger {
    event.filter(|event| !event.is_empty()).map_or(Trigger::When, |event| Trigger::On(vec![event.to_owned()]))
}

fn declare(setup: &Setup, chart: &mut GrowingChart) -> Result<(), LimitReached> {
    setup.states.iter().try_for_each(|path| chart.path(path).map(drop))?;
    chart.declares_states |= !setup.states.is_empty();
    for path in &setup.parallel {
        let parallel = state(path, chart)?;
        chart.set_kind(parallel, StateKind::Parallel);
    }
    for rule in &setup.rules {
        let source = apply::named(&rule.source, &[], StateId::ROOT, chart)?;
        let target = apply::given(&rule.target).map(|target| apply::named(target, &[], source, chart)).transpose()?;
        let guard = apply::given(&rule.guard).map(|guard| chart.guard(guard)).transpose()?;
        chart.rule(source, trigger(rule.event.as_deref()), guard, target)?;
        chart.declares_rules = true;
    }
    Ok(())
}
