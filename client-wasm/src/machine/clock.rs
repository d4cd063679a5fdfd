//! A time that never falls and keeps running while the device sleeps.

use lock_core::Millis;

/// Differences this small between the two clocks are rounding, which must not add up.
const NOISE_MS: Millis = 20;

/// Joins a monotonic clock, which may stand still in sleep, with a wall clock, which may jump.
///
/// A jump forward looks like sleep. That errs on the safe side: the page asks the service sooner.
#[derive(Debug, Default)]
pub struct Clock {
    last: Option<(Millis, Millis)>,
    slept_ms: Millis,
}

impl Clock {
    pub fn now(&mut self, monotonic: Millis, wall: Millis) -> Millis {
        if let Some((last_monotonic, last_wall)) = self.last.replace((monotonic, wall)) {
            let missed =
                wall.saturating_sub(last_wall).saturating_sub(monotonic.saturating_sub(last_monotonic));
            if missed > NOISE_MS {
                self.slept_ms += missed;
            }
        }
        monotonic + self.slept_ms
    }
}
