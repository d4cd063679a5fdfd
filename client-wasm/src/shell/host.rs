//! What the loader provides: `loader/host.js`, and `loader/driver.js` for an editor.

use js_sys::{Array, JsString};
use lock_core::{Millis, limits};
use wasm_bindgen::prelude::*;

use super::dom::{Element, Record};
use crate::machine::banner::Line;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;

    /// Makes a `call` of each event, named by its type, for the space-separated `types`, until the host ends.
    #[wasm_bindgen(method)]
    pub fn listen(this: &Host, target: &Element, types: &str);
    #[wasm_bindgen(method, getter)]
    pub fn window(this: &Host) -> Element;
    /// A new random number.
    #[wasm_bindgen(method, getter)]
    pub fn seed(this: &Host) -> u32;
    /// Makes a call of each of the socket's events, or the call `no-socket` if the browser refuses it at once.
    #[wasm_bindgen(method)]
    pub fn connect(this: &Host, page: &str, protocol: &str, ticket: &str) -> Option<WebSocket>;
    /// Answered by the call `ticket`.
    #[wasm_bindgen(method, js_name = fetchTicket)]
    pub fn fetch_ticket(this: &Host);
    /// Answered by the call `answer`, unless another post follows first.
    #[wasm_bindgen(method)]
    pub fn post(this: &Host, protocol: &str, body: &[u8]);
    #[wasm_bindgen(method)]
    pub fn beacon(this: &Host, protocol: &str, body: &[u8]);
    /// Keeps a beacon to send in `pagehide`, unless another has been sent.
    #[wasm_bindgen(method)]
    pub fn spare(this: &Host, protocol: &str, body: &[u8]);
    /// Calls one of the host's own methods, once the running call has returned.
    #[wasm_bindgen(method)]
    pub fn later(this: &Host, method: &str, value: &JsValue);
    /// Makes a call, once the running one has returned.
    #[wasm_bindgen(method, js_name = callLater)]
    pub fn call_later(this: &Host, name: &str, value: &JsValue);
    /// Gives the host the status of an editor, or of a record in a list.
    #[wasm_bindgen(method)]
    pub fn report(this: &Host, status: &Record);

    /// Makes the call `name` after a while, instead of any that was due. A negative time only cancels.
    #[wasm_bindgen(method)]
    fn wake(this: &Host, name: &str, after_ms: f64);

    /// Keeps a value in the tab, or removes it if it is empty.
    #[wasm_bindgen(method)]
    pub fn store(this: &Host, key: &JsValue, value: &JsValue);
    /// Takes out of the tab every value whose key starts so.
    #[wasm_bindgen(method)]
    pub fn take(this: &Host, prefix: &JsValue) -> Array;
    /// The key of one kind of value, for this record and the ticket's user, or for no user.
    #[wasm_bindgen(method, js_name = keyOf)]
    pub fn key(this: &Host, kind: &str, named: bool) -> JsString;
    /// The `<edit-lock>`'s shadow root. The class has none.
    #[wasm_bindgen(method, getter)]
    pub fn root(this: &Host) -> Option<Element>;
    /// The element, or what its `for` names.
    #[wasm_bindgen(method, getter)]
    pub fn scope(this: &Host) -> Element;
    /// Makes the call `mutation` when elements come or go, or these space-separated attributes change.
    #[wasm_bindgen(method)]
    pub fn observe(this: &Host, attributes: &str);
    /// The mutations that have not been reported yet, and now will not be.
    #[wasm_bindgen(method, js_name = takeRecords)]
    pub fn take_records(this: &Host) -> JsValue;
    #[wasm_bindgen(method, js_name = write)]
    fn write_message(
        this: &Host,
        into: &Element,
        key: &str,
        text: &str,
        names: &Array,
        number: f64,
        total: u32,
    );

    // These throw only before the socket has opened, and the link sends nothing then.
    pub type WebSocket;
    #[wasm_bindgen(method, js_name = send)]
    pub fn send_text(this: &WebSocket, text: &str);
    #[wasm_bindgen(method)]
    pub fn send(this: &WebSocket, bytes: &[u8]);
    #[wasm_bindgen(method)]
    pub fn close(this: &WebSocket, code: u16);
}

impl Host {
    pub fn wake_after(&self, name: &str, after_ms: Option<Millis>) {
        // A browser runs a timer of more than 24 days at once.
        self.wake(name, after_ms.map_or(-1.0, |ms| super::dom::number(ms.min(limits::DAY))));
    }

    /// Appends a message in the element's language.
    pub fn write(&self, into: &Element, line: &Line) {
        let names = super::dom::strings(line.names);
        self.write_message(into, line.key, line.text, &names, super::dom::number(line.number), line.total);
    }
}
