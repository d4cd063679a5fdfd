//! editlock's Worker and Durable Object: a thin shell on `lock-core`.
//!
//! A request goes one way: route → ticket → object → rule → store → tell.

mod assets;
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

use worker::{Context, Env, Result, event};

#[event(fetch)]
async fn fetch(request: web_sys::Request, env: Env, _: Context) -> Result<web_sys::Response> {
    Ok(router::route(request, &env).await?)
}
