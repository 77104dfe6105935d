//! The three tiers of JSON Lines: which machine a line is about, and when.

mod line;
mod order;
mod tell;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::def::{StateKind, Trigger};
use statescope_core::{Leaves, StateId};
use statescope_trace::Engine;

pub(super) use self::line::Line;
use self::line::{Detail, Setup};
use self::order::{Order, Released, Span};
use super::UNNAMED;
use super::backlog::{Backlog, OutlineId};
use super::outline::{Full, Outline, names};
use super::speaker::Speaker;

const LATE: &str = "it comes too late for its frame and is shown in a later one, as are any others that do";

#[derive(Debug, Default)]
pub(super) struct Tiers {
    /// By name and instance.
    seats: FxHashMap<Box<str>, usize>,
    machines: Vec<Seat>,
    charts: FxHashMap<Box<str>, OutlineId>,
    order: Order<Held>,
    run: Option<String>,
    /// Of the lines that only name a frame.
    clock: Span,
}

/// A name, and the machine that has it now.
#[derive(Debug)]
struct Seat {
    name: Arc<str>,
    outline: OutlineId,
    span: Span,
    last_active: Option<u64>,
    speaker: Option<Speaker>,
}

/// A line that waits for its frame. Its states are in the tree already, so that earlier lines can name them by a tail.
#[derive(Debug)]
struct Held {
    number: u64,
    about: Option<(usize, OutlineId)>,
    active: Option<Leaves>,
    detail: Option<Box<Detail>>,
}

impl Tiers {
    pub fn hear(&mut self, number: u64, line: Line<'_>, to: &mut Backlog) {
        if let Err(full) = self.hold(number, line, to) {
            to.warnings.first(number, full.0);
        }
        while self.order.len() > Order::<Held>::WINDOW {
            self.release(to);
        }
    }

    /// Tells the lines that have waited since before the last pause.
    pub fn pause(&mut self, to: &mut Backlog) {
        while self.order.is_ripe() {
            self.release(to);
        }
        self.order.pause();
    }

    /// Tells all the lines that wait.
    pub fn drain(&mut self, to: &mut Backlog) {
        while self.order.len() > 0 {
            self.release(to);
        }
    }

    fn hold(&mut self, number: u64, line: Line<'_>, to: &mut Backlog) -> Result<(), Full> {
        let Line { frame, time, ref active, .. } = line;
        let setup = line.setup.as_deref();
        if let Some(run) = setup.and_then(|setup| setup.run.as_ref())
            && self.run.replace(run.clone()).is_some_and(|earlier| earlier != *run)
        {
            self.restart(number, to);
        }
        let concerns_a_machine = active.is_some() || line.detail.as_deref().is_some_and(Detail::concerns_a_machine);
        let chart = setup.and_then(|setup| setup.chart.as_deref()).map(|name| self.chart(name, to));
        let declares =
            setup.is_some_and(|setup| chart.is_none() && !(setup.states.is_empty() && setup.rules.is_empty()));
        let seat = (concerns_a_machine || declares || line.machine.is_some()).then(|| self.seat(&line, chart, to));
        let about = seat.map(|seat| (seat, self.machines[seat].outline));
        if let Some((setup, outline)) = setup.zip(chart.or(about.map(|(_, outline)| outline))) {
            declare(setup, &mut to[outline])?;
        }

        let stamped = frame.is_some() || time.is_some();
        if !stamped && active.is_none() && line.detail.is_none() {
            return Ok(());
        }
        let active = active.as_ref().zip(about).map(|(paths, (_, outline))| {
            let paths = paths.iter().filter(|path| names(path).next().is_some());
            paths.map(|path| state(path, &mut to[outline])).collect()
        });
        let active: Option<Leaves> = active.transpose()?;
        let is_clock = seat.is_none() && line.detail.is_none();
        let place = self.order.place(frame, time);
        if stamped && self.span(seat, is_clock).is_some_and(|span| Order::<Held>::goes_back(*span, place)) {
            self.restart(number, to);
        }
        if let Some(seat) = seat.filter(|_| !stamped) {
            self.order.count(&mut self.machines[seat].last_active, active.is_some());
        }
        let held = Held { number, about: about.filter(|_| concerns_a_machine), active, detail: line.detail };
        let place = self.order.hold(frame, time, held);
        if let Some(span) = self.span(seat, is_clock).filter(|_| stamped) {
            let (first, latest) = span.get_or_insert((place, place));
            (*first, *latest) = (place.min(*first), place.max(*latest));
        }
        Ok(())
    }

    fn span(&mut self, seat: Option<usize>, is_clock: bool) -> Option<&mut Span> {
        seat.map(|seat| &mut self.machines[seat].span).or(is_clock.then_some(&mut self.clock))
    }

