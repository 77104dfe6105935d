//! Guesses the types that a file leaves out, from the operators and operands beside each use.
//!
//! A wrong guess is safe: the chart's expressions are checked when it is built.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loader::{Dialect, EventScope, ExpressionUse};
use crate::expr::lex::{self, Token};
use crate::{Position, Type};

/// A type passes along at least one assignment a round; longer chains than this need a first value.
const MAX_ROUNDS: usize = 32;

/// A variable or a field, whose type is declared or inferred.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum TypedName<'a> {
    Var(&'a str),
    /// Without an event, the field of whichever event is being handled.
    Field {
        event: Option<&'a str>,
        field: &'a str,
    },
}

#[derive(Default)]
pub(super) struct TypeTable<'a> {
    types: FxHashMap<TypedName<'a>, Option<Type>>,
    /// Those whose type the file gives.
    given: FxHashSet<TypedName<'a>>,
    /// The fields that only expressions mention, in the file's order.
    found: Vec<(TypedName<'a>, Position)>,
    changed: bool,
}

impl<'a> TypeTable<'a> {
    pub fn declare(&mut self, typed: TypedName<'a>, ty: Option<Type>) {
        self.types.insert(typed, ty);
        self.given.extend(ty.map(|_| typed));
        if let TypedName::Field { event: Some(_), field } = typed {
            self.declare(TypedName::Field { event: None, field }, ty);
        }
    }

    /// What is used only as a number, or not at all, is a float, which takes whole numbers too.
    pub fn of(&self, typed: TypedName<'a>) -> Type {
        self.get(typed).unwrap_or(Type::Float)
    }

    pub fn has(&self, typed: TypedName<'a>) -> bool {
        self.types.contains_key(&typed)
    }

