//! Paged reads. Each call reads a bounded number of rows, however large the space.

use super::{
    Host, Range, Tx,
    entry::Entry,
    keys,
    operations::{Logged, OPERATION_ID_PREFIX, Running},
    record::Record,
};
use crate::{
    Status, User,
    api::{
        Audit, AuditEntry, AuditQuery, Code, LockInfo, Locks, LocksQuery, LogQuery, OperationLog, Operations,
        OperationsQuery, Outcome, PageSize, Problem, Resource, Stats, Timestamp,
    },
    limits,
    ticket::Ticket,
};

/// Rows that one call may read in search of matches.
const ROWS_SEARCHED: usize = 5_000;
const SEARCH_BATCH: usize = 500;

fn page_size(limit: Option<PageSize>) -> usize {
    limit.and_then(|limit| limit.get().try_into().ok()).unwrap_or(limits::PAGE_ROWS)
}

fn wrong_cursor() -> Box<Problem> {
    Code::InvalidRequest.because("The `cursor` is not one that this call returned.")
}

fn number(cursor: Option<&String>) -> Outcome<Option<u64>> {
    cursor.map(|cursor| cursor.parse().map_err(|_| wrong_cursor())).transpose()
}

/// Text to find in any letter case.
struct Search(Option<String>);

impl Search {
    fn new(text: Option<&String>) -> Self {
        Self(text.map(|text| text.trim().to_lowercase()))
    }

    fn finds<'a>(&self, text: &'a str, users: impl Iterator<Item = &'a User>) -> bool {
        let mut texts = users.flat_map(|user| [user.id.as_str(), &user.name]).chain([text]);
        self.0.as_ref().is_none_or(|wanted| texts.any(|text| text.to_lowercase().contains(wanted)))
    }
}

/// The ticket's scope as ranges of record keys, in order and apart. Reading only these keeps other
/// names out of the cursor.
fn ranges_in_scope(ticket: &Ticket, within: Range) -> Vec<Range> {
    let range_of = |entry: &String| match entry.strip_suffix('*') {
        Some(prefix) => keys::under(&keys::record(prefix)),
        None => Range { from: keys::record(entry), to: keys::after(&keys::record(entry)) },
    };
    let mut ranges: Vec<Range> = ticket.scope.iter().map(range_of).collect();
    ranges.sort_by(|a, b| a.from.cmp(&b.from));
    let mut reached = within.from;
    for range in &mut ranges {
        range.from = range.from.clone().max(reached.clone());
        range.to = range.to.clone().min(within.to.clone());
        reached = reached.max(range.to.clone());
    }
    ranges
}

