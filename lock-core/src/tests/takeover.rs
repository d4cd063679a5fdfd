//! Taking a lock without consent.

use super::support::*;
use crate::page::Displaced;

fn take_over(w: &mut World, who: &Ticket) -> Outcome<Value> {
    w.on_doc(who, "takeover", json!({"reason": "urgent"}))
}

fn by_boss() -> Displaced {
    Displaced { cause: Cause::TakenOver, by: user("boss"), reason: Some("urgent".into()) }
}

#[test]
fn taking_another_users_lock_needs_the_claim_or_an_administrator() {
    let mut w = World::new();
    w.lock(&ann());
    refused(take_over(&mut w, &bob()), Code::Forbidden);
    assert_eq!(w.line(), NOTHING);
    has(&take_over(&mut w, &boss()).unwrap(), json!({"fence": 3, "expires_in_ms": TTL}));
    let logged = json!({"event": "lock.taken_over", "by": user("boss"), "reason": "urgent", "fence": 1});
    has(&json!(w.service.said.log[1]), logged);
    take_over(&mut w, &admin()).unwrap();
    assert_eq!(w.holder(), "root");
}

#[test]
fn a_takeover_goes_before_the_line_and_leaves_it_in_order() {
    let mut w = World::new();
    w.lock(&ann());
    for who in [bob(), boss(), cat()] {
        w.wait(&who);
    }
    take_over(&mut w, &boss()).unwrap();
    assert_eq!(w.holder(), "boss");
    assert_eq!(w.line(), ["bob", "cat"]);
}

#[test]
fn a_page_in_touch_may_save_before_it_hands_over() {
    for open in [World::tab, World::poller] {
        let mut w = World::new();
        let holder = open(&mut w, &ann());
        let token = w.act(holder, ACQUIRE).mine().token;
        for _ in 0..2 {
            let pending = refused(take_over(&mut w, &boss()), Code::HandoverPending);
            has(&pending, json!({"retry_after_ms": 250, "place": 1}));
            w.pass(SECOND);
        }
        let handover = w.act(holder, Act::Typing).mine().handover.unwrap();
        assert_eq!((handover.why, handover.within_ms), (by_boss(), SAVE_CHANCE_MS - 2 * SECOND));
        w.on_doc(&ann(), "verify", json!({"token": token, "hold_ms": 0})).unwrap();
        assert_eq!(w.act(holder, Act::HandOver).displaced, Some(by_boss()));
        assert_eq!(take_over(&mut w, &boss()).unwrap()["fence"], 3);
    }
}

#[test]
fn a_page_that_does_not_answer_loses_the_lock_after_its_chance_to_save() {
    let mut w = World::new();
    let (holder, taker) = (w.open(&ann(), ACQUIRE), w.tab(&boss()));
    let view = w.act(taker, Act::TakeOver { reason: Some("urgent".into()) });
    assert_eq!(view.theirs().request, Request::Saving);
    assert_eq!(w.act(taker, TAKE_OVER).refusal(), "");
    w.pass(SAVE_CHANCE_MS - 1);
    assert_eq!(w.pushed(holder).mine().handover.unwrap().why, by_boss());
    w.pass(1);
    assert_eq!(w.pushed(holder).displaced, Some(by_boss()));
    assert!(w.pushed(taker).mine().offered);
}

#[test]
fn a_page_that_is_out_of_touch_loses_the_lock_at_once_and_learns_why_later() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    w.disconnect(holder);
    take_over(&mut w, &boss()).unwrap();
    w.pass(NOTICE_MS - 1);
    w.connect(holder).unwrap();
    assert_eq!(w.look(holder).displaced, Some(by_boss()));
    w.pass(1);
    assert_eq!(w.look(holder).displaced, None);
    assert_eq!(w.keys("record/"), NOTHING);
}

#[test]
fn a_pending_takeover_refuses_other_takeovers_requests_and_operations() {
    let mut w = World::new();
    let holder = w.tab(&ann());
    let token = w.act(holder, ACQUIRE).mine().token;
    w.wait(&admin());
    take_over(&mut w, &boss()).unwrap_err();
    assert_eq!(refused(take_over(&mut w, &admin()), Code::HandoverPending)["retry_after_ms"], Value::Null);
    refused(w.on_doc(&bob(), "ask", json!({})), Code::HandoverPending);
    refused(w.with_token(&ann(), "operations/start", &token.0), Code::HandoverPending);
    assert_eq!(w.line(), ["boss", "root"]);
}

#[test]
fn a_takeover_is_called_off_when_the_taker_leaves() {
    let mut w = World::new();
    let (holder, taker) = (w.open(&ann(), ACQUIRE), w.open(&boss(), TAKE_OVER));
    w.try_act(taker, CLOSE);
    assert_eq!(w.pushed(holder).mine().handover, None);
    w.pass(SAVE_CHANCE_MS);
    assert_eq!(w.holder(), "ann");
}

#[test]
fn a_takeover_waits_for_a_save_that_is_under_way() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.with_token(&ann(), "verify", &token).unwrap();
    for _ in 0..2 {
        refused(take_over(&mut w, &boss()), Code::HandoverPending);
    }
    w.on_doc(&ann(), "saved", json!({"token": token, "version": 2})).unwrap();
    refused(w.on_doc(&boss(), "takeover", json!({"version": 1})), Code::StaleVersion);
    take_over(&mut w, &boss()).unwrap();
}

#[test]
fn a_user_continues_in_another_tab_with_no_claim_even_at_the_limit_of_locks() {
    let mut w = World::new();
    w.plant("held/ann", &(LOCKS_PER_USER - 1).to_string());
    let (first, second) = (w.open(&ann(), ACQUIRE), w.tab(&ann()));
    assert!(w.act(second, ACQUIRE).theirs().own);
    w.act(second, TAKE_OVER);
    assert_eq!(w.act(first, Act::HandOver).displaced.unwrap().cause, Cause::Moved);
    w.pushed(second).mine();
}

#[test]
fn a_user_at_the_limit_of_locks_takes_nobody_elses() {
    let mut w = World::new();
    w.plant("held/boss", &LOCKS_PER_USER.to_string());
    w.lock(&ann());
    refused(take_over(&mut w, &boss()), Code::TooManyLocks);
    assert_eq!(w.holder(), "ann");
}

#[test]
fn a_users_own_last_save_is_no_ground_to_jump_the_line() {
    for (who, line) in [(ann(), ["bob", "ann"]), (boss(), ["boss", "bob"])] {
        let mut w = World::new();
        let token = w.lock(&who);
        w.with_token(&who, "verify", &token).unwrap();
        w.release(&who, &token);
        w.wait(&bob());
        refused(take_over(&mut w, &who), Code::HandoverPending);
        assert_eq!(w.line(), line);
    }
}

#[test]
fn a_full_line_has_room_for_one_takeover() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.with_token(&ann(), "verify", &token).unwrap();
    w.fill_line(QUEUE_LENGTH);
    for _ in 0..2 {
        refused(take_over(&mut w, &boss()), Code::HandoverPending);
    }
    refused(take_over(&mut w, &admin()), Code::QueueFull);
}

#[test]
fn the_holders_last_save_does_not_call_a_takeover_off() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    refused(w.on_doc(&boss(), "takeover", json!({"version": 1})), Code::HandoverPending);
    w.save(&ann(), 2);
    assert!(w.pushed(holder).mine().handover.is_some());
    w.pass(SAVE_CHANCE_MS);
    assert_eq!(w.pushed(holder).lock, Lock::Free);
}
