use egui::Context;
use statescope_analysis::IncrementalDecoder;
use statescope_trace::{Breakpoint, BreakpointWatcher, Hit};

use super::Run;
use crate::task::CachedQuery;

/// The user's breakpoints, and where the selected run meets them.
#[derive(Default)]
pub struct Breakpoints {
    pub list: Vec<Breakpoint>,
    hits: CachedQuery<Vec<Breakpoint>, Hits, IncrementalDecoder<BreakpointWatcher>>,
}

/// In order of their frames.
struct Hits {
    all: Vec<Hit>,
    by_breakpoint: Vec<Vec<Hit>>,
}

impl Breakpoints {
    pub fn update(&mut self, ctx: &Context, run: &Run) {
        if self.list.is_empty() {
            self.hits = CachedQuery::default();
            return;
        }
        self.hits.get_incremental(ctx, run, self.list.clone(), |trace, list, decoder| {
            let mut by_breakpoint = vec![Vec::new(); list.len()];
            let all = decoder.ended(trace, || BreakpointWatcher::new(list)).take_hits();
            for hit in &all {
                by_breakpoint[hit.breakpoint].push(*hit);
            }
            Hits { all, by_breakpoint }
        });
    }

    /// Whether the run has been searched for them.
    pub fn are_hits_known(&self) -> bool {
        self.list.is_empty() || self.hits.answer().is_some()
    }

    pub fn hits(&self) -> &[Hit] {
        self.hits.answer().map_or(&[], |hits| &hits.all)
    }

    /// The hits of the breakpoint with this position.
    pub fn hits_of(&self, index: usize) -> &[Hit] {
        self.hits.answer().and_then(|hits| hits.by_breakpoint.get(index)).map_or(&[], Vec::as_slice)
    }
}
