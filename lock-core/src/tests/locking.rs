//! Acquiring, renewing, releasing and breaking locks through the HTTP API.

use super::support::*;
use crate::api::ROUTES;

#[test]
fn a_second_user_is_told_who_holds_the_lock_and_for_how_long() {
    let mut w = World::new();
    has(&w.acquire(&ann()).unwrap(), json!({"fence": 1, "expires_in_ms": TTL}));
    w.pass(SECOND);
    assert_eq!(
        refused(w.acquire(&bob()), Code::Locked),
        json!({
            "type": "urn:editlock:locked", "title": "The resource is locked", "status": 423, "code": "locked",
            "detail": "\"doc\" is locked by ANN.", "resource": DOC, "holder": user("ann"),
            "locked_at": "2027-01-15T08:00:00.000Z", "expires_in_ms": 59_000,
        })
    );
    refused(w.acquire(&ann()), Code::Locked);
}

#[test]
fn names_are_compared_exactly() {
    let mut w = World::new();
    for name in ["é", "e\u{301}", "É", "é ", "é\0", "é/", "é*", "\u{10ffff}"] {
        w.lock_with(&ann(), json!({"resource": name}));
        refused(w.call(&bob(), "acquire", json!({"resource": name})), Code::Locked);
    }
}

#[test]
fn every_grant_has_a_new_token_and_a_higher_fence_through_restarts() {
    let mut w = World::new();
    let first = w.acquire(&ann()).unwrap();
    let token = first["token"].as_str().unwrap();
    assert!(token.len() > 48 && token.bytes().all(|byte| byte.is_ascii_hexdigit()));
    w.release(&ann(), token);
    w.service.restart();
    let second = w.acquire(&ann()).unwrap();
    assert_ne!(second["token"], token);
    assert_eq!(second["fence"], 3);
    assert_eq!(w.events(), ["lock.acquired ann", "lock.released ann", "lock.acquired ann"]);
}

#[test]
fn a_lease_ends_at_its_last_millisecond() {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"ttl_ms": 5_000}));
    w.skip(4_999);
    assert_eq!(refused(w.acquire(&bob()), Code::Locked)["expires_in_ms"], 1);
    w.skip(1);
    w.lock(&bob());
    assert_eq!(w.events(), ["lock.acquired ann", "lock.expired ann", "lock.acquired bob"]);
}

#[test]
fn an_expiry_is_stored_by_a_refusal_and_logged_at_the_leases_end() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.skip(10 * MINUTE);
    let lost = refused(w.with_token(&ann(), "renew", &token), Code::LockLost);
    assert_eq!(lost["detail"], "The lock on \"doc\" has ended.");
    has(&w.last_event(), json!({"event": "lock.expired", "at": "2027-01-15T08:01:00.000Z", "fence": 1}));
    for table in ["record/", "due/", "held/"] {
        assert_eq!(w.keys(table), NOTHING);
    }
}

#[test]
fn renew_starts_the_lease_again() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.pass(TTL - 1);
    assert_eq!(w.with_token(&ann(), "renew", &token).unwrap(), json!({"expires_in_ms": TTL}));
    w.pass(TTL - 1);
    assert_eq!(w.holder(), "ann");
    w.pass(1);
    assert_eq!(w.holder(), "");
}

#[test]
fn a_token_works_only_for_its_own_user_and_grant() {
    let mut w = World::new();
    w.save(&cat(), 4);
    let token = w.lock(&ann());
    for path in ["renew", "release", "verify"] {
        has(
            &refused(w.with_token(&bob(), path, &token), Code::LockLost),
            json!({
                "detail": "The lock on \"doc\" is now held by ANN.", "resource": DOC,
                "holder": user("ann"), "version": "4", "saved_by": user("cat"),
            }),
        );
        let own = refused(w.with_token(&ann(), path, "other"), Code::LockLost);
        assert_eq!(own["detail"], "The lock on \"doc\" is now held with another token of the same user.");
    }
    assert_eq!(w.holder(), "ann");
}

#[test]
fn several_records_share_one_token_and_one_fence() {
    let mut w = World::new();
    let granted = w.call(&ann(), "acquire", json!({"resources": ["b", "a", "b"], "ttl_ms": 9_000})).unwrap();
    has(&granted, json!({"fence": 1, "expires_in_ms": 9_000}));
    let held = json!({"resources": ["a", "b"], "token": granted["token"]});
    let verify = json!({"resource": "b", "token": granted["token"], "hold_ms": 0});
    assert_eq!(w.call(&ann(), "verify", verify).unwrap()["fence"], 1);
    assert_eq!(each(&w.get(&ann(), "locks").unwrap()["locks"], "expires_in_ms"), [9_000, 9_000]);
    w.pass(SECOND);
    assert_eq!(w.call(&ann(), "renew", held.clone()).unwrap()["expires_in_ms"], 9_000);
    assert_eq!(each(&w.get(&ann(), "locks").unwrap()["locks"], "expires_in_ms"), [9_000, 9_000]);
    w.call(&ann(), "release", held).unwrap();
    assert_eq!(w.keys("record/"), NOTHING);
    assert_eq!(w.acquire(&bob()).unwrap()["fence"], 5);
}

