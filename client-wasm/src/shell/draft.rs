//! Changed fields, kept in the tab until they are saved.
//!
//! An entry has the field's `key`, `label` and `value`, the `version` that it was typed over, and, once it
//! has been sent in a save, the `mark` of that save's token. In the page where it was typed, it also has its `field`.

use js_sys::{Array, JsString, RegExp};
use wasm_bindgen::prelude::*;

use super::{
    dom::{self, Element, Record, drain},
    form::Forms,
    host::Host,
};
use crate::machine::{Editor, State};

const KIND: &str = "draft";
const SECRET: &str = "[type=password],[type=file],[type=hidden],[autocomplete*=cc- i],[autocomplete*=password i],\
    [autocomplete*=one-time i]";
/// Short words count only as a whole part of a name: `cc_number` and `user[pin]`, but not `acc_number` or `spin`.
const SECRET_NAME: &str = "passw|passphrase|passcode|pwd|cvv|cvc|secret([^a]|$)|security.?code|credit.?card|card.{0,2}(num|no([^a-z]|$)|exp|code)|\
    (^|[^a-z])(cc.?(num|no([^a-z]|$)|exp)|(card|csc|otp|pin|pass)[^a-z]*$)";

pub struct Draft {
    host: Host,
    key: JsValue,
    /// A ticket has named the user. Until then nothing is offered.
    named: bool,
    /// What was typed in this page.
    own: Array,
    /// What the tab's earlier pages left.
    earlier: Array,
    /// `earlier` has been compared with the service's view and with the form.
    reviewed: bool,
    /// The fields were seen leaving since the last save, so the marks say what that carried.
    sent: bool,
    version: JsString,
}

fn name_of(field: &Element) -> Record {
    field.get(if dom::flag(field, "name") { "name" } else { "id" })
}

/// Tells a field from the others, in this page and the next.
fn key_of(field: &Element, fields: &Array) -> JsValue {
    let name = dom::get(field, "name");
    let namesakes = dom::items(fields).take_while(|other| !dom::same(other, field));
    let place = namesakes.filter(|other| other.has("name", &name)).count();
    Array::of2(&name_of(field), &place.into()).join(" ").into()
}

fn label_of(field: &Element) -> JsValue {
    let labels = dom::get(field, "labels");
    if labels.is_truthy()
        && let Some(label) = dom::items(&labels).next()
    {
        // A label may hold its field, whose options or first text are no part of the name.
        let label = label.clone_node(true);
        dom::select(&label, "select,textarea").for_each(|field| field.remove());
        return dom::get(&label, "textContent").unchecked_into::<JsString>().trim().into();
    }
    let label = field.get("ariaLabel");
    if label.is_truthy() { label } else { name_of(field) }.into()
}

fn value_of(field: &Element) -> JsValue {
    if dom::is(field, "[type=checkbox],[type=radio]") {
        if dom::flag(field, "checked") { "☑" } else { "☐" }.into()
    } else if dom::is(field, "select[multiple]") {
        let values = Array::new();
        for option in dom::select(field, ":checked") {
            values.push(&dom::get(&option, "value"));
        }
        values.join("\n").into()
    } else {
        dom::get(field, if dom::is(field, "[contenteditable]") { "innerText" } else { "value" }).into()
    }
}

fn is_secret(field: &Element) -> bool {
    let names = RegExp::new(SECRET_NAME, "i");
    dom::is(field, SECRET) || ["name", "id"].iter().any(|key| names.test(&dom::text(field, key)))
}

fn field_of(entry: &Record, fields: &Array) -> Option<Element> {
    let name = entry.get("name");
    dom::items(fields).find(|field| field.has("name", &name) && entry.has("key", &key_of(field, fields)))
}

impl Draft {
    pub fn new(host: &Host) -> Self {
        Self {
            host: host.clone(),
            key: host.key(KIND, false).concat(&dom::get(host, "id")).into(),
            named: false,
            own: Array::new(),
            earlier: Array::new(),
            reviewed: false,
            sent: false,
            version: "".into(),
        }
    }

    /// A ticket has named the page's first user, or another one. The last one's draft stays under their key.
    pub fn open(&mut self) {
        if core::mem::replace(&mut self.named, true) {
            drain(&self.own);
            drain(&self.earlier);
        } else {
            self.host.take(&self.key);
        }
        self.key = self.host.key(KIND, true).into();
        // The host has dropped what pages with no ticket left, unless the tab's user is the same before and after.
        self.gather(true);
        self.gather(false);
        self.reviewed = false;
        self.keep();
    }

    fn gather(&self, named: bool) {
        for stored in dom::items(&self.host.take(&self.host.key(KIND, named))) {
            for entry in dom::items(&stored) {
                self.earlier.push(&entry);
            }
        }
    }

