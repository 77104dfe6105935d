//! Precedence climbing, with types checked on the way. Names and calls are in `operand`.

use std::ops::Range;

use super::branches::Branches;
use super::lex::{self, Token};
use super::{Arithmetic, Cmp, Expr, Op, OpId};
use crate::def::EventDef;
use crate::{Chart, Problem, ProblemKind, StateId, Symbol, Type};

/// What the names in an expression can refer to.
pub(crate) struct Scope<'a> {
    pub chart: &'a Chart,
    /// Where several states share a name, `In` means the one nearest to this.
    pub state: StateId,
    /// The events whose fields can be read, or `None` for any.
    pub events: Option<&'a [&'a EventDef]>,
    /// The values that guards in code report, which a debugger's condition can read by their labels.
    pub readings: &'a [(String, Type)],
    pub symbol: &'a mut dyn FnMut(&str) -> Result<Symbol, Problem>,
}

/// What an expression's value is for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    Any,
    Type(Type),
    /// It is stored in the variable or field with this type and name, which may have an enum.
    Stored(Type, &'a str),
}

impl From<Type> for Wanted<'_> {
    fn from(ty: Type) -> Self {
        Self::Type(ty)
    }
}

impl Scope<'_> {
    pub fn parse(&mut self, text: &str, wanted: Wanted<'_>) -> Result<Expr, Problem> {
        // A guard's name may be any text, so it is not split into tokens.
        let tokens =
            if self.chart.has_guard(text) { vec![(Token::Name(text), 0..text.len())] } else { lex::tokens(text)? };
        let (ops, spans, constants) = Default::default();
        let mut parser = ExprParser { scope: self, text, tokens: &tokens, ops, spans, constants };
        let root = parser.expression()?;
        if let Some((token, span)) = parser.tokens.first() {
            let problem = syntax_error(format!("`{}` is unexpected here", &text[span.clone()]));
            return Err(match token {
                Token::Name("and") => problem.help("did you mean `&&`?"),
                Token::Name("or") => problem.help("did you mean `||`?"),
                _ => problem,
            });
        }
        let ty = if let Wanted::Type(ty) | Wanted::Stored(ty, _) = wanted { ty } else { root.ty };
        parser.require(&root, ty)?;
        if let Wanted::Stored(_, name) = wanted {
            parser.check_enum(Some(name), &root)?;
        }
        parser.spans.push(root.span);
        let ExprParser { ops, spans, constants, .. } = parser;
        Ok(Expr {
            branches: if ty == Type::Bool { Branches::new(root.op, &ops) } else { Branches::default() },
            root: root.op,
            ops: ops.into(),
            spans: spans.into(),
            text: text.into(),
            constants: constants.into(),
            ty,
        })
    }
}

pub(super) fn syntax_error(message: impl Into<String>) -> Problem {
    Problem::new(message).with_kind(ProblemKind::Syntax)
}

pub(super) struct TypedOp<'a> {
    pub op: Op,
    pub ty: Type,
    pub span: Range<usize>,
    /// The variable or field that it is.
    pub name: Option<&'a str>,
    /// The fixed symbols that it can come to.
    pub symbols: Vec<String>,
}

impl TypedOp<'_> {
    pub fn new(op: Op, ty: Type, span: Range<usize>) -> Self {
        Self { op, ty, span, name: None, symbols: Vec::new() }
    }
}

