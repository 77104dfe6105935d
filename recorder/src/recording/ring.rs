use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_trace::format::Block;

use crate::destination::begins_segment;

/// The latest whole segments that fit in a number of bytes. The newest is kept in any case.
pub(super) struct Ring {
    limit: usize,
    bytes: usize,
    closed: VecDeque<Arc<[Block]>>,
    open: Vec<Block>,
    /// How many segments share each block of a chart or of names, whose bytes count once.
    shares: FxHashMap<usize, usize>,
}

impl Ring {
    pub fn new(limit: usize) -> Self {
        Self { limit, bytes: 0, closed: VecDeque::new(), open: Vec::new(), shares: FxHashMap::default() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds a data block, after the charts that came with it.
    pub fn push(&mut self, batch: &[Block]) {
        if begins_segment(batch) && !self.open.is_empty() {
            self.closed.push_back(std::mem::take(&mut self.open).into());
        }
        for block in batch {
            let is_shared = definition_key(block).is_some_and(|key| {
                let shares = self.shares.entry(key).or_default();
                *shares += 1;
                *shares > 1
            });
            self.bytes += bytes_of(block, is_shared);
            self.open.push(block.clone());
        }
        while self.bytes > self.limit
            && let Some(oldest) = self.closed.pop_front()
        {
            for block in oldest.iter() {
                self.forget(block);
            }
        }
    }

    pub fn segments(&self) -> Vec<Arc<[Block]>> {
        self.closed.iter().cloned().chain([self.open.as_slice().into()]).collect()
    }

    fn forget(&mut self, block: &Block) {
        let is_shared = match definition_key(block).map(|key| self.shares.entry(key)) {
            Some(Entry::Occupied(shares)) if *shares.get() == 1 => shares.remove() > 1,
            Some(Entry::Occupied(mut shares)) => {
                *shares.get_mut() -= 1;
                true
            }
            _ => false,
        };
        self.bytes -= bytes_of(block, is_shared);
    }
}

/// Segments share a chart's blocks, so the address of the bytes identifies one.
fn definition_key(block: &Block) -> Option<usize> {
    block.header().kind.is_definition().then(|| block.bytes().as_ptr().addr())
}

fn bytes_of(block: &Block, is_shared: bool) -> usize {
    if is_shared { size_of::<Block>() } else { block.footprint() }
}
