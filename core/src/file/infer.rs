//! Guesses the types that a file leaves out, from the operators and operands beside each use.
//!
//! A wrong guess is safe: the chart's expressions are checked when it is built.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{AtHand, Dialect, Usage};
use crate::expr::lex::{self, Token};
use crate::{Position, Type};

/// A type passes along at least one assignment a round; longer chains than this need a first value.
const ROUNDS: usize = 32;

/// Something that has a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot<'a> {
    Var(&'a str),
    /// Without an event, the field of whichever is at hand.
    Field {
        event: Option<&'a str>,
        field: &'a str,
    },
}

#[derive(Default)]
pub(super) struct Types<'a> {
    types: FxHashMap<Slot<'a>, Option<Type>>,
    /// Those whose type the file gives.
    given: FxHashSet<Slot<'a>>,
    /// The fields that only expressions mention, in the file's order.
    found: Vec<(Slot<'a>, Position)>,
    changed: bool,
}

impl<'a> Types<'a> {
    pub fn declare(&mut self, slot: Slot<'a>, ty: Option<Type>) {
        self.types.insert(slot, ty);
        self.given.extend(ty.map(|_| slot));
        if let Slot::Field { event: Some(_), field } = slot {
            self.declare(Slot::Field { event: None, field }, ty);
        }
    }

    /// What is used only as a number, or not at all, is a float, which takes whole numbers too.
    pub fn of(&self, slot: Slot<'a>) -> Type {
        self.get(slot).unwrap_or(Type::Float)
    }

    pub fn has(&self, slot: Slot<'a>) -> bool {
        self.types.contains_key(&slot)
    }

