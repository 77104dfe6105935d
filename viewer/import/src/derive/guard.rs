//! A guard's text, evaluated on the values that a game has reported.
//!
//! Their types may change and some may be unknown. So each name becomes a variable of a chart of its own, which is
//! built for the types at hand, and the core's evaluator does the rest.

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use statescope_core::def::{ChartDef, RuleDef, StateDef};
use statescope_core::expr::{Operand, Term};
use statescope_core::{Chart, Cmp, Literal, Record, RuleId, Snapshot, StateId, Symbol, Type, Value, VarId, limits};

use crate::build::GrowingChart;

/// Every combination of types and answers is tried for this many unknown names or terms.
const MAX_UNKNOWN: usize = 4;
/// How many combinations of types a guard keeps a chart for.
const MAX_CHARTS: usize = 8;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"'[^']*'|"[^"]*"|`(?<quoted>[^`]*)`|\.?\d[\w.]*|In\(\s*(?<state>'[^']*'|"[^"]*"|\w+)\s*\)|(?<name>[\w$]+(?:\.[\w$]+)*)(?<call>\s*\((?<end>\s*\))?)?"#;
    Regex::new(pattern).expect("it is fixed")
});

/// What a name in a guard stands for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Input {
    Var(String),
    Field(String),
    Active(String),
    Elapsed,
}

#[derive(Debug)]
pub(crate) struct Guard {
    pub(super) inputs: Vec<Input>,
    /// With `$0$` for the first input, and so on.
    text: String,
    constants: Vec<(String, Literal)>,
    /// By the inputs' types. None if the text is no condition on those.
    charts: Vec<(InputTypes, Option<Arc<Chart>>)>,
}

/// None for an input whose value is unknown.
type InputTypes = Vec<Option<Type>>;

#[derive(Debug, Default)]
pub(super) struct Evaluation {
    pub holds: Option<bool>,
    /// The values that decided it, each with its threshold.
    pub readings: Vec<Record>,
    /// The next time in the state, in ms, at which the answer may differ.
    pub changes_at: Option<f64>,
}

fn placeholder(index: usize) -> String {
    format!("${index}$")
}

impl Guard {
    /// `file` has the constants.
    pub fn new(text: &str, file: Option<&Chart>) -> Self {
        let (mut inputs, mut constants) = (Vec::new(), Vec::new());
        let text = &text[..if TOKEN.find_iter(text).nth(limits::EXPRESSION_TOKENS).is_some() { 0 } else { text.len() }];
        let text = TOKEN.replace_all(text, |token: &Captures<'_>| {
            let part = |name| token.name(name).map(|part| part.as_str());
            let (call, is_function) =
                (part("call").unwrap_or_default(), part("call").is_some() && part("end").is_none());
            let input = match (part("state"), part("name").or(part("quoted"))) {
                (Some(state), _) => Input::Active(state.trim_matches(['\'', '"']).to_owned()),
                (_, Some("and")) => return format!("&&{call}"),
                (_, Some("or")) => return format!("||{call}"),
                (_, Some("not")) => return format!("!{call}"),
                // That is how a variable holds JSON's `null`.
                (_, Some("null")) => return "'null'".to_owned(),
                (_, None | Some("true" | "false")) => return token[0].to_owned(),
                _ if is_function => return token[0].to_owned(),
                (_, Some("elapsed")) => Input::Elapsed,
                (_, Some(name)) if let Some(value) = file.and_then(|file| file.constant(name)) => {
                    constants.retain(|(other, _)| other != name);
                    constants.push((name.to_owned(), value.clone()));
                    return name.to_owned();
                }
                (_, Some(name)) => match name.trim_start_matches('_').strip_prefix("event.") {
                    Some(field) => Input::Field(field.to_owned()),
                    None => Input::Var(name.to_owned()),
                },
            };
            let index = inputs.iter().position(|other| *other == input).unwrap_or(inputs.len());
            inputs.extend((index == inputs.len()).then_some(input));
            placeholder(index)
        });
        Self { text: text.into_owned(), inputs, constants, charts: Vec::new() }
    }

    /// `values` are those of its inputs, with the symbols of `owner`.
    pub(super) fn evaluate(&mut self, values: &[Option<Value>], owner: &mut GrowingChart) -> Evaluation {
        let Some(chart) = self.chart_for(values) else { return Evaluation::default() };
        let Some(expr) = chart.guard(RuleId(0)) else { return Evaluation::default() };
        let mut snapshot = Snapshot::new(&chart);
        for (index, value) in values.iter().enumerate() {
            let value = match *value {
                // Texts that the guard does not mention count down from the top, and so stay apart.
                Some(Value::Symbol(text)) => {
                    Value::Symbol(chart.known_symbol(owner.symbol_text(text)).unwrap_or(Symbol(u16::MAX - text.0)))
                }
                Some(value) => value,
                None => continue,
            };
            snapshot.apply(&chart, Record::Set { var: VarId::at(index), value });
        }
        // The unknown terms are the chart's guards in code, and its first symbols.
        let env = |answers: u32| snapshot.env(&chart, StateId::ROOT, None, move |term| answers >> term.0 & 1 == 1);
        let holds = expr.holds(&mut env(0));
        let is_settled = (1..1 << expr.guards().count()).all(|answers| expr.holds(&mut env(answers)) == holds);

        let mut result = Evaluation { holds: is_settled.then_some(holds), ..Evaluation::default() };
        for term in expr.explain(&mut env(0)).into_iter().filter(|term| term.guard.is_none()) {
            let (subject, test) = subject_first(term);
            let label = self.original(subject.text);
            if let Some((_, limit)) = test.filter(|_| label == "elapsed")
                && limit.value.as_f64() >= subject.value.as_f64()
            {
                result.changes_at = Some(limit.value.as_f64().min(result.changes_at.unwrap_or(f64::MAX)));
            }
            if term.decisive && !subject.constant {
                let label = owner.text(&label);
                let mut own = |value| match value {
                    Value::Symbol(symbol) => Value::Symbol(
                        chart.symbol_text(symbol).map_or(Symbol(u16::MAX - symbol.0), |text| owner.text(text)),
                    ),
                    value => value,
                };
                result.readings.push(Record::Reading { label, value: own(subject.value) });
                result.readings.extend(test.map(|(cmp, limit)| Record::Threshold { cmp, value: own(limit.value) }));
            }
        }
        result
    }

    /// A part of the text, with the names that it had.
    fn original(&self, part: &str) -> String {
        let name = |(position, piece): (usize, &str)| match piece
            .parse()
            .ok()
            .and_then(|index: usize| self.inputs.get(index))
            .filter(|_| position % 2 == 1)
        {
            Some(Input::Var(name)) => name.clone(),
            Some(Input::Field(name)) => format!("event.{name}"),
            Some(Input::Active(state)) => format!("In('{state}')"),
            Some(Input::Elapsed) => "elapsed".to_owned(),
            None => piece.to_owned(),
        };
        let is_wrapped = part.starts_with('(') && part.find(')') == Some(part.len() - 1);
        (if is_wrapped { &part[1..part.len() - 1] } else { part }).split('$').enumerate().map(name).collect()
    }

    fn chart_for(&mut self, values: &[Option<Value>]) -> Option<Arc<Chart>> {
        let types = values.iter().map(|value| value.map(|value| value.ty()));
        let types = types.map(|ty| ty.map(|ty| if ty.is_number() { Type::Float } else { ty }));
        if let Some((_, chart)) = self.charts.iter().find(|(other, _)| other.iter().copied().eq(types.clone())) {
            return chart.clone();
        }
        let types: Vec<_> = types.collect();
        let chart = self.build(&types);
        self.charts.truncate(MAX_CHARTS - 1);
        self.charts.insert(0, (types, chart.clone()));
        chart
    }

    /// A chart whose one rule has this guard, with a guard in code for each term that reads something unknown.
    fn build(&self, types: &[Option<Type>]) -> Option<Arc<Chart>> {
        const GUESSES: [Type; 3] = [Type::Float, Type::Bool, Type::Symbol];
        let unknown: Vec<String> = (0..types.len()).filter(|&index| types[index].is_none()).map(placeholder).collect();
        if unknown.len() > MAX_UNKNOWN {
            return None;
        }
        let (mut def, chart) = (0..GUESSES.len().pow(unknown.len() as u32)).find_map(|mut guess| {
            let mut next_guess = || {
                let ty = GUESSES[guess % GUESSES.len()];
                guess /= GUESSES.len();
                ty
            };
            let vars = types.iter().map(|ty| example(ty.unwrap_or_else(&mut next_guess)));
            let def = ChartDef {
                states: vec![StateDef { name: "guard".to_owned(), ..StateDef::default() }],
                rules: vec![RuleDef { guard: Some(self.text.clone()), ..RuleDef::default() }],
                vars: (0..).map(placeholder).zip(vars).collect(),
                constants: self.constants.clone(),
                ..ChartDef::default()
            };
            Chart::new(def.clone()).ok().map(|chart| (def, chart))
        })?;
        let (expr, snapshot, mut text) = (chart.guard(RuleId(0))?, Snapshot::new(&chart), self.text.clone());
        let offset = |part: &str| part.as_ptr().addr() - expr.text().as_ptr().addr();
        for term in expr.explain(&mut snapshot.env(&chart, StateId::ROOT, None, |_| false)).iter().rev() {
            let last = term.right.map_or(term.left, |(_, right)| right).text;
            let span = offset(term.left.text)..offset(last) + last.len();
            if unknown.iter().any(|name| text[span.clone()].contains(name)) {
                let name = format!("$unknown{}", def.guards.len());
                text.replace_range(span, &name);
                def.guards.push(name);
            }
        }
        (def.symbols, def.rules[0].guard) = (def.guards.clone(), Some(text));
        (def.guards.len() <= MAX_UNKNOWN).then(|| Chart::new(def).ok())?
    }
}

fn example(ty: Type) -> Literal {
    match ty {
        Type::Bool => Literal::Bool(false),
        Type::Symbol => "".into(),
        Type::Vec2 => [0.0_f32; 2].into(),
        Type::Vec3 => [0.0_f32; 3].into(),
        _ => Literal::Float(0.0),
    }
}

/// `10 <= stamina` is about stamina.
fn subject_first(term: Term<'_>) -> (Operand<'_>, Option<(Cmp, Operand<'_>)>) {
    match term.right {
        Some((cmp, right)) if term.left.constant => {
            let mirrored = [Cmp::Eq, Cmp::Ne, Cmp::Gt, Cmp::Ge, Cmp::Lt, Cmp::Le][cmp as usize];
            (right, Some((mirrored, term.left)))
        }
        right => (term.left, right),
    }
}
