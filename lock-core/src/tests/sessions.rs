//! The `session` policy, and logging out.

use super::support::*;

fn login() -> Ticket {
    ann().login("s1")
}

fn session_page(w: &mut World) -> Tab {
    let tab = w.tab(&login());
    (w[tab].page.policy, w[tab].page.ttl_ms) = (Policy::Session, SESSION_TTL_MS);
    tab
}

fn log_out(w: &mut World, sid: &str) -> Value {
    w.call(&ann(), "end-session", json!({"sid": sid})).unwrap()
}

#[test]
fn the_session_policy_needs_a_sid() {
    let mut w = World::new();
    for path in ["acquire", "takeover"] {
        refused(w.on_doc(&ann(), path, json!({"policy": "session"})), Code::InvalidRequest);
    }
    assert_eq!(w.on_doc(&login(), "acquire", json!({"policy": "session"})).unwrap()["expires_in_ms"], HOUR);
}

#[test]
fn only_the_same_user_and_login_take_a_session_lock_up_with_a_new_token() {
    let mut w = World::new();
    w.plant("held/ann", &(LOCKS_PER_USER - 1).to_string());
    let token = w.lock_with(&login(), json!({"policy": "session"}));
    for who in [ann(), ann().login("s2"), bob().login("s1")] {
        refused(w.acquire(&who), Code::Locked);
    }
    w.pass(MINUTE);
    has(&w.acquire(&login()).unwrap(), json!({"fence": 1, "expires_in_ms": HOUR}));
    refused(w.with_token(&login(), "renew", &token), Code::LockLost);
    let shorter = w.on_doc(&login(), "acquire", json!({"policy": "session", "ttl_ms": 5_000}));
    assert_eq!(shorter.unwrap()["expires_in_ms"], 5_000);
    assert_eq!(w.events(), ["lock.acquired ann"]);
}

#[test]
fn several_records_may_include_the_logins_own() {
    let mut w = World::new();
    w.plant("held/ann", &(LOCKS_PER_USER - 2).to_string());
    w.lock_with(&login(), json!({"policy": "session"}));
    let token = w.lock_with(&login(), json!({"resources": [DOC, "a"], "policy": "session"}));
    w.call(&login(), "renew", json!({"resources": [DOC, "a"], "token": token})).unwrap();
}

#[test]
fn a_heartbeat_lock_is_not_taken_up_by_its_login() {
    let mut w = World::new();
    w.lock(&login());
    refused(w.acquire(&login()), Code::Locked);
}

#[test]
fn work_renews_a_session_lock_and_its_page_is_told() {
    let mut w = World::new();
    let tab = session_page(&mut w);
    let token = w.act(tab, ACQUIRE).mine().token;
    for (path, body) in [
        ("verify", json!({"token": token})),
        ("saved", json!({"token": token, "version": 1})),
        ("renew", json!({"token": token})),
    ] {
        w.pass(MINUTE);
        w.on_doc(&login(), path, body).unwrap();
        assert_eq!(w.pushed(tab).mine().expires_in_ms, HOUR);
    }
}

#[test]
fn pings_reconnections_and_restarts_renew_no_session_lock() {
    let mut w = World::new();
    let tab = session_page(&mut w);
    w.act(tab, ACQUIRE);
    w.pass_pinging(&[tab], MINUTE, 2);
    assert_eq!(w.act(tab, REACQUIRE).mine().expires_in_ms, 58 * MINUTE);
    w.service.restart();
    assert_eq!(w.info()["expires_in_ms"], 58 * MINUTE);
    w.connect(tab).unwrap();
    assert_eq!(w.act(tab, Act::Keep).mine().expires_in_ms, HOUR);
}

#[test]
fn a_session_lock_outlives_its_page_and_then_expires() {
    for goodbye in [RELOAD, CLOSE] {
        let mut w = World::new();
        let tab = session_page(&mut w);
        w.act(tab, ACQUIRE);
        w.try_act(tab, goodbye);
        assert_eq!(w.info()["expires_in_ms"], HOUR);
        w.pass(HOUR);
        assert_eq!(w.holder(), "");
        assert_eq!(w.last_event()["event"], "lock.expired");
    }
}

#[test]
fn an_offer_under_the_session_policy_is_confirmed_by_acquire_and_ends_with_its_page() {
    let offered = || {
        let mut w = World::new();
        let token = w.lock(&bob());
        let tab = session_page(&mut w);
        w.act(tab, Act::Wait);
        w.release(&bob(), &token);
        (w, tab)
    };
    let (mut w, tab) = offered();
    assert_eq!(w.act(tab, REACQUIRE).mine().expires_in_ms, HOUR);
    let (mut w, tab) = offered();
    w.try_act(tab, CLOSE);
    assert_eq!(w.holder(), "");
}

#[test]
fn a_fresh_page_of_the_login_takes_the_lock_up_and_it_stays_a_session_lock() {
    let mut w = World::new();
    let first = session_page(&mut w);
    let before = w.act(first, ACQUIRE).mine();
    let second = w.tab(&login());
    assert!(w.act(second, REACQUIRE).theirs().own);
    w.act(second, Act::Wait).theirs();
    let after = w.act(second, ACQUIRE).mine();
    assert_eq!((after.fence, after.policy, after.expires_in_ms), (before.fence, Policy::Session, HOUR));
    assert_eq!((after.ttl_ms, after.waiting.count), (HOUR, 0));
    assert_ne!(after.token, before.token);
    assert_eq!(w.pushed(first).displaced.unwrap().cause, Cause::Moved);
    assert_eq!(w.act(first, ACQUIRE).displaced, None);
}

