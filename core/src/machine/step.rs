//! The order of a step. Its parts are in `route`, `collect`, `timers`, `arbitrate`, `transition`, `actions` and `chain`.

use super::data::StateWriter;
use super::scratch::Scratch;
use super::summary::ActiveSummary;
use super::{Cx, Probe};
use crate::expr::{Env, Expr};
use crate::host::{Internal, StateHook};
use crate::memory::{Life, Memory};
use crate::{
    Asker, Callback, CandidateNo, EventId, Fate, Host, Nanos, Observer, Record, StateId, Symbol, Value, Waiting,
};

/// One call on a machine.
pub(super) struct Step<'a, H, O> {
    pub writer: StateWriter<'a, O>,
    pub host: &'a mut H,
    pub dt: Nanos,
    pub next_no: CandidateNo,
    /// How long before now the cause of what is running fell due. States and scheduled events count from then.
    pub early: Nanos,
    /// The event that was offered last.
    pub offered: Option<EventId>,
}

impl<'a, H: Host, O: Observer> Step<'a, H, O> {
    #[inline(always)]
    pub fn new(writer: StateWriter<'a, O>, host: &'a mut H, dt: Nanos) -> Self {
        Self { writer, host, dt, next_no: CandidateNo(0), early: Nanos::ZERO, offered: None }
    }

