//! Webhooks: stored with what caused them, then sent in order per resource, at least once.

use serde::{Deserialize, Serialize};

use super::{Host, Tx, cleanup::Chore, keys};
use crate::{
    Millis,
    api::{AuditEntry, Delivery, DeliveryState, Event, EventData, EventType, Requeued, Step},
    limits,
    ticket::Ticket,
};

const POSTS_IN_FLIGHT: usize = 256;
const BACKOFF_MAX_MS: Millis = 10 * limits::MINUTE;
/// An event that has waited this long gets one attempt, so that a dead receiver's backlog is bounded.
const EVENT_PATIENCE_MS: Millis = limits::DAY;
const REQUEUED_PER_CALL: usize = 1_000;

/// The operator's settings for webhooks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebhookRules {
    pub events: Vec<EventType>,
    pub attempts: u32,
    pub timeout_ms: Millis,
    /// The first pause. Each one after it is twice as long.
    pub backoff_ms: Millis,
}

/// A stored webhook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    pub resource: String,
    /// The operation and attempt that it compensates.
    pub undoes: Option<(String, u32)>,
    pub last_error: Option<String>,
    id: String,
    body: String,
    queued_at: Millis,
    attempts: u32,
    /// Its instant in the `send/` index, while it is first in its lane.
    due: Millis,
}

/// One attempt to send a webhook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Post {
    /// The `webhook-id`, which all attempts share.
    pub id: String,
    pub body: String,
    pub receipt: Receipt,
}

/// Names an attempt when its result is reported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    key: String,
    id: String,
    attempt: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// A timeout, or a connection that failed.
    NoAnswer(String),
    Status(u16),
}

impl Failure {
    fn is_retryable(&self) -> bool {
        matches!(self, Self::NoAnswer(_) | Self::Status(408 | 425 | 429 | 500..))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoAnswer(cause) => f.write_str(cause),
            Self::Status(status) => write!(f, "the receiver answered {status}"),
        }
    }
}

