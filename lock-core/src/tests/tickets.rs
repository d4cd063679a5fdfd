//! Checking and signing tickets.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use hmac::{Hmac, Mac};

use super::support::*;
use crate::ticket::Secret;

const KEY: &str = "a secret that is thirty-two long";
const NOW_S: u64 = START / SECOND;

/// A JWT as another library would make it.
fn jwt(algorithm: &str, claims: &Value, key: &str) -> String {
    let parts =
        [&json!({"alg": algorithm}), claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let signed = parts.join(".");
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(&signed);
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes()))
}

pub fn claims() -> Value {
    json!({
        "aud": "editlock", "exp": NOW_S + 60, "sub": "ann", "name": "ANN",
        "space": "acme", "scope": ["*"], "role": "server",
    })
}

pub fn signed(claims: &Value) -> String {
    jwt("HS256", claims, KEY)
}

pub fn check(text: &str) -> Outcome<Ticket> {
    Ticket::check(text, &[Secret::new(KEY).unwrap()], "acme", START)
}

/// Checks a ticket with these claims changed, or with null left out.
fn with(changes: Value) -> Outcome<Ticket> {
    let (Value::Object(mut claims), Value::Object(changes)) = (claims(), changes) else { unreachable!() };
    claims.extend(changes);
    claims.retain(|_, value| !value.is_null());
    check(&signed(&claims.into()))
}

#[track_caller]
fn invalid(outcome: Outcome<Ticket>, cause: &str) {
    let problem = refused(outcome, Code::TicketInvalid);
    assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
}

#[test]
fn claims_are_read_as_libraries_write_them() {
    let plain = ann().lasting(MINUTE);
    assert_eq!(check(&format!(" {}\n", signed(&claims()))).unwrap(), plain);
    assert_eq!(with(json!({"aud": ["api", "editlock"], "scope": "*", "iss": "app"})).unwrap(), plain);
    assert_eq!(with(json!({"exp": 1_800_000_060.25})).unwrap().expires_at / SECOND, NOW_S + 60);
    let numbers = with(json!({"sub": 7, "name": " ", "sid": -8, "iat": NOW_S})).unwrap();
    assert_eq!(
        (numbers.user, numbers.sid.unwrap(), numbers.issued_at),
        (user("7"), "-8".into(), Some(START))
    );
    assert_eq!(with(json!({"name": "é".repeat(200)})).unwrap().user.name, "é".repeat(127));
}

#[test]
fn a_signed_ticket_comes_back_as_it_was() {
    let secret = Secret::new(KEY).unwrap();
    let full = Ticket { issued_at: Some(START - SECOND), ..boss().login("s1").scope(&["a", "b*"]) };
    for ticket in [ann(), full.lasting(HOUR)] {
        assert_eq!(check(&ticket.sign(&secret).unwrap()).unwrap(), ticket);
    }
    refused(ticket("").sign(&secret), Code::TicketInvalid);
}

#[test]
fn a_missing_or_wrong_claim_is_named() {
    for claim in ["aud", "exp", "sub", "space", "scope", "role"] {
        invalid(with(json!({claim: null})), claim);
    }
    for (claim, value) in
        [("aud", json!("api")), ("sub", json!("")), ("role", json!("king")), ("takeover", json!("yes"))]
    {
        invalid(with(json!({claim: value})), claim);
    }
    invalid(with(json!({"exp": "soon"})), "wrong claim");
    refused(with(json!({"space": "Acme"})), Code::WrongSpace);
}

#[test]
fn a_ticket_is_valid_from_a_minute_before_nbf_until_exp() {
    with(json!({"exp": NOW_S + 1, "nbf": NOW_S + 60})).unwrap();
    invalid(with(json!({"nbf": NOW_S + 61})), "nbf");
    refused(with(json!({"exp": NOW_S})), Code::TicketExpired);
    refused(with(json!({"exp": -1})), Code::TicketExpired);
    let expired = refused(with(json!({"exp": NOW_S - 90})), Code::TicketExpired);
    assert_eq!(expired["detail"], "The ticket expired 90 s ago.");
}

#[test]
fn a_logins_ticket_may_not_outlast_the_memory_of_a_logout() {
    let last = NOW_S + RETENTION_MS / SECOND;
    with(json!({"exp": last + 1})).unwrap();
    with(json!({"exp": last, "sid": "s1"})).unwrap();
    invalid(with(json!({"exp": last + 1, "sid": "s1"})), "30 days");
}

#[test]
fn only_hs256_with_a_present_secret_passes() {
    let old = "another secret, thirty-two bytes";
    refused(check(" "), Code::TicketMissing);
    invalid(check("a.b"), "not a JWT");
    invalid(check(&jwt("HS256", &claims(), old)), "wrong signature");
    for algorithm in ["none", "HS512", "RS256"] {
        let text = jwt(algorithm, &claims(), KEY);
        invalid(check(&text), "HS256");
        refused(check(&text[..=text.rfind('.').unwrap()]), Code::TicketInvalid);
    }
    let both = [KEY, old].map(|key| Secret::new(key).unwrap());
    for key in [KEY, old] {
        Ticket::check(&jwt("HS256", &claims(), key), &both, "acme", START).unwrap();
    }
}

#[test]
fn secrets_and_tickets_have_limits_of_length() {
    assert_eq!(Secret::new(&KEY[1..]).err().unwrap(), "is 31 bytes long; it needs 32 or more");
    invalid(check(&"a".repeat(TICKET_BYTES)), "not a JWT");
    invalid(check(&"a".repeat(TICKET_BYTES + 1)), "longer than 8192 bytes");
}

#[test]
fn a_scope_is_names_and_prefixes_that_end_in_a_star() {
    let ticket = ann().scope(&["orders/4", "users/*", "a*b"]);
    assert_eq!(["orders/4", "users/", "users/7/x", "a*b"].map(|name| ticket.covers(name)), [true; 4]);
    assert_eq!(["orders/42", "users", "Users/7", "axb"].map(|name| ticket.covers(name)), [false; 4]);
}

#[test]
fn taking_over_needs_the_claim_and_an_editor_or_else_an_administrator() {
    let tickets = [ann(), boss().role(Role::Viewer), boss().role(Role::Editor), admin()];
    assert_eq!(tickets.map(|ticket| ticket.may_take_over()), [false, false, true, true]);
}

#[test]
fn a_logins_ticket_may_not_be_dated_past_its_own_logout() {
    with(json!({"iat": START})).unwrap();
    with(json!({"iat": NOW_S + 60, "sid": "s1"})).unwrap();
    for iat in [NOW_S + 61, START] {
        invalid(with(json!({"iat": iat, "sid": "s1"})), "iat");
    }
}
