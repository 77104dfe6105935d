//! An expression as far as it can be read before its names have types.

use super::infer::{TypeTable, TypedName};
use super::loader::{EventScope, ExpressionUse};
use crate::Type;
use crate::expr::function::Function;
use crate::expr::lex::{self, Token};

/// Brackets deeper than this teach nothing about types.
const MAX_DEPTH: usize = 64;

/// An operator or an operand.
pub(super) enum Term<'a> {
    Operator(&'static str),
    Fixed(Type),
    /// A variable, or the same field of several events.
    Names(Vec<TypedName<'a>>),
    /// An operand that is made of expressions.
    Group(Group, Vec<Vec<Term<'a>>>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    Parentheses,
    /// `a ? b : c`
    Choice,
    Call(Function),
}

impl<'a> Term<'a> {
    pub fn sign(&self) -> Option<&'static str> {
        if let Self::Operator(sign) = self { Some(sign) } else { None }
    }

    pub fn add_names(&self, list: &mut Vec<TypedName<'a>>) {
        match self {
            Self::Names(names) => list.extend(names),
            Self::Group(_, parts) => parts.iter().flatten().for_each(|term| term.add_names(list)),
            Self::Operator(_) | Self::Fixed(_) => {}
        }
    }
}

pub(super) fn is_arithmetic(sign: &str) -> bool {
    matches!(sign, "+" | "-" | "*" | "/" | "%")
}

/// A faulty expression gives what can be made of it. Building the chart says what is wrong.
pub(super) fn terms<'a>(expression: &'a ExpressionUse, types: &TypeTable<'a>) -> Vec<Term<'a>> {
    let tokens: Vec<Token<'a>> = lex::tokens(&expression.text).into_iter().flatten().map(|(token, _)| token).collect();
    TermReader { rest: &tokens, events: &expression.events, types }.expression(0)
}

struct TermReader<'a, 't> {
    rest: &'t [Token<'a>],
    events: &'a EventScope,
    types: &'t TypeTable<'a>,
}

impl<'a> TermReader<'a, '_> {
    fn take(&mut self, sign: &'static str) -> bool {
        self.rest.first() == Some(&Token::Operator(sign)) && self.rest.split_off_first().is_some()
    }

    fn expression(&mut self, depth: usize) -> Vec<Term<'a>> {
        let mut terms = Vec::new();
        if depth > MAX_DEPTH {
            return terms;
        }
        loop {
            if self.take("?") {
                let first = self.expression(depth + 1);
                self.take(":");
                return vec![Term::Group(Group::Choice, vec![terms, first, self.expression(depth + 1)])];
            }
            let Some(term) = self.term(depth) else { break };
            terms.push(match *self.rest {
                [Token::Operator("."), Token::Name(_), ref rest @ ..] => {
                    self.rest = rest;
                    Term::Group(Group::Call(Function::Component(0)), vec![vec![term]])
                }
                _ => term,
            });
        }
        terms
    }

    /// The expressions up to a closing bracket.
    fn list(&mut self, depth: usize) -> Vec<Vec<Term<'a>>> {
        let mut parts = vec![self.expression(depth + 1)];
        while self.take(",") {
            parts.push(self.expression(depth + 1));
        }
        _ = self.take(")") || self.take("]");
        parts
    }

    fn term(&mut self, depth: usize) -> Option<Term<'a>> {
        let (term, length) = match *self.rest {
            [] | [Token::Operator(")" | "]" | "," | ":"), ..] => return None,
            [Token::Operator(open @ ("(" | "[")), ref rest @ ..] => {
                self.rest = rest;
                let parts = self.list(depth);
                let vector = Group::Call(if parts.len() == 2 { Function::Vec2 } else { Function::Vec3 });
                return Some(Term::Group(if open == "(" { Group::Parentheses } else { vector }, parts));
            }
            [Token::Name("In"), Token::Operator("("), _, _, ..] => (Term::Fixed(Type::Bool), 4),
            [Token::Name(name), Token::Operator("("), ref rest @ ..] => {
                self.rest = rest;
                let (parts, function) = (self.list(depth), Function::NAMED.iter().find(|(other, _)| *other == name));
                return Some(
                    function
                        .map_or(Term::Fixed(Type::Bool), |&(_, function)| Term::Group(Group::Call(function), parts)),
                );
            }
            [Token::Name("_event"), Token::Operator("."), Token::Name("name"), ..] => (Term::Fixed(Type::Symbol), 3),
            [Token::Name("event"), Token::Operator("."), Token::Name(field), ..] => (self.field(field), 3),
            [Token::Name(name), ..] if self.types.has(TypedName::Var(name)) => {
                (Term::Names(vec![TypedName::Var(name)]), 1)
            }
            [Token::Name("elapsed") | Token::Float(_), ..] => (Term::Fixed(Type::Float), 1),
            [Token::Name("null" | "self"), ..] => (Term::Fixed(Type::Entity), 1),
            [Token::Name(_), ..] => (Term::Fixed(Type::Bool), 1),
            [Token::Int(_), ..] => (Term::Fixed(Type::Int), 1),
            [Token::Quoted(_), ..] => (Term::Fixed(Type::Symbol), 1),
            [Token::Operator(sign), ..] => (Term::Operator(sign), 1),
        };
        self.rest = &self.rest[length..];
        Some(term)
    }

    fn field(&self, field: &'a str) -> Term<'a> {
        let of = |event| TypedName::Field { event, field };
        let names = match self.events {
            EventScope::Any => vec![of(None)],
            EventScope::Named(events) => events.iter().map(|event| of(Some(event))).collect(),
        };
        let is_built_in = field == "sender" && !names.iter().any(|&name| self.types.has(name));
        if is_built_in { Term::Fixed(Type::Entity) } else { Term::Names(names) }
    }
}
