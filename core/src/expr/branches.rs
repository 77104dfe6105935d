//! A condition as a flat list of tests, each of which names the one that follows it.

use super::{Cmp, Op, OpId};
use crate::{Type, Value, VarId};

/// Larger integers are not told apart as floats.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A condition without its `!`, `&&` and `||`, which have become jumps. The last branch is the first to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Branches(Vec<Branch>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Branch {
    test: Test,
    if_true: Jump,
    if_false: Jump,
}

/// The position of a branch, or an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Jump(u32);

impl Jump {
    const TRUE: Self = Self(u32::MAX);
    const FALSE: Self = Self(u32::MAX - 1);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    /// What most guards ask: a flag, or a variable against a constant.
    Within(VarId, Interval),
    Other(Op),
}

/// The numbers from `low` to `high`, both included. No interval has a NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const NONE: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline(always)]
    pub fn contains(self, number: f64) -> bool {
        (self.low <= number) & (number <= self.high)
    }

    /// The numbers that are in both. `f64::max` would spend instructions on a NaN, which no bound is.
    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        let low = if other.low > self.low { other.low } else { self.low };
        Self { low, high: if other.high < self.high { other.high } else { self.high } }
    }

    /// The interval around `number` in which [`contains`](Self::contains) gives the same answer.
    #[inline(always)]
    pub fn around(self, number: f64) -> Self {
        if self.contains(number) {
            self
        } else if number < self.low {
            Self { high: self.low.next_down(), ..Self::ALL }
        } else if number > self.high {
            Self { low: self.high.next_up(), ..Self::ALL }
        } else {
            Self::NONE
        }
    }

    /// The numbers that stand in this relation to `edge`. For `!=`, those that do not.
    fn of(cmp: Cmp, edge: f64) -> Self {
        match cmp {
            Cmp::Eq | Cmp::Ne => Self { low: edge, high: edge },
            Cmp::Lt => Self { high: edge.next_down(), ..Self::ALL },
            Cmp::Le => Self { high: edge, ..Self::ALL },
            Cmp::Gt => Self { low: edge.next_up(), ..Self::ALL },
            Cmp::Ge => Self { low: edge, ..Self::ALL },
        }
    }
}

impl Branches {
    /// `root` is a condition, and `ops` are its operands.
    pub fn new(root: Op, ops: &[Op]) -> Self {
        let mut branches = Self::default();
        branches.add(root, ops, Jump::TRUE, Jump::FALSE);
        branches
    }

    /// Returns where the test of `op` begins.
    fn add(&mut self, op: Op, ops: &[Op], if_true: Jump, if_false: Jump) -> Jump {
        let operand = |id: OpId| ops[usize::from(id.0)];
        let mut branch = Branch { test: Test::Other(op), if_true, if_false };
        match op {
            Op::Not(inner) => return self.add(operand(inner), ops, if_false, if_true),
            Op::And(left, right) => {
                let right = self.add(operand(right), ops, if_true, if_false);
                return self.add(operand(left), ops, right, if_false);
            }
            Op::Or(left, right) => {
                let right = self.add(operand(right), ops, if_true, if_false);
                return self.add(operand(left), ops, if_true, right);
            }
            Op::Var(var) => branch.test = Test::Within(var, Interval::of(Cmp::Eq, Value::Bool(true).as_f64())),
            Op::Compare(cmp, left, right) => {
                if let Some((var, cmp, edge)) = threshold(cmp, operand(left), operand(right)) {
                    branch.test = Test::Within(var, Interval::of(cmp, edge));
                    if cmp == Cmp::Ne {
                        (branch.if_true, branch.if_false) = (if_false, if_true);
                    }
                }
            }
            _ => {}
        }
        self.0.push(branch);
        Jump(self.0.len() as u32 - 1)
    }

    /// The condition's answer, unless one of the tests that it needs gives none.
    #[inline(always)]
    pub fn run(&self, mut passes: impl FnMut(&Test) -> Option<bool>) -> Option<bool> {
        let mut branch = self.0.last()?;
        loop {
            let jump = if passes(&branch.test)? { branch.if_true } else { branch.if_false };
            match self.0.get(jump.0 as usize) {
                Some(next) => branch = next,
                None => return Some(jump == Jump::TRUE),
            }
        }
    }
}

/// A comparison of a variable with a constant that a float holds exactly, with the variable on the left.
fn threshold(cmp: Cmp, left: Op, right: Op) -> Option<(VarId, Cmp, f64)> {
    let mirrored = match cmp {
        Cmp::Eq | Cmp::Ne => cmp,
        Cmp::Lt => Cmp::Gt,
        Cmp::Le => Cmp::Ge,
        Cmp::Gt => Cmp::Lt,
        Cmp::Ge => Cmp::Le,
    };
    let (var, cmp, edge) = match (left, right) {
        (Op::Var(var), Op::Constant(edge)) => (var, cmp, edge),
        (Op::Constant(edge), Op::Var(var)) => (var, mirrored, edge),
        _ => return None,
    };
    let is_scalar = !edge.ty().is_vector() && edge.ty() != Type::Entity;
    (is_scalar && edge.as_f64().abs() < EXACT).then(|| (var, cmp, edge.as_f64()))
}
