//! When to try again.

use lock_core::Millis;

/// Counts failures in a row, and spaces the attempts so that many pages do not return at once.
#[derive(Debug)]
pub(super) struct Backoff {
    pub failures: u32,
    random: u32,
}

impl Backoff {
    pub fn new(seed: u32) -> Self {
        Self { failures: 0, random: seed }
    }

    /// Counts a failure. The pause doubles from `first` to `most`, less up to three quarters at random.
    pub fn pause(&mut self, first: Millis, most: Millis) -> Millis {
        let full = (first << self.failures.min(16)).min(most);
        self.failures += 1;
        // A linear congruential step, of which only the good high bits are used.
        self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        full - ((full * 3 / 4 * Millis::from(self.random >> 16)) >> 16)
    }
}
