use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::limits;

/// Numbers a chart's event names, or its symbols.
///
/// A game may use names that its chart does not mention, and the trace must still show them.
/// Those get the numbers after the chart's own, from a bounded list that is read without a lock.
#[derive(Debug, Default)]
pub(crate) struct Names {
    fixed: Vec<Box<str>>,
    numbers: FxHashMap<Box<str>, usize>,
    late: OnceLock<Box<[OnceLock<Box<str>>]>>,
}

impl Names {
    /// Adds a name while the chart is being built.
    pub fn add(&mut self, name: &str) -> usize {
        self.known(name).unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.fixed.len());
            self.fixed.push(name.into());
            self.fixed.len() - 1
        })
    }

    /// The number of a name that the chart mentions.
    pub fn known(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// The number of any name, unless too many new ones have been seen.
    pub fn number(&self, name: &str) -> Option<usize> {
        self.known(name).or_else(|| {
            let late = self.late.get_or_init(|| vec![OnceLock::new(); limits::LATE_NAMES].into());
            let position = late.iter().position(|slot| **slot.get_or_init(|| name.into()) == *name);
            Some(self.fixed.len() + position?)
        })
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&str> {
        match self.fixed.get(number) {
            Some(name) => Some(name),
            None => Some(self.late.get()?.get(number - self.fixed.len())?.get()?),
        }
    }

    #[inline]
    pub fn fixed_len(&self) -> usize {
        self.fixed.len()
    }

    pub fn len(&self) -> usize {
        let late = self.late.get().map_or(0, |late| late.partition_point(|slot| slot.get().is_some()));
        self.fixed.len() + late
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|number| self.get(number))
    }
}
