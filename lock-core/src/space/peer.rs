//! What a socket carries through hibernation, and the tags that it is found by.

use serde::{Deserialize, Serialize};

use super::{lists::Filter, record::Seat};
use crate::{
    Millis,
    api::{Code, Outcome},
    encoding::Encoding,
    limits,
    ticket::Ticket,
};

pub const LIST_TAG: &str = "list";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    pub(super) id: u64,
    pub(super) encoding: Encoding,
    pub(super) ticket: Ticket,
    pub(super) purpose: Purpose,
    /// The last message, and when it came. 0 until the first.
    pub(super) seq: u32,
    pub(super) heard_at: Millis,
    pub(super) opened_at: Millis,
    /// The last message that counted as a heartbeat.
    pub(super) beat_at: Option<Millis>,
    /// How long its page may be silent and still count as there, and whether it did when last asked.
    pub(super) presence_ms: Millis,
    pub(super) present: bool,
    /// When the rate limit's window began, and the messages since.
    window: (Millis, u32),
    /// The service has closed it, though the runtime may still list it.
    pub(super) closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    Edit {
        resource: String,
        page: String,
        /// The seat, as JSON, that the page would take if the lock came free.
        wish: Option<String>,
    },
    List(Filter),
}

/// FNV-1a. Tags and filters need short, stable names; a collision only costs a look.
pub fn hash(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

pub fn tag(kind: char, name: &str) -> String {
    format!("{kind}{:x}", hash(name))
}

pub fn id_tag(id: u64) -> String {
    format!("#{id:x}")
}

impl Peer {
    pub(super) fn new(
        id: u64,
        encoding: Encoding,
        ticket: Ticket,
        purpose: Purpose,
        now: Millis,
    ) -> Outcome<Self> {
        let mut peer = Self {
            id,
            encoding,
            ticket: ticket.clone(),
            purpose,
            seq: 0,
            heard_at: now,
            opened_at: now,
            beat_at: None,
            presence_ms: limits::PRESENCE_MS,
            present: true,
            window: (now, 0),
            closed: false,
        };
        peer.set_ticket(ticket)?;
        Ok(peer)
    }

    /// What the runtime must find the socket by.
    pub fn tags(&self) -> Vec<String> {
        let mut tags = vec![id_tag(self.id), tag('u', &self.ticket.user.id)];
        tags.extend(self.ticket.sid.as_ref().map(|sid| tag('s', sid)));
        match &self.purpose {
            Purpose::Edit { resource, page, .. } => tags.extend([tag('r', resource), tag('p', page)]),
            Purpose::List(_) => tags.push(LIST_TAG.into()),
        }
        tags
    }

    /// The page's id, if it edits this resource.
    pub(super) fn page_on(&self, name: &str) -> Option<&str> {
        match &self.purpose {
            Purpose::Edit { resource, page, .. } if resource == name => Some(page),
            _ => None,
        }
    }

    pub(super) fn set_wish(&mut self, seat: Option<&Seat>) {
        if let Purpose::Edit { wish, .. } = &mut self.purpose {
            *wish = seat.and_then(|seat| serde_json::to_string(seat).ok());
        }
    }

    /// An editing page needs one name of its ticket's scope, and its peer is read often.
    pub(super) fn set_ticket(&mut self, mut ticket: Ticket) -> Outcome<()> {
        if let Purpose::Edit { resource, .. } = &self.purpose {
            ticket.check_scope(resource)?;
            ticket.scope = vec![resource.clone()];
        }
        self.ticket = ticket;
        Ok(())
    }

    pub(super) fn count_message(&mut self, now: Millis) -> Outcome<()> {
        if now >= self.window.0 + limits::FRAME_WINDOW_MS {
            self.window = (now, 0);
        }
        self.window.1 += 1;
        if self.window.1 <= limits::FRAMES_PER_WINDOW {
            return Ok(());
        }
        let (count, seconds) = (limits::FRAMES_PER_WINDOW, limits::FRAME_WINDOW_MS / limits::SECOND);
        Err(Code::TooManyMessages.because(format!("A socket may send {count} messages in {seconds} s.")))
    }
}
