//! The one object that the loader holds for each editor or list.

use alloc::boxed::Box;

use wasm_bindgen::prelude::*;

use super::{dom, editor::EditorCore, host::Host, list::ListCore};

#[wasm_bindgen]
pub struct Core(Kind);

enum Kind {
    Editor(Box<EditorCore>),
    List(Box<ListCore>),
}

#[wasm_bindgen]
impl Core {
    /// An editor if there are `settings`, and otherwise a list.
    #[wasm_bindgen(constructor)]
    #[expect(clippy::needless_pass_by_value, reason = "borrowing takes more code")]
    pub fn new(host: Host, settings: JsValue) -> Self {
        Self(if settings.is_truthy() {
            Kind::Editor(Box::new(EditorCore::new(host, &settings)))
        } else {
            Kind::List(Box::new(ListCore::new(host)))
        })
    }

    #[expect(clippy::needless_pass_by_value, reason = "borrowing takes more code")]
    pub fn call(&mut self, name: JsValue, value: JsValue) {
        let name = dom::string(&name);
        match &mut self.0 {
            Kind::Editor(editor) => editor.call(&name, &value),
            Kind::List(list) => list.call(&name, &value),
        }
    }
}

/// Whether an entry of a ticket's `scope` covers the record. The service says nothing of those that it does not.
#[wasm_bindgen]
#[expect(clippy::needless_pass_by_value, reason = "borrowing takes more code")]
pub fn covers(entry: JsValue, resource: JsValue) -> bool {
    lock_core::matches(&dom::string(&entry), &dom::string(&resource))
}
