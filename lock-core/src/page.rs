//! What a page and the service say to each other. `docs/protocol.md` explains it.
//!
//! Every message is complete by itself, so a socket and plain HTTP carry the same ones.
//! The binary form has no field names: any change here needs a new [`PROTOCOL`].

use alloc::{boxed::Box, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use crate::{Basis, Fence, Millis, Policy, Progress, Saved, Token, User, limits};

/// Names the messages in postcard.
pub const PROTOCOL: &str = "editlock.v1";
/// Names the same messages in JSON.
pub const PROTOCOL_JSON: &str = "editlock.v1.json";
/// The heartbeat, and the answer that the runtime gives while the space sleeps.
pub const PING: &str = "ping";
pub const PONG: &str = "pong";

/// How long a page that waits, or has not yet confirmed an offer, may stay silent.
pub fn presence_ms(ttl_ms: Millis) -> Millis {
    ttl_ms.min(limits::PRESENCE_MS)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    /// Rises from 1 for the life of the page. The answer repeats it.
    pub seq: u32,
    /// Required over HTTP. On a socket it replaces the ticket.
    pub ticket: Option<String>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Body {
    /// From a page that edits one record. Answered by [`Frame::View`].
    Edit { page: Page, act: Act },
    /// From a list: report these records now and whenever they change. Answered by [`Frame::Rows`].
    Watch {
        resources: Vec<String>,
        /// Stop reporting all that was asked for before.
        replace: bool,
    },
    /// Report every change in the ticket's scope. Answered by an empty [`Frame::Rows`].
    WatchAll,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// Random, and new on every page load.
    pub id: String,
    /// The page that this tab showed before, whose lock or place this one inherits.
    pub previous: Option<String>,
    pub resource: String,
    #[serde(default)]
    pub basis: Basis,
    #[serde(default)]
    pub policy: Policy,
    pub ttl_ms: Millis,
    /// How long this page may ignore a request for its lock; `None` is for ever.
    pub handover_after_ms: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Act {
    /// Only report. Keeps any lock or place, and renews no lock.
    Look,
    /// Take the lock if it is free, and as soon as it is. Renews this page's own lock or place.
    /// A `fresh` page also takes up its user's lock from a dead page or, under the `session`
    /// policy, from the same login.
    Acquire { fresh: bool },
    /// Renew this page's lock, or confirm an offer. Never grants.
    Keep,
    /// Give up the lock and any place in line.
    Release,
    /// Join the line.
    Wait,
    /// Leave the line and withdraw any request.
    StopWaiting,
    /// Join the line, and ask the holder to hand over.
    Ask { message: Option<String> },
    /// Holder: refuse the request.
    Decline,
    /// Holder: the user is at work, so start the request's countdown again.
    Typing,
    /// Holder: all is saved; pass the lock on.
    HandOver,
    /// Take the lock without consent. On the user's own lock this is "Continue here".
    TakeOver { reason: Option<String> },
    /// Goodbye. Unless `for_good`, the tab's next page may inherit the lock or place.
    Leave { for_good: bool },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Frame {
    View(Box<View>),
    Rows {
        /// The message answered, or 0 for a push.
        seq: u32,
        /// How much longer the ticket lasts, in an answer.
        ticket_ms: Millis,
        /// In an answer, a record with no row is free.
        rows: Vec<Row>,
    },
    /// The ticket or message is not acceptable. A socket then closes with 4000 + `status`.
    Refused(Refusal),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub status: u16,
    /// As in the HTTP API's problem documents.
    pub code: String,
    pub detail: String,
}

/// All that one page knows of its record. Each view replaces the one before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// The message answered, or 0 for a push.
    pub seq: u32,
    /// How much longer the ticket lasts.
    pub ticket_ms: Millis,
    /// Whether the ticket allows locking, and taking over.
    pub may_edit: bool,
    pub may_take_over: bool,
    pub epoch: u64,
    pub saved: Option<Saved>,
    pub lock: Lock,
    pub operation: Option<Progress>,
    /// How this page's last lock was taken from it, while it holds no other.
    pub displaced: Option<Displaced>,
    /// Why the act that this view answers was not carried out.
    pub refused: Option<Refusal>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "the view around it is boxed")]
pub enum Lock {
    #[default]
    Free,
    Mine(Mine),
    Theirs(Theirs),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mine {
    pub token: Token,
    pub fence: Fence,
    /// These two may differ from the page's own, when it has taken up its login's `session` lock.
    pub policy: Policy,
    pub ttl_ms: Millis,
    pub expires_in_ms: Millis,
    /// Granted while the page waited: it lasts only [`presence_ms`] until the page sends `Keep`.
    pub offered: bool,
    pub looking: People,
    pub waiting: People,
    pub asked: Option<Asked>,
    /// The lock is about to go to someone else: save now, then send `HandOver`.
    pub handover: Option<Handover>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct People {
    /// At most [`limits::NAMES_SHOWN`].
    pub names: Vec<String>,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Asked {
    pub by: User,
    pub message: Option<String>,
    /// When silence hands the lock over; absent if it never does.
    pub handover_in_ms: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handover {
    pub why: Displaced,
    pub within_ms: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Displaced {
    pub cause: Cause,
    pub by: User,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The holder agreed to a request.
    HandedOver,
    /// The holder let a request's countdown run out.
    Unanswered,
    TakenOver,
    /// The same user continued in another tab, or through the backend.
    Moved,
    /// An administrator's `force-unlock`.
    Forced,
    /// The backend released the lock, or finished its operation.
    Released,
    LoggedOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Theirs {
    pub holder: User,
    /// The holder is this page's own user, elsewhere.
    pub own: bool,
    pub held_for_ms: Millis,
    /// How many wait in line, and this page's place there, from 1.
    pub waiting: u32,
    pub place: Option<u32>,
    pub request: Request,
}

/// What became of this page's request for the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    None,
    Pending {
        handover_in_ms: Option<Millis>,
    },
    Declined {
        again_in_ms: Millis,
    },
    /// The holder's page is saving, and this page is next.
    Saving,
}

/// One record in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub resource: String,
    pub holder: Option<User>,
    pub waiting: u32,
    pub operation: Option<Progress>,
}
