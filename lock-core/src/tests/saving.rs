//! Versions and holds.

use super::support::*;
use crate::Version;

#[test]
fn a_lower_version_is_stale_and_an_equal_or_higher_one_is_fine() {
    let mut w = World::new();
    w.save(&bob(), 18);
    let stale = json!({
        "detail": "BOB saved version 18 of \"doc\".", "resource": DOC, "version": "18", "saved_by": user("bob"),
    });
    has(&refused(w.on_doc(&ann(), "acquire", json!({"version": 17})), Code::StaleVersion), stale.clone());
    let token = w.lock_with(&ann(), json!({"version": "18"}));
    let mut verify = |version: u64| w.on_doc(&ann(), "verify", json!({"token": token, "version": version}));
    has(&refused(verify(17), Code::StaleVersion), stale);
    for version in [99, 18] {
        assert_eq!(verify(version).unwrap(), json!({"fence": 1}));
    }
    assert_eq!(w.status()["version"], "18");
}

#[test]
fn only_a_higher_saved_version_is_remembered() {
    let mut w = World::new();
    w.save(&ann(), 5);
    w.save(&bob(), 5);
    w.save(&cat(), 4);
    w.service.restart();
    let stale = refused(w.on_doc(&bob(), "acquire", json!({"version": 4})), Code::StaleVersion);
    has(&stale, json!({"version": "5", "saved_by": user("ann")}));
    w.save(&cat(), 1 << 63);
    assert_eq!(w.status()["version"], "9223372036854775808");
}

#[test]
fn the_next_grant_waits_for_a_hold_whatever_ended_the_lock() {
    let endings: [fn(&mut World, &str); 3] = [
        |w, token| w.release(&ann(), token),
        |w, _| w.force_unlock(),
        |w, _| drop(w.on_doc(&bob(), "forget", json!({})).unwrap()),
    ];
    for end in endings {
        let mut w = World::new();
        let token = w.lock(&ann());
        w.pass(SECOND);
        w.with_token(&ann(), "verify", &token).unwrap();
        end(&mut w, &token);
        refused(w.with_token(&ann(), "verify", &token), Code::LockLost);
        w.service.restart();
        w.skip(HOLD_MS - 1);
        has(
            &refused(w.acquire(&bob()), Code::Locked),
            json!({"holder": user("ann"), "expires_in_ms": 1, "locked_at": "2027-01-15T08:00:00.000Z"}),
        );
        w.skip(1);
        w.lock(&bob());
    }
}

#[test]
fn a_hold_outlasts_the_lease_and_a_shorter_one_does_not_cut_it() {
    let mut w = World::new();
    let token = w.lock_with(&ann(), json!({"ttl_ms": SECOND}));
    for hold_ms in [HOLD_MAX_MS, 0, 5] {
        w.on_doc(&ann(), "verify", json!({"token": token, "hold_ms": hold_ms})).unwrap();
    }
    w.pass(SECOND);
    assert_eq!(w.info()["expires_in_ms"], HOLD_MAX_MS - SECOND);
}

#[test]
fn verify_with_no_hold_writes_nothing_and_renews_no_heartbeat_lease() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.pass(SECOND);
    assert_eq!(w.cost(|w| w.on_doc(&ann(), "verify", json!({"token": token, "hold_ms": 0})).unwrap()).1, 0);
    assert_eq!(w.cost(|w| w.with_token(&ann(), "verify", &token).unwrap()).1, 1);
    assert_eq!(w.info()["expires_in_ms"], TTL - SECOND);
}

#[test]
fn saved_ends_only_its_own_hold_and_counts_after_the_lock_has_ended() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.on_doc(&ann(), "verify", json!({"token": token, "version": 1})).unwrap();
    w.force_unlock();
    w.save(&ann(), 2);
    w.on_doc(&bob(), "saved", json!({"token": token, "version": 2})).unwrap();
    w.on_doc(&ann(), "saved", json!({"token": "other", "version": 2})).unwrap();
    assert_eq!(w.holder(), "ann");
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 3})).unwrap();
    assert_eq!(w.holder(), "");
    assert_eq!(w.status()["version"], "3");
}

