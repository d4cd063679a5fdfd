//! What is stored about a resource. A new field needs a default, so that older rows still open.

use serde::{Deserialize, Serialize};

use crate::{
    Basis, Fence, Millis, Policy, Saved, Token, User, Version, limits,
    page::{self, Displaced},
    ticket::Ticket,
};

/// A resource while something is going on. The row is deleted when nothing is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<Grant>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub queue: Vec<Seat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
    /// The id of the unfinished operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The instant under which the record stands in the `due/` index: never later than its next deadline.
    pub indexed: Option<Millis>,
}

/// What outlives a resource's locks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    pub saved: Option<Saved>,
    /// Raised by `forget`.
    pub epoch: u64,
    pub last_operation: Option<String>,
    pub completed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub seat: Seat,
    pub token: Token,
    pub fence: Fence,
    pub since: Millis,
    /// Granted to a waiter who has not yet shown up to take it.
    pub offered: bool,
    /// Who lately asked this holder, and when.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub askers: Vec<(String, Millis)>,
    /// The lock ends for this reason, when the holder's page has saved or at this instant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover: Option<(Displaced, Millis)>,
}

/// One party's claim: the lock itself, or a place in line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub user: User,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sid: Option<String>,
    /// None for a caller of the HTTP API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// The page's message that last stored this seat.
    pub seq: u32,
    pub link: Link,
    pub deadline: Millis,
    /// The deadline that the socket's heartbeats give. It is read on each access, never stored.
    #[serde(skip)]
    pub heard_until: Millis,
    pub policy: Policy,
    pub ttl_ms: Millis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover_after_ms: Option<Millis>,
    pub basis: Basis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demand: Option<Demand>,
}

/// How a seat's owner is in touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Api,
    Polled,
    Socket(u64),
    /// Its socket ended with no goodbye.
    Gone,
    /// It said goodbye.
    Left,
}

/// What a waiter wants of the present holder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Demand {
    /// Silence hands the lock over at `due`.
    Asking {
        message: Option<String>,
        due: Option<Millis>,
    },
    Declined,
    TakingOver,
}

/// A save that was verified and is not yet reported. The next grant waits for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub user: User,
    pub token: Token,
    pub version: Option<Version>,
    pub since: Millis,
    pub until: Millis,
}

/// Why a page no longer holds the lock, kept for a page that is out of touch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub user: String,
    pub page: String,
    pub why: Displaced,
    pub until: Millis,
}

impl Seat {
    /// The seat of a caller of the HTTP API.
    pub fn for_api(
        ticket: &Ticket,
        policy: Policy,
        ttl_ms: Option<Millis>,
        version: Option<Version>,
    ) -> Self {
        Self {
            user: ticket.user.clone(),
            sid: ticket.sid.clone(),
            page: None,
            seq: 0,
            link: Link::Api,
            deadline: 0,
            heard_until: 0,
            policy,
            ttl_ms: ttl_ms.unwrap_or(policy.default_ttl_ms()),
            handover_after_ms: None,
            basis: Basis { version, ..Basis::default() },
            demand: None,
        }
    }

    pub fn ends_at(&self) -> Millis {
        self.deadline.max(self.heard_until)
    }

    /// How long it may stay silent while it waits.
    pub fn presence_ms(&self) -> Millis {
        if self.page.is_some() { page::presence_ms(self.ttl_ms) } else { limits::PRESENCE_MS }
    }

    pub fn is_page(&self, user: &str, page: &str) -> bool {
        self.user.id == user && self.page.as_deref() == Some(page)
    }

    /// Whether both belong to one page, or to one login's HTTP calls.
    pub fn same_party(&self, other: &Self) -> bool {
        self.user.id == other.user.id
            && self.page == other.page
            && (self.page.is_some() || self.sid == other.sid)
    }

    /// Renews a place in line for `seat`, keeping what was asked of the holder.
    pub fn wait_as(&mut self, seat: &Self, now: Millis) {
        *self = Self { deadline: now + seat.presence_ms(), demand: self.demand.take(), ..seat.clone() };
    }

    /// Changes the link, keeping what the old one had earned.
    pub fn relink(&mut self, link: Link) {
        self.deadline = self.ends_at();
        self.link = link;
    }
}

impl Record {
    pub fn seats(&self) -> impl Iterator<Item = &Seat> {
        self.grant.iter().map(|grant| &grant.seat).chain(&self.queue)
    }

    pub fn seats_mut(&mut self) -> impl Iterator<Item = &mut Seat> {
        self.grant.iter_mut().map(|grant| &mut grant.seat).chain(&mut self.queue)
    }

    /// Whether something keeps newcomers out.
    pub fn is_taken(&self) -> bool {
        self.grant.is_some() || self.hold.is_some() || self.operation.is_some()
    }

    /// The waiter whose request the holder has not answered, with its message and countdown.
    pub fn request(&self) -> Option<(&Seat, Option<&String>, Option<Millis>)> {
        self.queue.iter().find_map(|seat| match &seat.demand {
            Some(Demand::Asking { message, due }) => Some((seat, message.as_ref(), *due)),
            _ => None,
        })
    }

    pub fn takeover_pending(&self) -> bool {
        self.queue.iter().any(|seat| seat.demand == Some(Demand::TakingOver))
    }

    /// The party's place in line, from 1.
    pub fn place(&self, party: impl Fn(&Seat) -> bool) -> Option<u32> {
        (1..).zip(&self.queue).find_map(|(place, seat)| party(seat).then_some(place))
    }
}
