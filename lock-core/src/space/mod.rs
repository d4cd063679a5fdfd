//! The rules of one space.
//!
//! Each event is one [`Space::run`]: it reads through a [`Host`], changes nothing there, and returns
//! [`Effects`] to be stored as one transaction before anyone is told. A refused call leaves only
//! what the passing of time had already decided.

mod alarm;
mod audit;
mod calls;
mod cleanup;
mod compensation;
mod entry;
mod host;
mod idempotency;
mod keys;
mod lease;
mod listing;
mod lists;
mod locking;
mod operations;
mod outbox;
mod pages;
mod peer;
mod record;
mod saving;
mod sessions;
mod sharing;
mod sockets;
mod succession;
mod tx;
mod views;

use std::collections::BTreeMap;

pub use calls::Reply;
pub use host::{Effects, Host, Range, Usage};
pub use outbox::{Failure, Post, Receipt, WebhookRules};
pub use peer::Peer;
pub use sockets::Opening;
pub use tx::Tx;

use crate::{Millis, User};

/// A stored row that cannot be read. The event that met it must be dropped whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Corrupt(pub String);

/// What a space keeps in memory between events. All of it may be lost at any time, and must be
/// dropped when an event's effects could not be stored.
pub struct Space<S> {
    webhook: Option<WebhookRules>,
    name: String,
    counter: Option<audit::Counter>,
    alarm: alarm::Alarm,
    /// The sockets of lists, by id, read once per waking.
    lists: Option<BTreeMap<u64, sockets::Conn<S>>>,
    /// Pages that look without a socket: by resource and page, who and until when.
    pollers: BTreeMap<(String, String), (User, Millis)>,
    pollers_pruned_at: Millis,
    posts_in_flight: usize,
}

impl<S> Space<S> {
    /// `alarm` is the instant for which the runtime's alarm is set.
    pub fn new(webhook: Option<WebhookRules>, alarm: Option<Millis>) -> Self {
        Self {
            webhook,
            name: String::new(),
            counter: None,
            alarm: alarm::Alarm::new(alarm),
            lists: None,
            pollers: BTreeMap::new(),
            pollers_pruned_at: 0,
            posts_in_flight: 0,
        }
    }

    /// Empty until a ticket or the stored rows have named it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Handles one event, with one of [`Tx`]'s public methods.
    pub fn run<H: Host<Socket = S>, T>(
        &mut self,
        host: &H,
        now: Millis,
        event: impl FnOnce(&mut Tx<'_, H>) -> T,
    ) -> Result<(T, Effects<S>), Corrupt> {
        let mut tx = Tx::new(self, host, now);
        let result = event(&mut tx);
        Ok((result, tx.finish()?))
    }
}
