//! From a definition to tables.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Chart;
use super::logic::{DomainKind, NodeOp, Rank, RuleLogic, StateLogic, Timer, TreeNode};

use crate::def::{Defer, EventDef, InvokeDef, Node, NodeKind, RuleDef, StackOp, StateKind, Trigger};
use crate::error::{brief, over_limit};
use crate::expr::{Expr, Scope, Wanted};
use crate::names::NameTable;
use crate::{BuildError, EventKind, Nanos, NodeId, Problem, ProblemKind, RuleId, StateId, Symbol, Type, VarId, limits};

impl Chart {
    pub(crate) fn compile(mut self) -> Result<Arc<Self>, BuildError> {
        over_limit("rules", self.def.rules.len(), limits::RULES)?;
        self.declare()?;
        self.apply_constants()?;
        self.validate_enums()?;

        let (events, symbols) = (std::mem::take(&mut self.events), std::mem::take(&mut self.symbols));
        let mut compiler = Compiler { chart: &self, events, symbols, nodes: Vec::new() };
        let buffers = compiler.buffers()?;
        let (mut logic, mut rules, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let states = (0..self.rows.len()).map(StateId::at);
        for state in states {
            match compiler.state(state) {
                Ok(compiled) => logic.push(compiled),
                Err(problem) => problems.push(problem.at(self.place(state), self.state(state).position)),
            }
            if problems.len() == BuildError::MOST {
                break;
            }
        }
        for (id, rule) in self.rules().zip(&self.def.rules) {
            if problems.len() == BuildError::MOST {
                break;
            }
            if rule.source.index() >= self.rows.len() {
                return Err(Problem::new("a rule's source is not in the chart").into());
            }
            match compiler.rule(id, rule) {
                Ok(compiled) => rules.push(compiled),
                Err(problem) => {
                    let problem = problem.within(format_args!("the rule `{}`", brief(&rule.label())));
                    problems.push(problem.at(self.place(rule.source), rule.position));
                }
            }
        }
        BuildError::check(problems)?;

        let Compiler { events, symbols, nodes, .. } = compiler;
        (self.events, self.symbols, self.nodes, self.logic, self.rules) = (events, symbols, nodes, logic, rules);
        self.buffers = buffers;
        self.list_rules()?;
        self.precompute();
        self.list_handlers();
        self.index_keys();

        Ok(Arc::new(self))
    }

    /// Numbers the names that the definition lists, in its order.
    fn declare(&mut self) -> Result<(), Problem> {
        fn distinct<'a>(what: &str, names: impl Iterator<Item = &'a String>) -> Result<NameTable, Problem> {
            let mut numbered = NameTable::default();
            for (index, name) in names.enumerate() {
                if add(&mut numbered, name)? != index {
                    return Err(Problem::new(format!("the {what} {name:?} is declared twice")));
                }
            }
            Ok(numbered)
        }
        let def = &self.def;
        self.vars = distinct("variable", def.vars.iter().map(|(name, _)| name))?;
        self.events = distinct("event", def.events.iter().map(|event| &event.name))?;
        self.guards = distinct("guard", def.guards.iter())?;
        self.symbols = distinct("symbol", def.symbols.iter())?;
        if let Some(name) = def.guards.iter().find(|name| self.vars.fixed_number(name).is_some()) {
            return Err(Problem::new(format!("{name:?} is both a variable and a guard")).help("rename one of them"));
        }

        self.constants = distinct("constant", def.constants.iter().map(|(name, _)| name))?;
        self.enums = distinct("enum", def.enums.iter().map(|(name, _)| name))?;
        let (mut symbols, mut first_values, mut all_fields) =
            (std::mem::take(&mut self.symbols), Vec::new(), Vec::new());
        let mut symbol = |text: &str| add(&mut symbols, text).map(Symbol::at);
        for (_, first) in &def.vars {
            first_values.push(Self::value_with(self.resolved(first), &mut symbol)?);
        }
        for event in &def.events {
            distinct("field", event.fields.iter().map(|(name, _)| name))?;
            let fields = event
                .fields
                .iter()
                .map(|(name, default)| Ok((symbol(name)?, Self::value_with(self.resolved(default), &mut symbol)?)));
            all_fields.push(fields.collect::<Result<_, Problem>>()?);
        }
        for text in def.guards.iter().chain(def.enums.iter().flat_map(|(_, values)| values)) {
            symbol(text)?;
        }
        (self.symbols, self.first_values, self.fields) = (symbols, first_values, all_fields);
        Ok(())
    }

