//! Receiving events and compensations.

use lock_core::{
    api::Event,
    webhook::{Headers, WebhookKey},
};
use ureq::http::HeaderMap;

use crate::{Error, error::invalid, now};

/// Checks and reads what the service sends to `EDITLOCK_WEBHOOK_URL`.
#[derive(Clone)]
pub struct Webhooks(WebhookKey);

impl Webhooks {
    /// Takes the service's `EDITLOCK_WEBHOOK_SECRET`.
    pub fn new(secret: &str) -> Result<Self, Error> {
        WebhookKey::new(secret).map(Self).map_err(invalid("the webhook secret"))
    }

    /// The event, if `body` (the bytes as they came) is signed and recent. Events can come more than once.
    pub fn read(&self, headers: &HeaderMap, body: &[u8]) -> Result<Event, Error> {
        let header = |name: &'static str| {
            let text = headers.get(name).and_then(|value| value.to_str().ok());
            text.map(String::from).ok_or("is missing").map_err(invalid(name))
        };
        let headers = Headers {
            id: header("webhook-id")?,
            timestamp: header("webhook-timestamp")?,
            signature: header("webhook-signature")?,
        };
        self.0.check(&headers, now(), body).map_err(invalid("the webhook"))?;
        serde_json::from_slice(body).map_err(invalid("the webhook's body"))
    }
}
