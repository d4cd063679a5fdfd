use std::time::Duration;

use editlock_client::{
    Error, Retry,
    api::{Code, Facts},
};
use serde_json::json;

use crate::mock::{Mock, Reply, alice, claim, done, refusal, with_headers};

fn report(mock: &Mock) -> Result<(), Error> {
    mock.client.acting_for(&alice()).saved(claim().resource, claim().version)
}

fn assert_repeated(mock: &Mock) {
    report(mock).unwrap();
    let seen = mock.seen();
    assert_eq!(seen.len(), 2);
    assert_eq!(seen[0].headers["idempotency-key"], seen[1].headers["idempotency-key"]);
    assert_eq!(seen[0].body, seen[1].body);
}

#[test]
fn a_busy_service_or_gateway_is_asked_again_with_the_same_key() {
    for status in [429, 502, 503, 504] {
        assert_repeated(&Mock::new([with_headers(status, "", "<h1>Busy</h1>")]));
    }
    assert_repeated(&Mock::new([refusal(Code::Unavailable)]));
}

#[test]
fn a_connection_lost_before_or_during_the_answer_is_retried() {
    for sent in ["", "HTTP/1.1 200 OK\r\ncontent-le", "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{"] {
        assert_repeated(&Mock::new([Reply::Raw(sent.into())]));
    }
}

#[test]
fn a_timeout_is_retried() {
    let mut mock = Mock::new([Reply::Silence]);
    mock.client = mock.client.with_retry(Retry { timeout: Duration::from_secs(2), ..Retry::default() });
    assert_repeated(&mock);
}

#[test]
fn no_other_status_is_retried_and_no_redirect_followed() {
    for status in [200, 302, 307, 400, 404, 408, 500, 501] {
        let mock = Mock::new([with_headers(status, "location: /elsewhere\r\n", "text")]);
        let error = report(&mock).unwrap_err();
        assert!(matches!(error, Error::Unexpected { status: got, .. } if got == status), "{error}");
        assert_eq!(mock.seen().len(), 1);
    }
}

#[test]
fn no_other_refusal_is_retried() {
    for &code in Code::ALL.iter().filter(|code| ![429, 503].contains(&code.parts().1)) {
        let mock = Mock::new([refusal(code)]);
        assert_eq!(report(&mock).unwrap_err().code(), Some(code));
        assert_eq!(mock.seen().len(), 1);
    }
}

#[test]
fn the_last_error_is_returned_when_the_attempts_run_out() {
    let mock = Mock::new([with_headers(502, "", ""), with_headers(504, "", ""), refusal(Code::Unavailable)]);
    assert_eq!(report(&mock).unwrap_err().code(), Some(Code::Unavailable));
    assert_eq!(mock.seen().len(), 3);
}

#[test]
fn a_long_wait_is_left_to_the_caller() {
    let problem = Code::AskedTooSoon.with("No.", Facts { retry_after_ms: Some(60_000), ..Facts::default() });
    for reply in
        [with_headers(429, "", &json!(problem).to_string()), with_headers(503, "retry-after: 60\r\n", "")]
    {
        let mock = Mock::new([reply]);
        report(&mock).unwrap_err();
        assert_eq!(mock.seen().len(), 1);
    }
}

#[test]
fn each_call_has_its_own_key() {
    let mock = Mock::new([done()]);
    report(&mock).unwrap();
    report(&mock).unwrap();
    let seen = mock.seen();
    assert_ne!(seen[0].headers["idempotency-key"], seen[1].headers["idempotency-key"]);
}
