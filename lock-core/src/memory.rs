//! A stand-in for the runtime, in memory, on which the tests and the simulation run the real rules.

use std::{cell::Cell, collections::BTreeMap};

use crate::{
    Millis,
    api::{AuditEntry, Outcome},
    encoding::Payload,
    space::{Effects, Host, Opening, Peer, Post, Range, Space, Tx, Usage, WebhookRules},
};

pub type SocketId = u32;

struct Socket {
    peer: Peer,
    tags: Vec<String>,
    last_ping: Option<Millis>,
}

/// What outlives hibernation.
#[derive(Default)]
pub struct Memory {
    pub rows: BTreeMap<String, String>,
    pub alarm: Option<Millis>,
    /// Rows returned by reads, and rows and alarms written.
    pub rows_read: Cell<u64>,
    pub rows_written: u64,
    /// How often sockets were looked up by tag.
    pub lookups: Cell<u64>,
    sockets: BTreeMap<SocketId, Socket>,
    random: Cell<u64>,
}

/// What the space has said, for the caller to take.
#[derive(Default)]
pub struct Said {
    pub frames: Vec<(SocketId, Payload)>,
    pub closes: Vec<(SocketId, u16, &'static str)>,
    pub posts: Vec<Post>,
    pub log: Vec<AuditEntry>,
}

#[derive(Default)]
pub struct Service {
    pub memory: Memory,
    pub said: Said,
    pub webhook: Option<WebhookRules>,
    space: Option<Space<SocketId>>,
    sockets_opened: SocketId,
}

impl Service {
    /// Runs an event and carries out its effects.
    ///
    /// # Panics
    /// If a stored row cannot be read.
    pub fn run<T>(&mut self, now: Millis, event: impl FnOnce(&mut Tx<'_, Memory>) -> T) -> T {
        let space = self.space.get_or_insert_with(|| Space::new(self.webhook.clone(), self.memory.alarm));
        let (result, effects) = space.run(&self.memory, now, event).expect("the rows are readable");
        self.apply(effects);
        result
    }

    fn apply(&mut self, effects: Effects<SocketId>) {
        let memory = &mut self.memory;
        memory.rows_written += effects.writes.len() as u64 + u64::from(effects.alarm.is_some());
        for (key, value) in effects.writes {
            match value {
                Some(value) => memory.rows.insert(key, value),
                None => memory.rows.remove(&key),
            };
        }
        memory.alarm = effects.alarm.or(memory.alarm);
        for (id, peer) in effects.peers {
            if let Some(socket) = memory.sockets.get_mut(&id) {
                socket.peer = peer;
            }
        }
        for (payload, sockets) in effects.sends {
            self.said.frames.extend(sockets.into_iter().map(|id| (id, payload.clone())));
        }
        // As in the runtime, a closed socket is listed until its other end answers.
        self.said.closes.extend(effects.closes);
        self.said.posts.extend(effects.posts);
        self.said.log.extend(effects.log);
    }

    pub fn connect(&mut self, now: Millis, opening: Opening) -> Outcome<SocketId> {
        let peer = self.run(now, |tx| tx.connect(opening))?;
        self.sockets_opened += 1;
        self.memory.sockets.insert(self.sockets_opened, Socket { tags: peer.tags(), peer, last_ping: None });
        Ok(self.sockets_opened)
    }

    /// A heartbeat, which the rules never see.
    pub fn ping(&mut self, now: Millis, id: SocketId) {
        if let Some(socket) = self.memory.sockets.get_mut(&id) {
            socket.last_ping = Some(now);
        }
    }

    /// The socket's other end has closed it.
    pub fn disconnect(&mut self, now: Millis, id: SocketId) {
        if let Some(socket) = self.memory.sockets.get_mut(&id) {
            // The runtime no longer lists it when it reports that.
            socket.tags.clear();
            self.run(now, |tx| tx.socket_closed(&id));
            self.memory.sockets.remove(&id);
        }
    }

    /// Runs the alarm to its end.
    pub fn ring(&mut self, now: Millis) {
        self.memory.alarm = None;
        #[expect(clippy::redundant_closure_for_method_calls, reason = "the method alone has one lifetime")]
        while self.run(now, |tx| tx.alarm()) {}
    }

    pub fn hibernate(&mut self) {
        self.space = None;
    }

    /// As after `kill -9`: only the rows and the alarm are left.
    pub fn restart(&mut self) {
        self.hibernate();
        self.memory.sockets.clear();
    }
}

impl Memory {
    fn within(&self, range: &Range) -> impl DoubleEndedIterator<Item = (&String, &String)> {
        self.rows.range(range.from.clone()..range.to.clone())
    }

    fn read<'a>(&self, rows: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<(String, String)> {
        let rows: Vec<_> = rows.map(|(key, value)| (key.clone(), value.clone())).collect();
        self.rows_read.set(self.rows_read.get() + rows.len() as u64);
        rows
    }
}

impl Host for Memory {
    type Socket = SocketId;

    fn get(&self, keys: &[&str]) -> Vec<(String, String)> {
        self.read(keys.iter().filter_map(|key| self.rows.get_key_value(*key)))
    }

    fn scan(&self, range: &Range, backwards: bool, limit: usize) -> Vec<(String, String)> {
        let rows = self.within(range);
        if backwards { self.read(rows.rev().take(limit)) } else { self.read(rows.take(limit)) }
    }

    fn count(&self, range: &Range) -> u64 {
        self.within(range).count() as u64
    }

    fn sockets(&self, tag: &str) -> Vec<SocketId> {
        self.lookups.set(self.lookups.get() + 1);
        let tagged = self.sockets.iter().filter(|(_, socket)| socket.tags.iter().any(|own| own == tag));
        tagged.map(|(id, _)| *id).collect()
    }

    fn peer(&self, socket: &SocketId) -> Option<Peer> {
        Some(self.sockets.get(socket)?.peer.clone())
    }

    fn last_ping(&self, socket: &SocketId) -> Option<Millis> {
        self.sockets.get(socket)?.last_ping
    }

    /// Never the same twice, and the same in every run.
    fn random(&self) -> [u8; 24] {
        self.random.set(self.random.get() + 1);
        let bytes = self.random.get().wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes();
        std::array::from_fn(|i| bytes[i % 8].rotate_left(u32::from(i >= 8)))
    }

    fn usage(&self) -> Usage {
        let storage_bytes = self.rows.iter().map(|(key, value)| (key.len() + value.len()) as u64).sum();
        Usage { sockets: self.sockets.len() as u64, storage_bytes, memory_bytes: 0 }
    }
}
