//! The guard resources of godot-statecharts, as expressions.

use statescope_core::{Problem, StateId, limits};

use super::expression::{condition, negated};
use super::scene::SectionId;
use super::statechart::States;
use super::value::Value;
use crate::charts::draft::Draft;
use crate::charts::over_limit;

/// A transition's guard, if it has one. The result can stand beside a `&&`.
pub(super) fn guard_of(
    states: &States<'_>,
    transition: SectionId,
    source: StateId,
    draft: &mut Draft,
) -> Result<Option<String>, Problem> {
    let guard = states.scene[transition].get("guard");
    let mut reader = GuardReader { states, transition, source, draft, parts: 0 };
    states.scene.resource(guard).map(|_| reader.read(guard)).transpose()
}

struct GuardReader<'a> {
    states: &'a States<'a>,
    transition: SectionId,
    source: StateId,
    draft: &'a mut Draft,
    /// Guards can share their parts, or contain themselves.
    parts: usize,
}

impl GuardReader<'_> {
    fn read(&mut self, reference: &Value<'_>) -> Result<String, Problem> {
        let scene = self.states.scene;
        self.parts += 1;
        over_limit(scene[self.transition].line, "parts in a guard", self.parts, limits::DEPTH)?;
        let Some(id) = scene.resource(reference) else { return Ok("false".to_owned()) };
        let guard = &scene[id];
        Ok(match scene.script(id) {
            "expression_guard.gd" => condition(guard.get("expression").text(), self.source, guard.line, self.draft),
            "not_guard.gd" => negated(&self.read(guard.get("guard"))?),
            "state_is_active_guard.gd" => match self.states.at(self.transition, guard.get("state").text()) {
                Some(state) => self.draft.is_active(state),
                None => {
                    self.draft.warn(
                        self.source,
                        guard.line,
                        Problem::new("the guard names no state, so it never holds"),
                    );
                    "false".to_owned()
                }
            },
            script @ ("all_of_guard.gd" | "any_of_guard.gd") => {
                let parts =
                    guard.get("guards").list().iter().map(|part| self.read(part)).collect::<Result<Vec<_>, _>>()?;
                match (script == "all_of_guard.gd", parts.is_empty()) {
                    (all, true) => all.to_string(),
                    (true, _) => parts.join(" && "),
                    (false, _) => format!("({})", parts.join(" || ")),
                }
            }
            script => {
                let file = if script.is_empty() { scene.file(reference) } else { script };
                let name = format!("{} of {}", file.rsplit('/').next().unwrap_or(file), scene[self.transition].name());
                self.draft.guard_in_code(self.source, guard.line, name.trim(), "the guard is in another file")
            }
        })
    }
}
