//! An input is a guard, and a breakpoint's condition.

#![no_main]

mod chart;

use statescope_core::expr::Expr;
use statescope_core::{Machine, StateId};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let chart = chart::chart(text).or_else(|| chart::chart("armed")).unwrap();
    let mut machine = Machine::new(&chart);
    machine.dispatch_with("Hit", &[("amount", i64::MIN.into())], &mut ()).unwrap();
    match Expr::condition(text, &chart) {
        Err(problem) => drop(problem.to_string()),
        Ok(expr) => {
            let snapshot = machine.snapshot();
            let mut env = snapshot.env(&chart, StateId::ROOT, None, |_| true);
            expr.holds(&mut env);
            expr.explain(&mut env);
        }
    }
});