#[test]
fn a_page_with_no_login_does_not_inherit_the_session_policy() {
    let mut w = World::new();
    let first = session_page(&mut w);
    w.act(first, ACQUIRE);
    let next = w.tab(&ann());
    w[next].page.previous = Some(w[first].page.id.clone());
    assert_eq!(w.act(next, ACQUIRE).mine().policy, Policy::Heartbeat);
}

#[test]
fn a_stale_next_page_leaves_a_session_lock_with_its_login() {
    let mut w = World::new();
    let first = session_page(&mut w);
    w[first].page.basis.version = crate::Version::new(1);
    w.act(first, ACQUIRE);
    w.save(&ann(), 2);
    let next = w.next_page(first);
    assert!(w.act(next, ACQUIRE).theirs().own);
}

#[test]
fn logging_out_frees_the_logins_locks_and_places_and_no_others() {
    let mut w = World::new();
    w.lock_with(&login(), json!({"resources": ["a", "b"]}));
    w.lock_with(&ann().login("s1/"), json!({"resource": "c"}));
    w.lock(&bob());
    w.wait(&login());
    w.wait(&cat());
    assert_eq!(log_out(&mut w, "s1"), json!({"released": 2}));
    assert_eq!(w.last_event()["event"], "lock.session_ended");
    assert_eq!(each(&w.get(&bob(), "locks").unwrap()["locks"], "resource"), ["c", DOC]);
    assert_eq!(w.line(), ["cat"]);
    assert_eq!(w.keys("login/"), ["login/3:s1//c"]);
}

#[test]
fn logging_out_closes_the_logins_sockets_and_offers_them_nothing() {
    let mut w = World::new();
    let own = [w.open(&login(), ACQUIRE), w.open(&login(), REACQUIRE), w.list(&login())];
    let other = w.open(&ann().login("s2"), REACQUIRE);
    log_out(&mut w, "s1");
    for tab in own {
        assert_eq!(w.closed(tab), Some((4401, "session_ended")));
    }
    assert_eq!(w.pushed(other).mine().fence.0, 3);
}

#[test]
fn an_ended_login_refuses_its_tickets_unless_they_were_issued_later() {
    let mut w = World::new();
    log_out(&mut w, "s1");
    w.service.restart();
    w.pass(SECOND);
    for issued_at in [None, Some(START)] {
        let old = Ticket { issued_at, ..login() };
        refused(w.get(&old, "locks"), Code::SessionEnded);
        refused(w.call(&old, "end-session", json!({"sid": "s2"})), Code::SessionEnded);
        let tab = w.poller(&old);
        assert!(matches!(w.try_act(tab, Act::Look), Some(Frame::Refused(it)) if it.code == "session_ended"));
        refused(w.connect(tab), Code::SessionEnded);
    }
    w.lock(&Ticket { issued_at: Some(START + 1), ..login() });
}

#[test]
fn a_logout_may_be_retried_with_the_ticket_that_it_ended() {
    let mut w = World::new();
    w.lock(&login());
    for replayed in [false, true] {
        let reply = w.request(&login(), "end-session", br#"{"sid":"s1"}"#, Some("k")).unwrap();
        assert_eq!((reply.json.as_str(), reply.replayed), (r#"{"released":1}"#, replayed));
    }
}

#[test]
fn an_ended_logins_ticket_cannot_end_a_later_login() {
    let mut w = World::new();
    log_out(&mut w, "s1");
    w.pass(SECOND);
    let later = Ticket { issued_at: Some(w.now), ..login() };
    let token = w.lock(&later);
    assert_eq!(w.call(&login(), "end-session", json!({"sid": "s1"})).unwrap()["released"], 0);
    w.release(&later, &token);
}

#[test]
fn a_logout_is_dated_by_a_backend_whose_clock_is_up_to_a_minute_ahead() {
    for (ahead, ended) in [(MINUTE, true), (MINUTE + 1, false)] {
        let mut w = World::new();
        let issued_at = Some(START + ahead);
        w.call(&Ticket { issued_at, ..ann() }, "end-session", json!({"sid": "s1"})).unwrap();
        assert_eq!(w.acquire(&Ticket { issued_at, ..login() }).is_err(), ended);
    }
}

#[test]
fn taking_several_records_passes_no_line_or_save_and_changes_no_policy() {
    type Obstacle = fn(&mut World, &str);
    let cases: [(&str, Obstacle); 3] = [
        ("session", |w, _| _ = w.wait(&bob())),
        ("session", |w, token| drop(w.with_token(&login(), "verify", token).unwrap())),
        ("heartbeat", |_, _| ()),
    ];
    for (policy, obstruct) in cases {
        let mut w = World::new();
        let token = w.lock_with(&login(), json!({"policy": "session"}));
        obstruct(&mut w, &token);
        refused(
            w.call(&login(), "acquire", json!({"resources": [DOC, "a"], "policy": policy})),
            Code::Locked,
        );
        w.release(&login(), &token);
    }
}

#[test]
fn a_logout_whose_ticket_has_just_run_out_is_refused_and_not_acknowledged() {
    let mut w = World::new();
    refused(w.call(&login().lasting(0), "end-session", json!({"sid": "s1"})), Code::TicketExpired);
    assert_eq!(w.keys(""), NOTHING);
}
