//! The few DOM calls that the shell makes. Each is wrapped once, which keeps the download small.

use alloc::string::String;

use js_sys::{Array, JsString, Object};
use lock_core::{Millis, Version};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    pub fn monotonic_now() -> f64;
    #[wasm_bindgen(js_namespace = document, js_name = createElement)]
    pub fn create(tag: &str) -> Element;
    /// `glue.js` provides the decoder.
    #[wasm_bindgen(js_namespace = decoder, js_name = decode)]
    pub fn utf8(bytes: &[u8]) -> String;
    #[wasm_bindgen(js_name = String)]
    fn decimal(number: u64) -> JsString;

    /// An array that is iterated by taking its items out.
    #[wasm_bindgen(extends = Array)]
    pub type Items;
    /// The items of an array, a `NodeList` or another collection, as they are now.
    #[wasm_bindgen(js_namespace = Array, js_name = from)]
    pub fn items(collection: &JsValue) -> Items;
    #[wasm_bindgen(method)]
    fn shift(this: &Items) -> Option<Element>;

    /// Any object, read and written by property name.
    #[derive(Clone)]
    pub type Record;
    #[wasm_bindgen(js_name = Object)]
    pub fn record() -> Record;
    /// The object itself, or a new one for `undefined`.
    #[wasm_bindgen(js_name = Object)]
    pub fn record_or_new(object: &JsValue) -> Record;
    #[wasm_bindgen(method, indexing_getter)]
    pub fn get(this: &Record, key: &str) -> Record;
    #[wasm_bindgen(method, indexing_getter)]
    fn get_number(this: &Record, key: &str) -> f64;
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set(this: &Record, key: &str, value: &JsValue);
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_text(this: &Record, key: &str, value: &str);
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_number(this: &Record, key: &str, value: f64);
    #[wasm_bindgen(method, indexing_setter)]
    pub fn set_flag(this: &Record, key: &str, value: bool);
}

// web-sys answers most of these with a `Result`, which takes code, though as they are used here none can fail.
#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    #[wasm_bindgen(extends = Record)]
    pub type Element;
    #[wasm_bindgen(method, js_name = cloneNode)]
    pub fn clone_node(this: &Element, deep: bool) -> Element;
    #[wasm_bindgen(method)]
    pub fn focus(this: &Element);
    #[wasm_bindgen(method, js_name = getAttribute)]
    pub fn get_attribute(this: &Element, name: &str) -> JsValue;
    #[wasm_bindgen(method, js_name = getRootNode)]
    pub fn get_root_node(this: &Element) -> Element;
    #[wasm_bindgen(method, js_name = isEqualNode)]
    pub fn is_equal_node(this: &Element, other: &Element) -> bool;
    #[wasm_bindgen(method)]
    pub fn prepend(this: &Element, child: &Element);
    #[wasm_bindgen(method)]
    pub fn remove(this: &Element);
    #[wasm_bindgen(method, js_name = removeAttribute)]
    pub fn remove_attribute(this: &Element, name: &str);
    #[wasm_bindgen(method, js_name = replaceWith)]
    pub fn replace_with(this: &Element, other: &Element);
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
    #[wasm_bindgen(js_namespace = Reflect, js_name = get)]
    fn inherited(prototype: &JsValue, key: &str, object: &Element) -> JsValue;
}

pub fn get(object: &JsValue, key: &str) -> Record {
    object.unchecked_ref::<Record>().get(key)
}

pub fn flag(object: &JsValue, key: &str) -> bool {
    get(object, key).is_truthy()
}

/// The value if it is a string, or nothing.
pub fn string(value: &JsValue) -> String {
    value.as_string().unwrap_or_default()
}

pub fn text(object: &JsValue, key: &str) -> String {
    string(&get(object, key))
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub fn whole(number: f64) -> u64 {
    number as u64
}

/// A property that is a number.
pub fn count(object: &JsValue, key: &str) -> Option<u64> {
    Some(object.unchecked_ref::<Record>().get_number(key)).filter(|number| !number.is_nan()).map(whole)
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

impl Iterator for Items {
    type Item = Element;

    #[expect(clippy::inline_always, reason = "returning an option takes more code than this")]
    #[inline(always)]
    fn next(&mut self) -> Option<Element> {
        self.shift()
    }
}

/// Empties an array, and gives what it held.
pub fn drain(array: &Array) -> Items {
    let items = items(array);
    array.unchecked_ref::<Record>().set_number("length", 0.0);
    items
}

impl Record {
    /// Whether a property is this very value.
    pub fn has(&self, key: &str, value: &JsValue) -> bool {
        same(&self.get(key), value)
    }
}

pub fn select(within: &Element, selector: &str) -> Items {
    items(&query_all(within, selector))
}

/// A form's own list of its fields.
pub fn elements(form: &Element) -> Items {
    items(&inherited(&Object::get_prototype_of(form), "elements", form))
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
