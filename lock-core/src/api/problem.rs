//! Errors, as RFC 9457 problem documents.

use std::fmt;

use super::{Operation, Resource, Timestamp, answers};
use crate::{Millis, Progress, User, Version, page::Refusal};

macro_rules! codes {
    ($($variant:ident $name:literal $status:literal $title:literal,)*) => {
        answers! {
            #[derive(Copy, Eq)]
            pub enum Code {
                $(#[serde(rename = $name)] $variant,)*
            }
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The code as written, its HTTP status and its title.
            pub fn parts(self) -> (&'static str, u16, &'static str) {
                match self {
                    $(Self::$variant => ($name, $status, $title),)*
                }
            }
        }
    };
}

codes! {
    InvalidRequest "invalid_request" 400 "The request is not valid",
    IdempotencyKeyMissing "idempotency_key_missing" 400 "An Idempotency-Key is required",
    TicketMissing "ticket_missing" 401 "A ticket is required",
    TicketInvalid "ticket_invalid" 401 "The ticket is not valid",
    TicketExpired "ticket_expired" 401 "The ticket has expired",
    SessionEnded "session_ended" 401 "The ticket's login has ended",
    WrongSpace "wrong_space" 403 "The ticket is for another space",
    OutOfScope "out_of_scope" 403 "The resource is outside the ticket's scope",
    Forbidden "forbidden" 403 "The ticket does not allow this",
    OriginNotAllowed "origin_not_allowed" 403 "This origin may not call the service",
    NotFound "not_found" 404 "There is no such thing",
    MethodNotAllowed "method_not_allowed" 405 "The method is not allowed here",
    LockLost "lock_lost" 409 "The lock is not held with this token",
    NotLocked "not_locked" 409 "Nobody else holds the lock",
    NotAsked "not_asked" 409 "Nobody is asking for the lock",
    AlreadyAsked "already_asked" 409 "A request for the lock is already waiting",
    OperationInProgress "operation_in_progress" 409 "The resource has an unfinished operation",
    OperationCompleted "operation_completed" 409 "The resource's operation is completed",
    NoOperation "no_operation" 409 "There is no operation in the status that this call needs",
    StepOutOfTurn "step_out_of_turn" 409 "The step is out of turn",
    StepOpen "step_open" 409 "A step is begun and not finished",
    StepsMissing "steps_missing" 409 "Not every step is done",
    TooManySteps "too_many_steps" 409 "The operation has too many steps",
    NoWebhook "no_webhook" 409 "No webhook is configured",
    StaleVersion "stale_version" 412 "The record has changed",
    TooLarge "too_large" 413 "The request is too large",
    IdempotencyKeyReused "idempotency_key_reused" 422 "The Idempotency-Key was used for another request",
    Locked "locked" 423 "The resource is locked",
    HandoverPending "handover_pending" 423 "The lock is being handed over",
    UnknownProtocol "unknown_protocol" 426 "The page speaks another protocol",
    TooManyLocks "too_many_locks" 429 "The user holds too many locks",
    TooManySockets "too_many_sockets" 429 "The user has too many connections",
    TooManyMessages "too_many_messages" 429 "The connection sends too many messages",
    QueueFull "queue_full" 429 "The line is full",
    AskedTooSoon "asked_too_soon" 429 "The holder was asked a moment ago",
    Internal "internal" 500 "The service failed",
    NotConfigured "not_configured" 500 "The service is not configured",
    Unavailable "unavailable" 503 "The space cannot be reached",
}

answers! {
    pub struct Problem {
        /// `urn:editlock:` and the code.
        #[serde(rename = "type")]
        pub kind: String,
        pub title: String,
        pub status: u16,
        pub code: Code,
        pub detail: String,
        #[serde(flatten)]
        pub facts: Facts,
    }

    /// What a caller needs to act on a refusal. Each code fills in its own.
    #[derive(Default)]
    pub struct Facts {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub resource: Option<Resource>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub holder: Option<User>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub locked_at: Option<Timestamp>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expires_in_ms: Option<Millis>,
        /// The caller's place in line, from 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub place: Option<u32>,
        /// The holder declined the caller's request.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub declined: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub progress: Option<Progress>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub operation: Option<Operation>,
        /// The newest version that was reported, and by whom.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub version: Option<Version>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub saved_by: Option<User>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub retry_after_ms: Option<Millis>,
    }
}

/// A value, or the reason why not.
pub type Outcome<T> = Result<T, Box<Problem>>;

impl Code {
    pub fn because(self, detail: impl Into<String>) -> Box<Problem> {
        self.with(detail, Facts::default())
    }

    pub fn with(self, detail: impl Into<String>, facts: Facts) -> Box<Problem> {
        let (name, status, title) = self.parts();
        Box::new(Problem {
            kind: format!("urn:editlock:{name}"),
            title: title.into(),
            status,
            code: self,
            detail: detail.into(),
            facts,
        })
    }
}

impl Problem {
    /// The short form that pages are sent.
    pub fn refusal(&self) -> Refusal {
        Refusal { status: self.status, code: self.code.parts().0.into(), detail: self.detail.clone() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.parts().0, self.detail)
    }
}

impl std::error::Error for Problem {}
