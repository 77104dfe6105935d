//! The value beside the threshold.

use super::{Cmp, Env, Expr, Op, OpId};
use crate::{Symbol, Value};

/// One side of a comparison, or a bool that stands alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand<'a> {
    /// As it was written.
    pub text: &'a str,
    /// What it came to.
    pub value: Value,
    /// Whether it is the same in every step.
    pub constant: bool,
    /// Whether the text already says the value, as a constant's name does not.
    pub is_literal: bool,
}

/// A smallest part of a condition: what `!`, `&&` and `||` join.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term<'a> {
    /// The left side of a comparison, or the whole term.
    pub left: Operand<'a>,
    /// The rest of a comparison.
    pub right: Option<(Cmp, Operand<'a>)>,
    /// The guard in code that the term calls, whose readings say more.
    pub guard: Option<Symbol>,
    /// Whether the term is true.
    pub holds: bool,
    /// Whether it is a reason for the condition's result, as the false side of a false `&&` is.
    pub decisive: bool,
}

impl Expr {
    /// Each term of a condition with its values, left to right.
    pub fn explain(&self, env: &mut impl Env) -> Vec<Term<'_>> {
        let mut terms = Vec::new();
        self.collect(OpId(self.ops.len() as u16), true, env, &mut terms);
        terms
    }

    fn op_or_root(&self, id: OpId) -> Op {
        self.ops.get(usize::from(id.0)).copied().unwrap_or(self.root)
    }

    fn side(&self, id: OpId, env: &mut impl Env) -> Operand<'_> {
        let op = self.op_or_root(id);
        let (span, constant) = (self.spans[usize::from(id.0)].clone(), matches!(op, Op::Constant(_)));
        let is_literal = constant && !self.constants.iter().any(|name| span.contains(&name.start));
        Operand { text: &self.text[span], value: self.operand(&op, env), constant, is_literal }
    }

    fn collect<'a>(&'a self, id: OpId, decisive: bool, env: &mut impl Env, terms: &mut Vec<Term<'a>>) {
        let whole = self.side(id, env);
        let term = Term { left: whole, right: None, guard: None, holds: whole.value.is_true(), decisive };
        match self.op_or_root(id) {
            Op::Not(inner) => self.collect(inner, decisive, env, terms),
            Op::And(left, right) | Op::Or(left, right) => {
                for part in [left, right] {
                    let agrees = self.side(part, env).value == whole.value;
                    self.collect(part, decisive && agrees, env, terms);
                }
            }
            Op::Compare(cmp, left, right) => {
                terms.push(Term { left: self.side(left, env), right: Some((cmp, self.side(right, env))), ..term });
            }
            Op::Guard(name) => terms.push(Term { guard: Some(name), ..term }),
            _ => terms.push(term),
        }
    }
}
