//! The few DOM calls that the shell makes. Each is wrapped once, which keeps the download small.

use js_sys::{Array, JsString};
use lock_core::{Millis, Version};
use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, Window};

#[wasm_bindgen]
extern "C" {
    // web-sys finds the window by trying four globals, and answers each of these with a `Result`.
    #[wasm_bindgen(thread_local_v2, js_name = window)]
    static WINDOW: Window;
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    pub fn monotonic_now() -> f64;
    #[wasm_bindgen(js_namespace = document, js_name = createElement)]
    pub fn create(tag: &str) -> Element;
    #[wasm_bindgen(js_name = String)]
    fn decimal(number: u64) -> JsString;

    /// Any object, read and written by property name.
    #[derive(Clone)]
    pub type Record;
    #[wasm_bindgen(js_name = Object)]
    pub fn record() -> Record;
    #[wasm_bindgen(method, indexing_getter)]
    pub fn get(this: &Record, key: &str) -> Record;
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set(this: &Record, key: &str, value: &JsValue);
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_text(this: &Record, key: &str, value: &str);
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_number(this: &Record, key: &str, value: f64);
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_flag(this: &Record, key: &str, value: bool);
}

// A form's fields hide its methods of the same name, so these go through the prototypes.
// Their selectors and attribute names are constants, so none can throw.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["Element", "prototype", "append"], js_name = call)]
    pub fn append(parent: &Element, child: &Element);
    #[wasm_bindgen(js_namespace = ["Element", "prototype", "contains"], js_name = call)]
    pub fn contains(outer: &Element, inner: &JsValue) -> bool;
    #[wasm_bindgen(js_namespace = ["Element", "prototype", "matches"], js_name = call)]
    pub fn is(element: &Element, selector: &str) -> bool;
    #[wasm_bindgen(js_namespace = ["Element", "prototype", "querySelectorAll"], js_name = call)]
    fn query_all(within: &Element, selector: &str) -> JsValue;
    #[wasm_bindgen(js_namespace = ["Element", "prototype", "setAttribute"], js_name = call)]
    pub fn set_attribute(element: &Element, name: &str, value: &str);
    #[wasm_bindgen(thread_local_v2, js_namespace = HTMLFormElement, js_name = prototype)]
    static FORM_PROTOTYPE: JsValue;
    #[wasm_bindgen(js_namespace = Reflect, js_name = get)]
    fn inherited(prototype: &JsValue, key: &str, object: &Element) -> JsValue;
}

pub fn window() -> Window {
    WINDOW.with(Clone::clone)
}

pub fn document() -> Document {
    get(&window(), "document").unchecked_into()
}

pub fn get(object: &JsValue, key: &str) -> Record {
    object.unchecked_ref::<Record>().get(key)
}

pub fn flag(object: &JsValue, key: &str) -> bool {
    get(object, key).is_truthy()
}

/// A property that is a string, or nothing.
pub fn text(object: &JsValue, key: &str) -> String {
    get(object, key).as_string().unwrap_or_default()
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub fn whole(number: f64) -> u64 {
    number as u64
}

/// A property that is a number.
pub fn count(object: &JsValue, key: &str) -> Option<u64> {
    get(object, key).as_f64().map(whole)
}

#[expect(clippy::cast_precision_loss, reason = "durations are far below 2^53")]
pub fn number(millis: Millis) -> f64 {
    millis as f64
}

/// A version as a decimal string, which is empty if there is none.
pub fn version_text(version: Option<Version>) -> JsString {
    version.map_or_else(|| "".into(), |version| decimal(version.get()))
}

pub fn strings(texts: &[String]) -> Array {
    let array = Array::new();
    for text in texts {
        array.push(&text.into());
    }
    array
}

/// The elements of an array, a `NodeList` or another collection, as they are now.
pub fn items(collection: &JsValue) -> Vec<Element> {
    let array = Array::from(collection);
    let mut items = Vec::new();
    for index in 0..array.length() {
        items.push(array.get(index).unchecked_into());
    }
    items
}

pub fn select(within: &Element, selector: &str) -> Vec<Element> {
    items(&query_all(within, selector))
}

/// A form's own list of its fields.
pub fn elements(form: &Element) -> Vec<Element> {
    items(&FORM_PROTOTYPE.with(|prototype| inherited(prototype, "elements", form)))
}

/// An element that the page can style with `::part`.
pub fn part(tag: &str, name: &str) -> Element {
    let element = create(tag);
    set_attribute(&element, "part", name);
    element
}

/// JavaScript's `===`.
pub fn same(one: &JsValue, other: &JsValue) -> bool {
    one == other
}