    /// Runs a rare part out of line and on a copy, so that the usual path can keep its own in registers.
    #[inline(always)]
    pub fn out_of_line<R>(&mut self, part: impl FnOnce(&mut Step<'_, H, O>) -> R) -> R {
        #[inline(never)]
        fn never_inlined<S, R>(step: &mut S, part: impl FnOnce(&mut S) -> R) -> R {
            part(step)
        }
        let mut copy = Step { writer: self.writer.reborrow(), host: &mut *self.host, ..*self };
        let result = never_inlined(&mut copy, part);
        self.next_no = copy.next_no;
        result
    }

    /// Records the beginning of a call.
    #[inline(always)]
    pub fn begin(&mut self, first: Record) {
        self.emit(first);
        self.writer.data.call_has_records = false;
    }

    /// Records the end of a call. Most ticks make no other record, and then need none for that either.
    #[inline(always)]
    pub fn end(&mut self) {
        if self.writer.data.call_has_records {
            self.writer.observer.record(Record::End);
        }
    }

    #[inline(always)]
    pub fn tick(&mut self) {
        self.begin(Record::Tick { dt: self.dt });
        if !self.writer.data.is_asleep() {
            self.out_of_line(|step| {
                step.run();
                if !step.writer.data.is_asleep() {
                    step.writer.data.schedule_wake(step.writer.chart);
                }
            });
        }
        if self.is_running() {
            self.update();
        }
        self.end();
    }

    /// A step with no time passing and no update.
    #[inline]
    pub fn step(&mut self) {
        self.begin(Record::Step);
        self.run();
        self.end();
    }

    fn run(&mut self) {
        self.writer.data.asked_code = false;
        Scratch::with(|scratch| {
            scratch.first_new_event = self.memory().next_event;
            if !self.memory().events.is_empty() {
                self.offer_queued(scratch);
            }
            if !self.memory().requests.is_empty() {
                self.collect_requests(scratch);
            }
            if self.writer.chart.features.polls && !self.writer.data.may_skip_polls() {
                self.collect_polled(scratch);
            }
            if self.writer.chart.features.invokes {
                self.poll_invoked();
            }
            self.decide(scratch);
            self.settle_queued(scratch);
            if self.has_chain(scratch) {
                self.run_rounds(scratch);
            }
        });
        self.end_step();
    }

    #[inline]
    pub fn end_step(&mut self) {
        self.writer.data.last_fields.clear();
        self.writer.data.last_event = None;
        self.writer.data.end_step();
    }

    /// Calls `update` on each active state in chart order.
    #[inline(always)]
    fn update(&mut self) {
        let ActiveSummary { last_slot, last, .. } = self.writer.data.summary;
        // Without regions the slots are one path, and often only its leaf has code.
        let first = if self.writer.chart.features.regions {
            0
        } else {
            self.host.ancestors_without_update(last, Internal).into()
        };
        for slot in first..usize::from(last_slot) {
            let data = &self.writer.data;
            match data.summary.first.get(slot).copied().unwrap_or_else(|| data.slots[slot].state) {
                ActiveSummary::NO_STATE => {}
                state => self.update_state(state),
            }
        }
        self.update_state(last);
    }

    #[inline(always)]
    fn update_state(&mut self, state: StateId) {
        self.call_hook(state, StateHook::Update, None, |host, cx| host.update(cx));
        if let Some(&Some(tree)) = self.writer.chart.trees.get(state.index()) {
            self.out_of_line(move |step| step.run_node(tree));
        }
    }

    #[inline]
    pub fn memory(&self) -> &Memory {
        &self.writer.data.memory
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.memory().life == Life::Running
    }

    #[inline]
    pub fn is_active(&self, state: StateId) -> bool {
        self.writer.data.is_active(self.writer.chart, state)
    }

    #[inline(always)]
    pub fn emit(&mut self, record: Record) {
        self.writer.emit(record);
    }

    /// The host, and the machine as this callback of `state` sees it.
    #[inline(always)]
    fn context(&mut self, state: StateId, callback: Option<Callback>, event: Option<EventId>) -> (&mut H, Cx<'_>) {
        let StateWriter { chart, data, observer } = &mut self.writer;
        let is_recorded = observer.is_listening();
        let writer: StateWriter<'_, dyn Observer> = StateWriter { chart, data, observer: &mut **observer };
        let (dt, is_origin_recorded) = (self.dt, false);
        (
            self.host,
            Cx {
                writer,
                state,
                event,
                next_child: None,
                dt,
                resumed: false,
                is_recorded,
                callback,
                is_origin_recorded,
            },
        )
    }

    /// Runs one of the game's callbacks.
    #[inline(always)]
    pub fn call<R>(
        &mut self,
        state: StateId,
        callback: Callback,
        event: Option<EventId>,
        code: impl FnOnce(&mut H, &mut Cx<'_>) -> R,
    ) -> R {
        let (host, mut cx) = self.context(state, Some(callback), event);
        code(host, &mut cx)
    }

    /// Runs a state's own callback. Most states have none, which is quicker to find out than a [`Cx`] is to make.
    #[inline(always)]
    pub fn call_hook<R>(
        &mut self,
        state: StateId,
        hook: StateHook,
        event: Option<EventId>,
        code: impl FnOnce(&mut H, &mut Cx<'_>) -> R,
    ) -> Option<R> {
        if self.host.has_code(state, hook, Internal) { Some(self.call(state, hook.into(), event, code)) } else { None }
    }

    #[inline(always)]
    pub fn holds(&mut self, expr: &Expr, asker: Asker, state: StateId, event: Option<EventId>) -> bool {
        expr.holds(&mut StepEnv { step: self, asker, state, event })
    }

    pub fn evaluate(&mut self, expr: &Expr, state: StateId, event: Option<EventId>) -> Value {
        expr.value(&mut StepEnv { step: self, asker: Asker::Action(state), state, event })
    }

    pub fn drop_events(&mut self, fate: Fate, is_dropped: impl Fn(&Waiting) -> bool) {
        let mut index = 0;
        while let Some(&event) = self.memory().events.get(index) {
            if is_dropped(&event) {
                self.emit(Record::Settled { id: event.id, fate });
            } else {
                index += 1;
            }
        }
    }
}

struct StepEnv<'s, 'a, H, O> {
    step: &'s mut Step<'a, H, O>,
    asker: Asker,
    state: StateId,
    event: Option<EventId>,
}

impl<H: Host, O: Observer> Env for StepEnv<'_, '_, H, O> {
    #[inline]
    fn memory(&self) -> &Memory {
        self.step.memory()
    }

    fn event(&self) -> Option<EventId> {
        self.event
    }

    fn event_name(&self) -> Option<Symbol> {
        let StateWriter { chart, data, .. } = &self.step.writer;
        let kind = self.event.and_then(|id| data.memory.event(id)).map(|event| event.kind).or(data.last_event)?;
        chart.symbol(chart.event_name(kind)?).ok()
    }

    fn field(&self, name: Symbol) -> Option<Value> {
        let data = &self.step.writer.data;
        let is_named = |&(field, _): &(Symbol, Value)| field == name;
        let found = match self.event {
            Some(id) => data.memory.fields_of(id).find(is_named),
            None => data.last_fields.iter().copied().find(is_named),
        };
        found.map(|(_, value)| value)
    }

    fn is_active(&self, state: StateId) -> bool {
        self.step.is_active(state)
    }

    fn elapsed(&self) -> Nanos {
        self.step.writer.data.elapsed(self.step.writer.chart, self.state)
    }

    fn guard(&mut self, guard: Symbol) -> bool {
        let (host, cx) = self.step.context(self.state, None, self.event);
        let holds = host.guard(guard, &mut Probe(cx));
        self.step.writer.data.asked_code = true;
        self.step.emit(Record::Checked { guard, holds, asker: self.asker });
        holds
    }
}