#[test]
fn several_records_are_taken_renewed_and_released_all_or_none() {
    let mut w = World::new();
    w.lock(&bob());
    let token = w.lock_with(&ann(), json!({"resource": "a"}));
    w.pass(SECOND);
    let rows = w.service.memory.rows.clone();
    let problem = refused(w.call(&ann(), "acquire", json!({"resources": ["b", DOC]})), Code::Locked);
    assert_eq!(problem["resource"], DOC);
    for path in ["renew", "release"] {
        refused(w.call(&ann(), path, json!({"resources": ["a", DOC], "token": token})), Code::LockLost);
    }
    assert_eq!(w.service.memory.rows, rows);
}

#[test]
fn a_call_names_one_record_or_up_to_a_thousand() {
    let mut w = World::new();
    for body in [
        json!({}),
        json!({"resource": "a", "resources": ["b"]}),
        json!({"resources": vec!["a"; RESOURCES_PER_CALL + 1]}),
        json!({"resources": ["a"], "wait": true}),
        json!({"resources": ["a"], "version": 1}),
    ] {
        refused(w.call(&ann(), "acquire", body), Code::InvalidRequest);
    }
    let empty = refused(w.call(&ann(), "acquire", json!({"resources": []})), Code::InvalidRequest);
    assert_eq!(empty["detail"], "`resources` has 0 names; it must have from 1 to 1000.");
    assert_eq!(w.keys(""), NOTHING);
    w.lock_with(&ann(), json!({"resources": vec!["a"; RESOURCES_PER_CALL], "wait": false}));
}

#[test]
fn a_user_holds_a_limited_number_of_locks() {
    let mut w = World::new();
    w.plant("held/ann", &(LOCKS_PER_USER - 3).to_string());
    refused(w.call(&ann(), "acquire", json!({"resources": ["a", "b", "c", "d"]})), Code::TooManyLocks);
    w.lock_with(&ann(), json!({"resources": ["a", "b"]}));
    let token = w.lock(&ann());
    let problem = refused(w.call(&ann(), "acquire", json!({"resource": "c"})), Code::TooManyLocks);
    assert_eq!(problem["retry_after_ms"], SECOND);
    w.lock_with(&bob(), json!({"resource": "d"}));
    refused(w.call(&ann(), "acquire", json!({"resource": "d", "wait": true})), Code::TooManyLocks);
    w.release(&ann(), &token);
    w.lock_with(&ann(), json!({"resource": "c"}));
}

#[test]
fn locks_that_ran_out_unnoticed_stop_counting_by_the_time_of_the_retry() {
    let mut w = World::new();
    w.plant("held/ann", &(LOCKS_PER_USER - 1).to_string());
    w.lock_with(&ann(), json!({"resource": "a"}));
    w.pass(TTL);
    refused(w.acquire(&ann()), Code::TooManyLocks);
    w.pass(SECOND);
    w.lock(&ann());
}

#[test]
fn force_unlock_needs_a_reason_and_logs_it() {
    let mut w = World::new();
    w.lock(&ann());
    refused(w.on_doc(&admin(), "force-unlock", json!({"reason": " "})), Code::InvalidRequest);
    assert_eq!(w.holder(), "ann");
    w.force_unlock();
    let logged = json!({"event": "lock.forced", "user": user("ann"), "by": user("root"), "reason": "stuck"});
    has(&w.last_event(), logged);
    assert_eq!(w.holder(), "");
}

#[test]
fn each_call_needs_its_role_and_its_record_in_scope() {
    let roles = [Role::Viewer, Role::Editor, Role::Server, Role::Admin];
    for route in ROUTES {
        let input = super::properties::sample(route.path, "token", "op_1");
        let mut w = World::new();
        let mut code = |who: &Ticket| {
            w.request(who, route.path, input.as_bytes(), Some("key")).err().map(|problem| problem.code)
        };
        let outside = code(&admin().scope(&["do", "docs*"])) == Some(Code::OutOfScope);
        assert_eq!(outside, input.contains("resource"), "{}", route.path);
        for role in roles {
            assert_eq!(code(&ann().role(role)) == Some(Code::Forbidden), role < route.role, "{}", route.path);
        }
    }
    let needing = |role| ROUTES.iter().filter(move |route| route.role == role).map(|route| route.path);
    assert!(needing(Role::Viewer).eq(["locks", "operations/status"]));
    let editing = ["acquire", "renew", "release", "leave-queue", "ask", "answer", "takeover"];
    assert!(needing(Role::Editor).eq(editing));
    let admin = ["force-unlock", "audit", "stats", "retry-events", "operations/retry", "operations/resolve"];
    assert!(needing(Role::Admin).eq(admin));
}

#[test]
fn one_record_out_of_scope_refuses_them_all() {
    let mut w = World::new();
    refused(w.call(&ann().scope(&["a"]), "acquire", json!({"resources": ["a", "b"]})), Code::OutOfScope);
    assert_eq!(w.keys(""), NOTHING);
}
