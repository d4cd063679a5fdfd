//! The audit log, webhooks and monitoring.

use super::{PageSize, Resource, Step, Timestamp, answers, requests};
use crate::{Fence, User};

requests! {
    #[derive(Default)]
    pub struct AuditQuery {
        pub resource: Option<Resource>,
        /// Text to find in the id or name of `user` or `by`, in any case.
        pub user: Option<String>,
        pub event: Option<EventType>,
        pub cursor: Option<String>,
        pub limit: Option<PageSize>,
    }

    pub struct Nothing {}
}

macro_rules! events {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        answers! {
            #[derive(Copy, Eq)]
            pub enum EventType {
                $($(#[$doc])* #[serde(rename = $name)] $variant,)*
            }
        }

        const EVENT_NAMES: &[(&str, EventType)] = &[$(($name, EventType::$variant),)*];
    };
}

events! {
    Acquired "lock.acquired",
    Released "lock.released",
    Expired "lock.expired",
    HandedOver "lock.handed_over",
    TakenOver "lock.taken_over",
    Forced "lock.forced",
    SessionEnded "lock.session_ended",
    Forgotten "lock.forgotten",
    Started "operation.started",
    Completed "operation.completed",
    Cancelled "operation.cancelled",
    /// Undo one step. Always delivered, whatever the operator subscribes to.
    Compensate "step.compensate",
    Compensated "operation.compensated",
    NeedsAttention "operation.needs_attention",
    Retried "operation.retried",
    Resolved "operation.resolved",
    Reopened "operation.reopened",
}

impl EventType {
    /// The types that a name, or a prefix ending in `*`, stands for.
    pub fn matching(pattern: &str) -> Result<Vec<Self>, String> {
        let pattern = pattern.to_ascii_lowercase();
        let found = EVENT_NAMES.iter().filter(|(name, _)| crate::matches(&pattern, name));
        let found: Vec<Self> = found.map(|(_, event)| *event).collect();
        if found.is_empty() { Err(format!("has {pattern:?}, which names no event")) } else { Ok(found) }
    }
}

answers! {
    pub struct AuditEntry {
        /// Rises with every entry in the space.
        pub seq: u64,
        pub at: Timestamp,
        pub event: EventType,
        pub resource: Resource,
        /// Whose lock or operation it was.
        pub user: User,
        /// Who did it, if somebody else.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub by: Option<User>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reason: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub fence: Option<Fence>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub operation: Option<String>,
    }

    pub struct Audit {
        /// Newest first.
        pub entries: Vec<AuditEntry>,
        /// Pass it back for more; null at the end. A page may be short, or empty, before the end.
        pub cursor: Option<String>,
    }

    /// The body of a webhook.
    pub struct Event {
        #[serde(rename = "type")]
        pub kind: EventType,
        pub timestamp: Timestamp,
        pub data: EventData,
    }

    pub struct EventData {
        pub space: String,
        #[serde(flatten)]
        pub entry: AuditEntry,
        /// With `step.compensate`: the step to undo.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub step: Option<Step>,
    }

    pub struct Delivery {
        /// The `webhook-id` of every attempt.
        pub id: String,
        pub state: DeliveryState,
        pub attempts: u32,
        pub last_error: Option<String>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum DeliveryState {
        Pending,
        Delivered,
        Failed,
    }

    pub struct Requeued {
        /// At most 1,000 a call.
        pub events: u64,
    }

    pub struct Stats {
        /// Records with a lock, a line, a hold, an unfinished operation or a displaced page.
        pub active_records: u64,
        pub sockets: u64,
        pub operations_in_progress: u64,
        pub operations_compensating: u64,
        pub operations_needing_attention: u64,
        pub deliveries_pending: u64,
        pub events_failed: u64,
        /// The number of the newest audit entry.
        pub last_seq: u64,
        pub storage_bytes: u64,
        /// Of the wasm instance, which the spaces of one isolate share.
        pub memory_bytes: u64,
    }
}