    pub fn found(&self) -> &[(Slot<'a>, Position)] {
        &self.found
    }

    fn get(&self, slot: Slot<'a>) -> Option<Type> {
        *self.types.get(&slot)?
    }

    fn change(&mut self, slot: Slot<'a>, ty: Type) {
        if let Some(known) = self.types.get_mut(&slot) {
            self.changed |= known.replace(ty) != Some(ty);
        }
    }

    fn suggest(&mut self, slot: Slot<'a>, ty: Option<Type>) {
        if let (None, Some(ty)) = (self.get(slot), ty) {
            self.change(slot, ty);
        }
    }

    fn part_type(&self, part: &Part<'a>) -> Option<Type> {
        match part {
            Part::Fixed(ty) => Some(*ty),
            Part::Slots(slots) => slots.iter().find_map(|&slot| self.get(slot)),
            Part::Sign(_) => None,
        }
    }

    fn whole_type(&self, parts: &[Part<'a>]) -> Option<Type> {
        let signs = || parts.iter().filter_map(Part::sign).filter(|sign| !matches!(*sign, "(" | ")"));
        let mut operands = parts.iter().filter_map(|part| self.part_type(part));
        match signs().next() {
            None => operands.next(),
            _ if signs().any(|sign| !is_arithmetic(sign)) => Some(Type::Bool),
            _ if signs().any(|sign| sign == "/") || operands.any(|ty| ty == Type::Float) => Some(Type::Float),
            _ => Some(Type::Int),
        }
    }

    /// The type that its neighbours ask of the operand at `index`, in an expression of type `wanted`.
    fn asked(&self, parts: &[Part<'a>], index: usize, wanted: Option<Type>) -> Option<Type> {
        let (mut before, mut after) = (&parts[..index], &parts[index + 1..]);
        while let ([outside @ .., Part::Sign("(")], [Part::Sign(")"), rest @ ..]) = (before, after) {
            (before, after) = (outside, rest);
        }
        let (left, right) = (before.last().and_then(Part::sign), after.first().and_then(Part::sign));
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
        self.part_type(other?).filter(|ty| !ty.is_number())
    }

    fn learn(&mut self, usage: &'a Usage, parts: &[Part<'a>], dialect: Dialect) {
        let into = usage.into.as_deref().map(Slot::Var);
        if let Some(var) = into {
            let value = self.whole_type(parts);
            self.suggest(var, value);
            let may_widen = dialect.one_number_type || !self.given.contains(&var);
            if may_widen && (self.get(var), value) == (Some(Type::Int), Some(Type::Float)) {
                self.change(var, Type::Float);
            }
        }
        // Where all numbers are one type, an integer variable asks for no integer: it widens.
        let wanted = into.map_or(Some(Type::Bool), |var| self.get(var));
        let wanted = wanted.map(|ty| if ty == Type::Int && dialect.one_number_type { Type::Float } else { ty });
        for (index, part) in parts.iter().enumerate() {
            let Part::Slots(slots) = part else { continue };
            let ty = self.part_type(part).or_else(|| self.asked(parts, index, wanted).filter(|&ty| ty != Type::Float));
            slots.iter().for_each(|&slot| self.suggest(slot, ty));
        }
    }
}

/// An operator or an operand.
enum Part<'a> {
    Sign(&'static str),
    Fixed(Type),
    /// A variable, or the same field of several events.
    Slots(Vec<Slot<'a>>),
}

impl Part<'_> {
    fn sign(&self) -> Option<&'static str> {
        if let Self::Sign(sign) = self { Some(sign) } else { None }
    }
}

fn is_arithmetic(sign: &str) -> bool {
    matches!(sign, "+" | "-" | "*" | "/" | "%")
}

fn parts<'a>(usage: &'a Usage, types: &Types<'a>) -> Vec<Part<'a>> {
    let tokens: Vec<Token<'a>> = lex::tokens(&usage.text).into_iter().flatten().map(|(token, _)| token).collect();
    let (mut parts, mut rest) = (Vec::new(), tokens.as_slice());
    loop {
        let (part, length) = match *rest {
            [] => return parts,
            [Token::Name("In"), Token::Sign("("), _, _, ..] => (Part::Fixed(Type::Bool), 4),
            [Token::Name("event"), Token::Sign("."), Token::Name(field), ..] => {
                let of = |event| Slot::Field { event, field };
                let slots = match &usage.events {
                    AtHand::Any => vec![of(None)],
                    AtHand::Named(events) => events.iter().map(|event| of(Some(event))).collect(),
                };
                (Part::Slots(slots), 3)
            }
            [Token::Name(name), ..] if types.has(Slot::Var(name)) => (Part::Slots(vec![Slot::Var(name)]), 1),
            [Token::Name("elapsed") | Token::Float(_), ..] => (Part::Fixed(Type::Float), 1),
            [Token::Name(_), ..] => (Part::Fixed(Type::Bool), 1),
            [Token::Int(_), ..] => (Part::Fixed(Type::Int), 1),
            [Token::Quoted(_), ..] => (Part::Fixed(Type::Symbol), 1),
            [Token::Sign(sign), ..] => (Part::Sign(sign), 1),
        };
        parts.push(part);
        rest = &rest[length..];
    }
}

/// Adds the fields that `usages` read to `types`, and gives everything a type.
pub(super) fn solve<'a>(mut types: Types<'a>, usages: &'a [Usage], dialect: Dialect) -> Types<'a> {
    let usages: Vec<_> = usages.iter().map(|usage| (usage, parts(usage, &types))).collect();
    for (usage, part) in usages.iter().flat_map(|(usage, parts)| parts.iter().map(move |part| (usage, part))) {
        let Part::Slots(slots) = part else { continue };
        for &slot in slots {
            if !types.has(slot) {
                types.types.insert(slot, None);
                types.found.push((slot, usage.position));
            }
        }
    }
    // Where any event may be at hand, a field must have the same type in all that have it.
    let namesakes = types.found.iter().filter_map(|&(slot, _)| match slot {
        Slot::Field { event: Some(_), field } => Some((slot, Slot::Field { event: None, field })),
        _ => None,
    });
    let namesakes: Vec<_> = namesakes.filter(|(_, any)| types.has(*any) && !types.given.contains(any)).collect();

    let settle = |types: &mut Types<'a>| {
        for _ in 0..ROUNDS {
            usages.iter().for_each(|(usage, parts)| types.learn(usage, parts, dialect));
            for &(named, any) in &namesakes {
                types.suggest(named, types.get(any));
                types.suggest(any, types.get(named));
            }
            if !std::mem::take(&mut types.changed) {
                break;
            }
        }
    };
    settle(&mut types);
    // The rest are floats, which may widen the variables that they are stored in.
    types.types.values_mut().for_each(|ty| *ty = ty.or(Some(Type::Float)));
    settle(&mut types);
    types
}
