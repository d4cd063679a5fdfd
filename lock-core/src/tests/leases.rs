//! Heartbeats, lost sockets and restarts.

use super::support::*;

/// The lock lasts exactly this much longer.
#[track_caller]
fn ends_in(w: &mut World, ms: Millis) {
    w.pass(ms - 1);
    assert_eq!(w.holder(), "ann");
    w.pass(1);
    assert_eq!(w.holder(), "");
}

#[test]
fn heartbeats_keep_a_lock_through_hibernation_and_write_nothing() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    let (_, written) = w.cost(|w| {
        for _ in 0..10 {
            w.pass_pinging(&[tab], TTL / 2, 1);
            w.service.hibernate();
            assert_eq!(refused(w.acquire(&bob()), Code::Locked)["expires_in_ms"], TTL);
        }
    });
    assert_eq!(written, 0);
    ends_in(&mut w, TTL);
}

#[test]
fn a_heartbeat_does_not_bring_back_a_lock_whose_end_was_seen() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    ends_in(&mut w, TTL);
    w.ping(tab);
    assert_eq!(w.act(tab, Act::Keep).lock, Lock::Free);
}

#[test]
fn a_socket_that_closes_with_no_goodbye_keeps_what_its_heartbeats_earned() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.pass_pinging(&[tab], TTL / 2, 3);
    w.pass(10 * SECOND);
    w.disconnect(tab);
    w.service.restart();
    ends_in(&mut w, TTL - 10 * SECOND);
    assert_eq!(w.last_event()["event"], "lock.expired");
}

#[test]
fn another_pages_socket_closing_leaves_the_holders_heartbeats_alone() {
    let mut w = World::new();
    let (holder, other) = (w.open(&ann(), ACQUIRE), w.open(&bob(), Act::Look));
    w.disconnect(other);
    w.pass_pinging(&[holder], TTL / 2, 4);
    ends_in(&mut w, TTL);
}

#[test]
fn heartbeats_count_only_until_the_ticket_ends() {
    let mut w = World::new();
    let tab = w.open(&ann().lasting(40 * SECOND), ACQUIRE);
    w.pass_pinging(&[tab], 30 * SECOND, 3);
    ends_in(&mut w, 10 * SECOND);
}

#[test]
fn a_new_ticket_in_time_carries_the_lock_on() {
    let mut w = World::new();
    let tab = w.open(&ann().lasting(40 * SECOND), ACQUIRE);
    w.pass_pinging(&[tab], 30 * SECOND, 1);
    w.swap_ticket(tab, ann());
    w.pass_pinging(&[tab], 30 * SECOND, 5);
    ends_in(&mut w, TTL);
}

#[test]
fn a_restart_gives_a_vanished_socket_one_more_lease_once() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.pass_pinging(&[tab], TTL / 2, 5);
    w.service.restart();
    assert_eq!(w.info()["expires_in_ms"], TTL);
    w.pass(SECOND);
    w.service.restart();
    ends_in(&mut w, TTL - SECOND);
}

#[test]
fn a_restart_gives_nothing_to_a_lock_that_has_no_socket() {
    let mut w = World::new();
    let tab = w.poller(&ann());
    w.act(tab, ACQUIRE);
    w.pass(SECOND);
    w.service.restart();
    ends_in(&mut w, TTL - SECOND);
}

#[test]
fn a_holder_that_reconnects_after_a_restart_has_the_same_grant() {
    let mut w = World::new();
    let tab = w.tab(&ann());
    let before = w.act(tab, ACQUIRE).mine();
    w.pass_pinging(&[tab], TTL / 2, 5);
    w.service.restart();
    w.connect(tab).unwrap();
    assert_eq!(w.act(tab, Act::Keep).mine(), before);
    w.pass_pinging(&[tab], TTL / 2, 5);
    ends_in(&mut w, TTL);
}

#[test]
fn a_new_socket_keeps_what_the_old_one_earned_and_look_renews_nothing() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.pass_pinging(&[tab], TTL / 2, 3);
    w.pass(10 * SECOND);
    w.connect(tab).unwrap();
    assert_eq!(w.look(tab).mine().expires_in_ms, TTL - 10 * SECOND);
    ends_in(&mut w, TTL - 10 * SECOND);
}

#[test]
fn over_http_keep_renews_and_look_writes_nothing() {
    let mut w = World::new();
    let tab = w.poller(&ann());
    w[tab].page.ttl_ms = 8 * SECOND;
    w.act(tab, ACQUIRE);
    w.pass(4 * SECOND);
    assert_eq!(w.act(tab, Act::Keep).mine().expires_in_ms, 8 * SECOND);
    w.pass(SECOND);
    assert_eq!(w.cost(|w| w.look(tab)).1, 0);
    ends_in(&mut w, 7 * SECOND);
}

#[test]
fn keep_on_the_holders_socket_is_a_heartbeat_that_writes_nothing() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.pass_pinging(&[tab], SECOND, 1);
    w.pass(TTL / 2);
    let (_, written) = w.cost(|w| assert_eq!(w.act(tab, Act::Keep).mine().expires_in_ms, TTL));
    assert_eq!(written, 0);
    w.service.hibernate();
    ends_in(&mut w, TTL);
}
