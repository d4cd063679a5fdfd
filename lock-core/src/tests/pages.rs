//! Pages: order of messages, leaving, and what the tab's next page inherits.

use super::support::*;
use crate::Version;

#[test]
fn an_acquire_sent_again_returns_the_same_grant_renewed() {
    let mut w = World::new();
    let tab = w.poller(&ann());
    let first = w.act(tab, ACQUIRE).mine();
    w.pass(SECOND);
    w[tab].seq -= 1;
    assert_eq!(w.act(tab, ACQUIRE).mine(), first);
}

#[test]
fn a_page_is_known_by_its_user_as_well_as_its_id() {
    let mut w = World::new();
    let (holder, other) = (w.open(&ann(), ACQUIRE), w.poller(&bob()));
    w[other].page.id = w[holder].page.id.clone();
    w[other].page.previous = Some(w[holder].page.id.clone());
    w[other].seq = 9;
    for act in [ACQUIRE, Act::Release, CLOSE] {
        assert!(!w.act(other, act).theirs().own);
    }
    assert_eq!(w.closed(holder), None);
}

#[test]
fn a_lock_ignores_messages_older_than_the_one_that_last_stored_it() {
    for newer in [ACQUIRE, Act::Keep, RELOAD] {
        let mut w = World::new();
        let tab = w.poller(&ann());
        w.act(tab, ACQUIRE);
        w[tab].seq = 2;
        w.act(tab, newer);
        w[tab].seq = 1;
        w.act(tab, Act::Release).mine();
        assert_eq!(w.act(tab, Act::Release).lock, Lock::Free);
    }
}

#[test]
fn a_place_ignores_older_messages_too() {
    let mut w = World::new();
    w.lock(&ann());
    let tab = w.poller(&bob());
    w[tab].seq = 1;
    w.act(tab, Act::Wait);
    w[tab].seq = 0;
    assert_eq!(w.act(tab, Act::StopWaiting).theirs().place, Some(1));
}

#[test]
fn keep_never_grants() {
    let mut w = World::new();
    let tab = w.tab(&ann());
    assert_eq!(w.act(tab, Act::Keep).lock, Lock::Free);
    assert_eq!(w.keys(""), NOTHING);
}

#[test]
fn closing_the_tab_releasing_and_handing_over_unasked_free_the_lock_at_once() {
    for act in [CLOSE, Act::Release, Act::HandOver] {
        let mut w = World::new();
        let tab = w.open(&ann(), ACQUIRE);
        w.try_act(tab, act);
        assert_eq!(w.events(), ["lock.acquired ann", "lock.released ann"]);
        assert_eq!(w.keys("record/"), NOTHING);
    }
}

#[test]
fn a_goodbye_keeps_the_lock_for_five_seconds_whatever_the_heartbeats_earned() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.pass_pinging(&[tab], SECOND, 1);
    let other = w.open(&bob(), ACQUIRE);
    assert_eq!(w.try_act(tab, RELOAD), None);
    assert_eq!(w.closed(tab), Some((1000, "")));
    w.disconnect(tab);
    w.pass(RELOAD_GRACE_MS - 1);
    assert_eq!(w.holder(), "ann");
    w.pass(1);
    w.pushed(other).mine();
    assert_eq!(w.events(), ["lock.acquired ann", "lock.released ann", "lock.acquired bob"]);
}

#[test]
fn a_beacon_says_goodbye_for_a_page_on_a_socket() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    let socket = w[tab].socket.take();
    w.act(tab, RELOAD);
    w[tab].socket = socket;
    assert_eq!(w.closed(tab), Some((1000, "")));
    assert_eq!(w.info()["expires_in_ms"], RELOAD_GRACE_MS);
}

#[test]
fn the_tabs_next_page_inherits_the_lock_with_a_new_token_and_the_same_fence() {
    let mut w = World::new();
    let first = w.tab(&ann());
    let before = w.act(first, ACQUIRE).mine();
    w.wait(&bob());
    w.try_act(first, RELOAD);
    w.pass(RELOAD_GRACE_MS - 1);
    let duplicate = w.tab(&ann());
    assert!(w.act(duplicate, ACQUIRE).theirs().own);
    let next = w.next_page(first);
    let after = w.act(next, ACQUIRE).mine();
    assert_eq!((after.fence, after.expires_in_ms), (before.fence, TTL));
    assert_eq!(w.act(next, ACQUIRE).mine().token, after.token);
    refused(w.with_token(&ann(), "verify", &before.token.0), Code::LockLost);
}

#[test]
fn a_goodbye_that_comes_after_the_next_page_changes_nothing() {
    let mut w = World::new();
    let first = w.open(&ann(), ACQUIRE);
    let next = w.next_page(first);
    w.look(next).mine();
    assert_eq!(w.closed(first), Some((1000, "")));
    w[first].socket = None;
    w.act(first, CLOSE);
    assert_eq!(w.look(next).mine().expires_in_ms, TTL);
}

#[test]
fn a_page_that_names_itself_as_previous_keeps_its_socket_and_token() {
    let mut w = World::new();
    let tab = w.tab(&ann());
    let mine = w.act(tab, ACQUIRE).mine();
    w[tab].page.previous = Some(w[tab].page.id.clone());
    assert_eq!(w.look(tab).mine(), mine);
}

