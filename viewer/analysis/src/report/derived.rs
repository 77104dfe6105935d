//! Another engine's guard in a frame in which nothing was written of it, as its values did not change.

use statescope_core::expr::Expr;
use statescope_core::{Asker, RuleId};
use statescope_trace::Engine;

use super::{FrameReport, GuardReport};

impl FrameReport {
    /// The guard's text on the variables at the end of the frame, if all that it reads is known.
    pub(super) fn derived_guard(&self, rule: RuleId) -> Option<GuardReport> {
        let (chart, snapshot) = (self.chart(), &self.machine.snapshot);
        let text = chart.guard(rule).filter(|_| self.machine.engine == Engine::Inferred)?.text();
        // A bare name may be code that only shares it with a variable.
        if !text.contains(['<', '>', '=', '!', '&', '|']) {
            return None;
        }
        // In brackets, it is no longer the name of the guard itself.
        let expr = Expr::condition(&format!("({text})"), chart).ok().filter(|expr| !expr.reads_event())?;
        let is_known = |var: statescope_core::VarId| {
            let value = snapshot.memory.vars()[var.index()];
            let is_text = chart.literal(value) == "unknown".into() || chart.literal(value) == "undefined".into();
            chart.var_type(var).accepts(value.ty()) && !value.as_f64().is_nan() && !is_text
        };
        let site = (Asker::Rule(rule), chart.rule(rule).source, None);
        let is_derivable = expr.vars().all(is_known) && expr.guards().next().is_none();
        is_derivable
            .then(|| GuardReport { text: text.to_owned(), ..GuardReport::new(&expr, chart, snapshot, site, &[]) })
    }
}
