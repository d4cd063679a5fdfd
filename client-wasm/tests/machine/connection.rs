use std::collections::BTreeSet;

use client_wasm::machine::{Command, Editor, Event, Fault, Io, Output, Settings, State};
use lock_core::page::{Act, Frame, Lock};

use crate::page::{Network, Page, TTL, bobs, mine, refusal, settings};

const FETCH: Output = Output::Io(Io::FetchTicket);

#[test]
fn a_holder_that_reconnects_keeps_and_never_acquires() {
    let mut page = Page::holding();
    page.event(Event::Closed);
    page.run(2_000);
    assert_eq!((page.state(), page.acts()), (State::Held, vec![Act::Keep]));
}

#[test]
fn pages_do_not_reconnect_together() {
    let moments = (0..100).map(|seed: u32| {
        let mut page = Page::new(settings(), Lock::Mine(mine()));
        page.editor = Editor::new(0, settings(), "first".into(), seed.wrapping_mul(2_654_435_761));
        page.run(0);
        page.event(Event::Closed);
        page.editor.poll_timeout().unwrap() / 100
    });
    assert!(moments.collect::<BTreeSet<_>>().len() >= 14);
}

#[test]
fn a_dead_connection_is_replaced_before_the_lease_ends() {
    let mut page = Page::holding();
    page.network = Network::Silent;
    page.run(40_000);
    assert_eq!(page.count(&Output::Io(Io::Disconnect)), 1);
    page.network = Network::Up;
    page.run(2_000);
    assert_eq!(page.state(), State::Held);
}

#[test]
fn without_sockets_the_lock_is_kept_over_http() {
    let mut page = Page::new(settings(), Lock::Free);
    page.network = Network::NoSockets;
    page.run(0);
    assert_eq!(page.state(), State::Held);
    page.run(2 * TTL);
    assert_eq!(page.state(), State::Held);
    assert_eq!(page.acts().iter().filter(|act| **act == Act::Keep).count(), 4);

    page.network = Network::Up;
    page.run(5 * TTL);
    assert!(page.count(&Output::Io(Io::Ping)) > 0, "it goes back to a socket");
}

#[test]
fn a_blocked_page_without_sockets_gets_the_lock_by_polling() {
    let mut page = Page::new(settings(), Lock::Theirs(bobs()));
    page.network = Network::NoSockets;
    page.run(10_000);
    page.view.lock = Lock::Free;
    page.run(2_000);
    assert_eq!(page.state(), State::Held);
}

#[test]
fn an_outage_is_reported_retried_gently_and_recovered_from() {
    let mut page = Page::new(settings(), Lock::Free);
    page.network = Network::Down;
    page.run(2_000);
    assert_eq!(page.state(), State::Connecting);
    page.run(10 * TTL);
    assert_eq!((page.state(), page.editor.fault()), (State::Error, Some(&Fault::Unreachable)));
    assert!(page.acts().len() < 130);
    page.network = Network::Up;
    page.event(Event::Wake);
    assert_eq!(page.state(), State::Held);
}

#[test]
fn a_holder_that_is_cut_off_sees_the_countdown_first() {
    let mut page = Page::holding();
    page.network = Network::Down;
    page.run(50_000);
    assert_eq!(page.state(), State::Expiring);
    page.run(10_000);
    assert_eq!(page.state(), State::Lapsed);
    page.command(Command::Typing);
    assert_eq!(page.state(), State::Error);
}

#[test]
fn the_ticket_is_replaced_before_it_ends() {
    let mut page = Page::new(settings(), Lock::Free);
    page.view.ticket_ms = 300_000;
    page.run(500_000);
    assert_eq!(page.times(&FETCH), [0, 240_000, 480_000]);
    assert_eq!(page.state(), State::Held);
}

#[test]
fn a_lost_login_asks_for_sign_in_with_no_storm() {
    let mut page = Page::new(settings(), Lock::Free);
    page.ticket = Event::TicketFailed(401);
    for _ in 0..600 {
        page.run(1_000);
        page.command(Command::Typing);
    }
    assert_eq!(page.editor.fault(), Some(&Fault::SignIn));
    assert!(page.count(&FETCH) <= 20);
    page.ticket = Event::Ticket("new".into());
    page.event(Event::Wake);
    assert_eq!(page.state(), State::Held);
}

#[test]
fn an_expired_ticket_is_replaced_unseen() {
    let mut page = Page::holding();
    page.event(Event::Frame(Frame::Refused(refusal(401, "ticket_expired"))));
    assert_eq!((page.state(), page.count(&FETCH)), (State::Held, 1));
}

#[test]
fn tickets_that_are_always_refused_show_why_with_no_storm() {
    for (status, code) in [(401, "ticket_invalid"), (403, "out_of_scope"), (400, "invalid_request")] {
        let mut page = Page::new(settings(), Lock::Free);
        page.refusal = Some(refusal(status, code));
        page.run(10 * TTL);
        assert_eq!(page.editor.fault(), Some(&Fault::Refused(refusal(status, code))));
        assert!(page.count(&FETCH) <= 22);
    }
}

#[test]
fn another_protocol_stops_the_page_for_good() {
    let mut page = Page::holding();
    page.event(Event::Frame(Frame::Refused(refusal(426, "unknown_protocol"))));
    page.log.clear();
    page.event(Event::Wake);
    page.run(TTL);
    assert_eq!((page.editor.fault(), page.log.len()), (Some(&Fault::Outdated), 0));
}

#[test]
fn a_lease_out_of_range_is_an_error_and_sends_nothing() {
    let mut page = Page::new(Settings { ttl_ms: 0, ..settings() }, Lock::Free);
    page.run(TTL);
    assert_eq!((page.state(), page.log.len()), (State::Error, 0));
}
