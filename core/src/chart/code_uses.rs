//! The names for which a chart needs code.

use super::logic::CompiledAction;
use super::{Chart, NodeOp};
use crate::expr::Expr;
use crate::{StateId, Symbol};

/// What a name that needs code is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Action,
    Guard,
    Task,
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["action", "guard", "task"][*self as usize])
    }
}

/// A place where a chart calls code by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CodeUse {
    pub role: Role,
    pub name: Symbol,
    pub state: StateId,
}

impl Chart {
    /// Every place where the chart calls code by name.
    pub(crate) fn code_uses(&self) -> Vec<CodeUse> {
        fn in_expr(expr: &Expr, state: StateId, uses: &mut Vec<CodeUse>) {
            uses.extend(expr.guards().map(|name| CodeUse { role: Role::Guard, name, state }));
        }
        fn in_fields(fields: &[(Symbol, Expr)], state: StateId, uses: &mut Vec<CodeUse>) {
            for (_, expr) in fields {
                in_expr(expr, state, uses);
            }
        }
        fn in_actions(actions: &[CompiledAction], state: StateId, uses: &mut Vec<CodeUse>) {
            for action in actions {
                match action {
                    CompiledAction::Call(name, params) => {
                        uses.push(CodeUse { role: Role::Action, name: *name, state });
                        in_fields(params, state, uses);
                    }
                    CompiledAction::Raise(_, data) | CompiledAction::Send { data, .. } => in_fields(data, state, uses),
                    CompiledAction::SendTo { to, data, .. } => {
                        in_expr(to, state, uses);
                        in_fields(data, state, uses);
                    }
                    CompiledAction::Set(_, expr) => in_expr(expr, state, uses),
                    CompiledAction::If { branches, otherwise } => {
                        for (test, actions) in branches {
                            in_expr(test, state, uses);
                            in_actions(actions, state, uses);
                        }
                        in_actions(otherwise, state, uses);
                    }
                    CompiledAction::Cancel(_) => {}
                }
            }
        }

        let mut uses = Vec::new();
        for &state in self.states() {
            let logic = &self.logic[state.index()];
            for actions in [&logic.entry, &logic.exit, &logic.initial_actions] {
                in_actions(actions, state, &mut uses);
            }
            if let Some(lock) = &logic.lock {
                in_expr(lock, state, &mut uses);
            }
        }
        for rule in &self.rules {
            if let Some(guard) = &rule.guard {
                in_expr(guard, rule.source, &mut uses);
            }
            in_actions(&rule.actions, rule.source, &mut uses);
        }
        for node in self.nodes() {
            match &node.op {
                Some(NodeOp::Condition(test)) => in_expr(test, node.state, &mut uses),
                Some(NodeOp::Task(name)) => uses.push(CodeUse { role: Role::Task, name: *name, state: node.state }),
                None => {}
            }
        }
        uses
    }
}
