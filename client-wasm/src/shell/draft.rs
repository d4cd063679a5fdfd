//! Changed fields, kept in the tab until they are saved.
//!
//! An entry has the field's `key`, `label` and `value`, the `version` that it was typed over, and, once it
//! has been sent in a save, the `mark` of that save's token.

use js_sys::{Array, JsString, RegExp};
use wasm_bindgen::prelude::*;
use web_sys::Element;

use super::{
    dom::{self, Record},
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
    own: Vec<(Element, Record)>,
    /// What the tab's earlier pages left.
    earlier: Vec<Record>,
    /// `earlier` has been compared with the service's view and with the form.
    reviewed: bool,
    /// The fields were seen leaving since the last save, so the marks say what that carried.
    sent: bool,
    version: JsString,
}

/// Tells a field from the others, in this page and the next.
fn key_of(field: &Element, fields: &[Element]) -> JsValue {
    let name = dom::get(field, "name");
    let namesakes = fields.iter().take_while(|other| !dom::same(other, field));
    let place = namesakes.filter(|other| dom::same(&dom::get(other, "name"), &name)).count();
    let id = if name.is_truthy() { name } else { dom::get(field, "id") };
    Array::of2(&id, &place.into()).join(" ").into()
}

fn label_of(field: &Element) -> JsValue {
    let labels = dom::get(field, "labels");
    if labels.is_truthy()
        && let Some(label) = dom::items(&labels).first()
    {
        // A label may hold its field, whose options or first text are no part of the name.
        let label: Element =
            label.clone_node_with_deep(true).unwrap_or_else(|_| label.clone().into()).unchecked_into();
        dom::select(&label, "select,textarea").iter().for_each(Element::remove);
        return dom::get(&label, "textContent").unchecked_into::<JsString>().trim().into();
    }
    let key = ["ariaLabel", "name"].into_iter().find(|key| dom::flag(field, key));
    dom::get(field, key.unwrap_or("id")).into()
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
    dom::is(field, SECRET) || names.test(&dom::text(field, "name")) || names.test(&dom::text(field, "id"))
}

fn field_of<'a>(entry: &Record, fields: &'a [Element]) -> Option<&'a Element> {
    let (name, key) = (entry.get("name"), entry.get("key"));
    fields.iter().find(|field| dom::same(&dom::get(field, "name"), &name) && key_of(field, fields) == *key)
}

impl Draft {
    pub fn new(host: &Host) -> Self {
        Self {
            host: host.clone(),
            key: host.key(KIND, false).concat(&dom::get(host, "id")).into(),
            named: false,
            own: Vec::new(),
            earlier: Vec::new(),
            reviewed: false,
            sent: false,
            version: "".into(),
        }
    }

    /// A ticket has named the page's first user, or another one. The last one's draft stays under their key.
    pub fn open(&mut self) {
        if core::mem::replace(&mut self.named, true) {
            self.own.clear();
            self.earlier.clear();
        } else {
            self.host.take(&self.key);
        }
        self.key = self.host.key(KIND, true).into();
        // The host has dropped what pages with no ticket left, unless the tab's user is the same before and after.
        for named in [true, false] {
            for stored in dom::items(&self.host.take(&self.host.key(KIND, named))) {
                for entry in dom::items(&stored) {
                    self.earlier.push(entry.unchecked_into());
                }
            }
        }
        self.reviewed = false;
        self.keep();
    }

    fn entries(&self) -> Array {
        let entries = Array::new();
        for entry in self.earlier.iter().chain(self.own.iter().map(|(_, entry)| entry)) {
            entries.push(entry);
        }
        entries
    }

    fn keep(&self) {
        self.host.store(&self.key, &self.entries());
    }

    pub fn has_own(&self) -> bool {
        !self.own.is_empty()
    }

    /// Whether earlier changes belong to this form, which may be one page of a wizard, and whether they can be restored.
    pub fn offer(&self, forms: &Forms) -> (bool, bool) {
        let mut offer = (false, false);
        if self.reviewed && !self.earlier.is_empty() {
            let fields = forms.fields();
            for entry in &self.earlier {
                if field_of(entry, &fields).is_some() {
                    offer = (true, offer.1 || self.fits(entry));
                }
            }
        }
        offer
    }

