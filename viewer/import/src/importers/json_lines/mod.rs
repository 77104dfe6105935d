//! The three tiers of JSON Lines: which machine a line is about, and when.

mod apply;
mod damage;
mod declare;
mod line;
mod machines;
mod prefix;
mod reorder;
pub(crate) mod shapes;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Leaves, Nanos, StateId};
use statescope_trace::{Engine, Gap};

use self::apply::EventContext;
use self::damage::Damage;
use self::declare::declare;
pub(crate) use self::line::Line;
use self::line::{Detail, Setup};
use self::machines::{SlotId, Slots};
use self::prefix::Prefixed;
use self::reorder::{Released, ReorderBuffer, Span};
use super::Importer;
use crate::ReadError;
use crate::build::{ChartIndex, ForeignMachine, GrowingChart, LimitReached, TraceBuilder, has_names};
use crate::json::{describe, is_json, quote_non_finite};
use crate::lines::each_parsed;

const LATE: &str = "it comes too late for its frame and is shown in a later one, as are any others that do";

#[derive(Debug, Default)]
pub(crate) struct JsonLines {
    slots: Slots,
    order: ReorderBuffer<PendingLine>,
    run: Option<String>,
    /// Of the lines that only name a frame.
    clock: Span,
    /// If the lines lie in a log, after its prefixes.
    prefixed: Option<Prefixed>,
    /// When machines' rules must be looked at again, even if they report nothing.
    wakes: BTreeSet<(Nanos, SlotId)>,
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
        let (prefix, object) = if line.starts_with('{') { ("", line) } else { prefix::split(line)? };
        let is_ours = is_ours(object) || quote_non_finite(object).is_some_and(|line| is_ours(&line));
        is_ours.then(|| Ok(Self { prefixed: (!prefix.is_empty()).then(Prefixed::default), ..Self::default() }))
    }

    fn hint(line: &str) -> Option<String> {
        Some(if line.starts_with("{\0") {
            "it looks like UTF-16 with no byte-order mark; save it as UTF-8".into()
        } else if !line.strip_prefix('[').unwrap_or(line).trim_start().starts_with('{') {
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
        let is_log = self.prefixed.is_some();
        let split = |text| if is_log { prefix::split(text) } else { Some(("", text)) };
        let parse = |text| split(text).map(|(prefix, text)| (prefix, text, serde_json::from_str(text)));
        each_parsed(text, line_number, parse, |number, _, parsed| {
            let &mut Some((prefix, text, ref mut line)) = parsed else { return };
            let held = line.as_mut().map(|line| self.hold(number, prefix, line, to)).or_else(|error| {
                let repaired = quote_non_finite(text).unwrap_or_default();
                serde_json::from_str(&repaired)
                    .map(|mut line| self.hold(number, prefix, &mut line, to))
                    .map_err(|_| error)
            });
            match held {
                Ok(Ok(())) => to.warnings.check_encoding(number, text),
                Ok(Err(limit)) => {
                    to.warnings.once(number, limit.0);
                    self.skip(number, text, to);
                }
                Err(_) if is_log && Damage::of(text, &self.slots).is_none() => {}
                Err(error) => {
                    to.warnings.line(number, describe(error));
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

    fn is_cut_short(&self, line: &str, _: &TraceBuilder) -> bool {
        if self.prefixed.is_some() {
            prefix::split(line).is_some_and(|(_, object)| !is_json(object))
        } else {
            !is_json(line)
        }
    }

    fn summary(&self, lines: u64) -> Option<String> {
        self.prefixed
            .as_ref()
            .map(|prefixed| format!("{} of {lines} lines matched as JSON after a prefix", prefixed.lines))
    }

    fn joins_charts(&self) -> bool {
        true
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

    fn hold(
        &mut self,
        number: u64,
        prefix: &str,
        line: &mut Line<'_>,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        if self.prefixed.as_mut().is_some_and(|prefixed| !prefixed.admit(prefix, line)) {
            return Ok(());
        }
        let Line { frame, time, ref active, .. } = *line;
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
        let declares = named_chart.is_none() && setup.is_some_and(Setup::declares);
        let slot = (concerns_a_machine || declares || line.machine.is_some())
            .then(|| self.slots.find(line.machine.as_deref(), line.instance.as_deref(), chart_name, to));
        let about = slot.map(|slot| (slot, self.slots[slot].chart));
        if let Some(chart) = named_chart.or(about.map(|(_, chart)| chart)) {
            let declared = setup.into_iter().flat_map(|setup| {
                setup
                    .states
                    .iter()
                    .chain(setup.rules.iter().filter_map(|rule| rule.target.as_ref()))
                    .map(String::as_str)
            });
            let paths = active.iter().flatten().map(|path| &**path).chain(declared);
            to.join(chart, line.machine.as_deref().unwrap_or_default(), paths.filter(|path| !path.is_empty()))?;
            setup.map_or(Ok(()), |setup| declare(setup, &mut to[chart]))?;
        }

        let stamped = frame.is_some() || time.is_some();
        if !stamped && active.is_none() && line.detail.is_none() {
            return Ok(());
        }
        let active = active.as_ref().zip(about).map(|(paths, (_, chart))| active_leaves(paths, &mut to[chart]));
        let active = active.transpose()?;
        if let Some((_, chart)) = about {
            to.warn_of_chart(chart, number);
        }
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
        let held = PendingLine { number, about, active, detail: line.detail.take(), unreadable: None };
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
        let (mut undecided, mut to_poll) = (Vec::new(), Vec::new());
        let outcomes = event_outcomes(&lines, to);
        for (index, line) in lines.iter().enumerate() {
            if late && line.about.is_some() {
                to.warnings.once(line.number, LATE);
            }
            apply_to_trace(line, to);
            if let Some((slot, chart)) = line.about {
                if line.active.is_none() {
                    undecided.push(slot);
                }
                if to[chart].declares_rules {
                    to_poll.push(slot);
                }
                self.apply_to_machine(line, (slot, chart), outcomes.get(&index).copied().unwrap_or_default(), to);
            }
            to.encode_if_due();
        }
        for slot in undecided {
            if let Some(machine) = self.slots.get_mut(slot).and_then(|slot| slot.machine.as_mut()) {
                machine.record_winners(to);
            }
        }
        self.poll(to_poll, to);
        to.encode_if_due();
    }

    /// Derives what the rules of these machines, and of those whose time has come, give at the end of the frame.
    fn poll(&mut self, mut slots: Vec<SlotId>, to: &mut TraceBuilder) {
        while let Some(&(time, slot)) = self.wakes.first()
            && time <= to.now().1
        {
            self.wakes.pop_first();
            slots.push(slot);
        }
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            if let Some(machine) = self.slots.get_mut(slot).and_then(|slot| slot.machine.as_mut()) {
                self.wakes.extend(crate::derive::poll(machine, to).map(|time| (time, slot)));
            }
        }
    }

    fn apply_to_machine(
        &mut self,
        line: &PendingLine,
        (id, chart): (SlotId, ChartIndex),
        next_leaves: &[StateId],
        to: &mut TraceBuilder,
    ) {
        let detail = line.detail.as_deref();
        let sender = detail.and_then(|detail| self.slots.sender(apply::given(detail.from.as_deref())?, to));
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
        if let Err(limit) =
            apply::line(machine, line.active.as_deref(), detail, EventContext { sender, next_leaves }, to)
        {
            to.warnings.once(line.number, limit.0);
            machine.mark_unknown(false, to);
        }
        to.warn_of_chart(chart, line.number);
        if detail.is_some_and(|detail| detail.destroyed) {
            self.slots.retire(id, to);
        }
    }
}

#[inline]
fn active_leaves(paths: &[Cow<'_, str>], chart: &mut GrowingChart) -> Result<Leaves, LimitReached> {
    let mut leaves = Leaves::new();
    for path in paths.iter().filter(|path| has_names(path)) {
        leaves.push(chart.active_state(path)?);
    }
    Ok(leaves)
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

/// By the position of a line with an event, the leaves that its machine reports before its next event.
fn event_outcomes<'a>(lines: &'a [PendingLine], to: &TraceBuilder) -> FxHashMap<usize, &'a [StateId]> {
    let (mut outcomes, mut next) = (FxHashMap::default(), FxHashMap::default());
    for (index, line) in lines.iter().enumerate().rev() {
        let Some((slot, _)) = line.about.filter(|&(_, chart)| to[chart].declares_rules) else { continue };
        next.extend(line.active.as_deref().map(|leaves| (slot, leaves)));
        if line.detail.as_ref().is_some_and(|detail| detail.event.is_some()) {
            outcomes.extend(next.remove(&slot).map(|leaves| (index, leaves)));
        }
    }
    outcomes
}
