//! Asking for a lock.

use super::support::*;
use crate::page::{Asked, Displaced};

const PATIENCE: Millis = 10 * SECOND;

/// Ann's page holds the lock, and Bob's has asked for it.
fn asked() -> (World, Tab, Tab) {
    let mut w = World::new();
    let holder = w.tab(&ann());
    w[holder].page.handover_after_ms = Some(PATIENCE);
    w.act(holder, ACQUIRE);
    let asker = w.open(&bob(), Act::Ask { message: Some(" please ".into()) });
    (w, holder, asker)
}

fn by_bob(cause: Cause) -> Displaced {
    Displaced { cause, by: user("bob"), reason: Some("please".into()) }
}

#[test]
fn the_holder_sees_who_asks_and_hands_over() {
    let (mut w, holder, asker) = asked();
    let request = Asked { by: user("bob"), message: Some("please".into()), handover_in_ms: Some(PATIENCE) };
    assert_eq!(w.pushed(holder).mine().asked, Some(request));
    w.pass(SECOND);
    assert_eq!(w.look(asker).theirs().request, Request::Pending { handover_in_ms: Some(9 * SECOND) });
    assert_eq!(w.act(holder, Act::HandOver).displaced, Some(by_bob(Cause::HandedOver)));
    assert_eq!(w.pushed(asker).mine().asked, None);
    assert_eq!(w.events(), ["lock.acquired ann", "lock.handed_over ann", "lock.acquired bob"]);
}

#[test]
fn silence_hands_over_after_the_countdown_and_a_chance_to_save() {
    let (mut w, holder, asker) = asked();
    w.pass(PATIENCE - 1);
    assert_eq!(w.look(holder).mine().handover, None);
    w.ping(asker);
    w.pass(1);
    let handover = w.pushed(holder).mine().handover.unwrap();
    assert_eq!((handover.why, handover.within_ms), (by_bob(Cause::Unanswered), SAVE_CHANCE_MS));
    assert_eq!(w.pushed(asker).theirs().request, Request::Saving);
    w.pass(SAVE_CHANCE_MS - 1);
    assert_eq!(w.holder(), "ann");
    w.pass(1);
    assert_eq!(w.pushed(holder).displaced, Some(by_bob(Cause::Unanswered)));
    assert!(w.pushed(asker).mine().offered);
}

#[test]
fn typing_starts_the_countdown_again_even_during_the_chance_to_save() {
    for pause in [SECOND, PATIENCE + SECOND] {
        let (mut w, holder, asker) = asked();
        w.pass(pause);
        let mine = w.act(holder, Act::Typing).mine();
        assert_eq!((mine.handover, mine.asked.unwrap().handover_in_ms), (None, Some(PATIENCE)));
        assert_eq!(w.pushed(asker).theirs().request, Request::Pending { handover_in_ms: Some(PATIENCE) });
    }
}

#[test]
fn a_handover_is_called_off_when_the_asker_withdraws() {
    let (mut w, holder, asker) = asked();
    w.pass(PATIENCE);
    w.act(asker, Act::StopWaiting);
    let mine = w.pushed(holder).mine();
    assert_eq!((mine.handover, mine.asked), (None, None));
}

#[test]
fn only_the_holder_answers() {
    let (mut w, _, asker) = asked();
    w.pass(SECOND);
    for act in [Act::Keep, Act::Typing, Act::Decline, Act::HandOver] {
        assert_eq!(w.act(asker, act).theirs().request, Request::Pending { handover_in_ms: Some(9 * SECOND) });
    }
    assert_eq!(w.info()["expires_in_ms"], TTL - SECOND);
}

#[test]
fn a_declined_asker_keeps_the_place_and_may_ask_again_a_minute_after_the_refusal() {
    let (mut w, holder, asker) = asked();
    w.pass(SECOND);
    assert_eq!(w.act(holder, Act::Decline).mine().asked, None);
    let theirs = w.pushed(asker).theirs();
    assert_eq!((theirs.place, theirs.request), (Some(1), Request::Declined { again_in_ms: ASK_AGAIN_MS }));
    w.pass_pinging(&[holder, asker], 10 * SECOND, 5);
    w.pass(10 * SECOND - 1);
    assert_eq!(w.act(asker, ASK).refused.unwrap().detail, "Ask again in 1 s.");
    w.pass(1);
    assert_eq!(w.act(asker, ASK).refusal(), "");
}

