//! Opening a resource for one event, and storing and announcing what became of it.

use std::collections::BTreeSet;

use super::{
    Host, Tx, keys,
    operations::Running,
    record::{History, Record},
    views::Shown,
};
use crate::{Millis, Progress, User, page::Row};

/// A resource as one event sees it. Every one that is opened must be closed.
#[must_use]
pub struct Entry {
    pub name: String,
    pub record: Record,
    pub history: History,
    /// The unfinished operation.
    pub operation: Option<Running>,
    /// Someone began or ceased to look.
    pub presence_changed: bool,
    /// The socket that gets an answer, and so needs no push.
    pub answering: Option<u64>,
    /// Blocked pages are due an offer once the resource is free.
    pub was_taken: bool,
    before: Before,
}

struct Before {
    record: Record,
    history: History,
    operation: Option<Running>,
    shown: Shown,
    row: Row,
}

impl Entry {
    /// Who stands in a newcomer's way, and since and until when.
    pub fn occupant(&self) -> Option<(&User, Millis, Option<Millis>)> {
        if let Some(grant) = &self.record.grant {
            Some((&grant.seat.user, grant.since, Some(grant.seat.ends_at())))
        } else if let Some(running) = &self.operation {
            Some((&running.public.owner, running.public.started_at.0, running.abandon_at))
        } else {
            self.record.hold.as_ref().map(|hold| (&hold.user, hold.since, Some(hold.until)))
        }
    }

    pub fn progress(&self) -> Option<Progress> {
        self.operation.as_ref().map(Running::progress)
    }

    pub fn row(&self) -> Row {
        Row {
            resource: self.name.clone(),
            holder: self.occupant().map(|(user, ..)| user.clone()),
            waiting: self.record.queue.len().try_into().unwrap_or(u32::MAX),
            operation: self.progress(),
        }
    }

    /// The next instant at which time alone may change the resource.
    fn next_due(&self, end_of: impl Fn(&super::record::Seat) -> Millis) -> Option<Millis> {
        let record = &self.record;
        let handover = record.grant.as_ref().and_then(|grant| Some(grant.handover.as_ref()?.1));
        let others = [
            handover.or_else(|| record.request()?.2),
            record.hold.as_ref().filter(|_| record.grant.is_none()).map(|hold| hold.until),
            self.operation.as_ref().and_then(|running| running.abandon_at),
        ];
        let notices = record.notices.iter().map(|notice| notice.until);
        record.seats().map(end_of).chain(others.into_iter().flatten()).chain(notices).min()
    }
}

fn holder(record: &Record) -> Option<&str> {
    record.grant.as_ref().map(|grant| grant.seat.user.id.as_str())
}

fn logins(record: &Record) -> BTreeSet<&str> {
    record.seats().filter_map(|seat| seat.sid.as_deref()).collect()
}

pub fn keys_of(resource: &str) -> [String; 2] {
    [keys::record(resource), keys::history(resource)]
}

impl<H: Host> Tx<'_, H> {
    /// Reads a resource, and applies all that time has decided since it was stored.
    pub(super) fn open(&mut self, name: &str) -> Entry {
        let [record_key, history_key] = keys_of(name);
        self.prefetch([record_key.clone(), history_key.clone()]);
        let mut record: Record = self.get(&record_key).unwrap_or_default();
        let history: History = self.get(&history_key).unwrap_or_default();
        let operation: Option<Running> =
            record.operation.as_ref().and_then(|id| self.get(&keys::operation(id)));
        let vanished = self.read_heartbeats(&mut record);
        let before = Before {
            record: record.clone(),
            history: history.clone(),
            operation: operation.clone(),
            shown: Shown::default(),
            row: Row { resource: String::new(), holder: None, waiting: 0, operation: None },
        };
        let mut entry = Entry {
            name: name.into(),
            was_taken: record.is_taken(),
            record,
            history,
            operation,
            presence_changed: false,
            answering: None,
            before,
        };
        entry.before.shown = Shown::of(&entry);
        entry.before.row = entry.row();
        self.settle(&mut entry, &vanished);
        self.pass_on(&mut entry);
        entry
    }

    /// Passes a free lock on, stores what changed, tells whom it concerns and sets the alarm.
    pub(super) fn close(&mut self, entry: &mut Entry) {
        self.pass_on(entry);
        if Shown::of(entry) != entry.before.shown {
            self.tell_pages(entry);
        } else if entry.presence_changed {
            self.tell_holder(entry);
        }
        let row = entry.row();
        if row != entry.before.row {
            self.changed_rows.push(row);
        }
        self.store(entry);
        if let (Some(due), Some(indexed)) =
            (entry.next_due(super::record::Seat::ends_at), entry.record.indexed)
        {
            self.schedule(entry, indexed, due);
        }
    }

    pub(super) fn with<T>(&mut self, name: &str, rule: impl FnOnce(&mut Self, &mut Entry) -> T) -> T {
        let mut entry = self.open(name);
        let result = rule(self, &mut entry);
        self.close(&mut entry);
        result
    }

    pub(super) fn with_all<T>(
        &mut self,
        names: &[&str],
        rule: impl FnOnce(&mut Self, &mut [Entry]) -> T,
    ) -> T {
        self.prefetch(names.iter().flat_map(|name| keys_of(name)));
        let mut entries: Vec<Entry> = names.iter().map(|name| self.open(name)).collect();
        let result = rule(self, &mut entries);
        for entry in &mut entries {
            self.close(entry);
        }
        result
    }

    fn store(&mut self, entry: &mut Entry) {
        if entry.history != entry.before.history {
            self.put_unless_default(keys::history(&entry.name), &entry.history);
        }
        if let Some(running) = entry.operation.as_ref().filter(|_| entry.operation != entry.before.operation)
        {
            self.put(keys::operation(&running.public.id), running);
        }
        self.reindex(entry);
        let (before, after) = (&entry.before.record, &entry.record);
        if after == before {
            return;
        }
        self.put_unless_default(keys::record(&entry.name), after);
        if holder(before) != holder(after) {
            for (user, change) in [(holder(before), -1), (holder(after), 1)] {
                if let Some(user) = user {
                    let count = self.locks_held(user).saturating_add_signed(change);
                    self.put_unless_default(keys::held(user), &count);
                }
            }
        }
        let (old, new) = (logins(before), logins(after));
        for sid in old.difference(&new) {
            self.delete(keys::login(sid) + &entry.name);
        }
        for sid in new.difference(&old) {
            self.put(keys::login(sid) + &entry.name, &0);
        }
    }

    /// An index entry that is too early costs a look and one that is moved costs three rows, so
    /// it moves later only once it has passed. Heartbeats never move it.
    fn reindex(&mut self, entry: &mut Entry) {
        let due = entry.next_due(|seat| seat.deadline);
        let old = entry.record.indexed;
        let new = match (old, due) {
            (Some(old), Some(due)) if old <= due && (old > self.now || due <= self.now) => Some(old),
            _ => due,
        };
        if new != old {
            if let Some(old) = old {
                self.delete(keys::numbered(keys::DUE, old, &entry.name));
            }
            if let Some(new) = new {
                self.put(keys::numbered(keys::DUE, new, &entry.name), &0);
            }
            entry.record.indexed = new;
        }
    }

    pub(super) fn locks_held(&mut self, user: &str) -> u64 {
        self.get(&keys::held(user)).unwrap_or(0)
    }
}
