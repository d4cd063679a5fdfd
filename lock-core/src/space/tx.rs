//! One event's view of the rows: reads go through to the host, writes are gathered.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};

use super::{Corrupt, Effects, Host, Range, Space, sockets::Conn};
use crate::{Millis, page::Row};

/// One event in a space.
pub struct Tx<'a, H: Host> {
    pub(super) space: &'a mut Space<H::Socket>,
    pub(super) host: &'a H,
    pub(super) now: Millis,
    pub(super) effects: Effects<H::Socket>,
    /// The sockets whose peer this event has changed.
    pub(super) conns: BTreeMap<u64, Conn<H::Socket>>,
    /// What lists are to be told.
    pub(super) changed_rows: Vec<Row>,
    read: BTreeMap<String, Option<String>>,
    written: BTreeMap<String, Option<String>>,
    corrupt: Option<Corrupt>,
}

impl<'a, H: Host> Tx<'a, H> {
    pub(super) fn new(space: &'a mut Space<H::Socket>, host: &'a H, now: Millis) -> Self {
        Self {
            space,
            host,
            now,
            effects: Effects::default(),
            conns: BTreeMap::new(),
            changed_rows: Vec::new(),
            read: BTreeMap::new(),
            written: BTreeMap::new(),
            corrupt: None,
        }
    }

    pub(super) fn finish(mut self) -> Result<Effects<H::Socket>, Corrupt> {
        self.tell_lists();
        self.effects.alarm = self.space.alarm.next_to_set();
        self.effects.peers = self.conns.into_values().map(|conn| (conn.socket, conn.peer)).collect();
        let read = self.read;
        self.effects.writes =
            self.written.into_iter().filter(|(key, value)| read.get(key) != Some(value)).collect();
        self.corrupt.map_or(Ok(self.effects), Err)
    }

    /// Reads rows together that would otherwise cost a statement each.
    pub(super) fn prefetch(&mut self, keys: impl IntoIterator<Item = String>) {
        let known = |key: &String| self.read.contains_key(key) || self.written.contains_key(key);
        let keys: Vec<String> = keys.into_iter().filter(|key| !known(key)).collect();
        if keys.is_empty() {
            return;
        }
        let found = self.host.get(&keys.iter().map(String::as_str).collect::<Vec<_>>());
        self.read.extend(keys.into_iter().map(|key| (key, None)));
        self.read.extend(found.into_iter().map(|(key, value)| (key, Some(value))));
    }

    pub(super) fn raw(&mut self, key: &str) -> Option<&str> {
        if !self.read.contains_key(key) {
            self.prefetch([key.to_owned()]);
        }
        self.written.get(key).or_else(|| self.read.get(key))?.as_deref()
    }

    pub(super) fn get<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        let parsed = serde_json::from_str(self.raw(key)?);
        parsed.map_err(|cause| self.corrupt = Some(Corrupt(format!("row {key:?}: {cause}")))).ok()
    }

    pub(super) fn put<T: Serialize>(&mut self, key: String, value: &T) {
        match serde_json::to_string(value) {
            Ok(text) => drop(self.written.insert(key, Some(text))),
            Err(cause) => self.corrupt = Some(Corrupt(format!("row {key:?}: {cause}"))),
        }
    }

    pub(super) fn delete(&mut self, key: String) {
        self.written.insert(key, None);
    }

    /// Stores the value, or deletes the row if it holds nothing.
    pub(super) fn put_unless_default<T: Serialize + Default + PartialEq>(&mut self, key: String, value: &T) {
        if *value == T::default() { self.delete(key) } else { self.put(key, value) }
    }

    /// The first keys in the range, with this event's own writes. Their rows are then at hand.
    pub(super) fn scan(&mut self, range: &Range, backwards: bool, limit: usize) -> Vec<String> {
        if range.from >= range.to {
            return Vec::new();
        }
        let written = || self.written.range(range.from.clone()..range.to.clone());
        let deleted = written().filter(|(_, value)| value.is_none()).count();
        let mut keys: Vec<String> =
            written().filter(|(_, value)| value.is_some()).map(|(key, _)| key.clone()).collect();
        for (key, value) in self.host.scan(range, backwards, limit + deleted) {
            if !self.written.contains_key(&key) {
                keys.push(key.clone());
            }
            self.read.insert(key, Some(value));
        }
        keys.sort();
        if backwards {
            keys.reverse();
        }
        keys.truncate(limit);
        keys
    }

    pub(super) fn first(&mut self, range: &Range) -> Option<String> {
        self.scan(range, false, 1).pop()
    }

    /// 48 random hexadecimal digits.
    pub(super) fn random_hex(&self) -> String {
        let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
        self.host.random().into_iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
    }
}
