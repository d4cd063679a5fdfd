//! The stored rows and the page protocol's bytes. Data and pages outlive a release, so a change
//! here needs a migration or a new protocol name.

use std::fmt::Write;

use super::support::*;
use crate::{
    Basis, Fence, Progress, Saved, Status, Token, Version,
    encoding::{Encoding, Payload},
    page::{Asked, Displaced, Handover, Message, Mine, People, Refusal, Row, Theirs, View},
    space::{Corrupt, Space},
};

/// A row a line: the key, a tab, the value.
const ROWS_V1: &str = include_str!("rows-v1.txt");

/// A space with a row of every kind.
fn small_space() -> World {
    let mut w = World::with_webhook(&["lock.forgotten"]);
    w.call(&ann(), "forget", json!({"resource": "gone"})).unwrap();
    let post = w.post();
    w.receiver_answers(&post, 404);
    w.call(&ann(), "end-session", json!({"sid": "old"})).unwrap();
    let (token, _) = w.start(&ann(), json!({"name": "checkout", "steps": 2}));
    let begin = json!({"token": token, "step": 1, "compensate": true, "data": {"items": 3}});
    w.on_doc(&ann(), "operations/begin-step", begin).unwrap();
    w.force_unlock();

    let tabs = [w.poller(&cat()), w.poller(&bob().login("s1")), w.poller(&cat()), w.poller(&boss())];
    let acts = [ACQUIRE, TAKE_OVER, Act::Ask { message: Some("please".into()) }, TAKE_OVER];
    for (number, (tab, act)) in tabs.into_iter().zip(acts).enumerate() {
        w[tab].page.resource = "busy".into();
        w[tab].page.handover_after_ms = Some(MINUTE);
        if number == 1 {
            w.call(&admin(), "force-unlock", json!({"resource": "busy", "reason": "stuck"})).unwrap();
            w.connect(tab).unwrap();
        }
        w.act(tab, act);
    }
    w.call(&bob(), "saved", json!({"resource": "busy", "version": 18})).unwrap();
    w
}

#[test]
fn a_space_is_stored_in_format_1() {
    let mut stored = String::new();
    for (key, value) in &small_space().service.memory.rows {
        writeln!(stored, "{key}\t{value}").unwrap();
    }
    assert!(stored == ROWS_V1, "the rows are now:\n{stored}");
}

