use editlock_client::{Attempt, Claim, Error, Fence, Step, Version, api::Code};
use serde_json::{Value, json};

use crate::mock::{Mock, Reply, alice, claim, ok, refusal, with_headers};

fn v18() -> Version {
    Version::new(18).unwrap()
}

fn verified() -> Reply {
    ok(&json!({"fence": 5}))
}

fn operation(open_marker: Option<&str>) -> Value {
    json!({"id": "op", "resource": "orders/42", "owner": alice().user, "status": "in_progress", "step": 1,
        "open_marker": open_marker, "started_at": "2027-01-01T00:00:00Z", "updated_at": "2027-01-01T00:00:00Z"})
}

/// Serves as the answer to both `begin-step` and `finish-step`.
fn logged() -> Reply {
    ok(&json!({"operation": operation(None), "expires_in_ms": 1, "fence": 5, "marker": "new"}))
}

fn step(mock: &Mock, work: Result<Version, Error>, settled: Attempt) -> Result<Version, Error> {
    let step = Step { number: 1, name: "reserve", data: json!({}), compensate: true };
    Ok(mock.client.acting_for(&alice()).step(&claim(), step, |_| work, |_| Ok(settled))?.1)
}

/// The marker, version and `failed` of each `finish-step`.
fn finishes(mock: &Mock) -> Value {
    let finishes = mock.seen().into_iter().filter(|seen| seen.path == "operations/finish-step");
    finishes.map(|seen| json!([seen.body["marker"], seen.body["version"], seen.body["failed"]])).collect()
}

#[test]
fn a_save_is_verified_written_and_reported() {
    let mock = Mock::new([verified()]);
    let written = mock.client.acting_for(&alice()).save_and_release::<Error>(&claim(), |fence| {
        assert_eq!(fence, Fence(5));
        assert_eq!(mock.seen()[0].body["version"], "17");
        Ok(Some(v18()))
    });
    assert!(written.unwrap().unreported.is_none());
    let report = json!({"resource": "orders/42", "version": "18", "token": "token", "release": true});
    assert_eq!(mock.seen()[0].body, report);
}

#[test]
fn a_refused_save_writes_nothing() {
    let mock = Mock::new([refusal(Code::LockLost)]);
    let refused = mock.client.acting_for(&alice()).save::<Error>(&claim(), |_| panic!("wrote"));
    assert_eq!(refused.unwrap_err().code(), Some(Code::LockLost));
}

#[test]
fn a_conflict_reports_nothing() {
    let mock = Mock::new([verified(), verified()]);
    let login = alice();
    let caller = mock.client.acting_for(&login);
    assert!(matches!(caller.save(&claim(), |_| Ok(None)), Err(Error::Conflict)));
    assert!(matches!(caller.delete(&claim(), |_| Ok(false)), Err(Error::Conflict)));
    assert!(mock.seen().iter().all(|seen| seen.path == "verify"));
}

#[test]
fn a_committed_save_succeeds_even_if_its_report_fails() {
    let mock = Mock::new([verified(), refusal(Code::Internal)]);
    let written = mock.client.acting_for(&alice()).save::<Error>(&claim(), |_| Ok(Some(v18()))).unwrap();
    assert_eq!((written.value, written.unreported.unwrap().code()), (v18(), Some(Code::Internal)));
}

#[test]
fn a_claim_names_the_field_that_is_wrong() {
    let error = |token, version| Claim::new("orders/42", token, version).unwrap_err().to_string();
    assert!(error("", "17").starts_with("editlock_token: is missing"));
    assert!(error("token", "seventeen").starts_with("editlock_version: must be a whole number"));
}

#[test]
fn an_attempt_left_open_is_settled_before_the_next_begins() {
    let outcomes = [
        (Attempt::Void, json!(["old", null, true])),
        (Attempt::Committed(v18()), json!(["old", "18", null])),
    ];
    for (settled, expected) in outcomes {
        let mut problem = json!(Code::StepOpen.because("No."));
        problem["operation"] = operation(Some("old"));
        let mock = Mock::new([with_headers(409, "", &problem.to_string()), logged(), logged(), logged()]);
        step(&mock, Ok(v18()), settled).unwrap();
        assert_eq!(finishes(&mock), json!([expected, ["new", "18", null]]));
    }
}

#[test]
fn a_step_that_fails_is_logged_as_failed() {
    let mock = Mock::new([logged(), logged()]);
    assert!(matches!(step(&mock, Err(Error::Conflict), Attempt::Void), Err(Error::Conflict)));
    assert_eq!(finishes(&mock), json!([["new", null, true]]));
}

#[test]
fn a_step_that_committed_despite_its_error_is_logged_as_done() {
    let mock = Mock::new([logged(), logged()]);
    assert_eq!(step(&mock, Err(Error::Conflict), Attempt::Committed(v18())).unwrap(), v18());
    assert_eq!(finishes(&mock), json!([["new", "18", null]]));
}
