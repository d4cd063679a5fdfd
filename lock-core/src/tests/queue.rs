//! Waiting in line, and who gets a free lock.

use super::support::*;
use crate::Version;

#[test]
fn the_first_in_line_is_offered_the_lock_and_nobody_jumps_the_line() {
    let mut w = World::new();
    let token = w.lock(&ann());
    assert_eq!([w.wait(&bob()), w.wait(&cat()), w.wait(&bob())], [1, 2, 1]);
    w.release(&ann(), &token);
    w.service.restart();
    assert_eq!(refused(w.acquire(&ann()), Code::Locked)["place"], Value::Null);
    has(&refused(w.acquire(&cat()), Code::Locked), json!({"holder": user("bob"), "place": 1}));
    has(&w.acquire(&bob()).unwrap(), json!({"fence": 3, "expires_in_ms": TTL}));
    refused(w.acquire(&bob()), Code::Locked);
}

#[test]
fn each_login_of_a_user_has_its_own_place() {
    let mut w = World::new();
    w.lock(&ann());
    assert_eq!([w.wait(&bob().login("a")), w.wait(&bob().login("b"))], [1, 2]);
    let tab = w.tab(&bob().login("a"));
    assert_eq!(w.act(tab, Act::Wait).theirs().place, Some(3));
}

#[test]
fn a_caller_keeps_a_place_for_the_presence_time_from_each_acquire() {
    let mut w = World::new();
    w.lock(&ann());
    w.on_doc(&bob(), "acquire", json!({"wait": true, "ttl_ms": SECOND})).unwrap_err();
    w.pass(2 * SECOND);
    assert_eq!(refused(w.acquire(&bob()), Code::Locked)["place"], 1);
    w.pass(PRESENCE_MS - 1);
    assert_eq!(w.line(), ["bob"]);
    w.pass(1);
    assert_eq!(w.line(), NOTHING);
}

#[test]
fn an_offer_that_is_not_collected_goes_to_the_next() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.wait(&bob());
    w.pass(5 * SECOND);
    let next = w.open(&cat(), Act::Wait);
    w.release(&ann(), &token);
    w.pass(10 * SECOND - 1);
    assert_eq!(w.pushed(next).theirs().holder, user("bob"));
    w.pass(1);
    assert!(w.pushed(next).mine().offered);
}

#[test]
fn leave_queue_gives_up_a_place_or_an_offer_but_no_lock() {
    let mut w = World::new();
    let token = w.lock(&ann());
    for who in [bob(), cat(), boss()] {
        w.wait(&who);
    }
    let leave = |w: &mut World, who| w.on_doc(&who, "leave-queue", json!({})).unwrap();
    leave(&mut w, ann());
    leave(&mut w, cat());
    assert_eq!(w.line(), ["bob", "boss"]);
    w.release(&ann(), &token);
    leave(&mut w, cat());
    assert_eq!(w.holder(), "bob");
    leave(&mut w, bob());
    assert_eq!(w.holder(), "boss");
}

#[test]
fn a_full_line_refuses_newcomers_only() {
    let mut w = World::new();
    w.lock(&ann());
    w.fill_line(QUEUE_LENGTH - 1);
    assert_eq!(w.wait(&cat()), 100);
    refused(w.on_doc(&boss(), "acquire", json!({"wait": true})), Code::QueueFull);
    assert_eq!(w.wait(&cat()), 100);
}

#[test]
fn a_waiter_whose_form_is_stale_at_its_turn_is_passed_over() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.on_doc(&bob(), "acquire", json!({"wait": true, "version": 1})).unwrap_err();
    w.on_doc(&cat(), "acquire", json!({"wait": true, "version": 2})).unwrap_err();
    w.save(&ann(), 2);
    assert_eq!(w.line(), ["bob", "cat"]);
    w.release(&ann(), &token);
    assert_eq!(w.holder(), "cat");
    assert_eq!(w.line(), NOTHING);
}

#[test]
fn a_stale_waiter_who_reloads_before_its_turn_keeps_the_place() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let stale = w.tab(&bob());
    w[stale].page.basis.version = Version::new(1);
    w.act(stale, Act::Wait);
    w.wait(&cat());
    w.save(&ann(), 2);
    let reloaded = w.next_page(stale);
    w[reloaded].page.basis.version = Version::new(2);
    w.act(reloaded, ACQUIRE);
    w.release(&ann(), &token);
    assert!(w.pushed(reloaded).mine().offered);
}

#[test]
fn a_page_keeps_its_place_by_pings_and_loses_it_after_the_presence_time() {
    for (ttl_ms, presence_ms) in [(TTL, PRESENCE_MS), (6 * SECOND, 6 * SECOND)] {
        let mut w = World::new();
        w.lock(&ann());
        let tab = w.tab(&bob());
        w[tab].page.ttl_ms = ttl_ms;
        w.act(tab, Act::Wait);
        w.pass_pinging(&[tab], presence_ms / 3, 5);
        w.pass(presence_ms - 1);
        assert_eq!(w.line(), ["bob"]);
        w.pass(1);
        assert_eq!(w.pushed(tab).theirs().place, None);
    }
}

#[test]
fn a_polling_waiter_is_stored_again_only_after_half_the_presence_time() {
    let mut w = World::new();
    w.lock(&ann());
    let tab = w.poller(&bob());
    w.act(tab, Act::Wait);
    w.pass(PRESENCE_MS / 2 - 1);
    assert_eq!(w.cost(|w| w.act(tab, REACQUIRE)).1, 0);
    w.pass(1);
    w.look(tab);
    w.pass(PRESENCE_MS - 1);
    assert_eq!(w.line(), ["bob"]);
    w.pass(1);
    assert_eq!(w.line(), NOTHING);
}

