use std::time::UNIX_EPOCH;

use editlock_client::{
    Client, Ticket, Webhooks,
    api::{EventType, Resource, Role},
};
use lock_core::{ticket::Secret, webhook::WebhookKey};
use serde_json::json;
use ureq::http::HeaderMap;

use crate::mock::{Mock, SECRET, alice, ok};

const WEBHOOK_SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs() * 1000
}

fn sent_ticket(mock: &Mock) -> Ticket {
    let bearer = mock.seen()[0].headers["authorization"].replace("Bearer ", "");
    Ticket::check(&bearer, &[Secret::new(SECRET).unwrap()], "acme", now()).unwrap()
}

#[test]
fn calls_and_logout_are_made_for_the_login() {
    let mock = Mock::new([ok(&json!({"status": "idle"})), ok(&json!({"released": 1}))]);
    mock.client.acting_for(&alice()).status(Resource::new("orders/42").unwrap()).unwrap();
    let ticket = sent_ticket(&mock);
    assert_eq!((ticket.user, ticket.sid, ticket.role), (alice().user, alice().sid, Role::Server));
    mock.client.end_session(&alice()).unwrap();
    assert_eq!(sent_ticket(&mock).sid, alice().sid);
}

#[test]
fn names_stay_text_in_the_url() {
    let mock = Mock::new([ok(&json!({"status": "idle"}))]);
    let client = Client::new(&format!("{}/\n", mock.url), "a/b?", SECRET).unwrap();
    client.acting_for(&alice()).status(Resource::new("李&x=#").unwrap()).unwrap();
    assert_eq!(mock.seen()[0].path, "/v1/spaces/a%2Fb%3F/operations/status?resource=%E6%9D%8E%26x%3D%23");
}

#[test]
fn wrong_settings_are_named() {
    let error = |url, space, secret| Client::new(url, space, secret).err().unwrap().to_string();
    assert!(error("locks.example.com", "acme", SECRET).starts_with("the service's address"));
    assert!(error("http://127.0.0.1", "", SECRET).starts_with("the space"));
    assert!(error("http://127.0.0.1", "acme", "short").starts_with("the secret"));
    assert_eq!(Client::new("https://127.0.0.1", "acme", SECRET).is_ok(), cfg!(feature = "tls"));
}

#[test]
fn only_a_signed_and_recent_webhook_is_read() {
    let at = "2027-01-01T00:00:00Z";
    let data = json!({"space": "acme", "seq": 1, "at": at, "event": "lock.expired", "resource": "orders/42",
        "user": alice().user});
    let body = json!({"type": "lock.expired", "timestamp": at, "data": data}).to_string();
    let signed = |at| -> HeaderMap {
        let made = WebhookKey::new(WEBHOOK_SECRET).unwrap().sign("id", at, body.as_bytes());
        [
            ("webhook-id", made.id),
            ("webhook-timestamp", made.timestamp),
            ("webhook-signature", made.signature),
        ]
        .into_iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect()
    };
    let webhooks = Webhooks::new(WEBHOOK_SECRET).unwrap();
    assert_eq!(webhooks.read(&signed(now()), body.as_bytes()).unwrap().kind, EventType::Expired);
    let error = |headers, body: &str| webhooks.read(&headers, body.as_bytes()).unwrap_err().to_string();
    assert!(error(signed(now()), &body.replace("42", "43")).contains("does not match"));
    assert!(error(signed(now() - 600_000), &body).contains("5 minutes"));
    assert!(error(HeaderMap::new(), &body).contains("webhook-id: is missing"));
}