#[test]
fn a_late_report_of_one_save_leaves_the_hold_of_the_next() {
    let mut w = World::new();
    let token = w.lock(&ann());
    for version in [json!(1), json!(2), Value::Null] {
        w.on_doc(&ann(), "verify", json!({"token": token, "version": version})).unwrap();
    }
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 2})).unwrap();
    w.release(&ann(), &token);
    assert_eq!(w.holder(), "ann");
}

#[test]
fn saved_keeps_the_lock_unless_its_holder_releases_it() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 1, "release": false})).unwrap();
    w.on_doc(&ann(), "saved", json!({"version": 2, "release": true})).unwrap();
    w.on_doc(&bob(), "saved", json!({"token": token, "version": 3, "release": true})).unwrap();
    assert_eq!(w.holder(), "ann");
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 4, "release": true})).unwrap();
    assert_eq!(w.holder(), "");
}

#[test]
fn forget_ends_the_lock_the_line_the_version_and_the_deleters_hold() {
    let mut w = World::new();
    w.save(&ann(), 9);
    let token = w.lock(&ann());
    w.wait(&bob());
    w.with_token(&ann(), "verify", &token).unwrap();
    w.on_doc(&ann(), "forget", json!({})).unwrap();
    assert_eq!(w.events(), ["lock.acquired ann", "lock.released ann", "lock.forgotten ann"]);
    w.lock_with(&cat(), json!({"version": 1}));
}

#[test]
fn a_page_from_before_a_deletion_is_granted_nothing() {
    let mut w = World::new();
    w.lock(&ann());
    let tab = w.open(&bob(), ACQUIRE);
    w[tab].page.basis.epoch = Some(0);
    w.on_doc(&cat(), "forget", json!({})).unwrap();
    let view = w.pushed(tab);
    assert_eq!((view.epoch, view.lock), (3, Lock::Free));
    w.save(&cat(), 1);
    assert_eq!(w.act(tab, ACQUIRE).refused.unwrap().detail, "\"doc\" was deleted.");
    w[tab].page.basis.epoch = Some(3);
    w.act(tab, ACQUIRE).mine();
}

#[test]
fn a_page_is_not_made_stale_by_its_own_save_and_only_its_user_sees_the_mark() {
    let mut w = World::new();
    let (own, other) = (w.tab(&ann()), w.open(&bob(), Act::Look));
    w[own].page.basis.version = Version::new(1);
    let token = w.act(own, ACQUIRE).mine().token;
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 2, "release": true})).unwrap();
    assert_eq!(w.pushed(own).saved.unwrap().mark.unwrap(), token.0[..16]);
    assert_eq!(json!(w.pushed(other).saved), json!({"version": "2", "by": user("ann"), "mark": null}));
    for mark in [None, Some("another")] {
        w[own].page.basis.mark = mark.map(Into::into);
        assert_eq!(w.act(own, REACQUIRE).refusal(), "stale_version");
    }
    w[own].page.basis.mark = Some(token.mark().into());
    w.act(own, REACQUIRE).mine();
}

#[test]
fn a_save_that_changed_nothing_frees_the_record_when_it_releases() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.on_doc(&ann(), "verify", json!({"token": token, "version": 17})).unwrap();
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 17, "release": true})).unwrap();
    w.lock(&bob());
}

#[test]
fn a_report_with_a_token_from_before_forget_is_not_remembered() {
    let mut w = World::new();
    let earlier = w.lock(&ann());
    w.on_doc(&cat(), "forget", json!({})).unwrap();
    w.on_doc(&ann(), "saved", json!({"token": earlier, "version": 9})).unwrap();
    assert_eq!(w.status()["version"], Value::Null);
    let later = w.lock(&ann());
    w.on_doc(&ann(), "saved", json!({"token": later, "version": 2})).unwrap();
    assert_eq!(w.status()["version"], "2");
}
