//! Parsing requests, their limits, and problem documents.

use super::support::*;
use crate::{
    Token, Version,
    api::{Call, Data, Name, Note, Problem, Timestamp},
    encoding::Encoding,
};

fn parse(path: &str, input: &str) -> Outcome<Call> {
    Call::parse(path, input.as_bytes())
}

#[track_caller]
fn wrong(path: &str, input: &str, cause: &str) {
    let problem = refused(parse(path, input), Code::InvalidRequest);
    assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
}

#[test]
fn a_wrong_body_is_refused_with_its_cause() {
    for (input, cause) in [
        ("", "expected an object"),
        (r#"["doc"]"#, "expected an object"),
        (r#"{"resource":"doc""#, "EOF"),
        (r#"{"resource":"doc"} x"#, "trailing characters"),
        (r#"{"resource":"doc","ttl":5}"#, "unknown field `ttl`"),
        (r#"{"resource":"a","resource":"b"}"#, "duplicate field"),
        (r#"{"resource":""}"#, "resource: must not be empty"),
        (r#"{"resource":1.5}"#, "expected a string or an integer"),
        (r#"{"resources":["a",null]}"#, "resources[1]"),
        (r#"{"resource":"doc","policy":"forever"}"#, "policy"),
        (r#"{"resource":"doc","version":1.5}"#, "a whole number from 0 to 2^63"),
    ] {
        wrong("acquire", input, cause);
    }
    wrong("renew", r#"{"resource":"doc"}"#, "missing field `token`");
    refused(parse("grab", "{}"), Code::NotFound);
}

#[test]
fn a_wrong_query_is_refused_with_its_field_and_an_empty_filter_is_none() {
    wrong("locks", "limit=many", "limit");
    wrong("locks", "page=2", "unknown field `page`");
    wrong("audit", "event=lock.eaten", "event");
    wrong("operations", "status=", "missing field `status`");
    assert_eq!(parse("audit", "resource=&event=&limit=").unwrap(), parse("audit", "").unwrap());
}

#[test]
fn numbers_are_taken_up_to_their_documented_limits() {
    for (path, template, min, max) in [
        ("acquire", r#"{"ttl_ms":N}"#, 1_000, 86_400_000),
        ("verify", r#"{"resource":1,"token":"t","hold_ms":N}"#, 0, 60_000),
        ("operations/begin-step", r#"{"resource":1,"token":"t","step":N}"#, 1, 1_000),
        ("locks", "limit=N", 1, 1_000),
        ("saved", r#"{"resource":1,"version":N}"#, 0, 1_i128 << 63),
        ("saved", r#"{"resource":1,"version":"N"}"#, 0, 1_i128 << 63),
    ] {
        let taken =
            [min - 1, min, max, max + 1].map(|n| parse(path, &template.replace('N', &n.to_string())).is_ok());
        assert_eq!(taken, [false, true, true, false], "{template}");
    }
}

#[test]
fn the_documented_sizes_and_times_are_the_ones_in_force() {
    assert_eq!([TICKET_BYTES, DATA_BYTES, FRAME_BYTES, BODY_BYTES], [8_192, 16_384, 131_072, 1_048_576]);
    assert_eq!([RELOAD_GRACE_MS, SAVE_CHANCE_MS, HOLD_MS, FRAME_WINDOW_MS], [5_000, 5_000, 10_000, 10_000]);
    assert_eq!([PRESENCE_MS, RESUME_MS, NOTICE_MS, RETENTION_MS], [15_000, 300_000, 900_000, 2_592_000_000]);
}

#[test]
fn names_are_limited_in_bytes_and_notes_in_characters() {
    let forget = |name: String| json!({"resource": name}).to_string();
    parse("forget", &forget("é".repeat(256))).unwrap();
    wrong("forget", &forget("é".repeat(256) + "x"), "is 513 bytes long; the limit is 512");
    assert_eq!(Name::new("n".repeat(255)).unwrap().to_string().len(), 255);
    assert!(Name::new("n".repeat(256)).is_err());
    assert_eq!(Note::try_from("é".repeat(500)).unwrap().text(), Some("é".repeat(500)));
    assert_eq!(Note::try_from("é".repeat(501)), Err("is 501 characters long; the limit is 500".into()));
}

#[test]
fn data_is_limited_in_size_and_depth() {
    let text = |bytes: usize| json!("x".repeat(bytes - 2));
    assert_eq!(*Data::try_from(text(DATA_BYTES)).unwrap(), text(DATA_BYTES));
    assert!(Data::try_from(text(DATA_BYTES + 1)).unwrap_err().contains("16385 bytes"));
    let wraps: [fn(Value) -> Value; 2] = [|inner| json!([0, inner]), |inner| json!({"a": 0, "b": inner})];
    for wrap in wraps {
        let deepest = (0..DATA_DEPTH).fold(json!(1), |inner, _| wrap(inner));
        assert!(Data::try_from(deepest.clone()).is_ok());
        assert!(Data::try_from(wrap(deepest)).unwrap_err().contains("32 deep"));
    }
}

#[test]
fn a_version_is_text_in_json_and_a_checked_number_in_postcard() {
    let version: Version = " 17\n".parse().unwrap();
    assert_eq!((version.get(), json!(version)), (17, json!("17")));
    assert_eq!(postcard::to_allocvec(&version).unwrap(), [17]);
    assert_eq!(postcard::from_bytes(&[17]), Ok(version));
    assert!(postcard::from_bytes::<Version>(&postcard::to_allocvec(&u64::MAX).unwrap()).is_err());
}

#[test]
fn instants_are_written_in_utc_and_read_from_any_zone() {
    let instant: Timestamp = serde_json::from_value(json!("2027-01-15T09:00:00.007+01:00")).unwrap();
    assert_eq!((instant.0, json!(instant)), (START + 7, json!("2027-01-15T08:00:00.007Z")));
}

#[test]
fn a_token_stays_out_of_debug_output() {
    assert_eq!(format!("{:?}", Token("secret".into())), "Token(..)");
}

#[test]
fn every_problem_reads_back_and_has_a_short_form_for_pages() {
    for code in Code::ALL {
        let problem = code.because("Why.");
        let name = json!(code);
        let name = name.as_str().unwrap();
        assert_eq!(serde_json::from_value::<Problem>(json!(problem)).unwrap(), *problem);
        assert_eq!(problem.kind, format!("urn:editlock:{name}"));
        assert_eq!(problem.to_string(), format!("{name}: Why."));
        assert_eq!(
            json!(problem.refusal()),
            json!({"status": problem.status, "code": name, "detail": "Why."})
        );
    }
}

#[test]
fn the_designs_codes_have_their_statuses() {
    let codes = [Code::IdempotencyKeyMissing, Code::LockLost, Code::StaleVersion, Code::IdempotencyKeyReused];
    assert_eq!(codes.map(|code| code.parts().1), [400, 409, 412, 422]);
}

#[test]
fn a_protocol_name_picks_the_encoding() {
    assert_eq!(Encoding::named("editlock.v1"), Ok(Encoding::Postcard));
    assert_eq!(Encoding::named("editlock.v1.json"), Ok(Encoding::Json));
    assert_eq!(refused(Encoding::named("editlock.v2"), Code::UnknownProtocol)["status"], 426);
}

#[test]
fn a_whole_number_may_be_written_with_a_point_while_no_digit_is_lost() {
    let acquire = |field: &str, number: &str| parse("acquire", &format!(r#"{{"{field}":{number}}}"#));
    for field in ["resource", "version", "ttl_ms"] {
        assert_eq!(acquire(field, "5000.0").unwrap(), acquire(field, "5000").unwrap());
        for number in ["5000.5", "9007199254740992.0", "-9007199254740992.0"] {
            refused(acquire(field, number), Code::InvalidRequest);
        }
    }
    acquire("version", "4503599627370496.0").unwrap();
    wrong("acquire", r#"{"version":-1.0}"#, "from 0 to 2^63");
    wrong("acquire", r#"{"ttl_ms":-1}"#, "0 or more");
}
