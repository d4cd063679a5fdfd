//! The retry rule: only timeouts, lost connections and 429, 502, 503 and 504, with backoff and jitter.

use std::{io::ErrorKind, thread, time::Duration};

use crate::Error;

#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The first try included.
    pub attempts: u32,
    /// For each attempt.
    pub timeout: Duration,
    /// Doubles after each attempt. The actual pause is random, from half of it to all of it.
    pub pause: Duration,
    /// A service that asks for a longer pause than this is not tried again.
    pub longest_pause: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            attempts: 5,
            timeout: Duration::from_secs(5),
            pause: Duration::from_millis(200),
            longest_pause: Duration::from_secs(5),
        }
    }
}

/// One attempt's error, and the pause that its answer asked for.
pub(crate) struct Failure {
    pub error: Error,
    pub retry_after: Duration,
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        Self { error: error.into(), retry_after: Duration::ZERO }
    }
}

impl Retry {
    pub(crate) fn run<T>(&self, attempt: impl Fn() -> Result<T, Failure>) -> Result<T, Error> {
        let mut made = 0;
        loop {
            let failure = match attempt() {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            made += 1;
            if made >= self.attempts || !may_pass(&failure.error) || failure.retry_after > self.longest_pause
            {
                return Err(failure.error);
            }
            thread::sleep(self.pause_after(made, failure.retry_after));
        }
    }

    fn pause_after(&self, made: u32, asked: Duration) -> Duration {
        let half = self.pause.saturating_mul(2_u32.saturating_pow(made - 1)).min(self.longest_pause) / 2;
        // The jitter goes on top of what was asked, or callers told the same would return together.
        half.max(asked) + half.mul_f64(fastrand::f64())
    }
}

fn may_pass(error: &Error) -> bool {
    let busy = |status| matches!(status, 429 | 502 | 503 | 504);
    match error {
        Error::Refused(problem) => busy(problem.status),
        Error::Unexpected { status, .. } => busy(*status),
        Error::Unreachable(ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed) => true,
        // A bad certificate is an I/O error too, and does not pass.
        Error::Unreachable(ureq::Error::Io(cause)) => matches!(
            cause.kind(),
            ErrorKind::BrokenPipe
                | ErrorKind::ConnectionAborted
                | ErrorKind::ConnectionRefused
                | ErrorKind::ConnectionReset
                | ErrorKind::HostUnreachable
                | ErrorKind::NetworkDown
                | ErrorKind::NetworkUnreachable
                | ErrorKind::NotConnected
                | ErrorKind::TimedOut
                | ErrorKind::UnexpectedEof
        ),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn pauses(made: u32, asked_ms: u64) -> HashSet<u128> {
        let asked = Duration::from_millis(asked_ms);
        (0..200).map(|_| Retry::default().pause_after(made, asked).as_millis()).collect()
    }

    #[test]
    fn pauses_double_up_to_the_longest_and_are_spread() {
        for (made, ceiling) in [(1, 200), (2, 400), (3, 800), (6, 5_000), (u32::MAX, 5_000)] {
            let pauses = pauses(made, 0);
            assert!(pauses.iter().all(|pause| (ceiling / 2..=ceiling).contains(pause)), "{pauses:?}");
            assert!(pauses.len() > 20, "{pauses:?}");
        }
    }

    #[test]
    fn a_pause_is_never_shorter_than_the_service_asked() {
        let pauses = pauses(1, 3_000);
        assert!(pauses.iter().all(|pause| (3_000..=3_100).contains(pause)), "{pauses:?}");
        assert!(pauses.len() > 20, "{pauses:?}");
    }
}
