//! Storing successful answers, and replaying them to a caller who retries.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Host, Tx, keys, locking::check_all_held};
use crate::{
    Millis, Token,
    api::{Call, Code, Name, Outcome},
    limits,
    ticket::Ticket,
};

#[derive(Serialize, Deserialize)]
struct Stored {
    request: String,
    at: Millis,
    answer: String,
}

/// Answers are stored by day, so that clean-up needs no index. This is when a day's may go.
pub fn expiry(day: u64) -> Millis {
    (day + 1) * limits::DAY + limits::IDEMPOTENCY_MS
}

/// One use of an `Idempotency-Key`.
pub struct Attempt {
    /// Where today's answer goes, and where yesterday's would be.
    pub rows: [String; 2],
    request: String,
}

impl Attempt {
    pub fn new(ticket: &Ticket, call: &Call, header: Option<&str>, now: Millis) -> Outcome<Self> {
        let header = header.unwrap_or_default().trim();
        let key = header.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(header);
        if key.is_empty() {
            let detail =
                "Send an `Idempotency-Key` header: a new random value, and the same one in each retry.";
            return Err(Code::IdempotencyKeyMissing.because(detail));
        }
        Name::new(key)
            .map_err(|cause| Code::InvalidRequest.because(format!("The Idempotency-Key {cause}.")))?;
        // The parsed request is compared, so spacing and the order of fields do not count.
        let digest = Sha256::digest(serde_json::to_vec(call).unwrap_or_default());
        let today = now / limits::DAY;
        Ok(Self {
            rows: [today, today.saturating_sub(1)].map(|day| keys::answer(day, &ticket.user.id, key)),
            request: BASE64_STANDARD_NO_PAD.encode(&digest[..16]),
        })
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn remember(&mut self, attempt: Attempt, answer: String) {
        let [row, _] = attempt.rows;
        self.put(row, &Stored { request: attempt.request, at: self.now, answer });
        self.tidy_at(expiry(self.now / limits::DAY));
    }

    /// The earlier answer, if there is one. One that grants something lasts only as long as the grant.
    pub(super) fn replay(
        &mut self,
        attempt: &Attempt,
        ticket: &Ticket,
        call: &Call,
        names: &[&str],
    ) -> Outcome<Option<String>> {
        let stored = attempt.rows.iter().find_map(|row| self.get::<Stored>(row));
        let Some(stored) = stored.filter(|stored| stored.at + limits::IDEMPOTENCY_MS > self.now) else {
            return Ok(None);
        };
        if stored.request != attempt.request {
            return Err(
                Code::IdempotencyKeyReused.because("This Idempotency-Key was used for a different request.")
            );
        }
        let Ok(Value::Object(mut answer)) = serde_json::from_str(&stored.answer) else {
            return Err(Code::Internal.because("The stored answer cannot be read."));
        };
        let token = match call {
            Call::Acquire(_) | Call::TakeOver(_) => {
                Token(answer.get("token").and_then(Value::as_str).unwrap_or_default().into())
            }
            Call::Start(request) => request.token.clone(),
            Call::BeginStep(request) => request.token.clone(),
            _ => return Ok(Some(stored.answer)),
        };
        let left_ms = self.with_all(names, |tx, entries| {
            check_all_held(entries, ticket, &token)?;
            let grants = entries.iter().filter_map(|entry| entry.record.grant.as_ref());
            Outcome::Ok(grants.map(|grant| grant.expires_in_ms(tx.now)).min())
        })?;
        answer.insert("expires_in_ms".into(), left_ms.into());
        Ok(Some(Value::Object(answer).to_string()))
    }
}
