//! The audit log, whose numbers are also the space's fences.

use serde::{Deserialize, Serialize};

use super::{Host, Tx, entry::Entry, keys};
use crate::{
    Fence, Millis, User,
    api::{AuditEntry, EventType, Resource, Timestamp},
    limits,
};

/// The stored name of the space, and a number that its counter has reached.
#[derive(Default, Serialize, Deserialize)]
struct Meta {
    space: String,
    seq: u64,
}

/// The newest entry's number. It needs no row of its own until clean-up deletes that entry.
pub struct Counter {
    last: u64,
    named: bool,
}

pub struct Happening {
    pub event: EventType,
    pub user: User,
    pub by: Option<User>,
    pub reason: Option<String>,
    pub fence: Option<Fence>,
    /// When, if not now.
    pub at: Option<Millis>,
}

impl Happening {
    pub fn of(event: EventType, user: User) -> Self {
        Self { event, user, by: None, reason: None, fence: None, at: None }
    }
}

impl<H: Host> Tx<'_, H> {
    fn counter(&mut self) -> &mut Counter {
        let counter = self.space.counter.take().unwrap_or_else(|| {
            let meta: Option<Meta> = self.get(keys::META);
            let newest = self.scan(&keys::under(keys::AUDIT), true, 1).pop();
            let mut last = newest.map_or(0, |key| keys::split(keys::AUDIT, &key).0);
            let named = meta.is_some();
            if let Some(meta) = meta {
                last = last.max(meta.seq);
                self.space.name = meta.space;
            }
            Counter { last, named }
        });
        self.space.counter.insert(counter)
    }

    /// The number that the next entry will have.
    pub(super) fn next_seq(&mut self) -> u64 {
        self.counter().last + 1
    }

    /// Stores the counter, so that the entries that hold it may go.
    pub(super) fn store_counter(&mut self) {
        let counter = self.counter();
        counter.named = true;
        let meta = Meta { seq: counter.last, space: self.space.name.clone() };
        self.put(keys::META.into(), &meta);
    }

    /// Logs a happening, and sends it to a subscriber. Returns its number.
    pub(super) fn audit(&mut self, entry: &Entry, happening: Happening) -> u64 {
        let seq = self.next_seq();
        if let Some(logged) = self.log(entry, happening).filter(|logged| self.subscribed(logged.event)) {
            self.enqueue_event(logged);
        }
        seq
    }

    pub(super) fn log(&mut self, entry: &Entry, happening: Happening) -> Option<AuditEntry> {
        let Happening { event, user, by, reason, fence, at } = happening;
        let logged = AuditEntry {
            seq: self.next_seq(),
            at: Timestamp(at.unwrap_or(self.now)),
            event,
            resource: Resource::new(&entry.name).ok()?,
            by: by.filter(|by| by.id != user.id),
            user,
            reason,
            fence,
            operation: entry.record.operation.clone(),
        };
        self.counter().last = logged.seq;
        if !self.counter().named {
            self.store_counter();
        }
        self.put(keys::numbered(keys::AUDIT, logged.seq, ""), &logged);
        self.tidy_at(self.now + limits::RETENTION_MS);
        self.effects.log.push(logged.clone());
        Some(logged)
    }
}
