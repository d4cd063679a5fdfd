//! What pages are shown, and when they are told.

use super::support::*;
use crate::page::{Message, People, Theirs, View};

fn people(count: u32, names: &[&str]) -> People {
    People { count, names: names.iter().map(|&name| name.into()).collect() }
}

#[test]
fn a_blocked_page_sees_the_holder_the_line_and_its_own_rights() {
    let mut w = World::new();
    w.lock(&ann());
    w.wait(&cat());
    w.pass(3 * SECOND);
    let tab = w.tab(&boss().lasting(MINUTE));
    let theirs = Theirs {
        holder: user("ann"),
        own: false,
        held_for_ms: 3 * SECOND,
        waiting: 2,
        place: Some(2),
        request: Request::None,
    };
    let rights =
        View { seq: 1, ticket_ms: 57 * SECOND, may_edit: true, may_take_over: true, ..View::default() };
    assert_eq!(w.act(tab, Act::Wait), View { lock: Lock::Theirs(theirs), ..rights });
}

#[test]
fn a_change_is_pushed_once_to_the_records_other_pages_that_have_spoken() {
    let mut w = World::new();
    let (watching, silent, acting) = (w.open(&bob(), Act::Look), w.tab(&cat()), w.tab(&ann()));
    let elsewhere = w.poller(&cat());
    w[elsewhere].page.resource = "other".into();
    w.connect(elsewhere).unwrap();
    w.look(elsewhere);
    let body = Body::Edit { page: w[acting].page.clone(), act: ACQUIRE };
    w.send_bytes(acting, &postcard::to_allocvec(&Message { seq: 1, ticket: None, body }).unwrap());
    assert_eq!([watching, silent, acting, elsewhere].map(|tab| w.frames(tab).len()), [1, 0, 1, 0]);
}

#[test]
fn renewals_verifies_and_refusals_push_nothing() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let tab = w.open(&bob(), Act::Look);
    w.pass(SECOND);
    w.with_token(&ann(), "renew", &token).unwrap();
    w.with_token(&ann(), "verify", &token).unwrap();
    w.acquire(&cat()).unwrap_err();
    assert_eq!(w.frames(tab), []);
}

#[test]
fn the_holder_alone_is_told_who_comes_and_goes_and_no_row_is_written() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    let rows = w.service.memory.rows.clone();
    let first = w.open(&bob(), Act::Look);
    assert_eq!(w.pushed(holder).mine().looking, people(1, &["BOB"]));
    for who in [cat(), cat(), ann()] {
        w.open(&who, Act::Look);
    }
    assert_eq!(w.pushed(holder).mine().looking, people(2, &["BOB", "CAT"]));
    assert_eq!(w.frames(first), []);
    w.disconnect(first);
    assert_eq!(w.pushed(holder).mine().looking, people(1, &["CAT"]));
    assert_eq!(w.service.memory.rows, rows);
    w.wait(&cat());
    let mine = w.pushed(holder).mine();
    assert_eq!((mine.looking, mine.waiting), (people(0, &[]), people(1, &["CAT"])));
}

#[test]
fn five_names_are_shown_and_the_rest_are_counted() {
    let mut w = World::new();
    let holder = w.tab(&ann());
    for number in 10..50 {
        w.tab(&ticket(&number.to_string()));
    }
    assert_eq!(w.act(holder, ACQUIRE).mine().looking, people(40, &["10", "11", "12", "13", "14"]));
}

#[test]
fn a_polling_page_is_seen_until_it_leaves_or_falls_silent() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    let [leaving, silent, elsewhere] = [bob(), cat(), boss()].map(|who| w.poller(&who));
    w[elsewhere].page.resource = "other".into();
    for tab in [leaving, silent, elsewhere] {
        w.look(tab);
    }
    assert_eq!(w.pushed(holder).mine().looking, people(2, &["BOB", "CAT"]));
    w.look(silent);
    assert_eq!(w.frames(holder), []);
    w.act(leaving, CLOSE);
    assert_eq!(w.pushed(holder).mine().looking, people(1, &["CAT"]));
    w.pass(PRESENCE_MS - 1);
    assert_eq!(w.look(holder).mine().looking.count, 1);
    w.pass(1);
    assert_eq!(w.look(holder).mine().looking.count, 0);
}

#[test]
fn only_the_displaced_page_is_told_why_until_it_holds_the_lock_again() {
    let mut w = World::new();
    let (tab, sibling, namesake) = (w.open(&ann(), ACQUIRE), w.tab(&ann()), w.poller(&bob()));
    w[namesake].page.id = w[tab].page.id.clone();
    w.force_unlock();
    let displaced = json!({"cause": "forced", "by": user("root"), "reason": "stuck"});
    assert_eq!(json!(w.pushed(tab).displaced), displaced);
    assert_eq!([sibling, namesake].map(|other| w.look(other).displaced), [None, None]);
    let view = w.act(tab, ACQUIRE);
    assert_eq!(view.displaced, None);
    w.release(&ann(), &view.mine().token.0);
    assert_eq!(w.pushed(tab).displaced.unwrap().cause, Cause::Released);
}