#[test]
fn a_space_stored_in_format_1_opens_and_carries_on() {
    let mut w = World::with_webhook(&[]);
    for (key, value) in ROWS_V1.lines().filter_map(|line| line.split_once('\t')) {
        w.plant(key, value);
    }
    w.service.memory.alarm = Some(START + 100);
    w.skip(50);
    let locks = w.get(&admin(), "locks").unwrap()["locks"].clone();
    assert_eq!(each(&locks, "holder"), [json!(user("bob")), json!(user("ann"))]);
    assert_eq!(each(&locks[0]["queue"], "id"), ["boss", "cat"]);
    refused(w.get(&ann().login("old"), "locks"), Code::SessionEnded);
    assert!(w.request(&ann(), "forget", br#"{"resource":"gone"}"#, Some("1")).unwrap().replayed);
    let post = w.post();
    assert_eq!(body(&post)["data"]["step"]["data"], json!({"items": 3}));
    w.receiver_answers(&post, 200);
    w.pass(2 * RETENTION_MS);
    assert_eq!(w.keys(""), ["history/busy", "meta"]);
}

#[test]
fn an_unreadable_row_drops_the_event_whole() {
    let mut w = World::new();
    w.plant("record/doc", "{\"grant\":7}");
    let call = crate::api::Call::parse("acquire", br#"{"resource":"doc"}"#).unwrap();
    let mut space = Space::new(None, None);
    let outcome = space.run(&w.service.memory, START, |tx| tx.call(&ann(), &call, Some("k")));
    assert!(matches!(outcome, Err(Corrupt(cause)) if cause.starts_with("row \"record/doc\"")));
    assert_eq!(space.name(), "acme");
}

fn text() -> String {
    "t".into()
}

#[test]
fn messages_have_these_bytes() {
    let basis = Basis { version: Version::new(17), epoch: Some(2), mark: Some("m".into()) };
    let page = Page {
        id: "p".into(),
        previous: Some("o".into()),
        resource: DOC.into(),
        basis,
        policy: Policy::Session,
        ttl_ms: 1_000,
        handover_after_ms: Some(3),
    };
    let edit = b"\x00\x01p\x01\x01o\x03doc\x01\x11\x01\x02\x01\x01m\x01\xe8\x07\x01\x03";
    let acts: [(Act, &[u8]); 12] = [
        (Act::Look, b"\x00"),
        (ACQUIRE, b"\x01\x01"),
        (Act::Keep, b"\x02"),
        (Act::Release, b"\x03"),
        (Act::Wait, b"\x04"),
        (Act::StopWaiting, b"\x05"),
        (Act::Ask { message: Some(text()) }, b"\x06\x01\x01t"),
        (Act::Decline, b"\x07"),
        (Act::Typing, b"\x08"),
        (Act::HandOver, b"\x09"),
        (TAKE_OVER, b"\x0a\x00"),
        (CLOSE, b"\x0b\x01"),
    ];
    let edits = acts.map(|(act, bytes)| (Body::Edit { page: page.clone(), act }, [edit, bytes].concat()));
    let watch = Body::Watch { resources: vec![DOC.into()], replace: true };
    let watches = [(watch, b"\x01\x01\x03doc\x01".to_vec()), (Body::WatchAll, vec![2])];
    for (body, bytes) in edits.into_iter().chain(watches) {
        let bytes = [b"\x09\x01\x01t", &bytes[..]].concat();
        assert_eq!(
            Encoding::Postcard.decode(&bytes).unwrap(),
            Message { seq: 9, ticket: Some(text()), body }
        );
    }
}

#[track_caller]
fn encodes(frame: &Frame, parts: &[&[u8]]) {
    assert_eq!(Encoding::Postcard.encode(frame), Payload::Binary(parts.concat()));
}

#[test]
fn frames_have_these_bytes() {
    const A: &[u8] = b"\x01a\x01A";
    let refusal = Refusal { status: 400, code: "c".into(), detail: text() };
    encodes(&Frame::Refused(refusal.clone()), &[b"\x02\x90\x03\x01c\x01t"]);

    let operation = Some(Progress { status: Status::InProgress, step: 2, steps: Some(3) });
    let rows = vec![Row { resource: DOC.into(), holder: Some(user("a")), waiting: 4, operation }];
    let bytes: [&[u8]; 3] = [b"\x01\x09\x08\x01\x03doc\x01", A, b"\x04\x01\x01\x02\x01\x03"];
    encodes(&Frame::Rows { seq: 9, ticket_ms: 8, rows }, &bytes);

    let why = Displaced { cause: Cause::Forced, by: user("a"), reason: Some(text()) };
    let mine = Mine {
        token: Token(text()),
        fence: Fence(5),
        policy: Policy::Heartbeat,
        ttl_ms: 4,
        expires_in_ms: 6,
        offered: true,
        looking: People { names: vec![text()], count: 7 },
        waiting: People::default(),
        asked: Some(Asked { by: user("a"), message: None, handover_in_ms: Some(8) }),
        handover: Some(Handover { why: why.clone(), within_ms: 9 }),
    };
    let view = View {
        seq: 9,
        ticket_ms: 8,
        may_edit: true,
        may_take_over: false,
        epoch: 7,
        saved: Some(Saved { version: Version::new(17).unwrap(), by: user("a"), mark: Some(text()) }),
        lock: Lock::Mine(mine),
        operation,
        displaced: Some(why),
        refused: Some(refusal),
    };
    let head = [b"\x00\x09\x08\x01\x00\x07\x01\x11", A, b"\x01\x01t"].concat();
    let why = [b"\x04", A, b"\x01\x01t"].concat();
    let mine =
        [b"\x01\x01t\x05\x00\x04\x06\x01\x01\x01t\x07\x00\x00\x01", A, b"\x00\x01\x08\x01", &why, b"\x09"];
    let tail = [b"\x01\x01\x02\x01\x03\x01", &why[..], b"\x01\x90\x03\x01c\x01t"].concat();
    encodes(&Frame::View(Box::new(view.clone())), &[&head, &mine.concat(), &tail]);
    encodes(&Frame::View(Box::new(View { lock: Lock::Free, ..view.clone() })), &[&head, b"\x00", &tail]);

    let requests: [(Request, &[u8]); 4] = [
        (Request::None, b"\x00"),
        (Request::Pending { handover_in_ms: Some(5) }, b"\x01\x01\x05"),
        (Request::Declined { again_in_ms: 5 }, b"\x02\x05"),
        (Request::Saving, b"\x03"),
    ];
    for (request, bytes) in requests {
        let theirs =
            Theirs { holder: user("a"), own: true, held_for_ms: 4, waiting: 3, place: Some(2), request };
        let frame = Frame::View(Box::new(View { lock: Lock::Theirs(theirs), ..view.clone() }));
        encodes(&frame, &[&head, b"\x02", A, b"\x01\x04\x03\x01\x02", bytes, &tail]);
    }
}

#[test]
fn causes_and_statuses_keep_their_numbers() {
    use {Cause::*, Status::*};
    let causes = [HandedOver, Unanswered, TakenOver, Moved, Forced, Released, LoggedOut];
    assert_eq!(postcard::to_allocvec(&causes).unwrap(), [0, 1, 2, 3, 4, 5, 6]);
    let statuses = [Idle, InProgress, Completed, Compensating, NeedsAttention, Compensated];
    assert_eq!(postcard::to_allocvec(&statuses).unwrap(), [0, 1, 2, 3, 4, 5]);
}
