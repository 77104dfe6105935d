//! The numbers of a chart that can be tuned.

use std::sync::Arc;

use statescope_core::def::{Action, ChartDef, Defer, StateKind, Trigger};
use statescope_core::expr::{Expr, numbers};
use statescope_core::{BuildError, Chart, Depth, Literal, Nanos, RuleId, StateId, Type};

/// One tunable thing of a chart. A time is in ms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    /// A constant that is a number.
    Constant(String),
    /// A number in an expression, by its position among the expression's numbers.
    Number(Site, usize),
    /// The delay of an `after` rule.
    Delay(RuleId),
    /// A rule's priority.
    Priority(RuleId),
    /// How long a state holds an event, by its position in `defer`.
    HoldLimit(StateId, usize),
    /// The limit of this event's input buffer, which is 0 if it has none.
    Buffer(String),
    /// 1 if a history node, or a parent, remembers its leaves, else 0.
    DeepHistory(StateId),
}

/// Where an expression is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Site {
    Guard(RuleId),
    Lock(StateId),
    /// A rule's `set` action, by its position.
    Action(RuleId, usize),
}

/// A setting with another value.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Change {
    pub setting: Setting,
    pub to: f64,
}

/// The chart with these changes. It keeps its states' and rules' ids.
pub fn edited(chart: &Chart, changes: &[Change]) -> Result<Arc<Chart>, BuildError> {
    let mut def = chart.to_def();
    changes
        .iter()
        .filter(|change| change.to != change.setting.value(chart))
        .for_each(|change| _ = change.apply(&mut def));
    Chart::new(def)
}

impl Site {
    fn text(self, chart: &Chart) -> Option<&str> {
        match self {
            Self::Guard(rule) => chart.rule(rule).guard.as_deref(),
            Self::Lock(state) => chart.state(state).lock.as_deref(),
            Self::Action(rule, index) => {
                if let Action::Set { to, .. } = chart.rule(rule).actions.get(index)? {
                    Some(to)
                } else {
                    None
                }
            }
        }
    }

    fn text_mut(self, def: &mut ChartDef) -> Option<&mut String> {
        match self {
            Self::Guard(rule) => def.rules[rule.index()].guard.as_mut(),
            Self::Lock(state) => def.states[state.index()].lock.as_mut(),
            Self::Action(rule, index) => {
                if let Action::Set { to, .. } = def.rules[rule.index()].actions.get_mut(index)? {
                    Some(to)
                } else {
                    None
                }
            }
        }
    }

    fn expr(self, chart: &Chart) -> Option<&Expr> {
        match self {
            Self::Guard(rule) => chart.guard(rule),
            Self::Lock(state) => chart.lock(state),
            Self::Action(..) => None,
        }
    }

    fn settings(self, chart: &Chart) -> Vec<Setting> {
        // The name of a guard in code may have digits in it.
        let text = self.text(chart).filter(|text| chart.guard_names().all(|name| name != *text)).unwrap_or_default();
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let constants = words.filter_map(|word| Setting::constant(chart, word));
        (0..numbers(text).len()).map(|index| Setting::Number(self, index)).chain(constants).collect()
    }
}

/// `Attack -> Roll`, or `Alive on Damage` for a reaction.
fn rule_name(chart: &Chart, rule: RuleId) -> String {
    match chart.rule_goal(rule) {
        Some(goal) => format!("{} -> {goal}", chart.rule_owner(rule)),
        None => format!("{}'s rule `{}`", chart.rule_owner(rule), chart.rule(rule).label()),
    }
}

/// `expression` with one of its numbers replaced.
fn with_number(expression: &str, index: usize, value: f64) -> Option<String> {
    let (span, old) = numbers(expression).into_iter().nth(index)?;
    Some(format!("{}{}{}", &expression[..span.start], like(&old, value), &expression[span.end..]))
}

/// A number stays an integer if it can, as an integer variable may be set to it.
fn like(old: &Literal, value: f64) -> Literal {
    if old.ty() == Type::Int && value.fract() == 0.0 { Literal::Int(value as i64) } else { Literal::Float(value) }
}

impl Setting {
    fn constant(chart: &Chart, name: &str) -> Option<Self> {
        chart.constant(name)?.as_number().map(|_| Self::Constant(name.to_owned()))
    }

    /// The constant with this name if there is one, or else `plain`. A variable is no setting.
    fn named(chart: &Chart, name: Option<&String>, plain: Self) -> Option<Self> {
        name.map_or(Some(plain), |name| Self::constant(chart, name))
    }