impl<H: Host> Tx<'_, H> {
    /// Gathers what `pick` makes of each key. Returns the last key read too, if there may be more.
    pub(super) fn page<T>(
        &mut self,
        ranges: Vec<Range>,
        backwards: bool,
        size: usize,
        mut pick: impl FnMut(&mut Self, &str) -> Option<T>,
    ) -> (Vec<T>, Option<String>) {
        let (mut items, mut last, mut read) = (Vec::new(), None, 0);
        for mut range in ranges {
            loop {
                let batch = if read == 0 { size + 1 } else { SEARCH_BATCH };
                let found = self.scan(&range, backwards, batch);
                let exhausted = found.len() < batch;
                let records = found.iter().filter_map(|key| key.strip_prefix(keys::RECORDS));
                self.prefetch(records.take(size - items.len()).map(keys::history));
                for key in found {
                    if items.len() == size || read == ROWS_SEARCHED {
                        return (items, last);
                    }
                    items.extend(pick(self, &key));
                    read += 1;
                    last = Some(key);
                }
                match last.as_ref().filter(|_| !exhausted) {
                    Some(key) if backwards => range.to.clone_from(key),
                    Some(key) => range.from = keys::after(key),
                    None => break,
                }
            }
        }
        (items, None)
    }

    pub(super) fn list_locks(&mut self, ticket: &Ticket, query: &LocksQuery) -> Locks {
        let mut within = keys::under(&keys::record(query.prefix.as_deref().unwrap_or_default()));
        if let Some(cursor) = &query.cursor {
            within.from = within.from.max(keys::after(&keys::record(cursor)));
        }
        let search = Search::new(query.search.as_ref());
        let (locks, last) =
            self.page(ranges_in_scope(ticket, within), false, page_size(query.limit), |tx, key| {
                let name = &key[keys::RECORDS.len()..];
                if search.0.is_some() {
                    let record: Record = tx.get(key)?;
                    let running =
                        record.operation.as_ref().and_then(|id| tx.get::<Running>(&keys::operation(id)));
                    let users = record
                        .seats()
                        .map(|seat| &seat.user)
                        .chain(running.iter().map(|it| &it.public.owner));
                    search.finds(name, users).then_some(())?;
                }
                tx.with(name, |tx, entry| tx.lock_info(entry))
            });
        Locks { locks, cursor: last.map(|key| key[keys::RECORDS.len()..].into()) }
    }

    fn lock_info(&self, entry: &Entry) -> Option<LockInfo> {
        let (holder, since, until) = entry.occupant()?;
        Some(LockInfo {
            resource: Resource::new(&entry.name).ok()?,
            holder: holder.clone(),
            locked_at: Timestamp(since),
            expires_in_ms: until.map_or(0, |until| until.saturating_sub(self.now)),
            queue: entry.record.queue.iter().map(|seat| seat.user.clone()).collect(),
            operation: entry.progress(),
        })
    }

    pub(super) fn list_audit(&mut self, ticket: &Ticket, query: &AuditQuery) -> Outcome<Audit> {
        let mut range = keys::under(keys::AUDIT);
        if let Some(seq) = number(query.cursor.as_ref())? {
            range.to = keys::numbered(keys::AUDIT, seq.min(self.next_seq()), "");
        }
        if let Some(resource) = &query.resource {
            // An expiry that nobody has noticed yet belongs in the answer.
            self.with(resource, |_, _| ());
        }
        let search = Search::new(query.user.as_ref());
        let (entries, last) = self.page(vec![range], true, page_size(query.limit), |tx, key| {
            tx.get(key).filter(|entry: &AuditEntry| {
                ticket.covers(&entry.resource)
                    && query.resource.as_ref().is_none_or(|resource| *resource == entry.resource)
                    && query.event.is_none_or(|event| event == entry.event)
                    && search.finds("", [&entry.user].into_iter().chain(&entry.by))
            })
        });
        Ok(Audit { entries, cursor: last.map(|key| keys::split(keys::AUDIT, &key).0.to_string()) })
    }

    pub(super) fn list_operations(
        &mut self,
        ticket: &Ticket,
        query: &OperationsQuery,
    ) -> Outcome<Operations> {
        let prefix = keys::in_status(query.status);
        let mut range = keys::under(prefix);
        if let Some(cursor) = &query.cursor {
            if !cursor.starts_with(OPERATION_ID_PREFIX) {
                return Err(wrong_cursor());
            }
            range.to = [prefix, cursor].concat();
        }
        let (operations, last) = self.page(vec![range], true, page_size(query.limit), |tx, key| {
            Some(tx.operation_in_scope(ticket, &key[prefix.len()..]).ok()?.public)
        });
        Ok(Operations { operations, cursor: last.map(|key| key[prefix.len()..].into()) })
    }

    pub(super) fn list_steps(&mut self, ticket: &Ticket, query: &LogQuery) -> Outcome<OperationLog> {
        let operation = self.operation_in_scope(ticket, &query.operation)?.public;
        let prefix = keys::steps(&operation.id);
        let mut range = keys::under(&prefix);
        if let Some(attempt) = number(query.cursor.as_ref())? {
            range.from = keys::up_to(&prefix, attempt.min(limits::STEP_ATTEMPTS.into())).to;
        }
        // A step may carry 32 KB.
        let size = page_size(query.limit).min(limits::PAGE_ROWS);
        let (steps, last) = self.page(vec![range], false, size, |tx, key| Some(tx.get::<Logged>(key)?.step));
        Ok(OperationLog {
            operation,
            steps,
            cursor: last.map(|key| keys::split(&prefix, &key).0.to_string()),
        })
    }

    pub(super) fn stats(&mut self) -> Stats {
        let last_seq = self.next_seq() - 1;
        let count = |prefix| self.host.count(&keys::under(prefix));
        let usage = self.host.usage();
        Stats {
            active_records: count(keys::RECORDS),
            sockets: usage.sockets,
            operations_in_progress: count(keys::in_status(Status::InProgress)),
            operations_compensating: count(keys::in_status(Status::Compensating)),
            operations_needing_attention: count(keys::in_status(Status::NeedsAttention)),
            deliveries_pending: count(keys::OUTBOX),
            events_failed: count(keys::FAILED),
            last_seq,
            storage_bytes: usage.storage_bytes,
            memory_bytes: usage.memory_bytes,
        }
    }
}
