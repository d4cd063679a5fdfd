//! An operation's way back.

use super::support::*;

/// Ann has done three steps, of which the first and the last ask for compensation.
fn three_steps() -> (World, String, String) {
    let mut w = World::with_webhook(&[]);
    let (token, id) = w.start(&ann(), json!({}));
    for (step, compensate) in [(1, true), (2, false), (3, true)] {
        w.step(&ann(), &token, step, compensate);
    }
    w.events();
    (w, token, id)
}

/// The compensation of step 3 has failed for good.
fn needing_attention() -> (World, String) {
    let (mut w, _, id) = three_steps();
    w.force_unlock();
    let post = w.post();
    w.receiver_answers(&post, 422);
    (w, id)
}

fn attend(w: &mut World, call: &str, id: &str) -> Outcome<Value> {
    w.call(&admin(), &format!("operations/{call}"), json!({"operation": id, "reason": "checked"}))
}

#[test]
fn a_step_that_asks_for_compensation_needs_a_webhook() {
    let mut w = World::new();
    let (token, id) = w.start(&ann(), json!({}));
    let begin = json!({"token": token, "step": 1, "compensate": true});
    refused(w.on_doc(&ann(), "operations/begin-step", begin), Code::NoWebhook);
    assert_eq!(w.steps(&id), json!([]));
}

#[test]
fn cancelling_with_nothing_to_undo_frees_the_record_at_once() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({}));
    let cancelled = w.on_doc(&ann(), "operations/cancel", json!({"token": token, "reason": "no"})).unwrap();
    has(&cancelled["operation"], json!({"status": "compensated", "reason": "no"}));
    assert_eq!(w.status()["status"], "idle");
    w.start(&bob(), json!({}));
}

#[test]
fn steps_are_undone_one_at_a_time_last_first_and_then_the_line_is_served() {
    let (mut w, token, id) = three_steps();
    w.wait(&bob());
    let cancelled = w.with_token(&ann(), "operations/cancel", &token).unwrap();
    assert_eq!(cancelled["operation"]["status"], "compensating");
    assert_eq!(w.posts(), []);
    for step in [3, 1] {
        refused(w.acquire(&ann()), Code::Locked);
        refused(w.on_doc(&ann(), "takeover", json!({})), Code::OperationInProgress);
        assert_eq!(w.steps(&id)[step - 1]["delivery"]["state"], "pending");
        let post = w.post();
        assert_eq!(body(&post)["type"], "step.compensate");
        has(&body(&post)["data"], json!({"space": "acme", "resource": DOC, "operation": id}));
        assert_eq!(body(&post)["data"]["step"]["marker"], format!("{id}.{step}"));
        w.receiver_answers(&post, 200);
        let delivery = json!({"id": post.id, "state": "delivered", "attempts": 1, "last_error": null});
        assert_eq!(w.steps(&id)[step - 1]["delivery"], delivery);
    }
    assert_eq!(each(&w.steps(&id), "state"), ["compensated", "done", "compensated"]);
    assert_eq!(w.events()[4..], ["operation.compensated ann", "lock.acquired bob"]);
}

#[test]
fn a_step_that_is_only_begun_is_undone_too() {
    for compensate in [true, false] {
        let (mut w, token, _) = three_steps();
        let begin = json!({"token": token, "step": 4, "compensate": compensate, "data": "card"});
        let marker = w.on_doc(&ann(), "operations/begin-step", begin).unwrap()["marker"].clone();
        w.force_unlock();
        let post = w.post();
        assert_eq!(body(&post)["data"]["step"]["data"] == "card", compensate);
        w.receiver_answers(&post, 200);
        assert_eq!(w.status()["operation"]["open_marker"], if compensate { Value::Null } else { marker });
    }
}

#[test]
fn an_operation_waits_for_its_owner_from_the_end_of_the_lease_however_late_that_is_seen() {
    let (mut w, ..) = three_steps();
    w.skip(TTL + RESUME_MS - 1);
    assert_eq!(w.status()["status"], "in_progress");
    w.skip(1);
    has(
        &w.status()["operation"],
        json!({"status": "compensating", "reason": "Its owner did not come back."}),
    );
}