#[test]
fn a_stale_next_page_frees_the_lock_instead_of_inheriting_it() {
    let mut w = World::new();
    let first = w.tab(&ann());
    w[first].page.basis.version = Version::new(1);
    w.act(first, ACQUIRE);
    w.save(&ann(), 2);
    let next = w.next_page(first);
    let view = w.act(next, ACQUIRE);
    assert_eq!((view.refusal(), &view.lock), ("stale_version", &Lock::Free));
}

#[test]
fn the_next_page_inherits_the_place_and_the_request() {
    let mut w = World::new();
    w.lock(&ann());
    w.wait(&boss());
    let first = w.open(&bob(), ASK);
    w.wait(&cat());
    w.try_act(first, RELOAD);
    w.pass(RELOAD_GRACE_MS - 1);
    let next = w.next_page(first);
    let theirs = w.act(next, Act::Keep).theirs();
    assert_eq!((theirs.place, theirs.request), (Some(2), Request::Pending { handover_in_ms: None }));
    w.pass(PRESENCE_MS - 1);
    assert_eq!(w.line(), ["bob"]);
    w.pass(1);
    assert_eq!(w.line(), NOTHING);
}

#[test]
fn a_waiter_who_leaves_loses_the_place_at_once_or_after_five_seconds() {
    let mut w = World::new();
    w.lock(&ann());
    let (closing, reloading) = (w.open(&bob(), Act::Wait), w.open(&cat(), Act::Wait));
    w.try_act(closing, CLOSE);
    w.try_act(reloading, RELOAD);
    w.pass(RELOAD_GRACE_MS - 1);
    assert_eq!(w.line(), ["cat"]);
    w.pass(1);
    assert_eq!(w.line(), NOTHING);
}

#[test]
fn only_the_same_users_fresh_page_continues_from_a_crashed_one() {
    let mut w = World::new();
    let crashed = w.open(&ann(), ACQUIRE);
    w.disconnect(crashed);
    refused(w.acquire(&ann()), Code::Locked);
    let (other, own) = (w.tab(&bob()), w.tab(&ann()));
    w.act(other, ACQUIRE).theirs();
    w.act(own, REACQUIRE).theirs();
    assert_eq!(w.act(own, ACQUIRE).mine().fence.0, 1);
}

#[test]
fn a_viewer_only_looks_and_a_holder_who_becomes_one_loses_the_lock() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.swap_ticket(tab, ann().role(Role::Viewer));
    for act in [ACQUIRE, Act::Wait, ASK, TAKE_OVER, Act::Keep] {
        let view = w.act(tab, act);
        assert_eq!((view.refusal(), &view.lock, view.may_edit), ("forbidden", &Lock::Free, false));
    }
    for act in [Act::Look, Act::Release] {
        assert_eq!(w.act(tab, act).refusal(), "");
    }
}

#[test]
fn an_editor_locks_and_is_offered_locks() {
    let mut w = World::new();
    let [first, second] = [ann(), bob()].map(|who| w.open(&who.role(Role::Editor), ACQUIRE));
    w.act(first, Act::Release);
    assert!(w.pushed(second).may_edit);
    assert_eq!(w.holder(), "bob");
}

#[test]
fn a_wrong_page_is_refused_with_the_field_at_fault() {
    type Spoil = fn(&mut Page);
    let cases: [(&str, Spoil); 10] = [
        ("resource", |page| page.resource.clear()),
        ("resource", |page| page.resource = "d".repeat(RESOURCE_BYTES + 1)),
        ("scope", |page| page.resource = "other".into()),
        ("page id", |page| page.id.clear()),
        ("page id", |page| page.id = "p".repeat(65)),
        ("sid", |page| page.policy = Policy::Session),
        ("ttl_ms", |page| page.ttl_ms = TTL_MIN_MS - 1),
        ("ttl_ms", |page| page.ttl_ms = u64::MAX),
        ("handover_after_ms", |page| page.handover_after_ms = Some(TTL_MAX_MS + 1)),
        ("mark", |page| page.basis.mark = Some("m".repeat(17))),
    ];
    let mut w = World::new();
    for (field, spoil) in cases {
        let tab = w.poller(&ann().scope(&["d*"]));
        spoil(&mut w[tab].page);
        let Some(Frame::Refused(refusal)) = w.try_act(tab, ACQUIRE) else { panic!("{field} passed") };
        assert!(refusal.detail.contains(field), "{refusal:?}");
    }
    assert_eq!(w.keys(""), NOTHING);
    let tab = w.poller(&ann());
    w[tab].page.id = "p".repeat(64);
    w.act(tab, ACQUIRE).mine();
}

#[test]
fn a_message_numbered_zero_or_whose_ticket_has_just_run_out_is_refused() {
    let mut w = World::new();
    w.pass(SECOND);
    for (seq, who, code) in [(0, ann(), Code::InvalidRequest), (1, ann().lasting(0), Code::TicketExpired)] {
        let message = crate::page::Message { seq, ticket: None, body: Body::WatchAll };
        refused(w.service.run(w.now, |tx| tx.http_message(&who, message)), code);
    }
}

#[test]
fn a_straggler_over_http_takes_no_lock_once_the_socket_has_said_more() {
    let mut w = World::new();
    let tab = w.tab(&ann());
    w[tab].seq = 4;
    w.act(tab, Act::Look);
    let socket = w[tab].socket.take();
    w[tab].seq = 3;
    assert_eq!(w.act(tab, ACQUIRE).lock, Lock::Free);
    (w[tab].socket, w[tab].seq) = (socket, 5);
    w.act(tab, ACQUIRE).mine();
}
