//! Live lists.

use super::support::*;
use crate::{encoding::Encoding, page::Row};

fn watch(w: &mut World, list: Tab, names: &[&str], replace: bool) -> Frame {
    let resources = names.iter().map(|&name| name.into()).collect();
    w.send(list, Body::Watch { resources, replace }, false).unwrap()
}

fn row(resource: &str, holder: Option<&str>, waiting: u32) -> Row {
    Row { resource: resource.into(), holder: holder.map(user), waiting, operation: None }
}

fn push(rows: Vec<Row>) -> [Frame; 1] {
    [Frame::Rows { seq: 0, ticket_ms: 0, rows }]
}

/// Locks and frees the records, and returns those that the list was told of.
fn told_of(w: &mut World, list: Tab, names: &[&str]) -> Vec<String> {
    let token = w.lock_with(&cat(), json!({"resources": names}));
    w.call(&cat(), "release", json!({"resources": names, "token": token})).unwrap();
    let Some(Frame::Rows { rows, .. }) = w.frames(list).pop() else { return Vec::new() };
    assert_ne!(rows, [], "an empty push");
    rows.into_iter().map(|row| row.resource).collect()
}

#[test]
fn watch_answers_with_the_locked_records_in_scope_and_writes_no_row() {
    for open in [World::list, World::poller] {
        let mut w = World::new();
        w.lock_with(&ann(), json!({"resources": [DOC, "secret", "dot"]}));
        w.wait(&cat());
        w.pass(SECOND);
        let rows = w.service.memory.rows.clone();
        let list = open(&mut w, &bob().role(Role::Viewer).scope(&["d*"]).lasting(MINUTE));
        assert_eq!(
            watch(&mut w, list, &[DOC, "dog", "secret", DOC], false),
            Frame::Rows { seq: 1, ticket_ms: 59 * SECOND, rows: vec![row(DOC, Some("ann"), 1)] }
        );
        assert_eq!(w.service.memory.rows, rows);
    }
}

#[test]
fn watch_leaves_out_a_lock_that_has_run_out_and_refuses_a_bad_name() {
    let mut w = World::new();
    w.lock(&ann());
    w.skip(TTL);
    let list = w.poller(&bob());
    assert!(matches!(watch(&mut w, list, &[DOC], false), Frame::Rows { rows, .. } if rows.is_empty()));
    assert!(matches!(watch(&mut w, list, &[DOC, ""], false), Frame::Refused(it) if it.status == 400));
}

#[test]
fn a_list_is_pushed_each_change_of_a_row_through_hibernation() {
    let mut w = World::new();
    let list = w.list(&bob());
    watch(&mut w, list, &[DOC], false);
    let token = w.lock(&ann());
    assert_eq!(w.frames(list), push(vec![row(DOC, Some("ann"), 0)]));
    w.service.hibernate();
    w.wait(&cat());
    assert_eq!(w.frames(list), push(vec![row(DOC, Some("ann"), 1)]));
    w.with_token(&ann(), "verify", &token).unwrap();
    assert_eq!(w.frames(list), []);
    w.pass(PRESENCE_MS);
    assert_eq!(w.frames(list), push(vec![row(DOC, Some("ann"), 0)]));
    w.pass(TTL - PRESENCE_MS);
    assert_eq!(w.frames(list), push(vec![row(DOC, None, 0)]));
}

#[test]
fn watch_adds_names_and_replace_drops_the_earlier_ones() {
    let mut w = World::new();
    let list = w.list(&bob());
    assert_eq!(told_of(&mut w, list, &["a"]), NOTHING);
    watch(&mut w, list, &["a"], false);
    watch(&mut w, list, &["b"], false);
    assert_eq!(told_of(&mut w, list, &["a", "b", "c"]), ["a", "b"]);
    watch(&mut w, list, &["c"], true);
    assert_eq!(told_of(&mut w, list, &["a", "b", "c"]), ["c"]);
    w.disconnect(list);
    assert_eq!(told_of(&mut w, list, &["c"]), NOTHING);
}

#[test]
fn watch_all_covers_the_scope_and_nothing_else() {
    let mut w = World::new();
    let list = w.list(&bob().scope(&["a*", "c"]));
    w.send(list, Body::WatchAll, false);
    watch(&mut w, list, &["c"], false);
    assert_eq!(told_of(&mut w, list, &["a1", "b", "c", "c1"]), ["a1", "c"]);
}

#[test]
fn a_long_list_is_told_of_few_other_records_and_one_too_long_to_remember_of_all() {
    let mut w = World::new();
    let list = w.list(&bob());
    let names: Vec<String> = (0..3_000).map(|number| format!("orders/{number}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    // These have 2,000 different hashes, and the next has another.
    let (most, rest) = names.split_at(2_032);
    watch(&mut w, list, most, false);
    assert_eq!(told_of(&mut w, list, &["orders/0", "other"]), ["orders/0"]);
    let others = told_of(&mut w, list, rest);
    assert!(others.len() < rest.len() / 20, "{others:?}");
    watch(&mut w, list, &rest[..1], false);
    assert_eq!(told_of(&mut w, list, &["orders/0", "other"]), ["orders/0", "other"]);
}

#[test]
fn each_list_gets_its_own_share_in_its_own_encoding() {
    let mut w = World::new();
    let (binary, text) = (w.list(&bob()), w.poller(&bob()));
    watch(&mut w, binary, &["a"], false);
    w.open_socket(text, Encoding::Json, None).unwrap();
    w.send_bytes(text, br#"{"seq": 1, "body": {"watch": {"resources": ["b"], "replace": false}}}"#);
    w.frames(text);
    w.lock_with(&ann(), json!({"resources": ["a", "b"]}));
    assert_eq!(w.frames(binary), push(vec![row("a", Some("ann"), 0)]));
    let sent = r#"{"rows":{"seq":0,"ticket_ms":0,"rows":[{"resource":"b","holder":{"id":"ann","name":"ANN"},"waiting":0,"operation":null}]}}"#;
    assert_eq!(w.service.said.frames[0].1, crate::encoding::Payload::Text(sent.into()));
}

#[test]
fn a_list_whose_ticket_has_run_out_is_closed_and_told_nothing() {
    let mut w = World::new();
    let list = w.list(&bob().lasting(SECOND));
    watch(&mut w, list, &[DOC], false);
    w.pass(SECOND);
    w.lock(&ann());
    w.force_unlock();
    assert!(matches!(&w.frames(list)[..], [Frame::Refused(_)]));
    assert_eq!(w.closed(list), Some((4401, "ticket_expired")));
}
