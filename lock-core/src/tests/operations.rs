//! An operation's way forward.

use super::support::*;
use crate::{Progress, Status};

fn begin(w: &mut World, token: &str, step: u32) -> Outcome<Value> {
    w.on_doc(&ann(), "operations/begin-step", json!({"token": token, "step": step}))
}

fn finish(w: &mut World, token: &str, marker: &Value) -> Outcome<Value> {
    w.on_doc(&ann(), "operations/finish-step", json!({"token": token, "marker": marker}))
}

fn complete(w: &mut World, token: &str) -> Outcome<Value> {
    w.with_token(&ann(), "operations/complete", token)
}

#[test]
fn a_step_is_logged_twice_with_its_data_and_renews_the_lease() {
    let mut w = World::new();
    let (token, id) = w.start(&ann(), json!({"name": "checkout", "steps": 2}));
    let marker = format!("{id}.1");
    w.pass(SECOND);
    let request = json!({"token": token, "step": 1, "name": "reserve", "data": {"items": 3}, "version": 1});
    let begun = w.on_doc(&ann(), "operations/begin-step", request).unwrap();
    has(&begun, json!({"marker": marker, "fence": 1, "expires_in_ms": TTL}));
    has(&begun["operation"], json!({"step": 1, "open_marker": marker}));
    assert_eq!(w.steps(&id)[0]["state"], "begun");
    w.pass(SECOND);
    w.service.restart();
    let finish = json!({"token": token, "marker": marker, "data": [7], "version": 2});
    let operation = json!({
        "id": id, "resource": DOC, "name": "checkout", "owner": user("ann"), "status": "in_progress",
        "step": 2, "steps": 2, "open_marker": null, "reason": null,
        "started_at": "2027-01-15T08:00:00.000Z", "updated_at": "2027-01-15T08:00:02.000Z",
    });
    let finished = w.on_doc(&ann(), "operations/finish-step", finish).unwrap();
    assert_eq!(finished, json!({"operation": operation, "expires_in_ms": TTL}));
    assert_eq!(w.status(), json!({"status": "in_progress", "operation": operation, "version": "2"}));
    let step = json!({
        "marker": marker, "step": 1, "name": "reserve", "state": "done", "compensate": false,
        "data": {"items": 3}, "result": [7], "delivery": null,
        "begun_at": "2027-01-15T08:00:01.000Z", "finished_at": "2027-01-15T08:00:02.000Z",
    });
    assert_eq!(w.steps(&id), json!([step]));
}

#[test]
fn steps_go_one_at_a_time_and_in_turn() {
    let mut w = World::new();
    let (token, id) = w.start(&ann(), json!({}));
    assert_eq!(refused(begin(&mut w, &token, 2), Code::StepOutOfTurn)["operation"]["step"], 1);
    let marker = begin(&mut w, &token, 1).unwrap()["marker"].clone();
    refused(begin(&mut w, &token, 1), Code::StepOpen);
    refused(complete(&mut w, &token), Code::StepOpen);
    refused(finish(&mut w, &token, &json!("other")), Code::StepOutOfTurn);
    finish(&mut w, &token, &marker).unwrap();
    refused(finish(&mut w, &token, &marker), Code::StepOutOfTurn);
    assert_eq!(each(&w.steps(&id), "state"), ["done"]);
}

#[test]
fn a_failed_step_is_still_to_do_and_going_back_does_the_later_steps_again() {
    let mut w = World::new();
    let (token, id) = w.start(&ann(), json!({"steps": 2}));
    let marker = begin(&mut w, &token, 1).unwrap()["marker"].clone();
    let failed = json!({"token": token, "marker": marker, "failed": true});
    assert_eq!(w.on_doc(&ann(), "operations/finish-step", failed).unwrap()["operation"]["step"], 1);
    assert_eq!([1, 2, 1].map(|step| w.step(&ann(), &token, step, false)["step"].clone()), [2, 3, 2]);
    refused(complete(&mut w, &token), Code::StepsMissing);
    w.step(&ann(), &token, 2, false);
    refused(begin(&mut w, &token, 3), Code::StepOutOfTurn);
    assert_eq!(each(&w.steps(&id), "state"), ["failed", "done", "done", "done", "done"]);
    complete(&mut w, &token).unwrap();
}

#[test]
fn every_call_checks_the_holder_and_the_version() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({}));
    w.save(&cat(), 2);
    let rows = w.service.memory.rows.clone();
    for (call, mut body) in [
        ("start", json!({"token": token})),
        ("begin-step", json!({"token": token, "step": 1})),
        ("complete", json!({"token": token})),
        ("cancel", json!({"token": token})),
    ] {
        let path = format!("operations/{call}");
        refused(w.on_doc(&bob(), &path, body.clone()), Code::LockLost);
        body["version"] = 1.into();
        refused(w.on_doc(&ann(), &path, body), Code::StaleVersion);
    }
    refused(finish(&mut w, "other", &json!("marker")), Code::LockLost);
    assert_eq!(w.service.memory.rows, rows);
}

#[test]
fn a_resource_has_one_operation_at_a_time_and_steps_need_it() {
    let mut w = World::new();
    assert_eq!(w.status(), json!({"status": "idle", "operation": null, "version": null}));
    let token = w.lock(&ann());
    refused(begin(&mut w, &token, 1), Code::NoOperation);
    refused(w.with_token(&ann(), "operations/cancel", &token), Code::NoOperation);
    w.with_token(&ann(), "operations/start", &token).unwrap();
    refused(w.with_token(&ann(), "operations/start", &token), Code::OperationInProgress);
}

