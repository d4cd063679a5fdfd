//! What the rules read from the runtime, and what they ask of it.

use super::{Peer, Post};
use crate::{Millis, api::AuditEntry, encoding::Payload};

/// The keys from `from` up to, and not including, `to`, in the order of their UTF-8 bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub sockets: u64,
    pub storage_bytes: u64,
    pub memory_bytes: u64,
}

/// A read-only view of a space's rows and sockets.
pub trait Host {
    type Socket: Clone;

    /// Those of the rows that exist, as key and value, in any order.
    fn get(&self, keys: &[&str]) -> Vec<(String, String)>;
    fn scan(&self, range: &Range, backwards: bool, limit: usize) -> Vec<(String, String)>;
    fn count(&self, range: &Range) -> u64;

    fn sockets(&self, tag: &str) -> Vec<Self::Socket>;
    fn peer(&self, socket: &Self::Socket) -> Option<Peer>;
    /// When the runtime last answered a heartbeat on the socket.
    fn last_ping(&self, socket: &Self::Socket) -> Option<Millis>;

    fn random(&self) -> [u8; 24];
    fn usage(&self) -> Usage;
}

/// To be carried out in the order of the fields.
#[derive(Debug)]
pub struct Effects<S> {
    /// Rows to store, or with no value to delete: all or none.
    pub writes: Vec<(String, Option<String>)>,
    pub alarm: Option<Millis>,
    /// What to attach to each socket, for [`Host::peer`].
    pub peers: Vec<(S, Peer)>,
    pub sends: Vec<(Payload, Vec<S>)>,
    /// With the close code and reason.
    pub closes: Vec<(S, u16, &'static str)>,
    /// Webhooks to send. Report each result to [`Tx::posted`](super::Tx::posted).
    pub posts: Vec<Post>,
    pub log: Vec<AuditEntry>,
}

impl<S> Default for Effects<S> {
    fn default() -> Self {
        Self {
            writes: Vec::new(),
            alarm: None,
            peers: Vec::new(),
            sends: Vec::new(),
            closes: Vec::new(),
            posts: Vec::new(),
            log: Vec::new(),
        }
    }
}
