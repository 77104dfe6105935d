//! What would have to change for a condition to change its answer.

use super::{Env, Expr, Op};
use crate::{Type, VarId};

/// Larger integers are not told apart as floats.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Is told what a condition's answer depends on, besides the active states.
pub(crate) trait Dependencies: Env {
    /// On which side of `edge` a variable is.
    fn side(&mut self, var: VarId, edge: f64);
    /// A variable's exact value.
    fn value(&mut self, var: VarId);
    /// On which side of `millis` the elapsed time is.
    fn time(&mut self, millis: f64);
}

impl Expr {
    /// Whether a condition holds, unless finding out runs code or may differ at any moment.
    #[inline]
    pub(crate) fn holds_tracked(&self, reads: &mut impl Dependencies) -> Option<bool> {
        self.track_term(&self.root, reads)
    }

    fn track_term(&self, op: &Op, reads: &mut impl Dependencies) -> Option<bool> {
        let mut of = |id| self.track_term(self.op(id), reads);
        match *op {
            Op::Not(inner) => return Some(!of(inner)?),
            Op::And(left, right) => return Some(of(left)? && of(right)?),
            Op::Or(left, right) => return Some(of(left)? || of(right)?),
            Op::Var(var) => reads.side(var, 1.0),
            Op::Compare(cmp, left, right) => {
                let (left, right) = (self.op(left), self.op(right));
                match (*left, *right) {
                    (Op::Var(var), Op::Constant(edge)) | (Op::Constant(edge), Op::Var(var))
                        if edge.as_f64().abs() < EXACT && !(edge.ty().is_vector() || edge.ty() == Type::Entity) =>
                    {
                        reads.side(var, edge.as_f64());
                    }
                    (Op::Elapsed, Op::Constant(edge)) | (Op::Constant(edge), Op::Elapsed) => reads.time(edge.as_f64()),
                    _ => self.track_values(op, reads)?,
                }
                return Some(cmp.holds(self.operand(left, reads), self.operand(right, reads)));
            }
            _ => self.track_values(op, reads)?,
        }
        Some(self.operand(op, reads).is_true())
    }

    fn track_values(&self, op: &Op, reads: &mut impl Dependencies) -> Option<()> {
        match *op {
            Op::Elapsed | Op::Guard(_) => return None,
            Op::Var(var) => reads.value(var),
            _ => op.operands().try_for_each(|operand| self.track_values(self.op(operand), reads))?,
        }
        Some(())
    }
}
