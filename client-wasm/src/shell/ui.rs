//! All that `<edit-lock>` adds to the class: its forms, its draft, its banner and the tab's title.

use js_sys::Array;
use lock_core::{Millis, limits::SECOND};
use wasm_bindgen::prelude::*;
use web_sys::Event;

use super::{
    banner::BannerView,
    dom::{self, Element, Record},
    draft::Draft,
    form::Forms,
    host::Host,
};
use crate::machine::{
    Command, Editor, State,
    banner::{Banner, Line},
};

pub struct Ui {
    pub draft: Draft,
    /// The form and the submitter of the last submit that was held back.
    pub held_submit: JsValue,
    host: Host,
    element: Element,
    forms: Forms,
    banner: BannerView,
    state: Option<State>,
    /// The user is waiting for someone else's lock.
    waiting: bool,
    /// The button, `ask` or `take-over`, whose note is being written.
    composing: Option<&'static str>,
    copied: bool,
    /// The tab's own title and the one shown instead.
    titles: Option<(Record, Record)>,
}

impl Ui {
    pub fn new(host: &Host, root: Element) -> Self {
        let element: Element = dom::get(&root, "host").unchecked_into();
        host.listen(&element.get_root_node(), "input change submit formdata");

        Self {
            draft: Draft::new(host),
            held_submit: JsValue::UNDEFINED,
            host: host.clone(),
            forms: Forms::new(host),
            element,
            banner: BannerView::new(host, root),
            state: None,
            waiting: false,
            composing: None,
            copied: false,
            titles: None,
        }
    }

    pub fn handle(&mut self, editor: &mut Editor, now: Millis, name: &str, event: &Event) -> Option<Command> {
        match name {
            "user" => self.draft.open(),
            "mutation" => self.forms.changed(event),
            "copied" => self.copied = true,
            "copy-failed" => self.banner.reveal(&self.host, &self.draft.text()),
            "click" | "input" | "change" | "submit" | "formdata" => {
                return self.event(editor, now, name, event);
            }
            _ => {}
        }
        None
    }

    fn event(&mut self, editor: &mut Editor, now: Millis, name: &str, event: &Event) -> Option<Command> {
        let target: Element = dom::get(event, "target").unchecked_into();
        match name {
            "click" => self.press(event, &dom::text(&target, "name")),
            _ if !self.forms.guards(&target) => {}
            "submit" => {
                let submitter = dom::get(event, "submitter");
                let exempt = submitter.is_truthy() && !self.forms.guards(submitter.unchecked_ref());
                if exempt {
                } else if editor.handle_submit(now) {
                    self.draft.sending(editor, Some(&target));
                } else {
                    event.prevent_default();
                    event.stop_immediate_propagation();
                    self.held_submit = Array::of2(&target, &submitter).into();
                }
            }
            "formdata" => self.draft.sending(editor, Some(&target)),
            // The banner's own note reports its input as the element's.
            _ if dom::same(&target, &self.element) => {}
            _ => {
                self.draft.record(&self.forms, &target);
                self.copied = false;
                return Some(Command::Typing);
            }
        }
        None
    }

    fn press(&mut self, event: &Event, button: &str) {
        if button.is_empty() {
            return;
        }
        event.prevent_default();
        let composing = self.composing.take();
        match button {
            "ask" => self.composing = Some("ask"),
            "take-over" => self.composing = Some("take-over"),
            "send" => self.host.call_later(composing.unwrap_or("ask"), &self.banner.note()),
            "copy" => self.host.later("copy", &self.draft.text()),
            "restore" => self.draft.restore(&self.forms),
            "discard" => self.draft.discard(),
            "reload" => self.host.later("reload", &JsValue::UNDEFINED),
            _ => self.host.call_later(button, &JsValue::UNDEFINED),
        }
    }

    pub fn show(&mut self, editor: &Editor) {
        let state = editor.state();
        self.forms.show(editor);
        if self.state.replace(state) != Some(state) {
            dom::set_attribute(&self.element, "state", state.name());
            self.copied = false;
        }
        self.show_turn(state);
        self.draft.review(&self.forms, editor);

        let mut banner = Banner::of(editor);
        let (earlier, restorable) = self.draft.offer(&self.forms);
        if earlier {
            banner.say("draft", "");
        }
        if restorable && editor.token().is_some() {
            banner.buttons.push("restore");
        }
        if earlier || self.draft.has_own() && (state == State::Error || !editor.editable()) {
            banner.buttons.push("copy");
            if self.copied {
                banner.say("copied", "");
            }
        } else {
            self.banner.conceal();
        }
        if earlier {
            banner.buttons.push("discard");
        }
        self.composing = self.composing.filter(|button| banner.buttons.contains(button));
        self.banner.show(&self.host, &banner, state, self.composing);
        self.host.wake_after("tick", banner.countdown.map(|line| (line.number + SECOND - 1) % SECOND + 1));
    }

    /// Tells a user who is in another tab that the wait is over.
    fn show_turn(&mut self, state: State) {
        let document = self.document();
        let turn = dom::flag(&document, "hidden") && matches!(state, State::Held | State::Expiring);
        if turn && self.waiting {
            let (own, line) = (document.get("title"), dom::create("p"));
            self.host.write(&line, &Line::new("turn", &dom::text(&document, "title"), 0));
            document.set("title", &dom::get(&line, "textContent"));
            self.titles = Some((own, document.get("title")));
        } else if !turn {
            self.restore_title();
        }
        self.waiting = state == State::Blocked || self.waiting && state == State::Connecting;
    }

    fn document(&self) -> Record {
        dom::get(&self.element, "ownerDocument")
    }

    fn restore_title(&mut self) {
        let document = self.document();
        // The application may have set a title of its own since.
        if let Some((own, _)) = self.titles.take().filter(|(_, shown)| document.has("title", shown)) {
            document.set("title", &own);
        }
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.restore_title();
    }
}