    fn keep(&self) {
        self.host.store(&self.key, &self.earlier.concat(&self.own));
    }

    pub fn has_own(&self) -> bool {
        self.own.length() > 0
    }

    /// Whether earlier changes belong to this form, which may be one page of a wizard, and whether they can be restored.
    pub fn offer(&self, forms: &Forms) -> (bool, bool) {
        let mut offer = (false, false);
        if self.reviewed && self.earlier.length() > 0 {
            let fields = forms.fields();
            for entry in dom::items(&self.earlier) {
                if field_of(&entry, &fields).is_some() {
                    offer = (true, offer.1 || self.fits(&entry));
                }
            }
        }
        offer
    }

    /// Rich text is kept as plain text, which can be copied but must not replace the original.
    fn fits(&self, entry: &Record) -> bool {
        entry.has("version", &self.version) && !dom::flag(entry, "rich")
    }

    pub fn record(&self, forms: &Forms, field: &Element) {
        if let Some(entry) = dom::items(&self.own).find(|entry| entry.has("field", field)) {
            entry.set_text("mark", "");
        } else if !is_secret(field) && value_of(field).is_string() {
            let entry = dom::record();
            entry.set("field", field);
            entry.set("name", &field.get("name"));
            entry.set("key", &key_of(field, &forms.fields()));
            entry.set("label", &label_of(field));
            entry.set("rich", &field.get("isContentEditable"));
            entry.set("version", &self.version);
            self.own.push(&entry);
        }
        // Choosing a radio button changes another, which fires no event.
        for entry in dom::items(&self.own) {
            entry.set("value", &value_of(entry.get("field").unchecked_ref()));
        }
        self.keep();
    }

    /// The fields of one form, or all of them, are on their way to be saved.
    pub fn sending(&mut self, editor: &Editor, form: Option<&Element>) {
        self.sent = true;
        for entry in dom::items(&self.own) {
            let field = entry.get("field");
            if form.is_none_or(|form| dom::contains(form, &field) || field.has("form", form)) {
                entry.set_text("mark", editor.token().map_or("-", |token| token.mark()));
            }
        }
        self.keep();
    }

    /// Forgets the saved fields, but not what was typed while the save was on its way.
    pub fn saved(&mut self, editor: &Editor) {
        self.version = dom::version_text(editor.version());
        let sent = core::mem::take(&mut self.sent);
        for entry in drain(&self.own) {
            if sent && !dom::flag(&entry, "mark") {
                entry.set("version", &self.version);
                self.own.push(&entry);
            } else {
                for earlier in drain(&self.earlier) {
                    if !earlier.has("key", &entry.get("key")) {
                        self.earlier.push(&earlier);
                    }
                }
            }
        }
        self.keep();
    }

    pub fn discard(&self) {
        drain(&self.earlier);
        self.keep();
    }

    /// Once the state is known, drops what an earlier page did save, or what the form shows anyway.
    pub fn review(&mut self, forms: &Forms, editor: &Editor) {
        let version = dom::version_text(editor.version());
        if !dom::same(&version, &self.version) {
            // The application has loaded newer data over what was typed.
            self.version = version;
            self.reviewed = false;
            for entry in drain(&self.own) {
                self.earlier.push(&entry);
            }
        }
        if self.reviewed || editor.state() == State::Connecting {
            return;
        }
        self.reviewed = true;
        let saved = editor.view().saved.as_ref();
        let mark = saved.and_then(|saved| saved.mark.as_ref());
        let saved_version = dom::version_text(saved.map(|saved| saved.version));
        for entry in drain(&self.earlier) {
            if mark == Some(&dom::text(&entry, "mark")) && !entry.has("version", &saved_version) {
                continue;
            }
            match field_of(&entry, &forms.fields()).filter(|field| entry.has("value", &value_of(field))) {
                Some(field) if self.fits(&entry) => self.record(forms, &field),
                Some(_) => {}
                None => drop(self.earlier.push(&entry)),
            }
        }
        self.keep();
    }

    /// Types the earlier changes in again, if they were made to this very version.
    pub fn restore(&self, forms: &Forms) {
        let fields = forms.fields();
        for entry in drain(&self.earlier) {
            match field_of(&entry, &fields).filter(|_| self.fits(&entry)) {
                Some(field) if entry.has("value", &value_of(&field)) => {}
                Some(field) => self.host.later("enter", &Array::of2(&field, &entry.get("value"))),
                None => drop(self.earlier.push(&entry)),
            }
        }
        self.keep();
    }

    /// The changes, for a person to read.
    pub fn text(&self) -> JsValue {
        let lines = Array::new();
        for entry in dom::items(&self.earlier.concat(&self.own)) {
            lines.push(&Array::of2(&entry.get("label"), &entry.get("value")).join(": "));
        }
        lines.join("\n\n").into()
    }
}
