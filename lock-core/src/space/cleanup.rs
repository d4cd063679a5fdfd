//! Deleting what has outlived its retention, a bounded batch at a time.

use serde::{Deserialize, Serialize};

use super::{Host, Tx, idempotency, keys, operations::Running};
use crate::{Millis, api::AuditEntry, limits};

const BATCH: usize = 256;
/// A chore may delete a whole step log.
const CHORE_BATCH: usize = 16;

/// Something to delete at the end of its retention.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chore {
    Operation { id: String },
    Logout { sid: String, at: Millis },
    Deletion { resource: String, epoch: u64 },
    FailedEvent { key: String },
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn retain(&mut self, chore: &Chore) {
        let due = self.now + limits::RETENTION_MS;
        self.put(keys::numbered(keys::CHORES, due, &self.random_hex()[..16]), chore);
        self.tidy_at(due);
    }

    /// Returns whether more is left to delete now.
    pub(super) fn clean_up(&mut self) -> bool {
        self.clean_oldest(
            keys::ANSWERS,
            BATCH,
            |_, key| idempotency::expiry(keys::split(keys::ANSWERS, key).0),
            |_, _| (),
        ) || self.clean_oldest(
            keys::AUDIT,
            BATCH,
            |tx, key| tx.get::<AuditEntry>(key).map_or(0, |entry| entry.at.0 + limits::RETENTION_MS),
            |tx, _| tx.store_counter(),
        ) || self.clean_oldest(
            keys::CHORES,
            CHORE_BATCH,
            |_, key| keys::split(keys::CHORES, key).0,
            Self::do_chore,
        )
    }

    /// Deletes rows from the front of a table that is in order of age, and sets the alarm for the rest.
    fn clean_oldest(
        &mut self,
        table: &str,
        batch: usize,
        expiry: impl Fn(&mut Self, &str) -> Millis,
        before_delete: impl Fn(&mut Self, &str),
    ) -> bool {
        // Most alarms find nothing to delete, and should read one row to learn that.
        for limit in [1, batch] {
            let oldest = self.scan(&keys::under(table), false, limit);
            for key in &oldest {
                let expiry = expiry(self, key);
                if expiry > self.now {
                    self.tidy_at(expiry);
                    return false;
                }
                before_delete(self, key);
                self.delete(key.clone());
            }
            if oldest.len() < limit {
                return false;
            }
        }
        true
    }

    fn do_chore(&mut self, key: &str) {
        match self.get(key) {
            Some(Chore::Operation { id }) => self.delete_operation(&id),
            Some(Chore::Logout { sid, at }) if self.get(&keys::logout(&sid)) == Some(at) => {
                self.delete(keys::logout(&sid));
            }
            Some(Chore::Deletion { resource, epoch }) => self.with(&resource, |_, entry| {
                if entry.history.epoch == epoch {
                    entry.history.epoch = 0;
                }
            }),
            Some(Chore::FailedEvent { key }) => self.delete(key),
            Some(Chore::Logout { .. }) | None => {}
        }
    }

    fn delete_operation(&mut self, id: &str) {
        let Some(running) = self.get::<Running>(&keys::operation(id)) else { return };
        for attempt in 1..=running.attempts {
            self.delete(keys::step(id, attempt));
        }
        self.delete([keys::in_status(running.public.status), id].concat());
        self.delete(keys::operation(id));
        self.with(&running.public.resource, |_, entry| {
            drop(entry.history.last_operation.take_if(|last| last == id));
        });
    }
}
