//! Retries with an `Idempotency-Key`.

use super::support::*;

const DOC_BODY: &str = r#"{"resource":"doc"}"#;

/// The answer, and whether it was replayed.
fn send(w: &mut World, who: &Ticket, path: &str, body: &str, key: &str) -> Outcome<(Value, bool)> {
    let reply = w.request(who, path, body.as_bytes(), Some(key))?;
    Ok((serde_json::from_str(&reply.json).unwrap(), reply.replayed))
}

#[test]
fn a_keyed_call_needs_a_key_of_a_sane_length() {
    let mut w = World::new();
    for key in [None, Some(" "), Some("\"\"")] {
        refused(w.request(&ann(), "acquire", DOC_BODY.as_bytes(), key), Code::IdempotencyKeyMissing);
    }
    refused(send(&mut w, &ann(), "acquire", DOC_BODY, &"k".repeat(NAME_BYTES + 1)), Code::InvalidRequest);
    let (granted, _) = send(&mut w, &ann(), "acquire", DOC_BODY, &"k".repeat(NAME_BYTES)).unwrap();
    let held = json!({"resource": DOC, "token": granted["token"]}).to_string();
    for path in ["renew", "verify"] {
        w.request(&ann(), path, held.as_bytes(), None).unwrap();
    }
}

#[test]
fn a_retry_gets_the_same_grant_with_what_is_left_of_it_and_writes_nothing() {
    for path in ["acquire", "takeover"] {
        let mut w = World::new();
        let (mut granted, replayed) =
            send(&mut w, &ann(), path, r#"{"resource":"7","ttl_ms":9000}"#, "k").unwrap();
        assert!(!replayed);
        w.pass(SECOND);
        w.service.restart();
        granted["expires_in_ms"] = 8_000.into();
        let rows = w.service.memory.rows.clone();
        let again = send(&mut w, &ann(), path, r#" { "ttl_ms": 9000, "resource": 7 }"#, " \"k\" ");
        assert_eq!(again.unwrap(), (granted, true));
        assert_eq!(w.service.memory.rows, rows);
    }
}

#[test]
fn a_grant_is_not_replayed_once_it_has_ended() {
    let mut w = World::new();
    send(&mut w, &ann(), "acquire", DOC_BODY, "k").unwrap();
    w.pass(TTL);
    refused(send(&mut w, &ann(), "acquire", DOC_BODY, "k"), Code::LockLost);
    w.lock(&ann());
    refused(send(&mut w, &ann(), "acquire", DOC_BODY, "k"), Code::LockLost);
}

#[test]
fn start_and_begin_step_are_replayed_only_while_their_grant_lives() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let calls = [
        ("operations/start", json!({"resource": DOC, "token": token}).to_string()),
        ("operations/begin-step", json!({"resource": DOC, "token": token, "step": 1}).to_string()),
    ];
    for (path, body) in &calls {
        let (mut answer, _) = send(&mut w, &ann(), path, body, path).unwrap();
        w.pass(SECOND);
        answer["expires_in_ms"] = (TTL - SECOND).into();
        assert_eq!(send(&mut w, &ann(), path, body, path).unwrap(), (answer, true));
    }
    w.pass(TTL);
    for (path, body) in &calls {
        refused(send(&mut w, &ann(), path, body, path), Code::LockLost);
    }
}

#[test]
fn a_replayed_call_does_not_act_again() {
    let mut w = World::new();
    send(&mut w, &ann(), "forget", DOC_BODY, "k").unwrap();
    w.lock(&bob());
    assert_eq!(send(&mut w, &ann(), "forget", DOC_BODY, "k").unwrap(), (json!({}), true));
    assert_eq!(w.holder(), "bob");
}

#[test]
fn a_key_belongs_to_one_request_of_one_user() {
    let mut w = World::new();
    send(&mut w, &ann(), "forget", DOC_BODY, "a/b").unwrap();
    refused(send(&mut w, &ann(), "forget", r#"{"resource":"a"}"#, "a/b"), Code::IdempotencyKeyReused);
    refused(send(&mut w, &ann(), "leave-queue", DOC_BODY, "a/b"), Code::IdempotencyKeyReused);
    for (who, key) in [(bob(), "a/b"), (ticket("ann/a"), "b")] {
        assert!(!send(&mut w, &who, "forget", DOC_BODY, key).unwrap().1);
    }
}

#[test]
fn a_refusal_is_not_stored_and_the_ticket_is_checked_before_a_replay() {
    let mut w = World::new();
    let token = w.lock(&bob());
    refused(send(&mut w, &ann(), "acquire", DOC_BODY, "k"), Code::Locked);
    w.release(&bob(), &token);
    assert!(!send(&mut w, &ann(), "acquire", DOC_BODY, "k").unwrap().1);
    refused(send(&mut w, &ann().scope(&["a"]), "acquire", DOC_BODY, "k"), Code::OutOfScope);
    refused(send(&mut w, &ann().role(Role::Viewer), "acquire", DOC_BODY, "k"), Code::Forbidden);
}

#[test]
fn an_answer_is_replayed_for_exactly_a_day_from_any_hour() {
    for until_call in [0, 16 * HOUR - 1, 16 * HOUR] {
        let mut w = World::new();
        w.pass(until_call);
        for (pause, replayed) in [(0, false), (DAY - 1, true), (1, false), (DAY - 1, true)] {
            w.pass(pause);
            assert_eq!(send(&mut w, &ann(), "forget", DOC_BODY, "k").unwrap().1, replayed);
        }
    }
}
