//! Guard expressions: parsed and type-checked once, then evaluated by machines and by replays.

mod branches;
mod dependencies;
mod eval;
mod explain;
pub(crate) mod function;
pub(crate) mod lex;
mod operand;
mod parse;

use std::fmt;
use std::ops::Range;

pub(crate) use branches::Interval;
pub(crate) use dependencies::Dependencies;
pub use eval::Env;
pub use explain::{Operand, Term};
pub use lex::written_name;
pub(crate) use parse::{Scope, Wanted};

use self::branches::Branches;
use self::function::Function;
use crate::names::NameTable;
use crate::{Chart, Problem, StateId, Symbol, Type, Value, VarId};

/// A checked expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// How it is run as a condition. Empty for any other type.
    branches: Branches,
    root: Op,
    /// The operands of `root` and of each other.
    ops: Box<[Op]>,
    /// Where each of `ops` stands in `text`, and last where `root` does.
    spans: Box<[Range<usize>]>,
    text: Box<str>,
    /// Where `text` names a constant.
    constants: Box<[Range<usize>]>,
    ty: Type,
}

/// A position in an expression's list of operations.
#[derive(Clone, Copy, Debug, PartialEq)]
struct OpId(u16);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Constant(Value),
    Var(VarId),
    /// With the value it has when the event at hand lacks it.
    Field(Symbol, Value),
    In(StateId),
    Elapsed,
    Guard(Symbol),
    /// What a guard in code reported under this label.
    Reading(Symbol),
    Not(OpId),
    Negate(OpId),
    And(OpId, OpId),
    Or(OpId, OpId),
    Compare(Cmp, OpId, OpId),
    Arithmetic(Arithmetic, OpId, OpId),
    /// A condition, the value if it holds and the value if not, with the type that both are widened to.
    Choice([OpId; 3], Type),
    /// The last argument is repeated where there are fewer than three.
    Call(Function, [OpId; 3]),
    /// The machine's own entity.
    Own,
    /// The entity that sent the event at hand.
    Sender,
    /// The name of the event at hand, with the value it has when there is none.
    EventName(Value),
}

impl Op {
    fn operands(self) -> impl Iterator<Item = OpId> {
        let operands = match self {
            Self::Not(inner) | Self::Negate(inner) => [Some(inner), None, None],
            Self::And(left, right)
            | Self::Or(left, right)
            | Self::Compare(_, left, right)
            | Self::Arithmetic(_, left, right) => [Some(left), Some(right), None],
            Self::Choice(operands, _) | Self::Call(_, operands) => operands.map(Some),
            _ => [None; 3],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Cmp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Cmp {
    /// Every comparison.
    pub const ALL: [Self; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Le, Self::Gt, Self::Ge];

    /// As it is written in an expression.
    pub fn sign(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }
}

impl fmt::Display for Cmp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.sign())
    }
}

impl Expr {
    /// Parses a condition on a whole machine, as for a search or a breakpoint.
    ///
    /// Asking adds no name to the run. A symbol that no machine has used yet equals no value, so parse the text
    /// again once [`Chart::name_counts`] has changed.
    pub fn condition(text: &str, chart: &Chart) -> Result<Self, Problem> {
        Self::condition_with(text, chart, &[])
    }

    /// The same, where the labels of these values that guards in code report are names too.
    pub fn condition_with(text: &str, chart: &Chart, readings: &[(String, Type)]) -> Result<Self, Problem> {
        // Their ids count down from the top, which the limits on names keep free.
        let mut unused = NameTable::default();
        let mut symbol =
            |text: &str| Ok(chart.known_symbol(text).unwrap_or_else(|| Symbol(u16::MAX - unused.add(text) as u16)));
        Scope { chart, state: StateId::ROOT, events: None, readings, symbol: &mut symbol }
            .parse(text, Type::Bool.into())
    }

    /// As it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it reads the event at hand.
    pub fn reads_event(&self) -> bool {
        self.all_ops().any(|op| matches!(op, Op::Field(..) | Op::Sender | Op::EventName(_)))
    }

    fn all_ops(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().copied().chain([self.root])
    }

    /// The variables that it reads.
    pub fn vars(&self) -> impl Iterator<Item = VarId> {
        self.all_ops().filter_map(|op| if let Op::Var(var) = op { Some(var) } else { None })
    }

    /// The guards in code that it calls.
    pub fn guards(&self) -> impl Iterator<Item = Symbol> {
        self.all_ops().filter_map(|op| if let Op::Guard(name) = op { Some(name) } else { None })
    }

    /// Each variable that it compares with a fixed number, and that number.
    pub fn thresholds(&self) -> impl Iterator<Item = (VarId, f64)> {
        self.all_ops().filter_map(|op| {
            let Op::Compare(_, left, right) = op else { return None };
            match (self.op(left), self.op(right)) {
                (&Op::Var(var), Op::Constant(value)) | (Op::Constant(value), &Op::Var(var)) => {
                    value.ty().is_number().then(|| (var, value.as_f64()))
                }
                _ => None,
            }
        })
    }

    #[inline]
    fn op(&self, id: OpId) -> &Op {
        &self.ops[usize::from(id.0)]
    }
}

/// Each number that is written in an expression, with its range of bytes. A minus sign that negates it is part of it.
pub fn numbers(text: &str) -> Vec<(std::ops::Range<usize>, crate::Literal)> {
    use self::lex::Token::{Float, Int, Operator};
    let tokens = lex::tokens(text).unwrap_or_default();
    let numbers = tokens.iter().enumerate().filter(|(_, (token, _))| matches!(token, Int(_) | Float(_)));
    let spans = numbers.map(|(index, (_, span))| match &tokens[..index] {
        [.., (Operator(")" | "]"), _), _] => span.clone(),
        [(Operator("-"), sign)] | [.., (Operator(_), _), (Operator("-"), sign)] if sign.end == span.start => {
            sign.start..span.end
        }
        _ => span.clone(),
    });
    spans.map(|span| (span.clone(), crate::Literal::parse(&text[span]))).collect()
}

/// A name that is written in an expression, with its range of bytes. That includes its braces or quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameUse<'a> {
    /// What could be a variable, a constant or a guard in code.
    Value(&'a str, Range<usize>),
    /// The state of an `In`.
    State(&'a str, Range<usize>),
}

/// The chart's names that an expression uses, in order. It need not check.
pub fn names(text: &str) -> Vec<NameUse<'_>> {
    use self::lex::Token::{Name, Operator, Quoted};
    let (tokens, spans): (Vec<_>, Vec<_>) = lex::tokens(text).into_iter().flatten().unzip();
    let name_at = |(index, span): (usize, Range<usize>)| match (&tokens[..index], &tokens[index..]) {
        ([.., Name("In"), Operator("(")], [Name(state) | Quoted(state), ..]) => Some(NameUse::State(state, span)),
        ([.., Operator(".")], _)
        | (_, [_, Operator("("), ..] | [Name("event" | "_event"), Operator("."), ..])
        | (_, [Name("true" | "false" | "null" | "self" | "elapsed"), ..]) => None,
        (_, [Name(name), ..]) => Some(NameUse::Value(name, span)),
        _ => None,
    };
    spans.into_iter().enumerate().filter_map(name_at).collect()
}

/// The functions that an expression can call.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    Function::NAMED.iter().map(|(name, _)| *name).chain(["In"])
}