    /// A file that a game appends to holds one start after another.
    fn restart(&mut self, number: u64, to: &mut Backlog) {
        self.drain(to);
        self.order.restart();
        self.clock = None;
        for seat in &mut self.machines {
            seat.span = None;
            seat.speaker.take().into_iter().for_each(|speaker| speaker.destroyed(to));
        }
        if to.has_begun() {
            to.note("the game starts again");
            let last = to.now().0;
            to.warnings.line(number, format_args!("the game starts again; its frames are shown after frame {last}"));
        }
    }

    fn chart(&mut self, name: &str, to: &mut Backlog) -> OutlineId {
        let known = self.charts.get(name).copied();
        known.unwrap_or_else(|| *self.charts.entry(name.into()).or_insert(to.add_outline(Outline::new(name))))
    }

    fn seat(&mut self, line: &Line<'_>, chart: Option<OutlineId>, to: &mut Backlog) -> usize {
        let name = line.machine.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or(UNNAMED);
        let with_instance = line.instance.as_ref().map(|instance| format!("{name}\0{instance}"));
        let key = with_instance.as_deref().unwrap_or(name);
        let seat = self.seats.get(key).copied().unwrap_or_else(|| {
            let outline = chart.or(self.charts.get(name).copied()).unwrap_or_else(|| self.chart(kind_of(name), to));
            self.machines.push(Seat { name: name.into(), outline, span: None, last_active: None, speaker: None });
            *self.seats.entry(key.into()).or_insert(self.machines.len() - 1)
        });
        self.machines[seat].outline = chart.unwrap_or(self.machines[seat].outline);
        seat
    }

    fn release(&mut self, to: &mut Backlog) {
        let Some(Released { frame, time, lines, late }) = self.order.release() else { return };
        to.frame(frame, time);
        let mut undecided = Vec::new();
        for Held { number, about, active, detail } in lines {
            if late && about.is_some() {
                to.warnings.first(number, LATE);
            }
            if let Some(detail) = &detail {
                match detail.dropped {
                    Some(0) if about.is_none() => to.note("the game may have dropped lines"),
                    Some(count @ 1..) => to.note(&format!("the game dropped {count} lines")),
                    _ => {}
                }
                // On a machine's line, 0 is only a counter that has not moved.
                if detail.dropped.is_some_and(|count| count > 0 || about.is_none()) {
                    to.gap();
                }
                detail.note.iter().for_each(|note| to.note(note));
            }
            let Some((seat, outline)) = about else { continue };
            let Seat { name, speaker: place, .. } = &mut self.machines[seat];
            place.take_if(|speaker| speaker.outline != outline).into_iter().for_each(|speaker| speaker.destroyed(to));
            let speaker = place.get_or_insert_with(|| Speaker::new(Arc::clone(name), outline, Engine::Foreign, to));
            if let Err(full) = tell::line(speaker, active.as_deref(), detail.as_deref(), to) {
                to.warnings.first(number, full.0);
            }
            if let Some(detail) = detail {
                to.check(outline, number);
                undecided.extend(active.is_none().then_some(seat));
                place.take_if(|_| detail.destroyed).into_iter().for_each(|speaker| speaker.destroyed(to));
            }
            to.keep_up();
        }
        for seat in undecided {
            self.machines[seat].speaker.iter_mut().for_each(|speaker| speaker.conclude(to));
        }
        to.keep_up();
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
fn state(path: &str, outline: &mut Outline) -> Result<StateId, Full> {
    let known = outline.declares_states.then(|| outline.find(path, StateId::ROOT));
    known.flatten().map_or_else(|| outline.path(path), Ok)
}

fn trigger(event: Option<&str>) -> Trigger {
    event.filter(|event| !event.is_empty()).map_or(Trigger::When, |event| Trigger::On(vec![event.to_owned()]))
}

fn declare(setup: &Setup, outline: &mut Outline) -> Result<(), Full> {
    setup.states.iter().try_for_each(|path| outline.path(path).map(drop))?;
    outline.declares_states |= !setup.states.is_empty();
    for path in &setup.parallel {
        let parallel = state(path, outline)?;
        outline.set_kind(parallel, StateKind::Parallel);
    }
    for rule in &setup.rules {
        let source = tell::named(&rule.source, &[], StateId::ROOT, outline)?;
        let target = tell::given(&rule.target).map(|target| tell::named(target, &[], source, outline)).transpose()?;
        let guard = tell::given(&rule.guard).map(|guard| outline.guard(guard)).transpose()?;
        outline.rule(source, trigger(rule.event.as_deref()), guard, target)?;
        outline.declares_rules = true;
    }
    Ok(())
}
