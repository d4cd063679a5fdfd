//! Taking, keeping, sharing and saving under a lock.

use super::{HoldMs, Name, Note, PageSize, Resource, Timestamp, Ttl, answers, requests};
use crate::{Fence, Millis, Policy, Progress, Token, User, Version, page::Asked};

requests! {
    /// Names one `resource`, or several `resources` that are granted all or none.
    #[derive(Default)]
    #[cfg_attr(feature = "schema", schemars(transform = crate::openapi::one_or_many))]
    pub struct Acquire {
        pub resource: Option<Resource>,
        pub resources: Option<Vec<Resource>>,
        /// The row version that the caller read. Only with `resource`.
        pub version: Option<Version>,
        pub policy: Option<Policy>,
        pub ttl_ms: Option<Ttl>,
        /// If the record is locked, join its line. Repeat the call within 15 s to keep the place.
        pub wait: Option<bool>,
        /// Hand the lock over when a request for it is ignored this long. Absent: never.
        pub handover_after_ms: Option<Ttl>,
    }

    /// Names one `resource`, or several `resources` that were acquired together.
    #[cfg_attr(feature = "schema", schemars(transform = crate::openapi::one_or_many))]
    pub struct Held {
        pub resource: Option<Resource>,
        pub resources: Option<Vec<Resource>>,
        pub token: Token,
    }

    pub struct Verify {
        pub resource: Resource,
        pub token: Token,
        /// The version that the form was made from.
        pub version: Option<Version>,
        /// How long the next grant waits for this save. 10 s by default.
        pub hold_ms: Option<HoldMs>,
    }

    pub struct ReportSave {
        pub resource: Resource,
        /// The row's version after the commit.
        pub version: Version,
        /// A batch job has none.
        pub token: Option<Token>,
        pub release: Option<bool>,
    }

    pub struct OneResource {
        pub resource: Resource,
    }

    pub struct ForceUnlock {
        pub resource: Resource,
        #[cfg_attr(feature = "schema", schemars(extend("pattern" = r"[^\s\x85]")))]
        pub reason: Note,
    }

    pub struct EndSession {
        pub sid: Name,
    }

    /// Joins the line like `acquire` with `wait`, and asks the holder to hand over.
    pub struct Ask {
        pub resource: Resource,
        pub version: Option<Version>,
        pub message: Option<Note>,
    }

    pub struct AnswerRequest {
        pub resource: Resource,
        pub token: Token,
        /// `true` hands the lock over; `false` declines.
        pub hand_over: bool,
    }

    pub struct TakeOver {
        pub resource: Resource,
        pub version: Option<Version>,
        pub policy: Option<Policy>,
        pub ttl_ms: Option<Ttl>,
        pub reason: Option<Note>,
    }

    #[derive(Default)]
    pub struct LocksQuery {
        pub prefix: Option<String>,
        /// Text to find in the resource, or in a holder's or waiter's id or name, in any case.
        pub search: Option<String>,
        pub cursor: Option<String>,
        pub limit: Option<PageSize>,
    }
}

answers! {
    pub struct Granted {
        pub token: Token,
        /// With `resources`, one token and one fence serve them all.
        pub fence: Fence,
        pub expires_in_ms: Millis,
    }

    pub struct Renewed {
        pub expires_in_ms: Millis,
        /// Someone's request for the lock, which `answer` grants or declines.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub asked: Option<Asked>,
    }

    pub struct Verified {
        pub fence: Fence,
    }

    pub struct Done {}

    pub struct SessionEnded {
        pub released: u64,
    }

    pub struct InLine {
        /// From 1. Call `acquire` at least every 15 s to keep it, and to collect the lock.
        pub place: u32,
        /// When the holder's silence hands the lock over; absent if it never does.
        pub handover_in_ms: Option<Millis>,
    }

    pub struct LockInfo {
        pub resource: Resource,
        pub holder: User,
        pub locked_at: Timestamp,
        pub expires_in_ms: Millis,
        /// Those in line, first first.
        pub queue: Vec<User>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub operation: Option<Progress>,
    }

    pub struct Locks {
        pub locks: Vec<LockInfo>,
        /// Pass it back for more; null at the end. A page may be short, or empty, before the end.
        pub cursor: Option<String>,
    }
}