    pub fn found(&self) -> &[(TypedName<'a>, Position)] {
        &self.found
    }

    fn get(&self, typed: TypedName<'a>) -> Option<Type> {
        *self.types.get(&typed)?
    }

    fn change(&mut self, typed: TypedName<'a>, ty: Type) {
        if let Some(known) = self.types.get_mut(&typed) {
            self.changed |= known.replace(ty) != Some(ty);
        }
    }

    fn suggest(&mut self, typed: TypedName<'a>, ty: Option<Type>) {
        if let (None, Some(ty)) = (self.get(typed), ty) {
            self.change(typed, ty);
        }
    }

    fn term_type(&self, term: &Term<'a>) -> Option<Type> {
        match term {
            Term::Fixed(ty) => Some(*ty),
            Term::Names(names) => names.iter().find_map(|&typed| self.get(typed)),
            Term::Operator(_) => None,
        }
    }

    fn expression_type(&self, terms: &[Term<'a>]) -> Option<Type> {
        let signs = || terms.iter().filter_map(Term::sign).filter(|sign| !matches!(*sign, "(" | ")"));
        let mut operands = terms.iter().filter_map(|term| self.term_type(term));
        match signs().next() {
            None => operands.next(),
            _ if signs().any(|sign| !is_arithmetic(sign)) => Some(Type::Bool),
            _ if signs().any(|sign| sign == "/") || operands.any(|ty| ty == Type::Float) => Some(Type::Float),
            _ => Some(Type::Int),
        }
    }

    /// The type that the operators beside it require of the operand at `index`, in an expression of type `wanted`.
    fn required_type(&self, terms: &[Term<'a>], index: usize, wanted: Option<Type>) -> Option<Type> {
        let (mut before, mut after) = (&terms[..index], &terms[index + 1..]);
        while let ([outside @ .., Term::Operator("(")], [Term::Operator(")"), rest @ ..]) = (before, after) {
            (before, after) = (outside, rest);
        }
        let (left, right) = (before.last().and_then(Term::sign), after.first().and_then(Term::sign));
        let beside = |test: fn(&str) -> bool| left.is_some_and(test) || right.is_some_and(test);
        let other = match (left, right) {
            (None, None) => return wanted,
            (Some("!"), _) => return Some(Type::Bool),
            _ if beside(is_arithmetic) => return wanted.filter(|&ty| ty == Type::Int),
            _ if beside(|sign| sign.starts_with(['<', '>'])) => return None,
            (Some("==" | "!="), _) => before.iter().rev().nth(1),
            (_, Some("==" | "!=")) => after.get(1),
            _ => return Some(Type::Bool),
        };
        self.term_type(other?).filter(|ty| !ty.is_number())
    }

    fn learn(&mut self, expression: &'a ExpressionUse, terms: &[Term<'a>], dialect: Dialect) {
        let into = expression.into.as_deref().map(TypedName::Var);
        if let Some(var) = into {
            let value = self.expression_type(terms);
            self.suggest(var, value);
            let may_widen = dialect.one_number_type || !self.given.contains(&var);
            if may_widen && (self.get(var), value) == (Some(Type::Int), Some(Type::Float)) {
                self.change(var, Type::Float);
            }
        }
        // In JavaScript an integer variable can become a float, so what is stored in it need not be an integer.
        let wanted = into.map_or(Some(Type::Bool), |var| self.get(var));
        let wanted = wanted.map(|ty| if ty == Type::Int && dialect.one_number_type { Type::Float } else { ty });
        for (index, term) in terms.iter().enumerate() {
            let Term::Names(names) = term else { continue };
            let ty = self
                .term_type(term)
                .or_else(|| self.required_type(terms, index, wanted).filter(|&ty| ty != Type::Float));
            for &typed in names {
                self.suggest(typed, ty);
            }
        }
    }
}

/// An operator or an operand.
enum Term<'a> {
    Operator(&'static str),
    Fixed(Type),
    /// A variable, or the same field of several events.
    Names(Vec<TypedName<'a>>),
}

impl Term<'_> {
    fn sign(&self) -> Option<&'static str> {
        if let Self::Operator(sign) = self { Some(sign) } else { None }
    }
}

fn is_arithmetic(sign: &str) -> bool {
    matches!(sign, "+" | "-" | "*" | "/" | "%")
}

fn terms<'a>(expression: &'a ExpressionUse, types: &TypeTable<'a>) -> Vec<Term<'a>> {
    let tokens: Vec<Token<'a>> = lex::tokens(&expression.text).into_iter().flatten().map(|(token, _)| token).collect();
    let (mut terms, mut rest) = (Vec::new(), tokens.as_slice());
    loop {
        let (term, length) = match *rest {
            [] => return terms,
            [Token::Name("In"), Token::Operator("("), _, _, ..] => (Term::Fixed(Type::Bool), 4),
            [Token::Name("event"), Token::Operator("."), Token::Name(field), ..] => {
                let of = |event| TypedName::Field { event, field };
                let names = match &expression.events {
                    EventScope::Any => vec![of(None)],
                    EventScope::Named(events) => events.iter().map(|event| of(Some(event))).collect(),
                };
                (Term::Names(names), 3)
            }
            [Token::Name(name), ..] if types.has(TypedName::Var(name)) => (Term::Names(vec![TypedName::Var(name)]), 1),
            [Token::Name("elapsed") | Token::Float(_), ..] => (Term::Fixed(Type::Float), 1),
            [Token::Name(_), ..] => (Term::Fixed(Type::Bool), 1),
            [Token::Int(_), ..] => (Term::Fixed(Type::Int), 1),
            [Token::Quoted(_), ..] => (Term::Fixed(Type::Symbol), 1),
            [Token::Operator(sign), ..] => (Term::Operator(sign), 1),
        };
        terms.push(term);
        rest = &rest[length..];
    }
}

/// Adds the fields that `expressions` read to `types`, and gives everything a type.
pub(super) fn solve<'a>(mut types: TypeTable<'a>, expressions: &'a [ExpressionUse], dialect: Dialect) -> TypeTable<'a> {
    let expressions: Vec<_> = expressions.iter().map(|expression| (expression, terms(expression, &types))).collect();
    for (expression, term) in
        expressions.iter().flat_map(|(expression, terms)| terms.iter().map(move |term| (expression, term)))
    {
        let Term::Names(names) = term else { continue };
        for &typed in names {
            if !types.has(typed) {
                types.types.insert(typed, None);
                types.found.push((typed, expression.position));
            }
        }
    }
    // A field that is read for any event must have the same type in all that have it.
    let same_named = types.found.iter().filter_map(|&(typed, _)| match typed {
        TypedName::Field { event: Some(_), field } => Some((typed, TypedName::Field { event: None, field })),
        _ => None,
    });
    let same_named: Vec<_> = same_named.filter(|(_, any)| types.has(*any) && !types.given.contains(any)).collect();

    let propagate = |types: &mut TypeTable<'a>| {
        for _ in 0..MAX_ROUNDS {
            for (expression, terms) in &expressions {
                types.learn(expression, terms, dialect);
            }
            for &(named, any) in &same_named {
                types.suggest(named, types.get(any));
                types.suggest(any, types.get(named));
            }
            if !std::mem::take(&mut types.changed) {
                break;
            }
        }
    };
    propagate(&mut types);
    // The rest are floats, which may widen the variables that they are stored in.
    for ty in types.types.values_mut() {
        *ty = ty.or(Some(Type::Float));
    }
    propagate(&mut types);
    types
}
