//! What is deleted, and when.

use super::support::*;

/// Rows under the prefix are kept exactly this much longer.
#[track_caller]
fn gone_in(w: &mut World, prefix: &str, ms: Millis) {
    w.pass(ms - 1);
    w.service.restart();
    w.service.ring(w.now);
    assert_ne!(w.keys(prefix), NOTHING);
    w.pass(1);
    assert_eq!(w.keys(prefix), NOTHING);
}

#[test]
fn a_days_answers_go_at_the_end_of_the_next_day() {
    let mut w = World::new();
    w.save(&ann(), 1);
    assert_eq!(w.alarm_in(), Some(16 * HOUR + DAY));
    gone_in(&mut w, "answer/", 16 * HOUR + DAY);
}

#[test]
fn the_audit_log_goes_after_thirty_days_and_fences_still_rise() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    w.act(tab, Act::Release);
    gone_in(&mut w, "audit/", RETENTION_MS);
    assert_eq!((w.keys(""), w.alarm_in()), (vec!["meta"], None));
    w.service.restart();
    assert_eq!(w.acquire(&bob()).unwrap()["fence"], 3);
}

#[test]
fn clean_up_waits_for_the_full_hour_and_leaves_younger_rows() {
    let mut w = World::new();
    for pause in [1, HOUR] {
        w.pass(pause);
        w.on_doc(&ann(), "forget", json!({})).unwrap();
    }
    w.pass(RETENTION_MS - 2);
    assert_eq!(w.keys("audit/").len(), 2);
    w.pass(1);
    assert_eq!(w.keys("audit/"), ["audit/00000000000002/"]);
    assert_eq!(w.keys("history/"), ["history/doc"]);
    w.pass(HOUR);
    assert_eq!(w.keys("history/"), NOTHING);
}

#[test]
fn an_ended_login_is_remembered_thirty_days_from_its_last_logout() {
    let mut w = World::new();
    for pause in [0, DAY] {
        w.pass(pause);
        w.call(&ann(), "end-session", json!({"sid": "s1"})).unwrap();
    }
    gone_in(&mut w, "logout/", RETENTION_MS);
}

#[test]
fn a_failed_event_is_kept_thirty_days() {
    let mut w = World::with_webhook(&["lock.acquired"]);
    w.lock(&ann());
    let post = w.post();
    w.now = START + HOUR;
    w.receiver_answers(&post, 404);
    gone_in(&mut w, "failed/", RETENTION_MS);
}

#[test]
fn a_finished_operations_log_goes_but_the_record_stays_completed_at_its_version() {
    let mut w = World::new();
    let (token, _) = w.start(&ann(), json!({}));
    w.step(&ann(), &token, 1, false);
    w.step(&ann(), &token, 2, false);
    w.save(&ann(), 5);
    w.with_token(&ann(), "operations/complete", &token).unwrap();
    gone_in(&mut w, "operation/", RETENTION_MS);
    assert_eq!(w.keys(""), ["history/doc", "meta"]);
    assert_eq!(w.status(), json!({"status": "completed", "operation": null, "version": "5"}));
}

#[test]
fn an_older_operations_end_leaves_the_newer_one_and_the_last_leaves_no_row() {
    let mut w = World::new();
    for pause in [0, DAY] {
        w.pass(pause);
        let (token, _) = w.start(&ann(), json!({}));
        w.with_token(&ann(), "operations/cancel", &token).unwrap();
    }
    w.pass(RETENTION_MS - DAY);
    assert_eq!(w.status()["operation"]["started_at"], "2027-01-16T08:00:00.000Z");
    w.pass(DAY);
    assert_eq!(w.keys(""), ["meta"]);
}

#[test]
fn clean_up_goes_in_bounded_steps_to_its_end() {
    let mut w = World::new();
    for number in 0..300 {
        w.plant(&format!("answer/00000000000001/3:ann/{number}"), "{}");
    }
    for number in 0..20 {
        w.plant(&format!("chore/00000000000001/{number}"), r#"{"failed_event":{"key":"failed/none"}}"#);
    }
    for (more, left) in [(true, 63), (true, 3), (false, 0)] {
        #[expect(clippy::redundant_closure_for_method_calls, reason = "the method alone has one lifetime")]
        let stepped = w.service.run(w.now, |tx| tx.alarm());
        assert_eq!((stepped, w.keys("").len()), (more, left));
    }
}