#[test]
fn a_record_keeps_notices_for_its_last_eight_pages_and_none_for_one_that_left() {
    let mut w = World::new();
    let tabs = [0; 10].map(|_| w.poller(&ann()));
    for (number, tab) in tabs.into_iter().enumerate() {
        w.act(tab, ACQUIRE);
        if number == 9 {
            w.act(tab, RELOAD);
        }
        w.force_unlock();
    }
    let told = tabs.map(|tab| w.look(tab).displaced.is_some());
    assert_eq!(told, [false, true, true, true, true, true, true, true, true, false]);
}

#[test]
fn in_a_crowd_those_who_hold_or_wait_are_not_counted_as_looking() {
    let mut w = World::new();
    for _ in 0..31 {
        w.tab(&cat());
    }
    let holder = w.open(&ann(), ACQUIRE);
    w.open(&bob(), Act::Wait);
    w.open(&boss(), Act::Wait);
    w.wait(&admin());
    w.tab(&ticket("dan"));
    assert_eq!(w.look(holder).mine().looking, people(2, &["CAT", "DAN"]));
    w.tab(&ticket("eve"));
    assert_eq!(w.look(holder).mine().looking, people(3, &["CAT", "DAN"]));
}

#[test]
fn a_polling_page_that_comes_back_is_announced_again() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    let (steady, returning) = (w.poller(&cat()), w.poller(&bob()));
    for (pause, tab) in [(0, steady), (SECOND, returning), (PRESENCE_MS - SECOND - 1, steady)] {
        w.pass(pause);
        w.look(tab);
    }
    w.frames(holder);
    w.pass(1);
    w.look(steady);
    assert_eq!(w.frames(holder), []);
    w.pass(SECOND);
    w.look(returning);
    assert_eq!(w.pushed(holder).mine().looking.count, 2);
}

#[test]
fn only_so_many_polling_pages_are_remembered_and_the_silent_ones_make_room() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    let [first, crowd, last, late] = [bob(), cat(), boss(), admin()].map(|who| w.poller(&who));
    w.look(first);
    w[crowd].page.resource = "other".into();
    for number in 2..5_000 {
        w[crowd].page.id = number.to_string();
        w.look(crowd);
    }
    w.look(last);
    w.pass(PRESENCE_MS - 1);
    w.look(first);
    w.look(late);
    assert_eq!(w.look(holder).mine().looking, people(2, &["BOB", "BOSS"]));
    w.pass(1);
    w.look(late);
    assert_eq!(w.look(holder).mine().looking, people(2, &["BOB", "ROOT"]));
}

#[test]
fn a_page_on_a_socket_is_seen_for_its_presence_time_from_its_last_sign() {
    let mut w = World::new();
    let (holder, tab) = (w.open(&ann(), ACQUIRE), w.tab(&bob()));
    w[tab].page.ttl_ms = 6 * SECOND;
    w.look(tab);
    w.pass_pinging(&[tab], 2 * SECOND, 1);
    w.pass(6 * SECOND - 1);
    assert_eq!(w.look(holder).mine().looking.count, 1);
    w.pass(1);
    assert_eq!(w.look(holder).mine().looking.count, 0);
}

#[test]
fn sweeps_tell_the_holder_once_of_a_page_that_fell_silent_or_came_back() {
    let mut w = World::new();
    let (holder, tab) = (w.open(&ann(), ACQUIRE), w.open(&bob(), Act::Look));
    w.frames(holder);
    for (pinging, counts) in
        [(&[holder, tab][..], &[][..]), (&[holder], &[0]), (&[holder], &[]), (&[holder, tab], &[1])]
    {
        w.pass_pinging(pinging, 10 * SECOND, 12);
        let count = |frame| if let Frame::View(view) = frame { view.mine().looking.count } else { u32::MAX };
        assert_eq!(w.frames(holder).into_iter().map(count).collect::<Vec<_>>(), counts);
    }
}

#[test]
fn a_holder_is_not_told_of_its_own_long_pauses() {
    let mut w = World::new();
    let (holder, tab) = (w.open(&ann(), ACQUIRE), w.open(&bob(), Act::Look));
    w.frames(holder);
    w.pass_pinging(&[holder, tab], 10 * SECOND, 1);
    w.pass_pinging(&[tab], 10 * SECOND, 5);
    w.service.ring(w.now);
    assert_eq!(w.frames(holder), []);
}
