//! What would have to change for a condition to change its answer.

use super::branches::Test;
use super::{Env, Expr, Interval, Op};
use crate::VarId;

/// Collects what a condition's answer depends on, besides the active states.
pub(crate) trait Dependencies: Env {
    /// That a variable stays in this interval. With an empty one, its exact value.
    fn variable(&mut self, var: VarId, stable: Interval);
    /// On which side of `millis` the elapsed time is.
    fn time(&mut self, millis: f64);
}

impl Expr {
    /// Whether a condition holds, unless finding out runs code or may differ at any moment.
    #[inline]
    pub(crate) fn holds_tracked(&self, reads: &mut impl Dependencies) -> Option<bool> {
        self.branches.run(|test| match *test {
            Test::Within(var, interval) => {
                let number = reads.memory().vars[var.index()].as_f64();
                reads.variable(var, interval.around(number));
                Some(interval.contains(number))
            }
            Test::Other(ref op) => self.track_other(op, reads),
        })
    }

    fn track_other(&self, op: &Op, reads: &mut impl Dependencies) -> Option<bool> {
        if let Op::Compare(_, left, right) = *op
            && let (Op::Elapsed, Op::Constant(edge)) | (Op::Constant(edge), Op::Elapsed) =
                (self.op(left), self.op(right))
        {
            reads.time(edge.as_f64());
        } else {
            self.track_values(op, reads)?;
        }
        Some(self.operand(op, reads).is_true())
    }

    fn track_values(&self, op: &Op, reads: &mut impl Dependencies) -> Option<()> {
        match *op {
            Op::Elapsed | Op::Guard(_) => return None,
            Op::Var(var) => reads.variable(var, Interval::NONE),
            _ => op.operands().try_for_each(|operand| self.track_values(self.op(operand), reads))?,
        }
        Some(())
    }
}
