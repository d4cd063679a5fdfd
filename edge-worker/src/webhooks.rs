//! One attempt to deliver a webhook. `lock-core` decides what is sent and when.

use js_sys::futures::JsFuture;
use lock_core::space::{Failure, Post};
use wasm_bindgen::JsCast;
use web_sys::Response;

use crate::{
    config::Webhook,
    js::{self, Fallible},
};

pub async fn send(webhook: Option<&Webhook>, post: &Post) -> Result<(), Failure> {
    let webhook = webhook.ok_or_else(|| Failure::NoAnswer("EDITLOCK_WEBHOOK_URL is not set".into()))?;
    match request(webhook, post).await {
        Ok(200..300) => Ok(()),
        Ok(status) => Err(Failure::Status(status)),
        // The runtime's own message may hold the URL, and with it a secret.
        Err(thrown) => Err(Failure::NoAnswer(match thrown.dyn_ref::<js_sys::Error>() {
            Some(error) if error.name() == "TimeoutError" => {
                format!("the receiver gave no answer within {} ms", webhook.rules.timeout_ms)
            }
            _ => "the connection to the receiver failed".into(),
        })),
    }
}

async fn request(webhook: &Webhook, post: &Post) -> Fallible<u16> {
    let signed = webhook.key.sign(&post.id, js::now(), post.body.as_bytes());
    let headers = js::object([
        ("content-type", "application/json".into()),
        ("webhook-id", signed.id.into()),
        ("webhook-timestamp", signed.timestamp.into()),
        ("webhook-signature", signed.signature.into()),
    ]);
    let init = js::object([
        ("method", "POST".into()),
        ("headers", headers.into()),
        ("body", post.body.as_str().into()),
        ("redirect", "manual".into()),
        ("signal", js::timeout(js::number(webhook.rules.timeout_ms)).into()),
    ]);
    let response: Response = JsFuture::from(js::fetch_url(&webhook.url, &init)?).await?.unchecked_into();
    // An unread body would keep the connection.
    if let Some(body) = response.body() {
        JsFuture::from(body.cancel()).await.ok();
    }
    Ok(response.status())
}
