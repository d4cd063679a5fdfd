//! editlock's Worker and Durable Object: a thin shell on `lock-core`.
//!
//! A request goes one way: route → ticket → object → rule → store → tell.

mod assets;
mod batch;
mod config;
mod incoming;
mod js;
mod log;
mod object;
mod outgoing;
mod router;
mod runtime;
mod storage;
mod webhooks;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn fetch(request: web_sys::Request, env: worker::Env) -> Result<JsValue, JsValue> {
    router::route(request, env)
}
