use client_wasm::machine::{Command, Output, Settings, State};
use lock_core::page::{Act, Lock};

use crate::page::{Network, Page, TOKEN, TTL, bobs, saved, settings, version};

#[test]
fn saves_run_one_at_a_time_and_a_release_waits_for_them() {
    let mut page = Page::holding();
    for command in [Command::Save, Command::Save, Command::Release] {
        page.command(command);
    }
    assert_eq!(page.count(&Output::StartSave), 1);
    page.command(Command::SaveEnded(Some(version(18))));
    assert_eq!((page.count(&Output::StartSave), page.editor.version()), (2, Some(version(18))));
    assert_eq!((page.state(), page.acts()), (State::Held, vec![]));
    page.command(Command::SaveEnded(None));
    assert_eq!((page.state(), page.acts()), (State::Watching, vec![Act::Release]));
}

#[test]
fn closing_waits_for_a_save_and_leaves_no_timer() {
    let mut page = Page::holding();
    page.command(Command::Save);
    page.command(Command::Close);
    assert_eq!(page.count(&Output::Closed), 0);
    page.command(Command::SaveEnded(None));
    assert_eq!((page.count(&Output::Closed), page.editor.poll_timeout()), (1, None));
    assert_eq!(page.acts().first(), Some(&Act::Leave { for_good: true }));
}

#[test]
fn a_tab_closed_during_a_save_leaves_it_time() {
    let mut page = Page::holding();
    page.command(Command::Save);
    page.command(Command::Hide { for_good: true });
    assert_eq!(page.acts().first(), Some(&Act::Leave { for_good: false }));
}

#[test]
fn a_submit_waits_for_the_lock_and_is_dropped_if_it_is_taken() {
    for (lock, submits) in [(Lock::Free, 1), (Lock::Theirs(bobs()), 0)] {
        let mut page = Page::new(settings(), lock);
        assert!(!page.submit());
        assert_eq!(page.editor.unsaved(), submits == 0);
        if submits == 0 {
            page.push(Lock::Free);
        }
        assert_eq!((page.state(), page.count(&Output::Submit)), (State::Held, submits));
    }
}

#[test]
fn a_submit_after_sleep_is_not_let_through_on_the_old_lease() {
    let mut page = Page::holding();
    page.now = 10 * TTL;
    page.view.lock = Lock::Theirs(bobs());
    page.view.saved = Some(saved(18, None));
    assert!(!page.submit());
    assert_eq!((page.state(), page.count(&Output::Submit)), (State::Stale, 0));
}

#[test]
fn only_allow_lets_a_save_through_an_outage() {
    for allow_unavailable in [false, true] {
        let mut page = Page::new(Settings { allow_unavailable, ..settings() }, Lock::Free);
        page.network = Network::Down;
        page.command(Command::Save);
        page.run(TTL);
        assert_eq!(page.count(if allow_unavailable { &Output::StartSave } else { &Output::RefuseSave }), 1);
        assert_eq!(page.editor.token(), None);
    }
}

#[test]
fn allow_does_not_open_a_record_last_seen_locked() {
    let mut page = Page::started(Settings { allow_unavailable: true, ..settings() }, Lock::Theirs(bobs()));
    page.network = Network::Down;
    page.run(TTL);
    assert_eq!((page.state(), page.editor.editable(), page.submit()), (State::Error, false, false));
}

#[test]
fn a_page_adopts_its_own_save() {
    let mut page = Page::holding();
    page.view.saved = Some(saved(18, Some(&TOKEN[..16])));
    page.push_view();
    page.command(Command::Loaded(version(17)));
    assert_eq!((page.state(), page.editor.version()), (State::Held, Some(version(18))));
    assert_eq!(page.count(&Output::Saved), 1);
}

#[test]
fn another_writers_save_makes_it_stale_until_the_application_loads_that() {
    let mut page = Page::holding();
    page.view.saved = Some(saved(18, None));
    page.push_view();
    page.run(TTL);
    assert_eq!((page.state(), page.acts()), (State::Stale, vec![Act::Release]));
    page.command(Command::Loaded(version(18)));
    assert_eq!(page.state(), State::Held);
}

#[test]
fn a_save_reported_without_its_token_is_still_the_pages_own() {
    let mut page = Page::holding();
    page.command(Command::Save);
    page.view.saved = Some(saved(18, None));
    page.push_view();
    page.command(Command::SaveEnded(Some(version(18))));
    assert_eq!((page.state(), page.acts()), (State::Held, vec![]));
}

#[test]
fn a_deleted_record_is_stale() {
    let mut page = Page::blocked();
    page.view.epoch = 1;
    page.push(Lock::Free);
    page.run(TTL);
    assert_eq!((page.state(), page.acts()), (State::Stale, vec![]));
}

#[test]
fn a_version_from_the_application_is_no_save_and_may_be_lower() {
    let mut page = Page::holding();
    for number in [3, 20] {
        page.command(Command::Loaded(version(number)));
        assert_eq!((page.editor.version(), page.count(&Output::Saved)), (Some(version(number)), 0));
    }
}
