//! Precedence climbing, with names resolved and types checked on the way.

use std::ops::Range;

use super::lex::{self, Token};
use super::{Arithmetic, Cmp, Expr, Op, OpId};
use crate::def::EventDef;
use crate::{Chart, Literal, Problem, ProblemKind, StateId, Symbol, Type, Value};

/// What the names in an expression can refer to.
pub(crate) struct Scope<'a> {
    pub chart: &'a Chart,
    /// Where several states share a name, `In` means the one nearest to this.
    pub state: StateId,
    /// The events whose fields can be read, or `None` for any.
    pub events: Option<&'a [&'a EventDef]>,
    pub symbol: &'a mut dyn FnMut(&str) -> Result<Symbol, Problem>,
}

impl Scope<'_> {
    pub fn parse(&mut self, text: &str, wanted: Type) -> Result<Expr, Problem> {
        // A guard's name may be any text, so it is not split into tokens.
        let tokens =
            if self.chart.has_guard(text) { vec![(Token::Name(text), 0..text.len())] } else { lex::tokens(text)? };
        let mut parser = ExprParser { scope: self, text, tokens: &tokens, ops: Vec::new(), spans: Vec::new() };
        let root = parser.binary(0)?;
        if let Some((token, span)) = parser.tokens.first() {
            let problem =
                Problem::new(format!("`{}` is unexpected here", &text[span.clone()])).with_kind(ProblemKind::Syntax);
            return Err(match token {
                Token::Name("and") => problem.help("did you mean `&&`?"),
                Token::Name("or") => problem.help("did you mean `||`?"),
                _ => problem,
            });
        }
        parser.require(&root, wanted)?;
        parser.spans.push(root.span);
        Ok(Expr { root: root.op, ops: parser.ops.into(), spans: parser.spans.into(), text: text.into(), ty: wanted })
    }

    fn value(&mut self, literal: &Literal) -> Result<Value, Problem> {
        Chart::value_with(literal, &mut self.symbol)
    }
}

struct TypedOp {
    op: Op,
    ty: Type,
    span: Range<usize>,
}

struct ExprParser<'a, 's> {
    scope: &'a mut Scope<'s>,
    text: &'a str,
    tokens: &'a [(Token<'a>, Range<usize>)],
    ops: Vec<Op>,
    spans: Vec<Range<usize>>,
}

fn precedence(sign: &str) -> Option<u8> {
    Some(match sign {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" => 3,
        "<" | "<=" | ">" | ">=" => 4,
        "+" | "-" => 5,
        "*" | "/" | "%" => 6,
        _ => return None,
    })
}

