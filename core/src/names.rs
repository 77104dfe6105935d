use std::hash::BuildHasher;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::limits;

/// Numbers a chart's event names, its symbols or its variables.
///
/// A game may use names that its chart does not mention, and the trace must still show them.
/// These late names get the numbers after the chart's own. They are no part of the chart's definition.
#[derive(Debug, Default)]
pub(crate) struct NameTable {
    fixed: Vec<Box<str>>,
    numbers: FxHashMap<Box<str>, usize>,
    late: OnceLock<LateNames>,
}

impl NameTable {
    /// Adds a name while the chart is being built.
    pub fn add(&mut self, name: &str) -> usize {
        self.fixed_number(name).unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.fixed.len());
            self.fixed.push(name.into());
            self.fixed.len() - 1
        })
    }

    /// The number of a name that the chart mentions.
    pub fn fixed_number(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// The number of a name that the chart mentions or the run has used.
    pub fn number(&self, name: &str) -> Option<usize> {
        self.fixed_number(name).or_else(|| Some(self.fixed.len() + self.late.get()?.find(name).ok()?))
    }

    /// The number of any name, unless there is no room for a new one.
    pub fn intern(&self, name: &str) -> Option<usize> {
        self.number(name).or_else(|| Some(self.fixed.len() + self.late.get_or_init(LateNames::new).insert(name)?))
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&str> {
        match self.fixed.get(number) {
            Some(name) => Some(name),
            None => self.late.get()?.get(number - self.fixed.len()),
        }
    }

    #[inline]
    pub fn fixed_len(&self) -> usize {
        self.fixed.len()
    }

    pub fn len(&self) -> usize {
        self.fixed.len() + self.late.get().map_or(0, LateNames::len)
    }

    /// The names that the chart mentions.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.fixed.iter().map(|name| &**name)
    }
}

/// A bounded list that only grows. Guards look up their labels in every tick and on any thread, so reading takes no lock.
#[derive(Debug)]
struct LateNames {
    names: Box<[OnceLock<Box<str>>]>,
    /// A hash table with linear probing that is at most half full. Each bucket holds a position plus one, or zero.
    buckets: Box<[AtomicU16]>,
    /// The length of all names together. Writers hold the lock.
    bytes: Mutex<usize>,
}

impl LateNames {
    fn new() -> Self {
        let buckets = (0..2 * limits::LATE_NAMES).map(|_| AtomicU16::new(0)).collect();
        Self { names: vec![OnceLock::new(); limits::LATE_NAMES].into(), buckets, bytes: Mutex::new(0) }
    }

    fn len(&self) -> usize {
        self.names.partition_point(|name| name.get().is_some())
    }

    fn get(&self, position: usize) -> Option<&str> {
        Some(self.names.get(position)?.get()?)
    }

    /// The name's position, or else the empty bucket for it.
    fn find(&self, name: &str) -> Result<usize, usize> {
        let mut bucket = FxBuildHasher.hash_one(name) as usize % self.buckets.len();
        loop {
            match usize::from(self.buckets[bucket].load(Acquire)).checked_sub(1) {
                None => return Err(bucket),
                Some(position) if self.get(position) == Some(name) => return Ok(position),
                Some(_) => bucket = (bucket + 1) % self.buckets.len(),
            }
        }
    }

    fn insert(&self, name: &str) -> Option<usize> {
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let bucket = match self.find(name) {
            Ok(position) => return Some(position),
            Err(bucket) => bucket,
        };
        let position = self.len();
        if *bytes + name.len() > limits::LATE_NAME_BYTES {
            return None;
        }
        self.names.get(position)?.set(name.into()).ok()?;
        self.buckets[bucket].store(position as u16 + 1, Release);
        *bytes += name.len();
        Some(position)
    }
}
