//! A growing chart's variables.

use statescope_core::{Literal, Value, VarId};

use super::{GrowingChart, MAX_VARS, VARS_FULL};

impl GrowingChart {
    /// The variable with this name, which is added if it is new.
    pub fn var(&mut self, name: &str, like: Value) -> Option<VarId> {
        if let Some(&var) = self.vars.get(name) {
            return Some(var);
        }
        if self.is_taken(name) {
            return self.var(&format!("{name} (variable)"), like);
        }
        if self.vars.len() == MAX_VARS {
            self.overflow = Some(VARS_FULL);
            return None;
        }
        // What a machine shows until it reports the variable.
        let initial = match like {
            Value::Bool(_) => Literal::Bool(false),
            Value::Int(_) | Value::Float(_) => Literal::Float(f64::NAN),
            Value::Symbol(_) => "".into(),
            Value::Vec2(_) => [f32::NAN; 2].into(),
            Value::Vec3(_) => [f32::NAN; 3].into(),
            Value::Entity(_) | Value::NoEntity => Literal::NoEntity,
        };
        let var = VarId::at(self.vars.len());
        let mut replaced = Vec::new();
        for (index, (other, _)) in self.def.vars.iter().enumerate() {
            if replaces(name, other) {
                replaced.push(VarId::at(index));
            }
            if replaces(other, name) {
                self.replaced_vars[index].push(var);
            }
        }
        self.replaced_vars.push(replaced);
        self.vars.insert(name.into(), var);
        self.def.vars.push((name.to_owned(), initial));
        self.needs_build = true;
        Some(var)
    }

    /// The variable that the game calls so.
    pub fn find_var(&self, name: &str) -> Option<VarId> {
        self.vars
            .get(name)
            .copied()
            .or_else(|| self.is_taken(name).then(|| self.find_var(&format!("{name} (variable)")))?)
    }

    /// In an expression, variables share their names with guards and constants.
    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.symbols.get(name).is_some_and(|symbol| self.guards.contains(symbol)) || self.is_constant(name)
    }

    pub(super) fn is_constant(&self, name: &str) -> bool {
        self.def.constants.iter().any(|(other, _)| other == name)
    }

    pub fn var_count(&self) -> usize {
        self.def.vars.len()
    }

    /// A number that a machine has not reported shows as NaN.
    pub fn is_number(&self, var: VarId) -> bool {
        self.def.vars[var.index()].1.ty().is_number()
    }

    /// The variables that lose their values when `var` is given one without them.
    pub fn vars_replaced_by(&self, var: VarId) -> &[VarId] {
        &self.replaced_vars[var.index()]
    }
}

/// Whether giving the variable `name` a value takes away that of `other`.
fn replaces(name: &str, other: &str) -> bool {
    fn inside<'a>(inner: &'a str, outer: &str) -> Option<&'a str> {
        inner.strip_prefix(outer)?.strip_prefix('.')
    }
    let item = name.strip_suffix(".length").and_then(|list| inside(other, list));
    inside(other, name).or(inside(name, other)).is_some()
        || item.is_some_and(|item| item.starts_with(|c: char| c.is_ascii_digit()))
}
