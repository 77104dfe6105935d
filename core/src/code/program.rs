//! Binds code to a chart, and refuses a name that is missing on either side.

use std::sync::{Arc, OnceLock};

use super::behaviour::BoxedBehaviour;
use super::{Actor, Binding, Code, CodeFn, CodeItem, Context, GuardFn};
use crate::chart::reload::Rebind;
use crate::chart::{CodeUse, Role};
use crate::host::StateHook;
use crate::{Answer, BuildError, Chart, Machine, Problem, ProblemKind, StateId, Status, Symbol};

/// A chart with its code: what a kind of character is made from. Clones share everything.
pub struct Program<C: Context + ?Sized>(pub(super) Arc<ProgramData<C>>);

impl<C: Context + ?Sized> Clone for Program<C> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<C: Context + ?Sized> Program<C> {
    /// The chart, as it was last [reloaded](Chart::reload).
    pub fn chart(&self) -> &Arc<Chart> {
        &self.latest().0.chart
    }

    /// A new machine that runs this code.
    pub fn spawn(&self) -> Actor<C> {
        let program = self.latest().clone();
        let behaviours = program.0.behaviours.iter().map(|(_, behaviour)| behaviour.boxed()).collect();
        Actor { machine: Machine::of_exactly(&program.0.chart), program, behaviours }
    }

    fn latest(&self) -> &Self {
        std::iter::successors(Some(self), |program| program.0.next.get()).last().unwrap_or(self)
    }

    fn new(bindings: Arc<[Binding<C>]>, chart: &Arc<Chart>) -> Result<Self, BuildError> {
        let bound = Arc::new(ProgramData::new(bindings, chart)?);
        chart.add_program(bound.clone()).map(|()| Self(bound))
    }
}

impl<C: Context + ?Sized> Rebind for ProgramData<C> {
    fn rebind(self: Arc<Self>, next: &Arc<Chart>) -> Result<Box<dyn FnOnce()>, BuildError> {
        let program = Program::new(Arc::clone(&self.bindings), next)?;
        Ok(Box::new(move || _ = self.next.set(program)))
    }
}

pub(super) struct ProgramData<C: Context + ?Sized> {
    pub chart: Arc<Chart>,
    /// The same code for the chart that has replaced this one.
    pub next: OnceLock<Program<C>>,
    pub bindings: Arc<[Binding<C>]>,
    /// By [`StateHook`] and then by state, in the order bound. The states after the last that has code are left out.
    pub states: [Vec<Vec<StateCode<C>>>; 4],
    /// By state, how many of its ancestors from the root down have no `update` code.
    pub ancestors_without_update: Box<[u8]>,
    /// What each machine starts with a clone of.
    pub behaviours: Vec<(StateId, BoxedBehaviour<C>)>,
    pub actions: NamedCode<CodeFn<C, ()>>,
    pub guards: NamedCode<GuardFn<C>>,
    pub tasks: NamedCode<CodeFn<C, Status>>,
    pub halts: NamedCode<CodeFn<C, ()>>,
}

pub(super) enum StateCode<C: Context + ?Sized> {
    /// By its position among the machine's behaviours.
    Behaviour(usize),
    Closure(CodeFn<C, ()>),
    EventClosure(CodeFn<C, Answer>),
}

/// By symbol, the code bound to it and the state inside which that applies, in chart order.
pub(super) struct NamedCode<F>(Vec<Vec<(StateId, F)>>);

impl<F> NamedCode<F> {
    /// The innermost binding that applies to `state`.
    #[inline]
    pub fn get(&self, chart: &Chart, name: Symbol, state: StateId) -> Option<&F> {
        match &self.0.get(name.index())?[..] {
            [(StateId::ROOT, code)] => Some(code),
            bound => chart.lineage(state).find_map(|scope| Some(&bound[Self::position(chart, bound, scope).ok()?].1)),
        }
    }

    fn position(chart: &Chart, bound: &[(StateId, F)], scope: StateId) -> Result<usize, usize> {
        bound.binary_search_by_key(&chart.order(scope), |(scope, _)| chart.order(*scope))
    }

    fn bind(
        &mut self,
        uses: &CodeUseIndex<'_>,
        (role, name, scope): (Role, &str, StateId),
        code: F,
    ) -> Result<(), Problem> {
        let symbol = uses.find(role, name, scope)?;
        self.0.resize_with(self.0.len().max(symbol.index() + 1), Vec::new);
        let bound = &mut self.0[symbol.index()];
        let vacancy = Self::position(uses.chart, bound, scope).err();
        bound
            .insert(vacancy.ok_or_else(|| Problem::new(format!("the {role} {name:?} is bound twice")))?, (scope, code));
        Ok(())
    }
}

/// A chart's uses of code, sorted for look-up.
struct CodeUseIndex<'a> {
    chart: &'a Chart,
    sorted: Vec<CodeUse>,
}

impl<'a> CodeUseIndex<'a> {
    fn new(chart: &'a Chart) -> Self {
        let mut sorted = chart.code_uses();
        sorted.sort_by_key(|used| Self::key(chart, used));
        Self { chart, sorted }
    }

    fn key(chart: &'a Chart, used: &CodeUse) -> (u8, &'a str, usize) {
        (used.role as u8, chart.symbol_text(used.name).unwrap_or_default(), chart.order(used.state))
    }