impl Parcel {
    pub fn delivery(&self, state: DeliveryState) -> Delivery {
        Delivery { id: self.id.clone(), state, attempts: self.attempts, last_error: self.last_error.clone() }
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn subscribed(&self, event: EventType) -> bool {
        self.space.webhook.as_ref().is_some_and(|rules| rules.events.contains(&event))
    }

    pub(super) fn parcel(&self, entry: AuditEntry, step: Option<Step>) -> Parcel {
        let resource = entry.resource.to_string();
        let event = Event {
            kind: entry.event,
            timestamp: entry.at,
            data: EventData { space: self.space.name.clone(), entry, step },
        };
        Parcel {
            resource,
            undoes: None,
            last_error: None,
            id: format!("msg_{}", &self.random_hex()[..32]),
            body: serde_json::to_string(&event).unwrap_or_default(),
            queued_at: 0,
            attempts: 0,
            due: 0,
        }
    }

    pub(super) fn enqueue_event(&mut self, entry: AuditEntry) {
        self.enqueue(self.parcel(entry, None));
    }

    /// Puts a webhook last in its resource's lane, with all its attempts before it.
    pub(super) fn enqueue(&mut self, mut parcel: Parcel) {
        (parcel.queued_at, parcel.attempts) = (self.now, 0);
        let lane = keys::lane(&parcel.resource);
        match self.scan(&keys::under(&lane), true, 1).pop() {
            Some(last) => self.put(keys::numbered(&lane, keys::split(&lane, &last).0 + 1, ""), &parcel),
            None => self.send_at(keys::numbered(&lane, 1, ""), parcel, self.now),
        }
    }

    /// Stores the first webhook of a lane, with the instant of its next attempt.
    fn send_at(&mut self, key: String, mut parcel: Parcel, due: Millis) {
        parcel.due = due;
        self.put(keys::numbered(keys::SEND, due, &parcel.resource), &key);
        self.put(key, &parcel);
        self.wake_at(due);
    }

    /// Hands the host each webhook that is due.
    pub(super) fn post_due(&mut self) {
        let room = POSTS_IN_FLIGHT.saturating_sub(self.space.posts_in_flight);
        let timeout_ms = self.space.webhook.as_ref().map_or(0, |rules| rules.timeout_ms);
        for index in self.scan(&keys::up_to(keys::SEND, self.now), false, room) {
            let key: String = self.get(&index).unwrap_or_default();
            self.delete(index);
            let Some(mut parcel) = self.get::<Parcel>(&key) else { continue };
            parcel.attempts += 1;
            let receipt = Receipt { key: key.clone(), id: parcel.id.clone(), attempt: parcel.attempts };
            self.effects.posts.push(Post { id: parcel.id.clone(), body: parcel.body.clone(), receipt });
            self.space.posts_in_flight += 1;
            // If the service dies before the result is in, the attempt counts as timed out.
            let due = self.now + timeout_ms + limits::SECOND;
            self.send_at(key, parcel, due);
        }
        if let Some(next) = self.first(&keys::under(keys::SEND)) {
            // With no room, the next result brings the rest on sooner than this.
            let soonest =
                if self.space.posts_in_flight < POSTS_IN_FLIGHT { 0 } else { self.now + timeout_ms };
            self.wake_at(keys::split(keys::SEND, &next).0.max(soonest));
        }
    }

    /// Takes the result of a [`Post`].
    pub fn posted(&mut self, receipt: &Receipt, result: Result<(), Failure>) {
        self.space.posts_in_flight = self.space.posts_in_flight.saturating_sub(1);
        let parcel = self.get::<Parcel>(&receipt.key).filter(|parcel| parcel.id == receipt.id);
        // An overtaken attempt's failure says nothing about the one that followed it.
        if let Some(parcel) = parcel.filter(|parcel| result.is_ok() || parcel.attempts == receipt.attempt) {
            self.delete(keys::numbered(keys::SEND, parcel.due, &parcel.resource));
            match result {
                Ok(()) => {
                    self.advance_lane(&receipt.key, &parcel.resource);
                    self.compensation_delivered(&parcel);
                }
                Err(failure) => self.failed(receipt.key.clone(), parcel, &failure),
            }
        }
        self.post_due();
    }

    fn failed(&mut self, key: String, mut parcel: Parcel, failure: &Failure) {
        let patient = parcel.undoes.is_some() || parcel.queued_at + EVENT_PATIENCE_MS > self.now;
        let rules = self.space.webhook.as_ref();
        let again =
            rules.filter(|rules| failure.is_retryable() && patient && parcel.attempts < rules.attempts);
        let pause_ms =
            again.map(|rules| (rules.backoff_ms << (parcel.attempts - 1).min(20)).min(BACKOFF_MAX_MS));
        parcel.last_error = Some(failure.to_string());
        if let Some(pause_ms) = pause_ms {
            let jitter_ms = pause_ms * Millis::from(self.host.random()[0]) / 1024;
            self.note_delivery(&parcel, DeliveryState::Pending);
            return self.send_at(key, parcel, self.now + pause_ms + jitter_ms);
        }
        self.advance_lane(&key, &parcel.resource);
        if parcel.undoes.is_some() {
            self.compensation_failed(parcel);
        } else {
            let key = keys::numbered(keys::FAILED, self.now, &parcel.id);
            self.put(key.clone(), &parcel);
            self.retain(&Chore::FailedEvent { key });
        }
    }

    /// Drops a lane's first webhook, and makes the next one due.
    fn advance_lane(&mut self, key: &str, resource: &str) {
        self.delete(key.into());
        if let Some(next) = self.first(&keys::under(&keys::lane(resource)))
            && let Some(parcel) = self.get(&next)
        {
            self.send_at(next, parcel, self.now);
        }
    }

    pub(super) fn retry_events(&mut self, ticket: &Ticket) -> Requeued {
        let (requeued, _) =
            self.page(vec![keys::under(keys::FAILED)], false, REQUEUED_PER_CALL, |tx, key| {
                let parcel = tx.get::<Parcel>(key).filter(|parcel| ticket.covers(&parcel.resource))?;
                tx.delete(key.into());
                tx.enqueue(parcel);
                Some(())
            });
        Requeued { events: requeued.len() as u64 }
    }
}