    /// Rich text is kept as plain text, which can be copied but must not replace the original.
    fn fits(&self, entry: &Record) -> bool {
        dom::same(&entry.get("version"), &self.version) && !entry.get("rich").is_truthy()
    }

    pub fn record(&mut self, forms: &Forms, field: Element) {
        let known = self.own.iter().position(|(own, _)| dom::same(own, &field));
        if let Some((_, entry)) = known.and_then(|known| self.own.get(known)) {
            entry.set("mark", &JsValue::UNDEFINED);
        } else if !is_secret(&field) && value_of(&field).is_string() {
            let entry = dom::record();
            entry.set("name", &dom::get(&field, "name"));
            entry.set("key", &key_of(&field, &forms.fields()));
            entry.set("label", &label_of(&field));
            entry.set("rich", &dom::get(&field, "isContentEditable"));
            entry.set("version", &self.version);
            self.own.push((field, entry));
        }
        // Choosing a radio button changes another, which fires no event.
        for (field, entry) in &self.own {
            entry.set("value", &value_of(field));
        }
        self.keep();
    }

    /// The fields of one form, or all of them, are on their way to be saved.
    pub fn sending(&mut self, editor: &Editor, form: Option<&Element>) {
        self.sent = true;
        for (field, entry) in &self.own {
            if form.is_none_or(|form| dom::contains(form, field) || dom::same(&dom::get(field, "form"), form))
            {
                entry.set_text("mark", editor.token().map_or("-", |token| token.mark()));
            }
        }
        self.keep();
    }

    /// Forgets the saved fields, but not what was typed while the save was on its way.
    pub fn saved(&mut self, editor: &Editor) {
        self.version = dom::version_text(editor.version());
        let sent = core::mem::take(&mut self.sent);
        for (field, entry) in core::mem::take(&mut self.own) {
            if sent && !entry.get("mark").is_truthy() {
                entry.set("version", &self.version);
                self.own.push((field, entry));
            } else {
                self.earlier.retain(|earlier| !dom::same(&earlier.get("key"), &entry.get("key")));
            }
        }
        self.keep();
    }

    pub fn discard(&mut self) {
        self.earlier.clear();
        self.keep();
    }

    /// Once the state is known, drops what an earlier page did save, or what the form shows anyway.
    pub fn review(&mut self, forms: &Forms, editor: &Editor) {
        let version = dom::version_text(editor.version());
        if !dom::same(&version, &self.version) {
            // The application has loaded newer data over what was typed.
            self.version = version;
            self.reviewed = false;
            for (_, entry) in core::mem::take(&mut self.own) {
                self.earlier.push(entry);
            }
        }
        if self.reviewed || editor.state() == State::Connecting {
            return;
        }
        self.reviewed = true;
        let saved = editor.view().saved.as_ref();
        let mark = saved.and_then(|saved| saved.mark.as_ref());
        let saved_version = dom::version_text(saved.map(|saved| saved.version));
        for entry in core::mem::take(&mut self.earlier) {
            if mark == Some(&dom::text(&entry, "mark")) && !dom::same(&entry.get("version"), &saved_version) {
                continue;
            }
            match field_of(&entry, &forms.fields()).filter(|field| value_of(field) == *entry.get("value")) {
                Some(field) if self.fits(&entry) => self.record(forms, field.clone()),
                Some(_) => {}
                None => self.earlier.push(entry),
            }
        }
        self.keep();
    }

    /// Types the earlier changes in again, if they were made to this very version.
    pub fn restore(&mut self, forms: &Forms) {
        let fields = forms.fields();
        for entry in core::mem::take(&mut self.earlier) {
            match field_of(&entry, &fields).filter(|_| self.fits(&entry)) {
                Some(field) if value_of(field) == *entry.get("value") => {}
                Some(field) => self.host.later("enter", &Array::of2(field, &entry.get("value"))),
                None => self.earlier.push(entry),
            }
        }
        self.keep();
    }

    /// The changes, for a person to read.
    pub fn text(&self) -> JsValue {
        let lines = Array::new();
        for entry in dom::items(&self.entries()) {
            lines.push(&Array::of2(&dom::get(&entry, "label"), &dom::get(&entry, "value")).join(": "));
        }
        lines.join("\n\n").into()
    }
}
