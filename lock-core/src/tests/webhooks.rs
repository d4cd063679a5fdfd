//! Webhook signatures, and the names of events.

use super::support::*;
use crate::{
    api::EventType,
    webhook::{Headers, WebhookKey},
};

const SECRET: &str = "whsec_ZWRpdGxvY2sgd2ViaG9vayB0ZXN0IGtleQ==";
const BODY: &[u8] = br#"{"a":1}"#;

/// The signature was computed with OpenSSL's HMAC-SHA256, over `id.timestamp.body`.
fn headers() -> Headers {
    let signature = "v1,5yOoDYqfXIQOCOzmOes1/151S4P8BQ8wCg6XeoPOBK8=".into();
    Headers { id: "msg_1".into(), timestamp: "1800000000".into(), signature }
}

fn passes(headers: &Headers, now: Millis, body: &[u8]) -> bool {
    WebhookKey::new(SECRET).unwrap().check(headers, now, body).is_ok()
}

#[test]
fn a_signature_has_the_form_of_standard_webhooks() {
    for secret in [SECRET, &format!("{SECRET}\n"), &SECRET["whsec_".len()..]] {
        assert_eq!(WebhookKey::new(secret).unwrap().sign("msg_1", START + 999, BODY), headers());
    }
}

#[test]
fn a_key_is_base64_of_24_bytes_or_more() {
    assert!(WebhookKey::new(&"A".repeat(32)).is_ok());
    for wrong in ["", "whsec_not base64", &format!("{}=", "A".repeat(31))] {
        assert!(WebhookKey::new(wrong).err().unwrap().contains("24 or more bytes"));
    }
}

#[test]
fn a_timestamp_may_be_five_minutes_off_either_way() {
    for (off, pass) in [(5 * MINUTE, true), (5 * MINUTE + 1, false)] {
        assert_eq!([START - off, START + off].map(|now| passes(&headers(), now, BODY)), [pass; 2]);
    }
}

#[test]
fn one_right_signature_among_several_passes_and_any_change_fails() {
    let right = headers().signature;
    assert!(passes(&Headers { signature: format!("v1,AAAA v2,x {right}"), ..headers() }, START, BODY));
    assert!(!passes(&headers(), START, br#"{"a":2}"#));
    for changed in [
        Headers { id: "msg_2".into(), ..headers() },
        Headers { timestamp: "1800000001".into(), ..headers() },
        Headers { timestamp: u64::MAX.to_string(), ..headers() },
        Headers { timestamp: "now".into(), ..headers() },
        Headers { signature: right.replace("v1,", "v2,"), ..headers() },
        Headers { signature: "v1,".into(), ..headers() },
    ] {
        assert!(!passes(&changed, START, BODY), "{changed:?}");
    }
}

#[test]
fn events_are_subscribed_to_by_name_or_prefix_in_any_case() {
    assert_eq!(EventType::matching("Lock.Forced"), Ok(vec![EventType::Forced]));
    assert_eq!(EventType::matching("lock.fo*"), Ok(vec![EventType::Forced, EventType::Forgotten]));
    assert_eq!(EventType::matching("lock"), Err("has \"lock\", which names no event".into()));
}
