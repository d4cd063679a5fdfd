use client_wasm::machine::{Clock, Command, Event, Io, Output, Settings, State};
use lock_core::{
    Policy,
    page::{Act, Body, Lock, Mine},
};

use crate::page::{Network, Page, TTL, bobs, mine, settings};

const PING: Output = Output::Io(Io::Ping);

fn idle_holder() -> Page {
    Page::started(Settings { idle_ms: 1_000, ..settings() }, Lock::Mine(mine()))
}

#[test]
fn a_holder_pings_every_half_lease_and_sends_nothing_else() {
    let mut page = Page::holding();
    page.run(2 * TTL);
    assert_eq!(page.times(&PING), [30_000, 60_000, 90_000, 120_000]);
    assert_eq!(page.state(), State::Held);
    assert_eq!(page.acts(), []);
}

#[test]
fn an_idle_holder_is_warned_and_gives_up_before_the_service() {
    let mut page = idle_holder();
    page.run(38_999);
    assert_eq!(page.state(), State::Held);
    page.run(1);
    assert_eq!(page.state(), State::Expiring);
    page.run(20_000);
    assert_eq!((page.state(), page.editor.token()), (State::Lapsed, None));
    assert!(page.now < page.lease_ends_at);
    assert_eq!(page.count(&PING), 0);
}

#[test]
fn activity_during_the_warning_renews_at_once() {
    let mut page = idle_holder();
    page.run(50_000);
    page.command(Command::Activity);
    assert_eq!((page.state(), page.lease_ends_at), (State::Held, 50_000 + TTL));
}

#[test]
fn a_lapsed_page_takes_the_lock_again_only_on_input() {
    let mut page = idle_holder();
    page.run(3 * TTL);
    page.command(Command::Activity);
    assert_eq!(page.state(), State::Lapsed);
    page.log.clear();
    page.command(Command::Typing);
    assert_eq!(page.state(), State::Held);
    assert_eq!(page.acts(), [Act::Acquire { fresh: false }]);
}

#[test]
fn a_lapsed_page_whose_record_was_taken_has_lost_it() {
    let mut page = idle_holder();
    page.run(2 * TTL);
    page.view.lock = Lock::Theirs(bobs());
    page.command(Command::Typing);
    assert_eq!((page.state(), page.editor.editable()), (State::Lost, false));
}

#[test]
fn the_deadline_counts_from_sending_not_from_the_pong() {
    let mut page = Page::holding();
    page.network = Network::Silent;
    page.run(38_000);
    page.event(Event::Pong);
    assert_eq!(page.editor.deadline(), 30_000 + TTL - 1_000);
}

#[test]
fn a_pong_after_sleep_restores_nothing() {
    let mut page = Page::holding();
    page.network = Network::Silent;
    page.run(30_000);
    page.now = 70_000;
    page.event(Event::Pong);
    assert_eq!(page.state(), State::Lapsed);
}

#[test]
fn a_push_that_waited_through_sleep_opens_no_form() {
    let mut page = Page::blocked();
    page.network = Network::Silent;
    page.now = 600_000;
    page.push(Lock::Mine(Mine { offered: true, expires_in_ms: 15_000, ..mine() }));
    assert_eq!((page.editor.token(), page.editor.editable()), (None, false));
}

#[test]
fn a_session_lock_is_renewed_by_work_during_its_warning_only() {
    let lock = Lock::Mine(Mine { policy: Policy::Session, ..mine() });
    let mut page = Page::started(Settings { policy: Policy::Session, ..settings() }, lock);
    page.run(35_000);
    page.command(Command::Typing);
    page.run(10_000);
    assert_eq!((page.state(), page.acts()), (State::Expiring, vec![]));
    page.command(Command::Activity);
    assert_eq!((page.state(), page.acts()), (State::Held, vec![Act::Keep]));
}

#[test]
fn a_longer_lease_in_a_push_is_confirmed_before_it_counts() {
    let mut page = idle_holder();
    page.run(45_000);
    page.log.clear();
    page.lease_ends_at = page.now + TTL;
    page.push(Lock::Mine(mine()));
    assert_eq!((page.state(), page.acts()), (State::Held, vec![Act::Look]));
}

#[test]
fn a_reload_hands_the_page_id_on() {
    let mut old = Page::holding();
    old.command(Command::Hide { for_good: false });
    assert_eq!(old.count(&Output::Bequeath("first".into())), 1);
    assert_eq!(old.acts(), [Act::Leave { for_good: false }, Act::Leave { for_good: false }]);
    assert_eq!((old.editor.token(), old.editor.poll_timeout()), (None, None));

    let mut new = Page::new(settings(), Lock::Mine(mine()));
    new.editor.inherit("first".into());
    new.run(0);
    new.command(Command::Release);
    let previous = new.log.iter().filter_map(|(_, output)| match output {
        Output::Io(Io::Send(message)) => match &message.body {
            Body::Edit { page, .. } => Some(page.previous.as_deref()),
            _ => None,
        },
        _ => None,
    });
    assert_eq!(previous.collect::<Vec<_>>(), [Some("first"), None]);
}

#[test]
fn a_page_back_from_the_cache_asks_again() {
    let mut page = Page::holding();
    page.command(Command::Hide { for_good: false });
    page.editor.handle_show(1_000, "second".into(), 1);
    assert_eq!(page.state(), State::Connecting);
    page.now = 1_000;
    page.log.clear();
    page.run(0);
    assert_eq!((page.state(), page.editor.id()), (State::Held, "second"));
    assert_eq!(page.acts(), [Act::Acquire { fresh: true }]);
}

#[test]
fn a_manual_page_watches_until_told_and_after_release() {
    let mut page = Page::started(Settings { manual: true, ..settings() }, Lock::Free);
    page.run(TTL);
    assert_eq!((page.state(), page.acts()), (State::Watching, vec![]));
    page.command(Command::Acquire);
    assert_eq!(page.state(), State::Held);
    page.command(Command::Release);
    page.run(TTL);
    assert_eq!(page.state(), State::Watching);
    assert_eq!(page.acts(), [Act::Acquire { fresh: true }, Act::Release]);
}

#[test]
fn a_manual_page_keeps_the_lock_that_it_inherits() {
    let page = Page::started(Settings { manual: true, ..settings() }, Lock::Mine(mine()));
    assert_eq!(page.state(), State::Held);
}

#[test]
fn the_clock_counts_sleep_and_never_falls() {
    let mut clock = Clock::default();
    assert_eq!(clock.now(100, 1_000_000), 100);
    assert_eq!(clock.now(200, 1_000_101), 200, "rounding");
    assert_eq!(clock.now(300, 1_060_201), 60_300, "a minute's sleep");
    assert_eq!(clock.now(400, 5), 60_400, "the wall clock was set back");
    assert_eq!(clock.now(500, 105), 60_500);
}
