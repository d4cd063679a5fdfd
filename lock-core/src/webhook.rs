//! Signatures in the form of Standard Webhooks, version 1.

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::{Millis, limits};

/// How far a webhook's timestamp may be from the receiver's clock.
const TOLERANCE_MS: Millis = 5 * limits::MINUTE;
const KEY_MIN_BYTES: usize = 24;

#[derive(Clone)]
pub struct WebhookKey(Hmac<Sha256>);

/// The three `webhook-` headers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Headers {
    pub id: String,
    pub timestamp: String,
    pub signature: String,
}

impl WebhookKey {
    /// Reads `whsec_` and base64, as every Standard Webhooks library does.
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let key = BASE64_STANDARD.decode(text.strip_prefix("whsec_").unwrap_or(text)).ok();
        key.filter(|key| key.len() >= KEY_MIN_BYTES)
            .and_then(|key| Hmac::new_from_slice(&key).ok())
            .map(Self)
            .ok_or_else(|| format!("must be `whsec_` and the base64 of {KEY_MIN_BYTES} or more bytes"))
    }

    fn mac(&self, id: &str, timestamp: &str, body: &[u8]) -> Hmac<Sha256> {
        self.0.clone().chain_update(format!("{id}.{timestamp}.")).chain_update(body)
    }

    pub fn sign(&self, id: &str, now: Millis, body: &[u8]) -> Headers {
        let timestamp = (now / limits::SECOND).to_string();
        let signature = BASE64_STANDARD.encode(self.mac(id, &timestamp, body).finalize().into_bytes());
        Headers { id: id.into(), timestamp, signature: format!("v1,{signature}") }
    }

    pub fn check(&self, headers: &Headers, now: Millis, body: &[u8]) -> Result<(), &'static str> {
        let seconds: u64 = headers.timestamp.parse().map_err(|_| "webhook-timestamp is not a number")?;
        if seconds.saturating_mul(limits::SECOND).abs_diff(now) > TOLERANCE_MS {
            return Err("webhook-timestamp is more than 5 minutes from now");
        }
        let mac = self.mac(&headers.id, &headers.timestamp, body);
        let mut signatures = headers
            .signature
            .split(' ')
            .filter_map(|entry| BASE64_STANDARD.decode(entry.strip_prefix("v1,")?).ok());
        if signatures.any(|signature| mac.clone().verify_slice(&signature).is_ok()) {
            Ok(())
        } else {
            Err("webhook-signature does not match")
        }
    }
}
