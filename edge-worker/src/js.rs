//! What the runtime offers and the `worker` crate does not bind, or binds with a panic.

use futures_util::FutureExt;
use js_sys::{Array, JsString, Object, Promise, Uint8Array, futures::future_to_promise};
use lock_core::Millis;
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Request, Response};

pub type Fallible<T> = Result<T, JsValue>;

#[wasm_bindgen]
extern "C" {
    pub type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    pub fn get_by_name(this: &Namespace, name: &str) -> Fallible<Stub>;

    pub type Stub;
    #[wasm_bindgen(method, catch)]
    pub fn fetch(this: &Stub, request: &Request) -> Fallible<Promise>;

    pub type Bindings;
    #[wasm_bindgen(method, getter, js_name = SPACES)]
    pub fn spaces(this: &Bindings) -> Option<Namespace>;

    #[wasm_bindgen(js_name = Headers)]
    pub type Headers;
    #[wasm_bindgen(method, js_class = "Headers")]
    pub fn get(this: &Headers, name: &JsString) -> Option<String>;

    pub type State;
    #[wasm_bindgen(method, getter)]
    pub fn storage(this: &State) -> Storage;
    #[wasm_bindgen(method, catch, js_name = acceptWebSocket)]
    pub fn accept(this: &State, socket: &Socket, tags: Vec<String>) -> Fallible<()>;
    #[wasm_bindgen(method, js_name = getWebSockets)]
    pub fn all_sockets(this: &State) -> Array;
    #[wasm_bindgen(method, js_name = getWebSockets)]
    pub fn sockets(this: &State, tag: &str) -> Array;
    #[wasm_bindgen(method, catch, js_name = getWebSocketAutoResponseTimestamp)]
    pub fn last_auto_response(this: &State, socket: &Socket) -> Fallible<Option<js_sys::Date>>;

    pub type Storage;
    #[wasm_bindgen(method, getter)]
    pub fn sql(this: &Storage) -> Sql;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    pub fn transaction_sync(this: &Storage, body: &mut dyn FnMut() -> Fallible<()>) -> Fallible<()>;
    #[wasm_bindgen(method, js_name = getAlarm)]
    pub fn get_alarm(this: &Storage) -> Promise;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    pub fn set_alarm(this: &Storage, at: f64) -> Fallible<Promise>;

    pub type Sql;
    #[wasm_bindgen(method, catch, variadic)]
    pub fn exec(this: &Sql, query: &JsString, bindings: &[JsValue]) -> Fallible<Cursor>;
    #[wasm_bindgen(method, getter, js_name = databaseSize)]
    pub fn database_size(this: &Sql) -> f64;

    pub type Cursor;
    #[wasm_bindgen(method, catch, js_name = toArray)]
    pub fn to_array(this: &Cursor) -> Fallible<Vec<Row>>;

    pub type Row;
    #[wasm_bindgen(method, getter)]
    pub fn key(this: &Row) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn value(this: &Row) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn number(this: &Row) -> Option<f64>;

    #[derive(Clone)]
    pub type Socket;
    #[wasm_bindgen(method, catch)]
    pub fn accept(this: &Socket) -> Fallible<()>;
    #[wasm_bindgen(method, catch)]
    pub fn send(this: &Socket, data: &JsValue) -> Fallible<()>;
    #[wasm_bindgen(method, catch)]
    pub fn close(this: &Socket, code: u16, reason: &str) -> Fallible<()>;
    #[wasm_bindgen(method, catch, js_name = serializeAttachment)]
    pub fn attach(this: &Socket, value: &Uint8Array) -> Fallible<()>;
    #[wasm_bindgen(method, catch, js_name = deserializeAttachment)]
    pub fn attachment(this: &Socket) -> Fallible<Option<Vec<u8>>>;

    #[wasm_bindgen(js_name = Response)]
    type RawResponse;
    #[wasm_bindgen(constructor, catch, js_class = "Response")]
    fn new(body: &JsValue, init: &Object) -> Fallible<RawResponse>;

    type Callback;
    #[wasm_bindgen(method)]
    fn bind(this: &Callback, receiver: &JsValue, first: &JsValue, second: &JsValue) -> Callback;
    type Pending;
    #[wasm_bindgen(method)]
    fn catch(this: &Pending, handler: &Callback) -> Promise;

    #[wasm_bindgen(catch, js_name = fetch)]
    pub fn fetch_url(url: &str, init: &Object) -> Fallible<Promise>;
    #[wasm_bindgen(js_namespace = AbortSignal, js_name = timeout)]
    pub fn timeout(ms: f64) -> AbortSignal;
    #[wasm_bindgen(js_namespace = scheduler)]
    pub fn wait(ms: f64) -> Promise;
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    pub fn fill_random(bytes: &mut [u8]);
}

pub fn response(body: &JsValue, init: &Object) -> Fallible<Response> {
    Ok(RawResponse::new(body, init)?.unchecked_into())
}

/// Has `handler(first, second, error)` answer for a promise that fails. It makes no Rust closure.
pub fn catch_with(
    promise: &Promise,
    handler: &js_sys::Function,
    first: &JsValue,
    second: &JsValue,
) -> Promise {
    promise.unchecked_ref::<Pending>().catch(&handler.unchecked_ref::<Callback>().bind(
        &JsValue::NULL,
        first,
        second,
    ))
}

/// Does the work at once, and makes a promise only if it has to wait.
pub fn start(work: impl Future<Output = ()> + 'static) -> Option<Promise> {
    let mut work = Box::pin(work);
    let waits = work.as_mut().now_or_never().is_none();
    waits.then(|| future_to_promise(work.map(|()| Ok(JsValue::UNDEFINED))))
}

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, JsValue)>) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        // A new, plain object takes any property.
        js_sys::Reflect::set(&object, &name.into(), &value).ok();
    }
    object
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "times and counts are far below 2^53"
)]
pub fn whole(number: f64) -> u64 {
    number as u64
}

#[expect(clippy::cast_precision_loss, reason = "times and counts are far below 2^53")]
pub fn number(whole: u64) -> f64 {
    whole as f64
}

pub fn now() -> Millis {
    whole(js_sys::Date::now())
}