    /// A rule's delay, the numbers in its guard and its actions, and its priority.
    pub fn of_rule(chart: &Chart, rule: RuleId) -> Vec<Self> {
        let def = chart.rule(rule);
        let delay = Self::named(chart, def.delay_name.as_ref(), Self::Delay(rule))
            .filter(|_| matches!(def.trigger, Trigger::After(_)));
        let sites =
            [Site::Guard(rule)].into_iter().chain((0..def.actions.len()).map(|index| Site::Action(rule, index)));
        let priority = Self::named(chart, def.priority_name.as_ref(), Self::Priority(rule)).filter(|_| def.moves());
        delay.into_iter().chain(sites.flat_map(|site| site.settings(chart))).chain(priority).collect()
    }

    /// The numbers in a state's lock, and its limits for holding events.
    pub fn of_state(chart: &Chart, state: StateId) -> Vec<Self> {
        let limited = chart.state(state).defer.iter().enumerate().filter(|(_, defer)| defer.limit.is_some());
        let holds = limited
            .filter_map(|(index, defer)| Self::named(chart, defer.limit_name.as_ref(), Self::HoldLimit(state, index)));
        Site::Lock(state).settings(chart).into_iter().chain(holds).collect()
    }

    /// The limit of an event's input buffer, whether or not it has one yet.
    pub fn of_buffer(chart: &Chart, event: &str) -> Self {
        let name = chart
            .to_def()
            .buffers
            .into_iter()
            .find(|buffer| buffer.event == event)
            .and_then(|buffer| buffer.limit_name);
        name.map_or_else(|| Self::Buffer(event.to_owned()), Self::Constant)
    }

    /// The constants that are numbers.
    pub fn constants(chart: &Chart) -> Vec<Self> {
        chart.constants().iter().filter_map(|(name, _)| Self::constant(chart, name)).collect()
    }

    fn literal(&self, chart: &Chart) -> Option<Literal> {
        let time = |time: Nanos| like(&Literal::Int(0), time.as_millis());
        match self {
            Self::Constant(name) => chart.constant(name).cloned(),
            Self::Number(site, index) => numbers(site.text(chart)?).into_iter().nth(*index).map(|(_, number)| number),
            Self::Delay(rule) => {
                if let Trigger::After(delay) = chart.rule(*rule).trigger {
                    Some(time(delay))
                } else {
                    None
                }
            }
            Self::Priority(rule) => Some(chart.rule(*rule).priority.into()),
            Self::HoldLimit(state, index) => chart.state(*state).defer.get(*index)?.limit.map(time),
            Self::Buffer(event) => chart.buffer_limit(chart.known_event(event)?).map(time),
            Self::DeepHistory(state) => {
                let def = chart.state(*state);
                Some(i32::from(def.kind == StateKind::History(Depth::Deep) || def.remember == Some(Depth::Deep)).into())
            }
        }
    }

    /// Its value in a chart.
    pub fn value(&self, chart: &Chart) -> f64 {
        self.literal(chart).and_then(|literal| literal.as_number()).unwrap_or(0.0)
    }

    /// How many decimals a change of it should have.
    pub fn decimals(&self, chart: &Chart) -> usize {
        let reads_floats = |expr: &Expr| {
            expr.vars().any(|var| {
                chart.var_type(var) != Type::Int && (chart.var_type(var).is_number() || chart.var_type(var).is_vector())
            })
        };
        match (self, self.literal(chart)) {
            (Self::Constant(_) | Self::Number(..), Some(Literal::Float(value))) => {
                (value.to_string().split_once('.').map_or(0, |(_, digits)| digits.len()) + 1).min(6)
            }
            (Self::Number(site, _), _) => site.expr(chart).is_some_and(reads_floats).into(),
            _ => 0,
        }
    }

    /// How many of its smallest steps make 1.
    pub fn steps_per_unit(&self, chart: &Chart) -> f64 {
        10_f64.powi(self.decimals(chart) as i32)
    }

    /// A value to its [decimals](Self::decimals).
    pub fn round(&self, chart: &Chart, value: f64) -> f64 {
        let scale = self.steps_per_unit(chart);
        // Adding 0 turns -0 into 0.
        (value * scale).round() / scale + 0.0
    }

