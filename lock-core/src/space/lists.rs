//! Live lists: many records watched over one socket, with no row written.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    Host, Tx, keys,
    peer::{LIST_TAG, Purpose, hash},
    sockets::{Conn, check_resource},
};
use crate::{
    api::Outcome,
    page::{Frame, Row},
    ticket::Ticket,
};

/// With a full-sized ticket, this many hashes still fit a socket's 16 KB attachment.
const HASHES_KEPT: usize = 2_000;

/// The records that a list watches, and perhaps a few more: names would not fit its attachment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    all: bool,
    hashes: BTreeSet<u16>,
}

fn short_hash(resource: &str) -> u16 {
    let [.., a, b, c, d] = hash(resource).to_be_bytes();
    u16::from_be_bytes([a ^ c, b ^ d])
}

impl Filter {
    const ALL: Self = Self { all: true, hashes: BTreeSet::new() };

    fn add(&mut self, resources: &[&str]) {
        self.hashes.extend(resources.iter().map(|resource| short_hash(resource)));
        if self.all || self.hashes.len() > HASHES_KEPT {
            *self = Self::ALL;
        }
    }
}

fn watches<S>(conn: &Conn<S>, resource: &str, hash: u16) -> bool {
    let Purpose::List(filter) = &conn.peer.purpose else { return false };
    (filter.all || filter.hashes.contains(&hash)) && conn.peer.ticket.covers(resource)
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn watch(
        &mut self,
        ticket: &Ticket,
        socket: Option<u64>,
        resources: &[String],
        replace: bool,
    ) -> Outcome<Vec<Row>> {
        resources.iter().try_for_each(|name| check_resource(name))?;
        let names: BTreeSet<&str> =
            resources.iter().map(String::as_str).filter(|name| ticket.covers(name)).collect();
        let mut names: Vec<&str> = names.into_iter().collect();
        self.change_filter(socket, |filter| {
            if replace {
                *filter = Filter::default();
            }
            filter.add(&names);
        });
        self.prefetch(names.iter().map(|name| keys::record(name)));
        names.retain(|name| self.raw(&keys::record(name)).is_some());
        let rows = self
            .with_all(&names, |_, entries| entries.iter().map(super::entry::Entry::row).collect::<Vec<_>>());
        Ok(rows.into_iter().filter(|row| row.holder.is_some()).collect())
    }

    pub(super) fn watch_all(&mut self, socket: Option<u64>) -> Vec<Row> {
        self.change_filter(socket, |filter| *filter = Filter::ALL);
        // Locks that nobody watched have no alarm for their end.
        if socket.is_some() && self.first(&keys::under(keys::DUE)).is_some() {
            self.sweep_soon();
        }
        Vec::new()
    }

    fn change_filter(&mut self, socket: Option<u64>, change: impl FnOnce(&mut Filter)) {
        if let Some(mut conn) = socket.and_then(|id| self.conn_by_id(id))
            && let Purpose::List(filter) = &mut conn.peer.purpose
        {
            change(filter);
            self.put_conn(conn);
        }
    }

    fn lists(&mut self) -> &BTreeMap<u64, Conn<H::Socket>> {
        let lists = self.space.lists.take().unwrap_or_else(|| {
            self.conns_tagged(LIST_TAG).into_iter().map(|conn| (conn.peer.id, conn)).collect()
        });
        self.space.lists.insert(lists)
    }

    pub(super) fn is_listed(&mut self, resource: &str) -> bool {
        let hash = short_hash(resource);
        self.lists().values().any(|conn| watches(conn, resource, hash))
    }

    /// Sends each list its share of the rows that changed, encoding each distinct frame once.
    pub(super) fn tell_lists(&mut self) {
        let rows = std::mem::take(&mut self.changed_rows);
        if rows.is_empty() {
            return;
        }
        let now = self.now;
        let hashes: Vec<u16> = rows.iter().map(|row| short_hash(&row.resource)).collect();
        let mut audiences: BTreeMap<_, Vec<H::Socket>> = BTreeMap::new();
        let mut expired = Vec::new();
        for conn in self.lists().values() {
            let share: Vec<usize> =
                (0..rows.len()).filter(|&i| watches(conn, &rows[i].resource, hashes[i])).collect();
            match conn.peer.ticket.check_time(now) {
                Err(problem) => expired.push((conn.clone(), problem)),
                Ok(()) if share.is_empty() => {}
                Ok(()) => audiences.entry((conn.peer.encoding, share)).or_default().push(conn.socket.clone()),
            }
        }
        for ((encoding, share), sockets) in audiences {
            let rows = share.into_iter().map(|i| rows[i].clone()).collect();
            self.effects.sends.push((encoding.encode(&Frame::Rows { seq: 0, ticket_ms: 0, rows }), sockets));
        }
        for (conn, problem) in expired {
            self.hang_up(conn, Some(&problem));
        }
    }
}
