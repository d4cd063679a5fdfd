//! The guarded forms: their hidden fields, and making them read-only in a way that can be undone exactly.

use alloc::string::String;

use js_sys::{Array, Map, Object};
use wasm_bindgen::prelude::*;

use super::{
    dom::{self, Element, Items, Record},
    host::Host,
};
use crate::machine::Editor;

const IGNORED: &str = "[data-editlock-ignore],[data-editlock-ignore] *";
const FIELDS: &str = "input,textarea,select,button,[contenteditable]";
/// These change no value by themselves.
const INERT: &str = "[type=hidden],[type=button],fieldset,output,object";
/// `readonly` has no effect on these.
const CHOICES: &str = "[type=checkbox],[type=radio],[type=file],[type=range],[type=color],[type=submit],[type=reset],[type=image]";

pub struct Forms {
    host: Host,
    /// For each field, the attributes that were set to make it read-only, with what they were: text or `null`.
    changes: Map,
    added: Array,
    /// The editability, token and version that the forms have. Nothing, if they may have changed.
    shown: Option<(bool, JsValue, JsValue)>,
}

impl Forms {
    pub fn new(host: &Host) -> Self {
        host.observe("readonly disabled contenteditable");
        Self { host: host.clone(), changes: Map::new(), added: Array::new(), shown: None }
    }

    /// Whether this is a guarded form, or a field or button of one.
    pub fn guards(&self, element: &Element) -> bool {
        let scope = self.host.scope();
        let form = dom::get(element, "form");
        (dom::contains(&scope, element) || form.is_truthy() && dom::contains(&scope, &form))
            && !dom::is(element, IGNORED)
    }

    fn forms(&self) -> Items {
        let scope = self.host.scope();
        let forms = dom::select(&scope, "form");
        if dom::is(&scope, "form") {
            forms.push(&scope);
        }
        forms
    }

    /// The fields, some of them twice. A form's own list adds custom elements and those that name it with `form`.
    pub fn fields(&self) -> Items {
        let fields = dom::select(&self.host.scope(), FIELDS);
        for form in self.forms() {
            for field in dom::elements(&form) {
                fields.push(&field);
            }
        }
        fields
    }

    /// The application changed the page. An attribute that it set or removed is its own from now on.
    pub fn changed(&mut self, records: &JsValue) {
        for record in dom::items(records) {
            self.originals(&record.get("target"))
                .set(&dom::text(&record, "attributeName"), &JsValue::UNDEFINED);
        }
        self.shown = None;
    }

    pub fn show(&mut self, editor: &Editor) {
        let token = JsValue::from(editor.token().map_or("", |token| &token.0));
        let wanted = (editor.editable(), token, dom::version_text(editor.version()).into());
        if self.shown.as_ref() == Some(&wanted) {
            return;
        }
        self.changed(&self.host.take_records());
        for form in self.forms() {
            if !dom::is(&form, IGNORED) {
                self.fill(&form, "editlock_token", &wanted.1);
                self.fill(&form, "editlock_version", &wanted.2);
            }
        }
        if wanted.0 {
            self.open();
        } else {
            for field in self.fields() {
                self.close(&field);
            }
        }
        // These changes are not the application's.
        self.host.take_records();
        self.shown = Some(wanted);
    }

    fn fill(&self, form: &Element, name: &str, value: &JsValue) {
        let field = dom::select(form, &(String::from("[name=") + name + "]")).last().unwrap_or_else(|| {
            let field = dom::create("input");
            dom::set_attribute(&field, "type", "hidden");
            dom::set_attribute(&field, "name", name);
            dom::append(form, &field);
            self.added.push(&field);
            field
        });
        field.set("value", value);
    }

    fn close(&self, field: &Element) {
        let (name, value) = if dom::is(field, IGNORED) || dom::is(field, INERT) {
            return;
        } else if dom::is(field, "[contenteditable]") {
            ("contenteditable", "false")
        } else if dom::is(field, "input,textarea") && !dom::is(field, CHOICES) {
            ("readonly", "")
        } else {
            ("disabled", "")
        };
        let before = field.get_attribute(name);
        if !before.is_string() || !value.is_empty() && !dom::same(&before, &value.into()) {
            dom::set_attribute(field, name, value);
            let originals = self.originals(field);
            originals.set(name, &before);
            self.changes.set(field, &originals);
        }
    }

    /// The field's entry in `changes`, or an empty one that is not in it.
    fn originals(&self, field: &JsValue) -> Record {
        dom::record_or_new(&self.changes.get(field))
    }

    fn open(&self) {
        for field in dom::items(&self.changes.keys()) {
            let originals = self.originals(&field);
            for name in dom::items(&Object::keys(originals.unchecked_ref::<Object>())) {
                let name = dom::string(&name);
                let before = originals.get(&name);
                match before.as_string() {
                    Some(before) => dom::set_attribute(&field, &name, &before),
                    None if before.is_null() => field.remove_attribute(&name),
                    None => {}
                }
            }
        }
        self.changes.clear();
    }
}

impl Drop for Forms {
    fn drop(&mut self) {
        self.changed(&self.host.take_records());
        self.open();
        dom::items(&self.added).for_each(|field| field.remove());
    }
}
