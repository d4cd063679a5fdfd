//! Opening sockets, their tickets and their limits.

use super::support::*;
use crate::encoding::{Encoding, Payload};

#[test]
fn a_socket_needs_a_sound_name_in_scope_and_a_page_id() {
    let mut w = World::new();
    let tab = w.poller(&ann().scope(&[DOC]));
    for (resource, page, code) in
        [("", "p", Code::InvalidRequest), (DOC, "", Code::InvalidRequest), ("other", "p", Code::OutOfScope)]
    {
        refused(w.open_socket(tab, Encoding::Json, Some((resource.into(), page.into()))), code);
    }
}

#[test]
fn a_json_socket_is_answered_in_text() {
    let mut w = World::new();
    let tab = w.poller(&ann());
    w.open_socket(tab, Encoding::Json, Some(("orders/42".into(), "8f".into()))).unwrap();
    w.send_bytes(
        tab,
        br#"{"seq": 1, "body": {"edit": {"act": {"acquire": {"fresh": true}},
            "page": {"id": "8f", "resource": "orders/42", "ttl_ms": 60000, "basis": {"version": "17"}}}}}"#,
    );
    let [(_, Payload::Text(text))] = &w.service.said.frames[..] else { panic!("not one text frame") };
    assert_eq!(serde_json::from_str::<Value>(text).unwrap()["view"]["lock"]["mine"]["fence"], 1);
}

#[test]
fn a_bad_frame_closes_the_socket_with_its_cause_and_leaves_the_lock() {
    for (bytes, close) in [
        (vec![0xff; FRAME_BYTES], (4400, "invalid_request")),
        (vec![0; FRAME_BYTES + 1], (4413, "too_large")),
    ] {
        let mut w = World::new();
        let tab = w.open(&ann(), ACQUIRE);
        w.send_bytes(tab, &bytes);
        assert!(matches!(&w.frames(tab)[..], [Frame::Refused(refusal)] if refusal.code == close.1));
        assert_eq!(w.closed(tab), Some(close));
        assert_eq!(w.try_act(tab, Act::Release), None);
        w.disconnect(tab);
        assert_eq!(w.service.said.closes.len(), 1);
        assert_eq!(w.info()["expires_in_ms"], TTL);
    }
}

#[test]
fn a_socket_carries_only_the_messages_that_it_was_opened_for() {
    let mut w = World::new();
    let tabs = [w.tab(&ann()), w.tab(&ann()), w.list(&ann())];
    w[tabs[0]].page.resource = "other".into();
    w[tabs[1]].page.id = "other".into();
    for tab in tabs {
        w.try_act(tab, ACQUIRE);
        assert_eq!(w.closed(tab), Some((4400, "invalid_request")));
    }
    let editing = w.tab(&ann());
    w.send(editing, Body::WatchAll, false);
    assert_eq!(w.closed(editing), Some((4400, "invalid_request")));
    assert_eq!(w.keys(""), NOTHING);
}

#[test]
fn a_new_ticket_must_be_for_the_same_user_login_space_and_record() {
    for (ticket, close) in [
        (bob(), (4401, "ticket_invalid")),
        (ann().login("s1"), (4401, "ticket_invalid")),
        (Ticket { space: "other".into(), ..ann() }, (4403, "wrong_space")),
        (ann().scope(&["other"]), (4403, "out_of_scope")),
    ] {
        let mut w = World::new();
        let tab = w.open(&ann(), ACQUIRE);
        w.swap_ticket(tab, ticket);
        assert_eq!(w.closed(tab), Some(close));
    }
}

#[test]
fn a_socket_whose_ticket_has_run_out_takes_no_message_and_gets_no_push() {
    let mut w = World::new();
    let [speaking, listening] = [0; 2].map(|_| w.open(&ann().lasting(SECOND), Act::Look));
    w.pass(SECOND - 1);
    assert_eq!(w.look(speaking).ticket_ms, 1);
    w.pass(1);
    w.swap_ticket(speaking, ann());
    w.lock(&bob());
    assert!(matches!(&w.frames(listening)[..], [Frame::Refused(_)]));
    for tab in [speaking, listening] {
        assert_eq!(w.closed(tab), Some((4401, "ticket_expired")));
    }
}

#[test]
fn a_pages_new_socket_closes_its_old_one_and_never_the_reverse() {
    let mut w = World::new();
    let tab = w.open(&ann(), ACQUIRE);
    let old = w[tab].socket;
    w.connect(tab).unwrap();
    let new = std::mem::replace(&mut w[tab].socket, old);
    w.look(tab);
    assert_eq!(w.service.said.closes, []);
    w[tab].socket = new;
    w.act(tab, Act::Keep).mine();
    assert_eq!(w.service.said.closes, [(old.unwrap(), 1000, "")]);
}

#[test]
fn a_socket_may_send_a_limited_number_of_messages_in_each_window() {
    let mut w = World::new();
    let list = w.list(&ann());
    for pause in [FRAME_WINDOW_MS, FRAME_WINDOW_MS - 1] {
        for _ in 0..FRAMES_PER_WINDOW {
            w.send(list, Body::WatchAll, false);
        }
        w.pass(pause);
    }
    assert_eq!(w.closed(list), None);
    let Some(Frame::Refused(refusal)) = w.send(list, Body::WatchAll, false) else { panic!("it passed") };
    assert_eq!(refusal.detail, "A socket may send 300 messages in 10 s.");
    assert_eq!(w.closed(list), Some((4429, "too_many_messages")));
}

#[test]
fn a_user_at_the_limit_of_sockets_gets_room_only_from_expired_or_quiet_ones() {
    let mut w = World::new();
    let (expiring, quiet, pinging) = (w.list(&ann().lasting(MINUTE)), w.list(&ann()), w.list(&ann()));
    w.pass(SECOND);
    w.ping(pinging);
    for _ in 3..SOCKETS_PER_USER {
        w.list(&ann());
    }
    w.list(&bob());
    let tab = w.poller(&ann());
    for (at, evicted) in [(MINUTE, expiring), (20 * MINUTE, quiet)] {
        w.now = START + at - 1;
        refused(w.connect(tab), Code::TooManySockets);
        w.now += 1;
        w.connect(tab).unwrap();
        assert_eq!(w.closed(evicted), Some((4429, "too_many_sockets")));
    }
    assert_eq!(w.service.said.closes.len(), 2);
}