#[test]
fn an_abandoned_operation_is_undone_by_the_alarm_alone() {
    let mut w = World::new();
    w.start(&ann(), json!({"resume_ms": 7_000}));
    w.service.restart();
    w.pass(TTL + 6_999);
    assert_eq!(w.events().pop().unwrap(), "lock.expired ann");
    w.pass(1);
    assert_eq!(w.events(), ["operation.cancelled ann", "operation.compensated ann"]);
}

#[test]
fn an_owner_who_comes_back_stops_the_countdown() {
    let (mut w, token, _) = three_steps();
    w.release(&ann(), &token);
    w.pass(RESUME_MS - 1);
    w.lock(&ann());
    w.pass(SECOND);
    assert_eq!(w.status()["status"], "in_progress");
}

#[test]
fn force_unlock_and_forget_undo_an_operation_once() {
    for (path, request) in [("force-unlock", json!({"reason": "stuck"})), ("forget", json!({}))] {
        let (mut w, _, id) = three_steps();
        for _ in 0..2 {
            w.on_doc(&admin(), path, request.clone()).unwrap();
        }
        has(&json!(w.service.said.log[1]), json!({"event": "operation.cancelled", "by": user("root")}));
        has(&w.stats(), json!({"operations_compensating": 1, "deliveries_pending": 1}));
        for _ in 0..2 {
            let post = w.post();
            w.receiver_answers(&post, 200);
        }
        has(&w.status()["operation"], json!({"id": id, "status": "compensated"}));
    }
}

#[test]
fn a_failed_attempt_shows_in_the_steps_log_and_is_retried_however_old() {
    let (mut w, _, id) = three_steps();
    w.force_unlock();
    w.skip(2 * DAY);
    let post = w.post();
    w.receiver_answers(&post, 503);
    let delivery = json!({"state": "pending", "attempts": 1, "last_error": "the receiver answered 503"});
    has(&w.steps(&id)[2]["delivery"], delivery);
    assert_eq!(w.steps(&id)[2]["state"], "done");
}

#[test]
fn a_lasting_failure_keeps_the_record_until_an_administrator_attends() {
    let (mut w, id) = needing_attention();
    w.force_unlock();
    w.pass(40 * DAY);
    let reason = "Step 3 could not be undone: the receiver answered 422.";
    has(&w.status()["operation"], json!({"status": "needs_attention", "reason": reason}));
    assert_eq!(w.steps(&id)[2]["delivery"]["state"], "failed");
    has(&w.stats(), json!({"operations_needing_attention": 1, "events_failed": 0, "deliveries_pending": 0}));
    refused(w.acquire(&ann()), Code::Locked);
    assert_eq!(w.posts(), []);
}

#[test]
fn retry_sends_the_same_compensation_again_and_goes_on() {
    let (mut w, id) = needing_attention();
    assert_eq!(attend(&mut w, "retry", &id).unwrap()["operation"]["status"], "compensating");
    assert_eq!(refused(attend(&mut w, "retry", &id), Code::NoOperation)["operation"]["id"], id);
    let delivery = w.steps(&id)[2]["delivery"].clone();
    let post = w.post();
    has(&delivery, json!({"id": post.id, "state": "pending"}));
    w.receiver_answers(&post, 200);
    assert_eq!(body(&w.post())["data"]["step"]["step"], 1);
}

#[test]
fn resolve_frees_the_record_and_sends_nothing_more() {
    let (mut w, id) = needing_attention();
    refused(attend(&mut w, "resolve", "op_0"), Code::NotFound);
    refused(w.call(&admin().scope(&["a"]), "operations/resolve", json!({"operation": id})), Code::NotFound);
    assert_eq!(attend(&mut w, "resolve", &id).unwrap()["operation"]["status"], "compensated");
    has(&w.last_event(), json!({"event": "operation.resolved", "by": user("root"), "reason": "checked"}));
    w.pass(MINUTE);
    assert_eq!(w.posts(), []);
    w.lock(&bob());
}

#[test]
fn attending_to_an_earlier_operation_leaves_the_present_one_alone() {
    let (mut w, earlier) = needing_attention();
    attend(&mut w, "resolve", &earlier).unwrap();
    let (token, _) = w.start(&ann(), json!({}));
    w.step(&ann(), &token, 1, true);
    w.force_unlock();
    let post = w.post();
    w.receiver_answers(&post, 400);
    refused(attend(&mut w, "resolve", &earlier), Code::NoOperation);
}
