use client_wasm::machine::{Command, Event, Output, State};
use lock_core::page::{Act, Asked, Cause, Handover, Lock, Mine, Theirs};

use crate::page::{Network, Page, TTL, bobs, by_bob, mine, refusal, settings, user};

pub fn asked() -> Mine {
    Mine { asked: Some(Asked { by: user("Bob"), message: None, handover_in_ms: Some(TTL) }), ..mine() }
}

fn handover(cause: Cause) -> Lock {
    Lock::Mine(Mine { handover: Some(Handover { why: by_bob(cause), within_ms: 5_000 }), ..asked() })
}

#[test]
fn an_offer_opens_the_form_before_it_is_confirmed() {
    let mut page = Page::blocked();
    page.run(14_000);
    page.network = Network::Silent;
    page.push(Lock::Mine(Mine { offered: true, expires_in_ms: 11_000, ..mine() }));
    assert_eq!((page.state(), page.acts()), (State::Held, vec![Act::Keep]));
    page.run(11_000);
    assert_eq!(page.editor.token(), None, "it was never confirmed");
}

#[test]
fn a_page_with_nothing_to_save_is_lost_without_waiting_for_the_service() {
    let mut page = Page::holding();
    page.network = Network::Silent;
    page.push(handover(Cause::TakenOver));
    assert_eq!(page.count(&Output::Handover(by_bob(Cause::TakenOver))), 1);
    page.command(Command::ReadyToHandOver);
    assert_eq!((page.state(), page.acts()), (State::Lost, vec![Act::HandOver]));
}

#[test]
fn a_handover_waits_for_a_save_but_not_for_ever() {
    let mut page = Page::holding();
    page.push(handover(Cause::TakenOver));
    page.command(Command::Save);
    page.command(Command::ReadyToHandOver);
    page.run(4_999);
    assert_eq!((page.state(), page.count(&Output::StartSave)), (State::Held, 1));
    page.run(1);
    assert_eq!((page.state(), page.acts()), (State::Lost, vec![Act::HandOver]));
}

#[test]
fn agreeing_gives_the_application_its_chance_too() {
    let mut page = Page::holding();
    page.push(Lock::Mine(asked()));
    page.command(Command::HandOver);
    page.push_view();
    assert_eq!((page.state(), page.acts()), (State::Held, vec![]));
    page.command(Command::ReadyToHandOver);
    assert_eq!(page.editor.displaced(), Some(&by_bob(Cause::HandedOver)));
}

#[test]
fn typing_is_reported_once_a_second_while_asked() {
    let mut page = Page::holding();
    page.command(Command::Typing);
    page.run(5_000);
    assert_eq!(page.acts(), []);
    page.push(Lock::Mine(Mine { expires_in_ms: TTL - page.now, ..asked() }));
    for _ in 0..30 {
        page.command(Command::Typing);
        page.run(100);
    }
    page.run(10_000);
    assert_eq!(page.acts(), [Act::Typing, Act::Typing, Act::Typing]);
}

#[test]
fn typing_stops_an_unanswered_handover_but_no_takeover() {
    for (cause, state, act) in
        [(Cause::Unanswered, State::Held, Act::Typing), (Cause::TakenOver, State::Lost, Act::HandOver)]
    {
        let mut page = Page::holding();
        page.push(handover(cause));
        page.network = Network::Silent;
        page.command(Command::Typing);
        page.command(Command::ReadyToHandOver);
        assert_eq!((page.state(), page.acts()), (state, vec![act]));
    }
}

#[test]
fn a_displaced_page_takes_nothing_back_by_itself() {
    let mut page = Page::holding();
    page.view.displaced = Some(by_bob(Cause::Forced));
    page.push(Lock::Free);
    page.command(Command::Typing);
    page.run(TTL);
    assert_eq!((page.state(), page.acts()), (State::Lost, vec![]));
    page.command(Command::Acquire);
    assert_eq!(page.state(), State::Held);
}

#[test]
fn a_place_lost_to_an_outage_is_taken_again() {
    let mut page = Page::started(settings(), Lock::Theirs(Theirs { place: Some(1), waiting: 1, ..bobs() }));
    page.view.lock = Lock::Theirs(bobs());
    page.event(Event::Closed);
    page.run(TTL);
    assert_eq!(page.acts(), [Act::Acquire { fresh: false }, Act::Wait]);
}

#[test]
fn a_command_survives_a_blink_but_a_takeover_no_outage() {
    for (outage_ms, sent) in [(0, true), (TTL, false)] {
        let mut page = Page::blocked();
        page.network = Network::Down;
        page.command(Command::TakeOver(None));
        page.run(outage_ms);
        page.network = Network::Up;
        page.log.clear();
        page.run(TTL);
        assert_eq!(page.acts().contains(&Act::TakeOver { reason: None }), sent);
    }
}

#[test]
fn a_refused_command_says_why_and_is_not_repeated() {
    let mut page = Page::blocked();
    page.view.refused = Some(refusal(429, "asked_too_soon"));
    page.command(Command::Ask(None));
    page.run(TTL);
    assert_eq!(page.editor.refusal(), Some(&refusal(429, "asked_too_soon")));
    assert_eq!((page.state(), page.editor.busy(), page.acts().len()), (State::Blocked, false, 1));
}

#[test]
fn a_viewer_watches_with_no_error() {
    let mut page = Page::new(settings(), Lock::Free);
    page.view.may_edit = false;
    page.view.refused = Some(refusal(403, "forbidden"));
    page.run(TTL);
    assert_eq!((page.state(), page.editor.editable(), page.acts().len()), (State::Watching, false, 1));
}
