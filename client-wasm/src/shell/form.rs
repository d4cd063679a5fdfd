//! The guarded forms: their hidden fields, and making them read-only in a way that can be undone exactly.

use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{Element, MutationObserver, MutationObserverInit};

use super::{dom, host::Host};
use crate::machine::Editor;

const IGNORED: &str = "[data-editlock-ignore],[data-editlock-ignore] *";
const FIELDS: &str = "input,textarea,select,button,[contenteditable]";
/// These change no value by themselves.
const INERT: &str = "[type=hidden],[type=button],fieldset,output,object";
/// `readonly` has no effect on these.
const CHOICES: &str = "[type=checkbox],[type=radio],[type=file],[type=range],[type=color],[type=submit],[type=reset],[type=image]";

/// An attribute that was set to make a field read-only, and what it was before.
struct Change {
    field: Element,
    name: &'static str,
    before: Option<String>,
}

pub struct Forms {
    host: Host,
    observer: Option<MutationObserver>,
    changes: Vec<Change>,
    added: Vec<Element>,
    /// The editability, token and version that the forms have. Nothing, if they may have changed.
    shown: Option<(bool, JsValue, JsValue)>,
}

impl Forms {
    pub fn new(host: &Host, element: &Element) -> Self {
        let observer = MutationObserver::new(&host.mutated()).ok();
        let options = MutationObserverInit::new();
        options.set_subtree(true);
        options.set_child_list(true);
        options.set_attribute_filter(&Array::of3(
            &"readonly".into(),
            &"disabled".into(),
            &"contenteditable".into(),
        ));
        if let Some(observer) = &observer {
            // A form named by `for` may be replaced anywhere in the page.
            let outer = element.has_attribute("for").then(|| element.get_root_node());
            let _ = observer.observe_with_options(outer.as_ref().unwrap_or(element), &options);
        }
        Self { host: host.clone(), observer, changes: Vec::new(), added: Vec::new(), shown: None }
    }

    /// Whether this is a guarded form, or a field or button of one.
    pub fn guards(&self, element: &Element) -> bool {
        let scope = self.host.scope();
        let form = dom::get(element, "form");
        (dom::contains(&scope, element) || form.is_truthy() && dom::contains(&scope, &form))
            && !dom::is(element, IGNORED)
    }

    fn forms(&self) -> Vec<Element> {
        let scope = self.host.scope();
        if dom::is(&scope, "form") { vec![scope] } else { dom::select(&scope, "form") }
    }

    /// The fields, some of them twice. A form's own list adds custom elements and those that name it with `form`.
    pub fn fields(&self) -> Vec<Element> {
        let mut fields = dom::select(&self.host.scope(), FIELDS);
        for form in self.forms() {
            for field in dom::elements(&form) {
                fields.push(field);
            }
        }
        fields
    }

    /// The application changed the page. An attribute that it set or removed is its own from now on.
    pub fn changed(&mut self, records: &JsValue) {
        for record in dom::items(records) {
            let (target, name) = (dom::get(&record, "target"), dom::text(&record, "attributeName"));
            self.changes.retain(|change| change.name != name || !dom::same(&change.field, &target));
        }
        self.shown = None;
    }

    fn take_records(&self) -> Array {
        self.observer.as_ref().map_or_else(Array::new, MutationObserver::take_records)
    }

    pub fn show(&mut self, editor: &Editor) {
        let token = JsValue::from(editor.token().map_or("", |token| &token.0));
        let wanted = (editor.editable(), token, dom::version_text(editor.version()).into());
        if self.shown.as_ref() == Some(&wanted) {
            return;
        }
        self.changed(&self.take_records());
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
                self.close(field);
            }
        }
        // These changes are not the application's.
        self.take_records();
        self.shown = Some(wanted);
    }

    fn fill(&mut self, form: &Element, name: &str, value: &JsValue) {
        let field = dom::select(form, &(String::from("[name=") + name + "]")).pop().unwrap_or_else(|| {
            let field = dom::create("input");
            dom::set_attribute(&field, "type", "hidden");
            dom::set_attribute(&field, "name", name);
            dom::append(form, &field);
            self.added.push(field.clone());
            field
        });
        field.unchecked_ref::<dom::Record>().set("value", value);
    }

    fn close(&mut self, field: Element) {
        let (name, value) = if dom::is(&field, IGNORED) || dom::is(&field, INERT) {
            return;
        } else if dom::is(&field, "[contenteditable]") {
            ("contenteditable", "false")
        } else if dom::is(&field, "input,textarea") && !dom::is(&field, CHOICES) {
            ("readonly", "")
        } else {
            ("disabled", "")
        };
        let before = field.get_attribute(name);
        if before.as_ref().is_none_or(|before| !value.is_empty() && before != value) {
            dom::set_attribute(&field, name, value);
            self.changes.push(Change { field, name, before });
        }
    }

    fn open(&mut self) {
        while let Some(Change { field, name, before }) = self.changes.pop() {
            match before {
                Some(before) => dom::set_attribute(&field, name, &before),
                None => drop(field.remove_attribute(name)),
            }
        }
    }
}

impl Drop for Forms {
    fn drop(&mut self) {
        self.changed(&self.take_records());
        if let Some(observer) = &self.observer {
            observer.disconnect();
        }
        self.open();
        self.added.iter().for_each(Element::remove);
    }
}