    /// The symbol of a name that is used in this role inside `scope`.
    fn find(&self, role: Role, name: &str, scope: StateId) -> Result<Symbol, Problem> {
        let chart = self.chart;
        let wanted = |used: &&CodeUse| used.role == role && chart.contains(scope, used.state);
        let text = |used: &CodeUse| Self::key(chart, used).1;
        let first = self.sorted.partition_point(|used| Self::key(chart, used) < (role as u8, name, chart.order(scope)));
        let found = self.sorted.get(first).filter(wanted).filter(|used| text(used) == name);
        found.map(|used| used.name).ok_or_else(|| {
            let mut names: Vec<&str> = self.sorted.iter().filter(wanted).map(text).collect();
            names.dedup();
            Problem::new(format!("code is bound to the {role} {name:?}, which the chart does not use"))
                .suggest(name, names)
        })
    }
}

impl<C: Context + ?Sized> Code<C> {
    /// Binds the code to a chart. Every name that the chart uses needs code, and all code a use.
    pub fn bind(self, chart: &Arc<Chart>) -> Result<Program<C>, BuildError> {
        Program::new(self.bindings.into(), chart)
    }
}

impl<C: Context + ?Sized> ProgramData<C> {
    fn new(bindings: Arc<[Binding<C>]>, chart: &Arc<Chart>) -> Result<Self, BuildError> {
        let mut bound = Self {
            chart: Arc::clone(chart),
            next: OnceLock::new(),
            bindings: Arc::clone(&bindings),
            states: Default::default(),
            ancestors_without_update: Box::default(),
            behaviours: Vec::new(),
            actions: NamedCode(Vec::new()),
            guards: NamedCode(Vec::new()),
            tasks: NamedCode(Vec::new()),
            halts: NamedCode(Vec::new()),
        };
        let uses = CodeUseIndex::new(chart);
        let problems = bindings.iter().filter_map(|binding| bound.add(chart, &uses, binding).err());
        let mut problems: Vec<Problem> = problems.take(BuildError::MOST).collect();
        let mut reported = rustc_hash::FxHashSet::default();
        for &CodeUse { role, name, state } in &uses.sorted {
            let supplied = match role {
                Role::Action => bound.actions.get(chart, name, state).is_some(),
                Role::Guard => bound.guards.get(chart, name, state).is_some(),
                Role::Task => bound.tasks.get(chart, name, state).is_some(),
            };
            if !supplied && reported.insert((role, name)) {
                let name = chart.symbol_text(name).unwrap_or_default();
                let problem = Problem::new(format!("no code is bound to the {role} {name:?}"))
                    .with_kind(ProblemKind::MissingCode);
                problems.push(
                    problem
                        .help(format!("add `.{role}({name:?}, ...)`"))
                        .at(chart.place(state), chart.state(state).position),
                );
            }
        }
        bound.ancestors_without_update = bound.count_ancestors_without_update();
        BuildError::check(problems).map(|()| bound)
    }

    fn count_ancestors_without_update(&self) -> Box<[u8]> {
        let (chart, updates) = (&self.chart, &self.states[StateHook::Update as usize]);
        let mut counts = vec![0; chart.rows.len()];
        for &state in chart.states().iter().skip(1) {
            let parent = chart.row(state).parent;
            let is_idle = counts[parent.index()] == chart.row(parent).depth
                && updates.get(parent.index()).is_none_or(Vec::is_empty);
            counts[state.index()] = counts[parent.index()] + u8::from(is_idle);
        }
        counts.into()
    }

    fn add(
        &mut self,
        chart: &Chart,
        uses: &CodeUseIndex<'_>,
        Binding { scope, name, item }: &Binding<C>,
    ) -> Result<(), Problem> {
        let scope = scope.as_ref().map(|path| chart.find(path)).transpose()?;
        let top = scope.unwrap_or(StateId::ROOT);
        let state = || match scope {
            _ if name.is_empty() => Ok(top),
            None => chart.find(name),
            Some(_) => chart.find_near(name, top).and_then(|state| {
                let outside = || {
                    Problem::new(format!("there is no state {name:?} inside it")).with_kind(ProblemKind::UnknownName)
                };
                if chart.contains(top, state) { Ok(state) } else { Err(outside().at(chart.place(top), None)) }
            }),
        };
        let mut attach = |hook: StateHook, code| {
            let (state, states) = (state()?.index(), &mut self.states[hook as usize]);
            states.resize_with(states.len().max(state + 1), Vec::new);
            states[state].push(code);
            Ok(())
        };
        match item {
            CodeItem::Behaviour(behaviour) => {
                let hooks = [StateHook::Enter, StateHook::Update, StateHook::Exit, StateHook::Event];
                hooks.into_iter().try_for_each(|hook| attach(hook, StateCode::Behaviour(self.behaviours.len())))?;
                state().map(|state| self.behaviours.push((state, behaviour.boxed())))
            }
            CodeItem::Enter(code) => attach(StateHook::Enter, StateCode::Closure(code.clone())),
            CodeItem::Update(code) => attach(StateHook::Update, StateCode::Closure(code.clone())),
            CodeItem::Exit(code) => attach(StateHook::Exit, StateCode::Closure(code.clone())),
            CodeItem::Event(code) => attach(StateHook::Event, StateCode::EventClosure(code.clone())),
            CodeItem::Action(code) => self.actions.bind(uses, (Role::Action, name, top), code.clone()),
            CodeItem::Guard(code) => self.guards.bind(uses, (Role::Guard, name, top), code.clone()),
            CodeItem::Task(code) => self.tasks.bind(uses, (Role::Task, name, top), code.clone()),
            CodeItem::Halt(code) => self.halts.bind(uses, (Role::Task, name, top), code.clone()),
        }
    }
}