    /// Whether it cannot be less than 0.
    pub fn is_time(&self) -> bool {
        matches!(self, Self::Delay(_) | Self::HoldLimit(..) | Self::Buffer(_))
    }

    /// What it is: `BUFFER`, or `the 10 in \`stamina >= 10\` on Attack -> Roll`.
    pub fn describe(&self, chart: &Chart) -> String {
        match self {
            Self::Constant(name) => name.clone(),
            Self::Number(site, _) => format!(
                "the {} in {}",
                self.value(chart),
                describe_site(chart, *site, site.text(chart).unwrap_or_default())
            ),
            Self::Delay(rule) => format!("the delay of {}", rule_name(chart, *rule)),
            Self::Priority(rule) => format!("the priority of {}", rule_name(chart, *rule)),
            Self::HoldLimit(state, index) => format!(
                "the limit of {} for holding {}",
                chart.short_path(*state),
                chart.state(*state).defer[*index].event
            ),
            Self::Buffer(event) => format!("the input buffer of {event}"),
            Self::DeepHistory(state) => format!("the history of {}", chart.short_path(chart.stands_for(*state))),
        }
    }
}

fn describe_site(chart: &Chart, site: Site, text: &str) -> String {
    match site {
        Site::Guard(rule) => format!("`{text}` on {}", rule_name(chart, rule)),
        Site::Lock(state) => format!("the lock `{text}` of {}", chart.short_path(state)),
        Site::Action(rule, index) => {
            let var = if let Action::Set { var, .. } = &chart.rule(rule).actions[index] { var.as_str() } else { "" };
            format!("`{var} = {text}` on {}", rule_name(chart, rule))
        }
    }
}

impl Change {
    fn apply(&self, def: &mut ChartDef) -> Option<()> {
        let time = Nanos::from_millis(self.to);
        match &self.setting {
            Setting::Constant(name) => {
                def.constants.iter_mut().find(|(other, _)| other == name).map(|(_, old)| *old = like(old, self.to))?
            }
            Setting::Number(site, index) => {
                let text = site.text_mut(def)?;
                *text = with_number(text, *index, self.to)?;
            }
            Setting::Delay(rule) => def.rules[rule.index()].trigger = Trigger::After(time),
            Setting::Priority(rule) => def.rules[rule.index()].priority = self.to as i32,
            Setting::HoldLimit(state, index) => def.states[state.index()].defer[*index].limit = Some(time),
            Setting::Buffer(event) => {
                def.buffers.retain(|buffer| buffer.event != *event);
                def.buffers.push(Defer { event: event.clone(), limit: Some(time), limit_name: None });
            }
            Setting::DeepHistory(state) => {
                let (state, depth) =
                    (&mut def.states[state.index()], if self.to > 0.0 { Depth::Deep } else { Depth::Shallow });
                if let StateKind::History(old) = &mut state.kind { *old = depth } else { state.remember = Some(depth) }
            }
        }
        Some(())
    }

    /// The change in a few words: `BUFFER = 144 (was 120)`.
    pub fn describe(&self, chart: &Chart) -> String {
        let (Self { setting, to }, from) = (self, self.setting.value(chart));
        match setting {
            Setting::Constant(name) => format!("{name} = {to} (was {from})"),
            Setting::Number(site, index) => {
                let text = site.text(chart).and_then(|text| with_number(text, *index, *to)).unwrap_or_default();
                format!("{} (was {from})", describe_site(chart, *site, &text))
            }
            Setting::Priority(rule) => format!("priority {to} on {}", rule_name(chart, *rule)),
            Setting::DeepHistory(state) => format!("deep history in {}", chart.short_path(chart.stands_for(*state))),
            Setting::Buffer(event) if from == 0.0 => format!("an input buffer of {to} ms for {event}"),
            _ => format!("{to} ms as {} (was {from})", setting.describe(chart)),
        }
    }

    /// With `what`, `from` and `to`.
    pub fn to_json(&self, chart: &Chart) -> serde_json::Value {
        let (what, from) = (self.setting.describe(chart), self.setting.literal(chart));
        match self.setting {
            Setting::DeepHistory(state) => {
                let from = (chart.is_history(state) || chart.state(state).remember.is_some()).then_some("shallow");
                serde_json::json!({"what": what, "from": from, "to": "deep"})
            }
            _ => {
                serde_json::json!({"what": what, "to": like(from.as_ref().unwrap_or(&Literal::Int(0)), self.to), "from": from})
            }
        }
    }
}
