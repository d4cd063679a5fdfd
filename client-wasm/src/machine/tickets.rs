//! Keeps a page supplied with a valid ticket, without ever storming the application.

use alloc::string::String;

use lock_core::{
    Millis,
    limits::{MINUTE, SECOND},
    page::Refusal,
};

use super::{Fault, NEVER, retry::Backoff};

const FETCH_TIMEOUT_MS: Millis = 15 * SECOND;
/// The first pause after a failure that only a person can mend.
const SLOW_RETRY_MS: Millis = 10 * SECOND;

#[derive(Debug)]
pub(super) struct Tickets {
    pub current: Option<String>,
    /// The service has not been sent `current` yet.
    pub untried: bool,
    /// The earliest that the ticket known to the service can end.
    pub valid_until: Millis,
    /// When to fetch, or to give up the running fetch.
    pub due_at: Millis,
    pub fault: Option<Fault>,
    fetching: bool,
    backoff: Backoff,
}

impl Tickets {
    pub fn new(seed: u32) -> Self {
        let backoff = Backoff::new(seed);
        Self {
            current: None,
            untried: false,
            valid_until: 0,
            due_at: 0,
            fault: None,
            fetching: false,
            backoff,
        }
    }

    /// Whether to start a fetch now.
    pub fn poll_fetch(&mut self, now: Millis) -> bool {
        if now < self.due_at {
            return false;
        }
        if self.fetching {
            self.failed(now, 0);
        } else {
            self.fetching = true;
            self.due_at = now + FETCH_TIMEOUT_MS;
        }
        self.fetching
    }

    pub fn received(&mut self, ticket: String) {
        self.current = Some(ticket);
        self.untried = true;
        self.fetching = false;
        self.due_at = NEVER;
    }

    pub fn failed(&mut self, now: Millis, status: u16) {
        self.fetching = false;
        match status {
            401 | 403 => self.give_up(now, Fault::SignIn),
            0 | 408 | 429 | 500.. => {
                if self.current.is_none() && self.backoff.failures > 0 {
                    self.fault = Some(Fault::NoTicket);
                }
                self.due_at = now + self.backoff.pause(SECOND, MINUTE);
            }
            _ => self.give_up(now, Fault::misconfigured("`ticket-url` must answer {\"ticket\": \"…\"}.")),
        }
    }

    /// The service answered a message sent at `sent_at`, under a ticket that lasts `life_ms` more.
    pub fn accepted(&mut self, now: Millis, sent_at: Millis, life_ms: Millis) {
        self.valid_until = sent_at.saturating_add(life_ms);
        if self.due_at == NEVER && !self.untried {
            self.backoff.failures = 0;
            self.fault = None;
            self.due_at = (self.valid_until - (life_ms / 3).min(MINUTE)).max(now + SECOND / 2);
        }
    }

    /// The service turned the page away. Another ticket is the only thing that the page can change.
    pub fn refused(&mut self, now: Millis, refusal: Refusal) {
        if self.untried {
            return;
        }
        self.current = None;
        if self.fetching || matches!(self.fault, Some(Fault::SignIn)) && self.due_at != NEVER {
            return;
        }
        if matches!(refusal.status, 401 | 403) && self.backoff.failures == 0 {
            self.backoff.failures = 1;
            self.due_at = now;
        } else if refusal.code == "session_ended" {
            self.give_up(now, Fault::SignIn);
        } else {
            self.give_up(now, Fault::Refused(refusal));
        }
    }

    pub fn refresh(&mut self, now: Millis) {
        self.fetching = false;
        self.due_at = now;
    }

    /// Cuts short the pause after a failure.
    pub fn wake(&mut self, now: Millis) {
        if self.backoff.failures > 0 && !self.fetching && self.due_at != NEVER {
            self.due_at = now;
        }
    }

    fn give_up(&mut self, now: Millis, fault: Fault) {
        self.fault = Some(fault);
        self.due_at = now + self.backoff.pause(SLOW_RETRY_MS, MINUTE);
    }
}
