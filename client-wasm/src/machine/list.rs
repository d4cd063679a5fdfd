//! Watches many records over one connection.

use alloc::{string::String, vec::Vec};

use lock_core::{
    Millis, limits,
    page::{Body, Frame, Row},
};

use super::{
    Event, Fault, Io,
    link::{Heard, Link, POLL_MS},
    pop_front,
};

const PING_MS: Millis = 30 * limits::SECOND;
/// Leaves room in a message for the ticket and the framing.
const NAMES_BYTES: usize = limits::FRAME_BYTES - 2 * limits::TICKET_BYTES;
/// The least time between two messages, which keeps a restless list under the service's rate limit.
const GAP_MS: Millis = 2 * limits::FRAME_WINDOW_MS / limits::FRAMES_PER_WINDOW as Millis;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListOutput {
    Io(Io),
    /// Each row replaces what was known of its record. Some may be of records that nobody asked for.
    Rows(Vec<Row>),
}

#[derive(Debug)]
pub struct List {
    link: Link,
    names: Vec<String>,
    /// How many of `names` the service has answered for, on this socket or in this round of polling.
    known: usize,
    /// How many it will have answered for after the message in flight.
    asked: usize,
    /// The service may be watching names that are no longer wanted.
    replaced: bool,
    quiet_until: Millis,
    rows: Vec<Row>,
}

fn free(resource: String) -> Row {
    Row { resource, holder: None, waiting: 0, operation: None }
}

impl List {
    pub fn new(now: Millis, seed: u32) -> Self {
        let link = Link::new(now, seed, limits::HEARTBEAT_TTL_MS);
        Self {
            link,
            names: Vec::new(),
            known: 0,
            asked: 0,
            replaced: false,
            quiet_until: 0,
            rows: Vec::new(),
        }
    }

    /// Watches one more record, from the next `handle_*` call on.
    pub fn add(&mut self, resource: String) {
        if resource.len() <= limits::RESOURCE_BYTES {
            self.names.push(resource);
        } else {
            // Nobody can lock such a name, and the service would refuse the whole list for it.
            self.rows.push(free(resource));
        }
    }

    /// Stops watching everything that was added.
    pub fn clear(&mut self) {
        self.names.clear();
        (self.known, self.asked, self.replaced) = (0, 0, true);
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.link.fault()
    }

    pub fn handle_event(&mut self, now: Millis, event: Event) {
        match self.link.handle(now, event) {
            Some(Heard::Answer { frame: Frame::Rows { rows, .. }, .. }) => {
                for resource in self.names.get(self.known..self.asked).unwrap_or_default() {
                    self.rows.push(free(resource.clone()));
                }
                self.known = self.asked;
                self.rows.extend(rows);
            }
            Some(Heard::Push(Frame::Rows { rows, .. })) => self.rows.extend(rows),
            _ => {}
        }
        self.handle_timeout(now);
    }

    pub fn handle_timeout(&mut self, now: Millis) {
        self.link.advance(now);
        if now < self.speak_at() {
            return;
        }
        let complete = !self.replaced && self.known == self.names.len();
        if complete && self.link.can_ping(now) {
            return self.link.ping(now);
        }
        if complete || self.link.must_speak() {
            self.known = 0;
        }
        let mut resources = Vec::new();
        let mut bytes = 0;
        for name in self.names.iter().skip(self.known) {
            bytes += name.len() + 2;
            if bytes > NAMES_BYTES && !resources.is_empty() {
                break;
            }
            resources.push(name.clone());
        }
        self.asked = self.known + resources.len();
        self.replaced = false;
        self.quiet_until = now + GAP_MS;
        self.link.send(now, Body::Watch { resources, replace: self.known == 0 });
    }

    fn speak_at(&self) -> Millis {
        let due = if self.replaced || self.known < self.names.len() || self.link.must_speak() {
            self.quiet_until
        } else {
            self.link.alive_at + if self.link.has_socket() { PING_MS } else { POLL_MS }
        };
        due.max(self.link.ready_at())
    }

    pub fn poll_timeout(&self) -> Option<Millis> {
        Some(self.link.timeout().min(self.speak_at())).filter(|at| *at != super::NEVER)
    }

    pub fn poll_output(&mut self) -> Option<ListOutput> {
        pop_front(&mut self.link.io)
            .map(ListOutput::Io)
            .or_else(|| (!self.rows.is_empty()).then(|| ListOutput::Rows(core::mem::take(&mut self.rows))))
    }
}