#[test]
fn completing_frees_the_lock_and_refuses_new_operations_until_reopen() {
    let mut w = World::new();
    let reopen = |w: &mut World, who, body| w.on_doc(&who, "operations/reopen", body);
    refused(reopen(&mut w, ann(), json!({})), Code::NoOperation);
    let (token, id) = w.start(&ann(), json!({}));
    assert_eq!(complete(&mut w, &token).unwrap()["operation"]["status"], "completed");
    assert_eq!(w.events()[1..], ["operation.started ann", "operation.completed ann", "lock.released ann"]);
    assert_eq!(w.status()["status"], "completed");
    assert_eq!(w.status()["operation"]["id"], id);
    refused(begin(&mut w, &token, 1), Code::OperationCompleted);

    let token = w.lock(&bob());
    w.save(&bob(), 2);
    refused(w.with_token(&bob(), "operations/start", &token), Code::OperationCompleted);
    refused(reopen(&mut w, ann(), json!({})), Code::Locked);
    refused(reopen(&mut w, bob(), json!({"version": 1})), Code::StaleVersion);
    reopen(&mut w, bob(), json!({"reason": "typo"})).unwrap();
    has(&w.last_event(), json!({"event": "operation.reopened", "reason": "typo"}));
    assert_ne!(w.with_token(&bob(), "operations/start", &token).unwrap()["operation"]["id"], id);
}

#[test]
fn a_begun_step_holds_the_record_until_it_is_finished() {
    for (finished, holder) in [(false, "ann"), (true, "")] {
        let mut w = World::new();
        let (token, _) = w.start(&ann(), json!({}));
        let marker = begin(&mut w, &token, 1).unwrap()["marker"].clone();
        if finished {
            finish(&mut w, &token, &marker).unwrap();
        }
        w.force_unlock();
        assert_eq!(w.holder(), holder);
    }
}

#[test]
fn an_unfinished_operation_refuses_everyone_but_its_owner() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({"steps": 3}));
    w.step(&ann(), &token, 1, false);
    let progress = json!({"status": "in_progress", "step": 2, "steps": 3});
    for path in ["ask", "takeover"] {
        assert_eq!(
            refused(w.on_doc(&admin(), path, json!({})), Code::OperationInProgress)["progress"],
            progress
        );
    }
    w.pass(TTL + SECOND);
    has(
        &refused(w.acquire(&bob()), Code::Locked),
        json!({
            "detail": "\"doc\" is locked by ANN, whose operation is unfinished.",
            "holder": user("ann"), "progress": progress, "expires_in_ms": RESUME_MS - SECOND,
        }),
    );
    w.wait(&bob());
    let resumed = w.lock(&ann().login("phone"));
    refused(begin(&mut w, &token, 2), Code::LockLost);
    w.step(&ann(), &resumed, 2, false);
}

#[test]
fn the_owner_is_served_before_the_line_and_may_take_over_from_another_device() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({}));
    w.wait(&bob());
    let tab = w.open(&ann(), ACQUIRE);
    w.release(&ann(), &token);
    assert!(w.pushed(tab).mine().offered);
    w.disconnect(tab);
    w.on_doc(&ann(), "takeover", json!({})).unwrap();
    assert_eq!(w.line(), ["bob"]);
}

#[test]
fn starting_an_operation_declines_a_request_for_the_lock() {
    let mut w = World::new();
    let token = w.lock_with(&ann(), json!({"handover_after_ms": SECOND}));
    w.on_doc(&bob(), "ask", json!({})).unwrap();
    w.with_token(&ann(), "operations/start", &token).unwrap();
    w.pass(2 * SECOND);
    assert_eq!(refused(w.acquire(&bob()), Code::Locked)["declined"], true);
}

#[test]
fn pages_and_lists_are_told_of_each_step_up_to_the_last() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({"steps": 2}));
    let (tab, list) = (w.open(&bob(), Act::Look), w.list(&bob()));
    w.send(list, Body::WatchAll, false);
    w.step(&ann(), &token, 1, false);
    let progress = Some(Progress { status: Status::InProgress, step: 2, steps: Some(2) });
    assert_eq!(w.pushed(tab).operation, progress);
    assert!(matches!(&w.frames(list)[..], [Frame::Rows { rows, .. }] if rows[0].operation == progress));
    w.step(&ann(), &token, 2, false);
    assert_eq!(w.look(tab).operation, progress);
}

#[test]
fn a_late_step_costs_what_the_first_did_and_their_number_is_limited() {
    let mut w = World::new();
    let (token, id) = w.start(&ann(), json!({}));
    let costs = [1, 2, 3, 4].map(|step| w.cost(|w| w.step(&ann(), &token, step, false)));
    assert_eq!(costs[0], costs[3]);
    let key = format!("operation/{id}");
    let row = w.service.memory.rows[&key].replace("\"attempts\":4", "\"attempts\":999");
    w.plant(&key, &row);
    w.step(&ann(), &token, 5, false);
    refused(begin(&mut w, &token, 6), Code::TooManySteps);
    complete(&mut w, &token).unwrap();
}

#[test]
fn a_committed_step_is_finished_though_a_newer_version_was_saved_since() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({}));
    let marker = begin(&mut w, &token, 1).unwrap()["marker"].clone();
    w.save(&cat(), 3);
    let report = json!({"token": token, "marker": marker, "version": 2});
    assert_eq!(w.on_doc(&ann(), "operations/finish-step", report).unwrap()["operation"]["step"], 2);
    assert_eq!(w.status()["version"], "3");
}
