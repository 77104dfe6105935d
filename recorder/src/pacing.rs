//! When the game may be made to wait instead of losing records.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long a thread sleeps before it looks for room again.
const RETRY_INTERVAL: Duration = Duration::from_micros(200);
/// The most lead that counts, so that a fast-forward is soon forgotten.
const MAX_LEAD: Duration = Duration::from_secs(2);
/// After a hitch, a game may catch up by this much without counting as ahead. It is also the most that one frame
/// adds, so that a jump of the game's clock is no lead.
const CATCH_UP: Duration = Duration::from_millis(500);

/// A lossless recorder always waits. Any other waits only while the game is ahead of real time.
#[derive(Debug)]
pub(crate) struct WaitPolicy {
    is_lossless: bool,
    start: Instant,
    /// When the game's lead runs out, in nanoseconds since `start`.
    lead_ends: AtomicU64,
}

impl WaitPolicy {
    pub fn new(is_lossless: bool) -> Self {
        Self { is_lossless, start: Instant::now(), lead_ends: AtomicU64::new(0) }
    }

    /// Brings `lead` up to date, as a frame begins `step` after the last by the game's time.
    pub fn frame(&self, lead: &mut Lead, step: Duration) {
        let now = self.start.elapsed();
        self.lead_ends.store((now + lead.update(now, step)).as_nanos() as u64, Relaxed);
    }

    /// Tries once, and again for as long as waiting is allowed.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        loop {
            let result = attempt();
            if result.is_some() || !self.may_wait() {
                return result;
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }

    /// When to give up waiting for a disk. A lossless recorder never does.
    pub fn deadline(&self, timeout: Duration) -> Option<Instant> {
        (!self.is_lossless).then(|| Instant::now() + timeout)
    }

    fn may_wait(&self) -> bool {
        self.is_lossless || self.start.elapsed() + RETRY_INTERVAL < Duration::from_nanos(self.lead_ends.load(Relaxed))
    }
}

/// How far the game's time has lately run ahead of real time.
#[derive(Default)]
pub(crate) struct Lead {
    last_frame: Option<Duration>,
    /// The lead plus [`CATCH_UP`].
    balance: Duration,
}

impl Lead {
    fn update(&mut self, now: Duration, step: Duration) -> Duration {
        self.balance = match self.last_frame.replace(now) {
            None => CATCH_UP,
            // Real time counts a quarter more, so that a game whose fixed step is slightly long builds up no lead.
            Some(last) => (self.balance + step.min(CATCH_UP)).saturating_sub((now - last) * 5 / 4),
        }
        .min(CATCH_UP + MAX_LEAD);
        self.balance.saturating_sub(CATCH_UP)
    }
}

#[cfg(test)]
mod tests {
    use statescope_core::ms;

    use super::*;

    /// The lead after each frame, in milliseconds. Frames are given as how many, their real time and their game time.
    fn leads(frames: &[(usize, u64, u64)]) -> Vec<u128> {
        let (mut lead, mut now) = (Lead::default(), Duration::ZERO);
        let frames = frames.iter().flat_map(|&(count, real, step)| std::iter::repeat_n((ms(real), ms(step)), count));
        let next = |(real, step)| {
            now += real;
            lead.update(now, step).as_millis()
        };
        frames.map(next).collect()
    }

    #[test]
    fn a_game_in_real_time_has_no_lead() {
        let steady = (600, 16, 16);
        let (fast_step, hitch, catch_up, jump) = ((200_000, 16, 17), (1, 3000, 16), (20, 0, 16), (1, 16, 3_600_000));
        assert!(leads(&[jump, steady, fast_step, hitch, catch_up, steady, jump, steady]).iter().all(|lead| *lead == 0));
    }

    #[test]
    fn a_fast_forward_has_a_lead_even_after_a_long_pause_and_then_loses_it() {
        assert_eq!(leads(&[(3, 0, 16)]), [0, 16, 32]);
        let leads = leads(&[(10, 60_000, 16), (1000, 1, 16), (600, 16, 16)]);
        assert_eq!((leads[1009], leads[1609]), (2000, 0));
    }
}