#[test]
fn after_a_restart_a_waiting_page_has_twice_the_presence_time_to_come_back() {
    let mut w = World::new();
    w.lock(&ann());
    let tabs = [w.open(&bob(), Act::Wait), w.open(&cat(), Act::Wait)];
    w.service.restart();
    w.info();
    w.pass(2 * PRESENCE_MS - 1);
    w.connect(tabs[1]).unwrap();
    assert_eq!(w.look(tabs[1]).theirs().place, Some(2));
    w.pass(1);
    assert_eq!(w.line(), ["cat"]);
}

#[test]
fn an_offer_lasts_the_presence_time_from_the_last_sign_of_life_until_keep() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let tab = w.open(&bob(), Act::Wait);
    w.pass_pinging(&[tab], 5 * SECOND, 1);
    w.pass(SECOND);
    w.release(&ann(), &token);
    let offer = w.pushed(tab).mine();
    assert_eq!((offer.offered, offer.expires_in_ms), (true, PRESENCE_MS - SECOND));
    w.ping(tab);
    assert_eq!(w.act(tab, Act::StopWaiting).mine().expires_in_ms, PRESENCE_MS);
    let kept = w.act(tab, Act::Keep).mine();
    assert_eq!((kept.offered, kept.expires_in_ms, kept.token), (false, TTL, offer.token));
}

#[test]
fn the_line_comes_before_blocked_pages_and_those_go_longest_connected_first() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let (reconnected, oldest) = (w.open(&bob(), ACQUIRE), w.open(&cat(), ACQUIRE));
    w.pass(SECOND);
    w.connect(reconnected).unwrap();
    w.act(reconnected, REACQUIRE);
    let waiter = w.open(&boss(), Act::Wait);
    w.service.hibernate();
    w.release(&ann(), &token);
    for tab in [waiter, oldest, reconnected] {
        assert!(w.pushed(tab).mine().offered);
        w.act(tab, Act::Release);
    }
    assert_eq!(w.holder(), "");
}

#[test]
fn a_page_that_stops_waiting_is_still_blocked_and_so_still_offered_the_lock() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let tab = w.open(&bob(), Act::Wait);
    assert_eq!(w.act(tab, Act::StopWaiting).theirs().waiting, 0);
    w.pass_pinging(&[tab], 5 * SECOND, 4);
    w.pass(PRESENCE_MS - 1);
    w.release(&ann(), &token);
    assert_eq!(w.pushed(tab).mine().expires_in_ms, 1);
}

#[test]
fn no_offer_goes_to_a_page_that_does_not_want_it_or_cannot_use_it() {
    let spoilers: [fn(&mut World, Tab); 7] = [
        |w, tab| drop(w.look(tab)),
        |w, tab| drop(w.act(tab, Act::Release)),
        |w, tab| w.disconnect(tab),
        |w, _| w.skip(PRESENCE_MS),
        |w, _| w.save(&cat(), 2),
        |w, tab| {
            w.swap_ticket(tab, bob().role(Role::Viewer));
            w.act(tab, ACQUIRE);
        },
        |w, tab| {
            w.swap_ticket(tab, bob().lasting(SECOND));
            w.act(tab, ACQUIRE);
            w.skip(SECOND);
        },
    ];
    for (case, spoil) in spoilers.into_iter().enumerate() {
        let mut w = World::new();
        let token = w.lock(&ann());
        let tab = w.tab(&bob());
        w[tab].page.basis.version = Version::new(1);
        w.act(tab, ACQUIRE);
        spoil(&mut w, tab);
        w.release(&ann(), &token);
        assert_eq!(w.events(), ["lock.acquired ann", "lock.released ann"], "case {case}");
    }
}

#[test]
fn a_page_that_has_held_the_lock_is_not_offered_it_again() {
    let mut w = World::new();
    let first = w.open(&ann(), ACQUIRE);
    w.open(&bob(), ACQUIRE);
    w.force_unlock();
    assert_eq!(w.holder(), "bob");
    w.force_unlock();
    assert_eq!(w.pushed(first).lock, Lock::Free);
}

#[test]
fn a_blocked_pages_own_look_or_goodbye_wins_it_no_lock_that_has_just_run_out() {
    for act in [Act::Look, RELOAD] {
        let mut w = World::new();
        w.lock_with(&ann(), json!({"ttl_ms": SECOND}));
        let tab = w.open(&bob(), ACQUIRE);
        w.skip(SECOND);
        w.try_act(tab, act);
        assert_eq!(w.events(), ["lock.acquired ann", "lock.expired ann"]);
    }
}

#[test]
fn a_page_that_was_silent_when_the_lock_came_free_is_not_offered_it_by_a_later_look() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let tab = w.open(&bob(), ACQUIRE);
    w.pass(PRESENCE_MS);
    w.release(&ann(), &token);
    w.ping(tab);
    w.status();
    assert_eq!(w.holder(), "");
}

#[test]
fn wait_ask_and_take_over_just_take_a_free_lock() {
    for act in [Act::Wait, ASK, TAKE_OVER] {
        let mut w = World::new();
        let tab = w.tab(&ann());
        let mine = w.act(tab, act).mine();
        assert_eq!((mine.offered, mine.waiting.count), (false, 0));
    }
}
