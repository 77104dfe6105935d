//! The three tiers of JSON Lines: which machine a line is about, and when.

mod apply;
mod damage;
mod line;
mod machines;
mod reorder;
mod shapes;

use std::sync::Arc;

use statescope_core::def::{StateKind, Trigger};
use statescope_core::{Leaves, StateId};
use statescope_trace::{Engine, Gap};

use self::damage::Damage;
pub(crate) use self::line::Line;
use self::line::{Detail, Setup};
use self::machines::{SlotId, Slots};
use self::reorder::{Released, ReorderBuffer, Span};
use super::Importer;
use crate::ReadError;
use crate::build::{ChartIndex, ForeignMachine, GrowingChart, LimitReached, TraceBuilder, names};
use crate::json::{describe, quote_non_finite};
use crate::lines::each_parsed;

const LATE: &str = "it comes too late for its frame and is shown in a later one, as are any others that do";

#[derive(Debug, Default)]
pub(super) struct JsonLines {
    slots: Slots,
    order: ReorderBuffer<PendingLine>,
    run: Option<String>,
    /// Of the lines that only name a frame.
    clock: Span,
}

/// A line that waits for its frame. Its states are in the chart already, so that earlier lines can name them by a tail.
#[derive(Debug, Default)]
struct PendingLine {
    number: u64,
    about: Option<(SlotId, ChartIndex)>,
    active: Option<Leaves>,
    detail: Option<Box<Detail>>,
    /// If the line could not be read: whether it may have set variables.
    unreadable: Option<bool>,
}

