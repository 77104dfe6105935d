//! Guesses the types that a file leaves out, from the operators and operands beside each use.
//!
//! A wrong guess is safe: the chart's expressions are checked when it is built.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loader::{Destination, Dialect, ExpressionUse};
use super::terms::{Group, Term, is_arithmetic, terms};
use crate::{Position, Type};

/// A type passes along at least one assignment a round; longer chains than this need a first value.
const MAX_ROUNDS: usize = 32;

/// A variable, a constant or a field, whose type is declared or inferred.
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
            Term::Group(group, parts) => {
                let mut types = parts.iter().map(|part| self.expression_type(part));
                match group {
                    Group::Parentheses => types.next()?,
                    Group::Choice => types
                        .skip(1)
                        .flatten()
                        .reduce(|first, second| if second == Type::Float { second } else { first }),
                    Group::Call(function) => Some(function.result(types.all(|ty| ty != Some(Type::Float)))),
                }
            }
        }
    }

    fn expression_type(&self, terms: &[Term<'a>]) -> Option<Type> {
        let signs = || terms.iter().filter_map(Term::sign);
        let operands: Vec<Type> = terms.iter().filter_map(|term| self.term_type(term)).collect();
        match signs().next() {
            None => operands.first().copied(),
            _ if signs().any(|sign| !is_arithmetic(sign)) => Some(Type::Bool),
            _ if let Some(&vector) = operands.iter().find(|ty| ty.is_vector()) => Some(vector),
            _ if signs().any(|sign| sign == "/") || operands.contains(&Type::Float) => Some(Type::Float),
            _ => Some(Type::Int),
        }
    }

    /// The type that the operators beside it require of the operand at `index`, in an expression of type `wanted`.
    fn required_type(&self, terms: &[Term<'a>], index: usize, wanted: Option<Type>) -> Option<Type> {
        let (before, after) = (&terms[..index], &terms[index + 1..]);
        let (left, right) = (before.last().and_then(Term::sign), after.first().and_then(Term::sign));
        let beside = |test: fn(&str) -> bool| left.is_some_and(test) || right.is_some_and(test);
        let other = match (left, right) {
            (None, None) => return wanted,
            (Some("!"), _) => return Some(Type::Bool),
            _ if beside(|sign| matches!(sign, "*" | "/" | "%")) => return wanted.filter(|&ty| ty == Type::Int),
            _ if beside(is_arithmetic) => return wanted.filter(|&ty| ty == Type::Int || ty.is_vector()),
            _ if beside(|sign| sign.starts_with(['<', '>'])) => return None,
            (Some("==" | "!="), _) => before.iter().rev().nth(1),
            (_, Some("==" | "!=")) => after.get(1),
            _ => return Some(Type::Bool),
        };
        self.term_type(other?).filter(|ty| !ty.is_number())
    }

    fn learn(&mut self, expression: &'a ExpressionUse, terms: &[Term<'a>], dialect: Dialect) {
        let into = stored_in(expression);
        if let Some(var) = into {
            let value = self.expression_type(terms);
            self.suggest(var, value);
            let may_widen = dialect.one_number_type || !self.given.contains(&var);
            if may_widen && (self.get(var), value) == (Some(Type::Int), Some(Type::Float)) {
                self.change(var, Type::Float);
            }
        }
        let wanted = match expression.into {
            Destination::Guard => Some(Type::Bool),
            Destination::Recipient => Some(Type::Entity),
            _ => into.and_then(|var| self.get(var)),
        };
        // In JavaScript an integer variable can become a float, so what is stored in it need not be an integer.
        self.learn_from_use(
            terms,
            wanted.map(|ty| if ty == Type::Int && dialect.one_number_type { Type::Float } else { ty }),
        );
    }

    fn learn_from_use(&mut self, terms: &[Term<'a>], wanted: Option<Type>) {
        for (index, term) in terms.iter().enumerate() {
            let required = || self.required_type(terms, index, wanted).filter(|&ty| ty != Type::Float);
            match term {
                Term::Names(names) => {
                    let ty = self.term_type(term).or_else(required);
                    names.iter().for_each(|&typed| self.suggest(typed, ty));
                }
                Term::Group(group, parts) => {
                    let of_parts = match group {
                        Group::Parentheses => required(),
                        Group::Choice => required().or_else(|| self.term_type(term).filter(|ty| !ty.is_number())),
                        Group::Call(function) if function.takes_vectors() => {
                            parts.iter().find_map(|part| self.expression_type(part).filter(|ty| ty.is_vector()))
                        }
                        // Rounding makes an integer of any number.
                        Group::Call(function) => {
                            required().filter(|&ty| ty == Type::Int && function.result(false) != Type::Int)
                        }
                    };
                    for (position, part) in parts.iter().enumerate() {
                        self.learn_from_use(
                            part,
                            if (*group, position) == (Group::Choice, 0) { Some(Type::Bool) } else { of_parts },
                        );
                    }
                }
                Term::Operator(_) | Term::Fixed(_) => {}
            }
        }
    }
}

fn stored_in(expression: &ExpressionUse) -> Option<TypedName<'_>> {
    match &expression.into {
        Destination::Var(var) => Some(TypedName::Var(var)),
        Destination::Field { event, field } => Some(TypedName::Field { event: Some(event), field }),
        _ => None,
    }
}

/// Adds the fields that `expressions` read to `types`, and gives everything a type.
pub(super) fn solve<'a>(mut types: TypeTable<'a>, expressions: &'a [ExpressionUse], dialect: Dialect) -> TypeTable<'a> {
    let expressions: Vec<_> = expressions.iter().map(|expression| (expression, terms(expression, &types))).collect();
    for (expression, terms) in &expressions {
        let mut names: Vec<_> =
            stored_in(expression).filter(|name| matches!(name, TypedName::Field { .. })).into_iter().collect();
        terms.iter().for_each(|term| term.add_names(&mut names));
        for typed in names {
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
