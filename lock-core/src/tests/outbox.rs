//! Sending webhooks: order, retries and failures.

use super::support::*;
use crate::space::Failure;

const TIMEOUT: Millis = 10 * SECOND;

/// One event is waiting to be sent.
fn one_event() -> World {
    let mut w = World::with_webhook(&["lock.acquired"]);
    w.lock_with(&ann(), json!({"ttl_ms": DAY}));
    w
}

#[test]
fn only_subscribed_events_are_sent_after_their_transaction_and_through_a_restart() {
    let mut w = World::with_webhook(&["lock.forced"]);
    w.lock(&ann());
    w.force_unlock();
    assert_eq!(w.posts(), []);
    w.service.restart();
    let post = w.post();
    let at = "2027-01-15T08:00:00.000Z";
    let data = json!({
        "space": "acme", "seq": 2, "at": at, "event": "lock.forced", "resource": DOC,
        "user": user("ann"), "by": user("root"), "reason": "stuck", "fence": 1,
    });
    assert_eq!(body(&post), json!({"type": "lock.forced", "timestamp": at, "data": data}));
    w.receiver_answers(&post, 200);
    assert_eq!([w.keys("outbox/"), w.keys("send/")], [NOTHING; 2]);
}

#[test]
fn an_event_that_only_the_alarm_saw_names_its_space() {
    let mut w = World::with_webhook(&["lock.expired"]);
    w.lock(&ann());
    w.service.restart();
    w.pass(TTL);
    assert_eq!(body(&w.post())["data"]["space"], "acme");
}

#[test]
fn a_records_events_go_in_order_and_a_stuck_one_delays_no_other_record() {
    let mut w = World::with_webhook(&["lock.*"]);
    for who in [ann(), bob()] {
        let token = w.lock(&who);
        w.release(&who, &token);
    }
    let mut post = w.post();
    w.lock_with(&cat(), json!({"resource": "doc/"}));
    assert_eq!(body(&w.post())["data"]["seq"], 5);
    for seq in 2..=4 {
        w.receiver_answers(&post, if seq == 3 { 400 } else { 200 });
        post = w.posts().pop().expect("the next goes at once");
        assert_eq!(body(&post)["data"]["seq"], seq);
    }
}

#[test]
fn only_timeouts_overload_and_server_errors_are_retried() {
    let retried = |failure| {
        let mut w = one_event();
        let post = w.post();
        w.service.run(w.now, |tx| tx.posted(&post.receipt, Err(failure)));
        w.stats()["events_failed"] == 0
    };
    assert!(retried(Failure::NoAnswer("timeout".into())));
    assert_eq!([408, 425, 429, 500, 599].map(Failure::Status).map(retried), [true; 5]);
    assert_eq!([302, 400, 404, 410, 499].map(Failure::Status).map(retried), [false; 5]);
}

#[test]
fn pauses_double_up_to_ten_minutes_with_jitter_and_every_attempt_has_the_same_id() {
    let mut w = World::with_webhook(&["lock.acquired"]);
    let rules = w.service.webhook.as_mut().unwrap();
    (rules.attempts, rules.backoff_ms) = (24, 100 * SECOND);
    w.lock(&ann());
    let first = w.post();
    let (mut post, mut jitters) = (first.clone(), Vec::new());
    for seconds in [100, 200, 400].into_iter().chain([600; 20]) {
        w.receiver_answers(&post, 500);
        let due: Millis = w.keys("send/")[0].split('/').nth(1).unwrap().parse().unwrap();
        let pause = due - w.now;
        assert!((seconds * 1_000..seconds * 1_250).contains(&pause), "{pause} for {seconds} s");
        jitters.push(pause - seconds * 1_000);
        w.pass(pause - 1);
        assert_eq!(w.posts(), []);
        w.skip(1);
        post = w.post();
        assert_eq!((&post.id, &post.body), (&first.id, &first.body));
    }
    assert!(jitters.iter().any(|jitter| *jitter > MINUTE), "{jitters:?}");
    w.receiver_answers(&post, 500);
    has(&w.stats(), json!({"events_failed": 1, "deliveries_pending": 0}));
}

#[test]
fn an_attempt_whose_result_was_lost_is_made_again_after_its_timeout() {
    let mut w = one_event();
    let first = w.post();
    w.service.restart();
    w.pass(TIMEOUT + SECOND - 1);
    assert_eq!(w.posts(), []);
    w.pass(1);
    assert_eq!(w.posts()[0].id, first.id);
}

#[test]
fn an_overtaken_attempt_counts_only_if_it_succeeded() {
    for (status, pending) in [(400, 1), (200, 0)] {
        let mut w = one_event();
        let first = w.post();
        w.pass(TIMEOUT + SECOND);
        w.receiver_answers(&first, status);
        has(&w.stats(), json!({"deliveries_pending": pending, "events_failed": 0}));
    }
}

#[test]
fn a_result_that_comes_twice_does_not_settle_the_next_webhook() {
    let mut w = one_event();
    let first = w.post();
    w.receiver_answers(&first, 200);
    w.on_doc(&boss(), "takeover", json!({})).unwrap();
    w.receiver_answers(&first, 200);
    assert_eq!(w.stats()["deliveries_pending"], 1);
}

#[test]
fn an_event_that_has_waited_a_day_is_not_retried() {
    for (age, failed) in [(DAY - 1, 0), (DAY, 1)] {
        let mut w = one_event();
        let post = w.post();
        w.now = START + age;
        w.receiver_answers(&post, 500);
        assert_eq!(w.stats()["events_failed"], failed);
    }
}

#[test]
fn failed_events_in_scope_are_sent_again_on_request_with_all_their_attempts() {
    let mut w = one_event();
    let first = w.post();
    w.receiver_answers(&first, 404);
    assert_eq!(w.call(&admin().scope(&["a"]), "retry-events", json!({})).unwrap()["events"], 0);
    assert_eq!(w.call(&admin(), "retry-events", json!({})).unwrap()["events"], 1);
    for failed in [0, 0, 1] {
        let post = w.post();
        assert_eq!(post.id, first.id);
        w.receiver_answers(&post, 500);
        assert_eq!(w.stats()["events_failed"], failed);
        w.pass(3 * SECOND);
    }
}

#[test]
fn webhooks_in_flight_are_bounded_and_each_result_makes_room_for_one() {
    let mut w = World::with_webhook(&["lock.acquired"]);
    w.lock_with(&ann(), json!({"resources": (0..258).collect::<Vec<_>>()}));
    w.pass(50);
    let posts = w.posts();
    assert_eq!((posts.len(), w.alarm_in()), (256, Some(TIMEOUT)));
    w.receiver_answers(&posts[0], 200);
    assert_eq!(w.posts().len(), 1);
}

#[test]
fn a_retry_keeps_its_own_time_through_a_restart() {
    let mut w = one_event();
    let post = w.post();
    w.receiver_answers(&post, 500);
    w.service.restart();
    w.service.ring(w.now);
    assert!(w.alarm_in().is_some_and(|ms| (SECOND..=1_250).contains(&ms)), "{:?}", w.alarm_in());
}

#[test]
fn failed_events_in_scope_are_found_behind_a_thousand_others() {
    let mut w = one_event();
    let post = w.post();
    w.receiver_answers(&post, 404);
    let other = w.service.memory.rows[w.keys("failed/")[0]].replacen(DOC, "other", 1);
    for number in 0..1_000 {
        w.plant(&format!("failed/00000000000001/{number}"), &other);
    }
    assert_eq!(w.call(&admin().scope(&[DOC]), "retry-events", json!({})).unwrap()["events"], 1);
}
