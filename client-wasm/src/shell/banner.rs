//! Draws a banner. Only what changed is replaced, so focus stays put and a screen reader hears only news.

use alloc::string::String;

use js_sys::Array;
use lock_core::limits::NOTE_CHARS;
use wasm_bindgen::prelude::*;

use super::{
    dom::{self, Element},
    host::Host,
};
use crate::machine::{
    State,
    banner::{Banner, Line},
};

pub struct BannerView {
    root: Element,
    banner: Element,
    lines: Element,
    timer: Element,
    actions: Element,
    note: Element,
    changes: Element,
}

fn child(parent: &Element, tag: &str, part: &str) -> Element {
    let element = dom::part(tag, part);
    dom::append(parent, &element);
    element
}

fn phrase(host: &Host, tag: &str, part: &str, line: &Line) -> Element {
    let element = dom::part(tag, part);
    host.write(&element, line);
    element
}

fn button(host: &Host, name: &str, label: &'static str) -> Element {
    let button = phrase(host, "button", &(String::from("button ") + name), &Line::new(label, "", 0));
    dom::set_attribute(&button, "name", name);
    button
}

/// Makes `parent`'s children look like `wanted`.
fn update(parent: &Element, wanted: &Array) {
    let mut shown = dom::items(&dom::get(parent, "children"));
    for new in dom::items(wanted) {
        match shown.next() {
            Some(old) if old.is_equal_node(&new) => {}
            Some(old) => old.replace_with(&new),
            None => dom::append(parent, &new),
        }
    }
    shown.for_each(|old| old.remove());
}

impl BannerView {
    pub fn new(host: &Host, root: Element) -> Self {
        let banner = dom::part("div", "banner");
        dom::set_attribute(&banner, "tabindex", "-1");
        let text = child(&banner, "div", "text");
        child(&text, "span", "icon");
        let lines = child(&text, "div", "lines");
        dom::set_attribute(&lines, "role", "status");
        dom::set_attribute(&lines, "aria-atomic", "false");
        let timer = child(&text, "div", "timer");
        dom::set_attribute(&timer, "role", "timer");
        // In a form, Enter in the note presses the first button.
        let actions = child(&banner, "form", "actions");
        // Not on the root, which also hears the clicks in the application's form.
        host.listen(&actions, "click");
        root.prepend(&banner);
        let changes = dom::part("textarea", "changes");
        dom::set_attribute(&changes, "readonly", "");
        let note = dom::part("input", "note");
        note.set_number("maxLength", dom::number(NOTE_CHARS as u64));
        Self { root, banner, lines, timer, actions, note, changes }
    }

    pub fn show(&self, host: &Host, banner: &Banner, state: State, composing: Option<&'static str>) {
        let focused = dom::flag(&self.root, "activeElement");
        let quiet = matches!(state, State::Connecting | State::Held) && banner.buttons.is_empty();
        dom::set_attribute(&self.banner, "class", if quiet { "quiet" } else { "" });

        let (wanted, mut part) = (Array::new(), "message");
        for line in &banner.lines {
            wanted.push(&phrase(host, "p", part, line));
            part = "detail";
        }
        update(&self.lines, &wanted);

        let wanted = Array::new();
        if let Some(line) = &banner.countdown {
            wanted.push(&phrase(host, "p", "countdown", line));
        }
        update(&self.timer, &wanted);

        let wanted = Array::new();
        let opening = composing.is_some() && !dom::flag(&self.note, "isConnected");
        if let Some(action) = composing {
            label(host, &self.note, "note");
            wanted.push(&self.note);
            wanted.push(&button(host, "send", if action == "ask" { "send" } else { action }));
            wanted.push(&button(host, "cancel", "cancel"));
        } else {
            for name in &banner.buttons {
                wanted.push(&button(host, name, name));
            }
        }
        update(&self.actions, &wanted);
        if opening {
            self.note.set_text("value", "");
            self.note.focus();
        } else if focused && !dom::flag(&self.root, "activeElement") {
            // The button that had the focus is gone; the keyboard must not start again at the top of the page.
            self.banner.focus();
        }
    }

    pub fn note(&self) -> JsValue {
        dom::get(&self.note, "value").into()
    }

    /// Shows the user's changes, to be copied by hand.
    pub fn reveal(&self, host: &Host, changes: &JsValue) {
        label(host, &self.changes, "copy");
        self.changes.set("value", changes);
        dom::append(&self.banner, &self.changes);
        self.changes.focus();
    }

    pub fn conceal(&self) {
        self.changes.remove();
    }
}

fn label(host: &Host, field: &Element, key: &'static str) {
    let text = dom::text(&phrase(host, "p", "", &Line::new(key, "", 0)), "textContent");
    dom::set_attribute(field, "aria-label", &text);
    dom::set_attribute(field, "placeholder", &text);
}

impl Drop for BannerView {
    fn drop(&mut self) {
        self.banner.remove();
    }
}
