use rustc_hash::FxHashMap;

/// Spots the messages that an inspector sends again whenever it connects.
///
/// Messages have no ids, and two real ones in the same millisecond can be alike. So a message counts as old only at
/// the start of a stretch of old ones, or within it, and only as often as it was seen before.
#[derive(Debug, Default)]
pub(super) struct Resends {
    seen: FxHashMap<u64, u32>,
    /// During a stretch of old messages, those that it has had.
    again: Option<FxHashMap<u64, u32>>,
    latest_millis: f64,
}

impl Resends {
    /// What is sent again is what waited for a connection: 200 messages, and mostly the first.
    const REMEMBERED: usize = 1 << 16;

    /// Says that a stretch of old messages may begin.
    #[cfg(feature = "listen")]
    pub fn expect(&mut self) {
        self.again = Some(FxHashMap::default());
    }

    /// `key` is the line's fingerprint. A message that `is_unique` is never sent twice in earnest.
    pub fn is_repeat(&mut self, key: u64, millis: Option<f64>, is_unique: bool) -> bool {
        let millis = millis.unwrap_or(self.latest_millis);
        let seen = self.seen.get(&key).copied().unwrap_or(0);
        let is_old = seen > 0 && (is_unique || millis < self.latest_millis);
        if is_old || self.again.is_some() {
            let again = self.again.get_or_insert_default().entry(key).or_default();
            *again += 1;
            if is_old || *again <= seen {
                return true;
            }
        }
        (self.again, self.latest_millis) = (None, self.latest_millis.max(millis));
        if seen > 0 || self.seen.len() < Self::REMEMBERED {
            self.seen.insert(key, seen.saturating_add(1));
        }
        false
    }
}