impl Importer for JsonLines {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        let is_ours = |line: &str| serde_json::from_str::<Line<'_>>(line).is_ok_and(|line| line.is_ours());
        let is_ours =
            line.starts_with('{') && (is_ours(line) || quote_non_finite(line).is_some_and(|line| is_ours(&line)));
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
            let held = line.map(|line| self.hold(number, line, to)).or_else(|error| {
                let repaired = quote_non_finite(text).unwrap_or_default();
                serde_json::from_str(&repaired).map(|line| self.hold(number, line, to)).map_err(|_| error)
            });
            match held {
                Ok(Ok(())) => to.warnings.check_encoding(number, text),
                Ok(Err(limit)) => {
                    to.warnings.once(number, limit.0);
                    self.skip(number, text, to);
                }
                Err(error) => {
                    to.warnings.line(number, describe(&error));
                    self.skip(number, text, to);
                }
            }
            while self.order.len() > ReorderBuffer::<PendingLine>::WINDOW {
                self.release(to);
            }
        });
    }

    fn skip(&mut self, number: u64, line: &str, to: &mut TraceBuilder) {
        let Some(Damage { machine, frame, time, may_set_vars }) = Damage::of(line, &self.slots) else { return };
        let about = machine.map(|(name, instance)| {
            let slot = self.slots.find(Some(&name), instance.as_deref(), None, to);
            self.slots[slot].pending_lines += 1;
            (slot, self.slots[slot].chart)
        });
        self.order.hold(
            frame,
            time,
            PendingLine { number, about, unreadable: Some(may_set_vars), ..PendingLine::default() },
        );
    }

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
    /// Applies all the lines that wait.
    fn drain(&mut self, to: &mut TraceBuilder) {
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
        let chart_name = setup.and_then(|setup| setup.chart.as_deref());
        let named_chart = chart_name.map(|name| self.slots.named_chart(name, to));
        let declares =
            setup.is_some_and(|setup| named_chart.is_none() && !(setup.states.is_empty() && setup.rules.is_empty()));
        let slot = (concerns_a_machine || declares || line.machine.is_some())
            .then(|| self.slots.find(line.machine.as_deref(), line.instance.as_deref(), chart_name, to));
        let about = slot.map(|slot| (slot, self.slots[slot].chart));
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
            self.order.count(&mut self.slots[slot].last_active, active.is_some());
        }
        let about = about.filter(|_| concerns_a_machine);
        if let Some((slot, _)) = about {
            self.slots[slot].pending_lines += 1;
        }
        let held = PendingLine { number, about, active, detail: line.detail, unreadable: None };
        let place = self.order.hold(frame, time, held);
        if let Some(span) = self.span(slot, is_clock).filter(|_| stamped) {
            let (first, latest) = span.get_or_insert((place, place));
            (*first, *latest) = (place.min(*first), place.max(*latest));
        }
        Ok(())
    }

    fn span(&mut self, slot: Option<SlotId>, is_clock: bool) -> Option<&mut Span> {
        slot.map(|slot| &mut self.slots[slot].span).or(is_clock.then_some(&mut self.clock))
    }

    /// A file that a game appends to holds one start after another.
    fn restart(&mut self, number: u64, to: &mut TraceBuilder) {
        self.drain(to);
        self.order.restart();
        self.clock = None;
        self.slots.restart(to);
        if to.has_begun() {
            to.note("the game starts again");
            let last = to.now().0;
            to.warnings.line(number, format_args!("the game starts again; its frames are shown after frame {last}"));
        }
    }

    /// Applies the lines of the first frame that waits.
    fn release(&mut self, to: &mut TraceBuilder) {
        let Some(Released { frame, time, lines, late }) = self.order.release() else { return };
        to.frame(frame, time);
        let mut undecided = Vec::new();
        for line in lines {
            if late && line.about.is_some() {
                to.warnings.once(line.number, LATE);
            }
            apply_to_trace(&line, to);
            if let Some((slot, chart)) = line.about {
                undecided.extend(line.active.is_none().then_some(slot));
                self.apply_to_machine(&line, slot, chart, to);
            }
            to.encode_if_due();
        }
        for slot in undecided {
            if let Some(machine) = self.slots.get_mut(slot).and_then(|slot| slot.machine.as_mut()) {
                machine.record_winners(to);
            }
        }
        to.encode_if_due();
    }

    fn apply_to_machine(&mut self, line: &PendingLine, id: SlotId, chart: ChartIndex, to: &mut TraceBuilder) {
        let detail = line.detail.as_deref();
        let sender = detail.and_then(|detail| self.slots.sender(apply::given(&detail.from)?, to));
        let slot = &mut self.slots[id];
        slot.pending_lines -= 1;
        if let Some(machine) = slot.machine.take_if(|machine| machine.chart != chart) {
            machine.destroyed(to);
        }
        let new =
            || Box::new(ForeignMachine::new(Arc::clone(&slot.name), chart, Engine::Foreign, Some(slot.entity), to));
        let machine = slot.machine.get_or_insert_with(new);
        if let Some(may_set_vars) = line.unreadable {
            return machine.mark_unknown(may_set_vars, to);
        }
        if let Err(limit) = apply::line(machine, line.active.as_deref(), detail, sender, to) {
            to.warnings.once(line.number, limit.0);
            machine.mark_unknown(false, to);
        }
        to.warn_of_overflow(chart, line.number);
        if detail.is_some_and(|detail| detail.destroyed) {
            self.slots.retire(id, to);
        }
    }
}

/// Writes the gaps, notes and outline of a line.
fn apply_to_trace(line: &PendingLine, to: &mut TraceBuilder) {
    if line.unreadable.is_some() && line.about.is_none() {
        to.gap(Gap::Unreadable);
    }
    let Some(detail) = &line.detail else { return };
    // On a machine's line, 0 is only a counter that has not moved.
    if let Some(count) = detail.dropped.filter(|&count| count > 0 || line.about.is_none()) {
        to.note(&if count == 0 {
            "the game may have dropped lines".to_owned()
        } else {
            format!("the game dropped {count} lines")
        });
        to.gap(Gap::Overload);
    }
    if let Some(note) = &detail.note {
        to.note(note);
    }
    match detail.outline.as_ref().map(|lines| crate::space::outline(lines, detail.up.as_ref())) {
        Some(Ok(outline)) => to.outline(outline),
        Some(Err(why)) => to.warnings.line(line.number, why),
        None => {}
    }
    if let Some(why) = shapes::problem(detail) {
        to.warnings.once(line.number, why);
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
        let source = apply::named(rule.source.as_deref().unwrap_or_default(), &[], StateId::ROOT, chart)?;
        let target = apply::given(&rule.target).map(|target| apply::named(target, &[], source, chart)).transpose()?;
        let guard = apply::given(&rule.guard).map(|guard| chart.guard(guard)).transpose()?;
        chart.rule(source, trigger(rule.event.as_deref()), guard, target)?;
        chart.declares_rules = true;
    }
    Ok(())
}