impl<'a> ExprParser<'a, '_> {
    fn next(&mut self) -> Result<(Token<'a>, Range<usize>), Problem> {
        self.tokens
            .split_off_first()
            .cloned()
            .ok_or_else(|| Problem::new("the expression ends too soon").with_kind(ProblemKind::Syntax))
    }

    /// Takes `sign`, and returns where it ends.
    fn expect(&mut self, sign: &'static str) -> Result<usize, Problem> {
        match self.next() {
            Ok((token, span)) if token == Token::Operator(sign) => Ok(span.end),
            _ => Err(Problem::new(format!("a `{sign}` is missing")).with_kind(ProblemKind::Syntax)),
        }
    }

    fn store(&mut self, operand: TypedOp) -> OpId {
        self.ops.push(operand.op);
        self.spans.push(operand.span);
        OpId(self.ops.len() as u16 - 1)
    }

    fn require(&self, operand: &TypedOp, wanted: Type) -> Result<(), Problem> {
        if wanted.accepts(operand.ty) {
            return Ok(());
        }
        let text = &self.text[operand.span.clone()];
        let needed = if wanted == Type::Float { "a number".to_owned() } else { wanted.to_string() };
        let problem = Problem::new(format!("`{text}` is {}, where {needed} is needed", operand.ty))
            .with_kind(ProblemKind::WrongType);
        Err(match (wanted, operand.ty) {
            (Type::Bool, Type::Int | Type::Float) => problem.help(format!("compare it, as in `{text} > 0`")),
            (Type::Int, Type::Float) => problem.help("give the variable a float as its first value, such as 0.0"),
            _ => problem,
        })
    }

    fn binary(&mut self, min_precedence: u8) -> Result<TypedOp, Problem> {
        let mut left = self.unary()?;
        while let Some(&(Token::Operator(sign), _)) = self.tokens.first()
            && let Some(level) = precedence(sign).filter(|level| *level > min_precedence)
        {
            self.next()?;
            let right = self.binary(level)?;
            left = self.combine(sign, left, right)?;
        }
        Ok(left)
    }

    fn combine(&mut self, sign: &str, left: TypedOp, right: TypedOp) -> Result<TypedOp, Problem> {
        let operands = match sign {
            "&&" | "||" => Type::Bool,
            "==" | "!=" if !left.ty.is_number() => left.ty,
            _ => Type::Float,
        };
        self.require(&left, operands)?;
        self.require(&right, operands)?;
        let whole = sign != "/" && left.ty == Type::Int && right.ty == Type::Int;
        let span = left.span.start..right.span.end;
        let (left, right) = (self.store(left), self.store(right));
        let arithmetic = |op| (Op::Arithmetic(op, left, right), if whole { Type::Int } else { Type::Float });
        let (op, ty) = match (sign, Cmp::ALL.into_iter().find(|cmp| cmp.sign() == sign)) {
            (_, Some(cmp)) => (Op::Compare(cmp, left, right), Type::Bool),
            ("&&", _) => (Op::And(left, right), Type::Bool),
            ("||", _) => (Op::Or(left, right), Type::Bool),
            ("+", _) => arithmetic(Arithmetic::Add),
            ("-", _) => arithmetic(Arithmetic::Subtract),
            ("*", _) => arithmetic(Arithmetic::Multiply),
            ("/", _) => arithmetic(Arithmetic::Divide),
            _ => arithmetic(Arithmetic::Remainder),
        };
        Ok(TypedOp { op, ty, span })
    }

    fn unary(&mut self) -> Result<TypedOp, Problem> {
        let (token, span) = self.next()?;
        let constant = |value: Value| TypedOp { op: Op::Constant(value), ty: value.ty(), span: span.clone() };
        match token {
            Token::Int(value) => Ok(constant(Value::Int(value))),
            Token::Float(value) => Ok(constant(Value::Float(value))),
            Token::Quoted(text) => Ok(constant(Value::Symbol((self.scope.symbol)(text)?))),
            Token::Name(name @ ("true" | "false")) => Ok(constant(Value::Bool(name == "true"))),
            Token::Name(name) => self.name(name, span),
            Token::Operator("(") => {
                let inner = self.binary(0)?;
                Ok(TypedOp { span: span.start..self.expect(")")?, ..inner })
            }
            Token::Operator(sign @ ("!" | "-")) => {
                let inner = self.unary()?;
                self.require(&inner, if sign == "!" { Type::Bool } else { Type::Float })?;
                let (ty, span) = (inner.ty, span.start..inner.span.end);
                let op = match inner.op {
                    _ if sign == "!" => Op::Not(self.store(inner)),
                    Op::Constant(value) => Op::Constant(super::eval::negate(value)),
                    _ => Op::Negate(self.store(inner)),
                };
                Ok(TypedOp { op, ty, span })
            }
            Token::Operator(sign) => {
                Err(Problem::new(format!("a value is missing before `{sign}`")).with_kind(ProblemKind::Syntax))
            }
        }
    }

    fn name(&mut self, name: &str, mut span: Range<usize>) -> Result<TypedOp, Problem> {
        let chart = self.scope.chart;
        let (op, ty) = match (name, self.tokens.first().map(|(token, _)| *token)) {
            ("In", Some(Token::Operator("("))) => {
                self.next()?;
                let (Token::Quoted(state), _) = self.next()? else {
                    return Err(Problem::new("`In` takes a state in quotes")
                        .with_kind(ProblemKind::Syntax)
                        .help("write `In('Roll')`"));
                };
                span.end = self.expect(")")?;
                (Op::In(chart.find_near(state, self.scope.state)?), Type::Bool)
            }
            ("event", Some(Token::Operator("."))) => {
                self.next()?;
                let (Token::Name(field), end) = self.next()? else {
                    return Err(
                        Problem::new("the name of a field is missing after `event.`").with_kind(ProblemKind::Syntax)
                    );
                };
                span.end = end.end;
                self.field(field)?
            }
            _ if let Some(var) = chart.known_var(name) => (Op::Var(var), chart.var_type(var)),
            ("elapsed", _) => (Op::Elapsed, Type::Float),
            _ if chart.has_guard(name) => (Op::Guard((self.scope.symbol)(name)?), Type::Bool),
            _ => {
                let vars = chart.vars().map(|var| chart.var_name(var));
                let known = vars.chain(chart.guard_names()).chain(["elapsed"]);
                return Err(Problem::new(format!("there is no variable or guard named {name:?}")).suggest(name, known));
            }
        };
        Ok(TypedOp { op, ty, span })
    }

    fn field(&mut self, name: &str) -> Result<(Op, Type), Problem> {
        let events = match self.scope.events {
            Some([]) => {
                return Err(Problem::new(format!(
                    "`event.{name}` needs an event, and no event triggers this expression"
                ))
                .with_kind(ProblemKind::UnknownName));
            }
            Some(events) => events.to_vec(),
            None => self.scope.chart.declared_events().iter().collect(),
        };
        let fields = || events.iter().flat_map(|event| &event.fields);
        let mut declared = fields().filter(|(field, _)| field == name).map(|(_, default)| default);
        let Some(default) = declared.next() else {
            return Err(Problem::new(format!("the event has no field named {name:?}"))
                .help("declare the event with its fields and their default values")
                .suggest(name, fields().map(|(field, _)| field)));
        };
        if declared.any(|other| other.ty() != default.ty()) {
            return Err(Problem::new(format!("`event.{name}` has different types in different events"))
                .with_kind(ProblemKind::WrongType));
        }
        Ok((Op::Field((self.scope.symbol)(name)?, self.scope.value(default)?), default.ty()))
    }
}