#[test]
fn one_request_waits_at_a_time_and_each_asker_has_a_minute_of_their_own() {
    let mut w = World::new();
    w.lock(&ann());
    let ask = |w: &mut World, who| w.on_doc(&who, "ask", json!({}));
    assert_eq!(ask(&mut w, bob()).unwrap(), json!({"place": 1, "handover_in_ms": null}));
    refused(ask(&mut w, cat()), Code::AlreadyAsked);
    assert_eq!(w.line(), ["bob"]);
    w.pass(PRESENCE_MS);
    ask(&mut w, cat()).unwrap();
    assert_eq!(refused(ask(&mut w, bob()), Code::AskedTooSoon)["retry_after_ms"], ASK_AGAIN_MS - PRESENCE_MS);
}

#[test]
fn a_grant_remembers_only_those_who_asked_within_a_minute_each_once() {
    let mut w = World::new();
    let token = w.lock_with(&ann(), json!({"ttl_ms": HOUR}));
    for who in [bob(), cat()] {
        w.pass(ASK_AGAIN_MS);
        w.on_doc(&who, "ask", json!({})).unwrap();
        w.on_doc(&ann(), "answer", json!({"token": token, "hand_over": false})).unwrap();
    }
    let record: Value = serde_json::from_str(&w.service.memory.rows["record/doc"]).unwrap();
    assert_eq!(record["grant"]["askers"], json!([["cat", w.now]]));
}

#[test]
fn a_request_ends_with_the_grant_and_the_lock_goes_to_the_first_in_line() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    let (first, asker) = (w.open(&cat(), Act::Wait), w.open(&bob(), ASK));
    w.act(holder, Act::HandOver);
    assert_eq!(w.pushed(first).mine().asked, None);
    assert_eq!(w.pushed(asker).theirs().request, Request::None);
    assert_eq!(w.act(asker, ASK).refusal(), "");
}

#[test]
fn a_backend_learns_of_a_request_by_renew_and_answers_it() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let answer =
        |w: &mut World, who, yes| w.on_doc(&who, "answer", json!({"token": token, "hand_over": yes}));
    refused(answer(&mut w, ann(), true), Code::NotAsked);
    w.wait(&cat());
    assert_eq!(w.on_doc(&bob(), "ask", json!({"message": "now?"})).unwrap()["place"], 2);
    let renewed = w.with_token(&ann(), "renew", &token).unwrap();
    assert_eq!(renewed["asked"], json!({"by": user("bob"), "message": "now?", "handover_in_ms": null}));
    refused(answer(&mut w, bob(), true), Code::LockLost);
    assert_eq!(refused(w.acquire(&bob()), Code::Locked)["declined"], Value::Null);
    answer(&mut w, ann(), false).unwrap();
    assert_eq!(refused(w.acquire(&bob()), Code::Locked)["declined"], true);
    assert_eq!(refused(w.acquire(&cat()), Code::Locked)["declined"], Value::Null);
    w.on_doc(&boss(), "ask", json!({})).unwrap();
    answer(&mut w, ann(), true).unwrap();
    assert_eq!(w.holder(), "cat");
}

#[test]
fn a_backend_that_ignores_a_request_loses_the_lock_when_the_countdown_ends() {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"handover_after_ms": PATIENCE}));
    w.wait(&bob());
    w.pass(10 * SECOND);
    assert_eq!(w.on_doc(&bob(), "ask", json!({})).unwrap()["handover_in_ms"], PATIENCE);
    w.pass(PATIENCE - 1);
    assert_eq!(w.events(), ["lock.acquired ann"]);
    w.pass(1);
    assert_eq!(w.events(), ["lock.handed_over ann", "lock.acquired bob"]);
    refused(w.on_doc(&bob(), "ask", json!({})), Code::NotLocked);
}

#[test]
fn asking_needs_a_lock_a_fresh_form_and_a_short_message() {
    let mut w = World::new();
    refused(w.on_doc(&bob(), "ask", json!({})), Code::NotLocked);
    w.lock(&ann());
    w.save(&ann(), 2);
    refused(w.on_doc(&bob(), "ask", json!({"version": 1})), Code::StaleVersion);
    let (tab, long) = (w.tab(&boss()), Some("é".repeat(NOTE_CHARS + 1)));
    for act in [Act::Ask { message: long.clone() }, Act::TakeOver { reason: long }] {
        assert_eq!(w.act(tab, act).refusal(), "invalid_request");
    }
    assert_eq!(w.line(), NOTHING);
}

#[test]
fn asking_while_only_a_save_is_in_the_way_joins_the_line() {
    let mut w = World::new();
    let token = w.lock(&ann());
    w.with_token(&ann(), "verify", &token).unwrap();
    w.release(&ann(), &token);
    assert_eq!(w.on_doc(&bob(), "ask", json!({})).unwrap()["place"], 1);
    w.pass(HOLD_MS);
    assert_eq!(w.events().pop().unwrap(), "lock.acquired bob");
}