pub(super) struct ExprParser<'a, 's> {
    pub scope: &'a mut Scope<'s>,
    pub text: &'a str,
    tokens: &'a [(Token<'a>, Range<usize>)],
    ops: Vec<Op>,
    spans: Vec<Range<usize>>,
    pub constants: Vec<Range<usize>>,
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
    pub fn next(&mut self) -> Result<(Token<'a>, Range<usize>), Problem> {
        self.tokens.split_off_first().cloned().ok_or_else(|| syntax_error("the expression ends too soon"))
    }

    /// Takes `sign` if it is next, and returns where it ends.
    pub fn take(&mut self, sign: &'static str) -> Option<usize> {
        let (_, span) = self.tokens.first().filter(|(token, _)| *token == Token::Operator(sign))?;
        self.tokens = &self.tokens[1..];
        Some(span.end)
    }

    pub fn expect(&mut self, sign: &'static str) -> Result<usize, Problem> {
        self.take(sign).ok_or_else(|| syntax_error(format!("a `{sign}` is missing")))
    }

    pub fn store(&mut self, operand: TypedOp<'_>) -> OpId {
        self.ops.push(operand.op);
        self.spans.push(operand.span);
        OpId(self.ops.len() as u16 - 1)
    }

    pub fn wrong_type(&self, operand: &TypedOp<'_>, needed: &str) -> Problem {
        let text = &self.text[operand.span.clone()];
        Problem::new(format!("`{text}` is {}, where {needed} is needed", operand.ty)).with_kind(ProblemKind::WrongType)
    }

    pub fn require(&self, operand: &TypedOp<'_>, wanted: Type) -> Result<(), Problem> {
        if wanted.accepts(operand.ty) {
            return Ok(());
        }
        let text = &self.text[operand.span.clone()];
        let problem =
            self.wrong_type(operand, &if wanted == Type::Float { "a number".to_owned() } else { wanted.to_string() });
        Err(match (wanted, operand.ty) {
            (Type::Bool, Type::Int | Type::Float) => problem.help(format!("compare it, as in `{text} > 0`")),
            (Type::Bool, Type::Entity) => problem.help(format!("write `{text} != null`")),
            (Type::Int, Type::Float) => {
                problem.help("give the variable a float as its first value, such as 0.0, or use `floor` or `round`")
            }
            (Type::Float, Type::Vec2 | Type::Vec3) => problem.help(format!("write `length({text})`, or `{text}.x`")),
            _ => problem,
        })
    }

    fn check_enum(&self, name: Option<&str>, value: &TypedOp<'_>) -> Result<(), Problem> {
        let Some(name) = name else { return Ok(()) };
        value.symbols.iter().try_for_each(|text| self.scope.chart.check_enum(name, text))
    }

    /// `a ? b : c`, or anything that binds more tightly.
    pub fn expression(&mut self) -> Result<TypedOp<'a>, Problem> {
        let test = self.binary(0)?;
        if self.take("?").is_none() {
            return Ok(test);
        }
        self.require(&test, Type::Bool)?;
        let mut yes = self.expression()?;
        self.expect(":")?;
        let mut no = self.expression()?;
        let ty = if no.ty.accepts(yes.ty) { no.ty } else { yes.ty };
        self.require(&no, if ty.is_number() { Type::Float } else { ty })?;
        let (span, mut symbols) = (test.span.start..no.span.end, std::mem::take(&mut yes.symbols));
        symbols.append(&mut no.symbols);
        Ok(TypedOp { symbols, ..TypedOp::new(Op::Choice([test, yes, no].map(|part| self.store(part)), ty), ty, span) })
    }

    fn binary(&mut self, min_precedence: u8) -> Result<TypedOp<'a>, Problem> {
        let mut left = self.operand()?;
        while let Some(&(Token::Operator(sign), _)) = self.tokens.first()
            && let Some(level) = precedence(sign).filter(|level| *level > min_precedence)
        {
            self.next()?;
            let right = self.binary(level)?;
            left = self.combine(sign, left, right)?;
        }
        Ok(left)
    }

    fn combine(&mut self, sign: &str, left: TypedOp<'a>, right: TypedOp<'a>) -> Result<TypedOp<'a>, Problem> {
        let operands = match sign {
            "&&" | "||" => [Type::Bool; 2],
            "==" | "!=" if !left.ty.is_number() => [left.ty; 2],
            "+" | "-" if left.ty.is_vector() => [left.ty; 2],
            "*" | "/" if left.ty.is_vector() => [left.ty, Type::Float],
            "*" if right.ty.is_vector() => [Type::Float, right.ty],
            _ => [Type::Float; 2],
        };
        self.require(&left, operands[0])?;
        self.require(&right, operands[1])?;
        self.check_enum(left.name, &right)?;
        self.check_enum(right.name, &left)?;
        let whole = sign != "/" && left.ty == Type::Int && right.ty == Type::Int;
        let number =
            operands.into_iter().find(|ty| ty.is_vector()).unwrap_or(if whole { Type::Int } else { Type::Float });
        let span = left.span.start..right.span.end;
        let (left, right) = (self.store(left), self.store(right));
        let arithmetic = |op| (Op::Arithmetic(op, left, right), number);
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
        Ok(TypedOp::new(op, ty, span))
    }
}