    /// The variable that gives a delay, unless the name is a constant's.
    pub(super) fn delay_var(&self, name: Option<&String>) -> Result<Option<VarId>, Problem> {
        let Some(name) = name.filter(|name| self.constant(name).is_none()) else { return Ok(None) };
        match self.find_var(name)? {
            var if self.var_type(var).is_number() => Ok(Some(var)),
            var => {
                let problem =
                    Problem::new(format!("the delay {name} is {}, where a number of ms is needed", self.var_type(var)));
                Err(problem.with_kind(ProblemKind::WrongType))
            }
        }
    }

    /// Files each polled rule and timer in its list, highest priority first.
    fn list_rules(&mut self) -> Result<(), Problem> {
        self.rules().for_each(|rule| self.logic[self.def.rules[rule.index()].source.index()].rules.push(rule));
        let mut by_priority: Vec<RuleId> = self.rules().collect();
        by_priority.sort_by_key(|&rule| Reverse(self.rule(rule).priority));
        for id in by_priority {
            let rule = &self.def.rules[id.index()];
            let var = self
                .delay_var(rule.delay_name.as_ref())
                .map_err(|problem| problem.at(self.place(rule.source), rule.position))?;
            let logic = &mut self.logic[rule.source.index()];
            match rule.trigger {
                Trigger::When if rule.global => self.global_polls.push(id),
                Trigger::When => logic.polls.push(id),
                Trigger::After(delay) => {
                    match logic.timers.binary_search_by_key(&(var, delay), |timer| (timer.var, timer.delay)) {
                        Ok(index) => logic.timers[index].rules.push(id),
                        Err(index) => {
                            logic.timers.insert(index, Timer { delay, var, rules: vec![id] });
                            let checked = over_limit("timers on one state", logic.timers.len(), limits::TIMERS);
                            checked.map_err(|problem| problem.at(self.place(rule.source), rule.position))?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn add(names: &mut NameTable, name: &str) -> Result<usize, Problem> {
    let number = names.add(name);
    over_limit("names", number + 1, limits::NAMES).map(|()| number)
}

pub(super) struct Compiler<'a> {
    pub chart: &'a Chart,
    events: NameTable,
    symbols: NameTable,
    nodes: Vec<TreeNode>,
}

/// Whose expression it is, and the events that may be at hand; see [`Scope`].
pub(super) type Site<'a> = (StateId, Option<&'a [&'a EventDef]>);

impl Compiler<'_> {
    pub fn event(&mut self, name: &str) -> Result<EventKind, Problem> {
        add(&mut self.events, name).map(EventKind::at)
    }

    pub fn symbol(&mut self, text: &str) -> Result<Symbol, Problem> {
        add(&mut self.symbols, text).map(Symbol::at)
    }

    pub fn expr(&mut self, text: &str, wanted: Type, site: Site<'_>) -> Result<Expr, Problem> {
        self.expr_for(text, wanted.into(), site)
    }

    pub fn expr_for(&mut self, text: &str, wanted: Wanted<'_>, (state, events): Site<'_>) -> Result<Expr, Problem> {
        let chart = self.chart;
        Scope { chart, state, events, readings: &[], symbol: &mut |text| self.symbol(text) }.parse(text, wanted)
    }

    /// By event, the limit of its input buffer.
    fn buffers(&mut self) -> Result<Vec<Option<Nanos>>, Problem> {
        let mut limits = Vec::new();
        for Defer { event, limit, .. } in &self.chart.def.buffers {
            let index = self.event(event)?.index();
            limits.resize(limits.len().max(index + 1), None);
            let limit = limit.ok_or_else(|| Problem::new(format!("the buffer of {event} has no limit")))?;
            if limits[index].replace(limit).is_some() {
                return Err(Problem::new(format!("the event {event} has two buffers")));
            }
        }
        Ok(limits)
    }

    fn invoke(&mut self, invoke: &InvokeDef, state: StateId) -> Result<NodeId, Problem> {
        let node = self.node(&Node { kind: NodeKind::Task(invoke.src.clone()), ..Node::default() }, state, 1)?;
        let [done, error] = invoke.events();
        self.nodes[node.index()].invoke = Some([self.event(&done)?, self.event(&error)?]);
        Ok(node)
    }

    fn state(&mut self, state: StateId) -> Result<StateLogic, Problem> {
        let chart = self.chart;
        chart.validate_state(state)?;
        let def = chart.state(state);
        for defer in def.defer.iter().filter(|defer| defer.event != "*") {
            self.event(&defer.event)?;
        }
        let lock = def.lock.as_ref().map(|lock| self.expr(lock, Type::Bool, (state, Some(&[]))));
        let tree = def.tree.as_ref().map(|tree| self.node(tree, state, 1));
        let invoked = def.invoke.iter().map(|invoke| self.invoke(invoke, state)).collect::<Result<_, _>>()?;
        let ends = |&inner: &StateId| chart.row(inner).kind == StateKind::Final;
        let finishes =
            if chart.is_parallel(state) { chart.subtree(state) } else { chart.children(state) }.iter().any(ends);
        Ok(StateLogic {
            entry: self.actions(&def.entry, (state, None), 0).map_err(|problem| problem.within("on entry"))?,
            exit: self.actions(&def.exit, (state, None), 0).map_err(|problem| problem.within("on exit"))?,
            initial_actions: self.actions(&def.initial_actions, (state, None), 0)?,
            lock: lock.transpose().map_err(|problem| problem.within("its lock"))?,
            tree: tree.transpose().map_err(|problem| problem.within("its behaviour tree"))?,
            invoked,
            remembers: def.remember.is_some() || chart.children(state).iter().any(|&child| chart.is_history(child)),
            done: finishes.then(|| self.event(&chart.done_event(state))).transpose()?,
            ..StateLogic::default()
        })
    }

    fn rule(&mut self, id: RuleId, rule: &RuleDef) -> Result<RuleLogic, Problem> {
        let chart = self.chart;
        chart.validate_rule(rule)?;
        let undeclared = EventDef::default();
        let mut events = Some(Vec::new());
        if let Trigger::On(names) = &rule.trigger {
            for name in names {
                if name == "*" {
                    events = None;
                    continue;
                }
                let declared = chart.def.events.get(self.event(name)?.index());
                events.iter_mut().for_each(|events| events.push(declared.unwrap_or(&undeclared)));
            }
        }
        let site = (rule.source, events.as_deref());
        Ok(RuleLogic {
            id,
            source: rule.source,
            rank: Rank::new(rule.global, rule.priority, chart.order(rule.source)),
            domain_kind: match rule.stack {
                Some(StackOp::Pop) => DomainKind::Pop,
                _ if rule.targets.is_empty() => DomainKind::Stay,
                _ if rule.targets.iter().any(|&target| chart.is_history(target)) => DomainKind::ToHistory,
                _ => DomainKind::Within(chart.domain(rule.source, &rule.targets, rule.reenter)),
            },
            stack: rule.stack,
            entries: None,
            direct: false,
            guard: rule.guard.as_ref().map(|guard| self.expr(guard, Type::Bool, site)).transpose()?,
            actions: self.actions(&rule.actions, site, 0)?,
            warned: false.into(),
        })
    }

    fn node(&mut self, node: &Node, state: StateId, depth: usize) -> Result<NodeId, Problem> {
        over_limit("levels", depth, limits::NESTING)?;
        over_limit("nodes", self.nodes.len() + 1, limits::NAMES)?;
        let (wanted, fits) = match node.kind {
            NodeKind::Sequence | NodeKind::Selector | NodeKind::ReactiveSequence | NodeKind::ReactiveSelector => {
                ("at least one child", !node.children.is_empty())
            }
            NodeKind::Condition(_) | NodeKind::Task(_) | NodeKind::Wait(_) => ("no children", node.children.is_empty()),
            _ => ("one child", node.children.len() == 1),
        };
        if !fits {
            return Err(Problem::new(format!("`{}` takes {wanted}", node.kind)));
        }
        if matches!(node.kind, NodeKind::Repeat(0) | NodeKind::Retry(0)) {
            return Err(Problem::new(format!("`{}` would never run its child", node.kind)).help("count from 1"));
        }
        let op = match &node.kind {
            NodeKind::Condition(test) => Some(NodeOp::Condition(self.expr(test, Type::Bool, (state, Some(&[])))?)),
            NodeKind::Task(name) => Some(NodeOp::Task(self.symbol(name)?)),
            _ => None,
        };
        let id = NodeId::at(self.nodes.len());
        self.nodes.push(TreeNode { state, kind: node.kind.clone(), op, children: Vec::new(), invoke: None });
        let children =
            node.children.iter().map(|child| self.node(child, state, depth + 1)).collect::<Result<_, _>>()?;
        self.nodes[id.index()].children = children;
        Ok(id)
    }
}
