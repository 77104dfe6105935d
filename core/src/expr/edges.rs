//! The numbers at which a condition can change its answer.

use super::{Expr, Op};
use crate::{Value, VarId};

/// Larger integers are not told apart as floats.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl Expr {
    /// Adds each variable with each number that it is compared with. Returns whether the answer
    /// stays the same while the same states are active and no variable reaches or leaves such a number.
    pub(crate) fn edges(&self, edges: &mut Vec<(VarId, f64)>) -> bool {
        self.edges_of(self.root, edges)
    }

    fn edges_of(&self, op: Op, edges: &mut Vec<(VarId, f64)>) -> bool {
        let mut compare = |var, edge: Value| {
            edges.push((var, edge.as_f64()));
            edge.as_f64().abs() < EXACT
        };
        match op {
            Op::Constant(_) | Op::In(_) => true,
            Op::Var(var) => compare(var, Value::Bool(true)),
            Op::Not(inner) => self.edges_of(self.op(inner), edges),
            Op::And(left, right) | Op::Or(left, right) => {
                [left, right].iter().all(|&id| self.edges_of(self.op(id), edges))
            }
            Op::Compare(_, left, right) => match (self.op(left), self.op(right)) {
                (Op::Var(var), Op::Constant(edge)) | (Op::Constant(edge), Op::Var(var)) => compare(var, edge),
                _ => false,
            },
            Op::Field(..) | Op::Elapsed | Op::Guard(_) | Op::Negate(_) | Op::Arithmetic(..) => false,
        }
    }
}
