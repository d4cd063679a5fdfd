use std::{collections::BTreeMap, fs};

use client_wasm::machine::banner::{Banner, Line, cause_key};
use lock_core::{
    Progress, Status,
    page::{Cause, Lock, Request, Theirs},
};

use crate::{
    page::{Page, bobs, saved, settings},
    sharing::asked,
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/languages");

/// Each message's placeholders, by key.
fn placeholders(file: &str) -> BTreeMap<String, Vec<String>> {
    let json = fs::read_to_string(format!("{FOLDER}/{file}")).unwrap();
    let messages: BTreeMap<String, String> = serde_json::from_str(&json).unwrap();
    let names = |text: String| {
        let mut names: Vec<String> = text.split(['{', '}']).skip(1).step_by(2).map(Into::into).collect();
        names.sort();
        names
    };
    messages.into_iter().map(|(key, text)| (key, names(text))).collect()
}

/// The keys of the lines, the countdown and the buttons, each of which must have words.
fn shown(page: &Page) -> String {
    let banner = Banner::of(&page.editor);
    let lines = banner.lines.iter().chain(&banner.countdown).map(|line| line.key);
    let keys: Vec<_> = lines.chain(banner.buttons).collect();
    assert!(keys.iter().all(|key| placeholders("en.json").contains_key(*key)), "{keys:?}");
    keys.join(" ")
}

#[test]
fn every_language_has_every_message_with_its_placeholders() {
    let files: Vec<_> = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(files.len(), 10);
    for file in files {
        assert_eq!(placeholders(file.to_str().unwrap()), placeholders("en.json"), "{}", file.display());
    }
}

#[test]
fn every_cause_has_words() {
    use Cause::{Forced, HandedOver, LoggedOut, Moved, Released, TakenOver, Unanswered};
    for cause in [HandedOver, Unanswered, TakenOver, Moved, Forced, Released, LoggedOut] {
        assert!(placeholders("en.json").contains_key(cause_key(cause)));
    }
}

#[test]
fn a_blocked_user_is_offered_what_is_possible() {
    let mut page = Page::blocked();
    assert_eq!(shown(&page), "blocked since wait ask");
    page.view.may_take_over = true;
    let request = Request::Pending { handover_in_ms: Some(9_000) };
    page.push(Lock::Theirs(Theirs { place: Some(1), waiting: 1, request, ..bobs() }));
    assert_eq!(shown(&page), "blocked since place requested handover-in leave take-over");
    page.push(Lock::Theirs(Theirs { own: true, ..bobs() }));
    assert_eq!(shown(&page), "own since continue");
    page.view.operation = Some(Progress { status: Status::InProgress, step: 2, steps: Some(3) });
    page.push(Lock::Theirs(bobs()));
    assert_eq!(shown(&page), "blocked since step wait");
    assert_eq!(Banner::of(&page.editor).lines[2], Line { total: 3, ..Line::new("step", "Bob", 2) });
    page.view.saved = Some(saved(18, None));
    page.push(Lock::Theirs(Theirs { place: Some(1), waiting: 1, ..bobs() }));
    assert_eq!(shown(&page), "stale step place reload");
}

#[test]
fn a_declined_user_may_ask_again_later() {
    let request = Request::Declined { again_in_ms: 7_000 };
    let mut page = Page::started(settings(), Lock::Theirs(Theirs { request, ..bobs() }));
    assert_eq!(shown(&page), "blocked since declined wait");
    page.run(7_000);
    assert_eq!(shown(&page), "blocked since declined wait ask");
}

#[test]
fn the_holder_sees_a_request_count_down() {
    let mut page = Page::holding();
    assert_eq!(shown(&page), "held");
    page.push(Lock::Mine(asked()));
    page.run(4_000);
    assert_eq!(shown(&page), "asked handover-in hand-over decline");
    assert_eq!(Banner::of(&page.editor).countdown.unwrap().number, 56_000);
}
