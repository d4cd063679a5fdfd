//! The Worker: serves the assets, and lets only requests with a valid ticket reach a space.

use std::rc::Rc;

use js_sys::{
    Function, Promise, Uint8Array,
    futures::{JsFuture, future_to_promise},
};
use lock_core::{
    api::{Code, Outcome, Problem},
    space::Reply,
};
use wasm_bindgen::prelude::*;
use web_sys::{Request, RequestInit, Response};
use worker::Env;

use crate::{
    assets,
    config::Config,
    incoming::{Incoming, Target},
    js::{self, Bindings, Fallible},
    log,
    outgoing::{Answerer, is_upgrade},
};

thread_local! {
    static UNAVAILABLE: Function =
        Closure::<dyn Fn(Request, Env, JsValue) -> Fallible<Response>>::new(unavailable).into_js_value().unchecked_into();
}

/// A request for a space.
struct Routed {
    incoming: Incoming,
    env: Env,
    config: Rc<Config>,
    answerer: Answerer,
    space: String,
    target: Target,
}

/// Returns a response or a promise of one. Most calls are passed on with no future: each costs
/// several trips through the runtime's microtask queue.
pub fn route(request: Request, env: Env) -> Fallible<JsValue> {
    let routed = match Routed::new(Incoming::new(request), env) {
        Ok(routed) => routed,
        Err(answer) => return Ok(answer?.into()),
    };
    let call = (routed.config.log >= log::Level::Debug)
        .then(|| (routed.space.clone(), routed.incoming.segments()[3..].join("/")));
    let answer = match routed.admit() {
        Ok(Body::Unread) => routed.forward(&routed.incoming.request)?.into(),
        Ok(Body::ToRead) => future_to_promise(routed.read_and_forward()).into(),
        Err(problem) => routed.refuse(&problem)?.into(),
    };
    let Some((space, call)) = call else { return Ok(answer) };
    let logged = future_to_promise(async move {
        let response: JsValue = JsFuture::from(Promise::resolve(&answer)).await?;
        log::call(&space, &call, response.unchecked_ref::<Response>().status());
        Ok(response)
    });
    Ok(logged.into())
}

enum Body {
    /// It can go to the space as it is.
    Unread,
    /// It holds the ticket, or its length is not stated.
    ToRead,
}

impl Routed {
    /// Fails with the answer to any request that is not for a space to answer.
    fn new(incoming: Incoming, env: Env) -> Result<Self, Fallible<Response>> {
        let method = incoming.request.method();
        let (space, target) =
            incoming.target().map_err(|missing| match outside_api(&incoming, &method, &env) {
                _ if method == "OPTIONS" => Answerer::ANYONE.preflight(),
                Some(answer) => answer,
                None => Answerer::ANYONE.problem(&missing, None),
            })?;
        let config = Config::of(&env).map_err(|problem| {
            log::error(&space, "not_configured", &problem.detail);
            Answerer::ANYONE.refuse(&incoming, target, &problem)
        })?;
        let (answerer, origin) = Answerer::to(&incoming, &config);
        match origin {
            Err(problem) => Err(answerer.refuse(&incoming, target, &problem)),
            Ok(()) if method == "OPTIONS" => Err(answerer.preflight()),
            Ok(()) if method != target.method() => Err(wrong_method(&answerer, target.method())),
            Ok(()) => Ok(Self { incoming, env, config, answerer, space, target }),
        }
    }

    fn refuse(&self, problem: &Problem) -> Fallible<Response> {
        self.answerer.refuse(&self.incoming, self.target, problem)
    }

    /// Checks what the headers tell: the ticket, and the size.
    fn admit(&self) -> Outcome<Body> {
        let Self { incoming, config, space, target, .. } = self;
        match target {
            Target::Page => return Ok(Body::ToRead),
            Target::Socket if !is_upgrade(incoming) => {
                return Err(Code::InvalidRequest.because("This path needs a WebSocket upgrade."));
            }
            Target::Socket => drop(incoming.encoding(*target)?),
            Target::Call(_) => {}
        }
        incoming.ticket(config, space, *target)?;
        Ok(if target.method() == "GET" || incoming.check_length()? { Body::Unread } else { Body::ToRead })
    }

    async fn read_and_forward(self) -> Fallible<JsValue> {
        let body = self.incoming.bounded_body().await.and_then(|body| match self.target {
            Target::Page => self.incoming.message(&self.config, &self.space, &body).map(|_| body),
            _ => Ok(body),
        });
        let init = RequestInit::new();
        match body {
            Ok(body) => init.set_body(&Uint8Array::from(&body[..])),
            Err(problem) => return Ok(self.refuse(&problem)?.into()),
        }
        Ok(self.forward(&Request::new_with_request_and_init(&self.incoming.request, &init)?)?.into())
    }

    fn forward(&self, request: &Request) -> Fallible<Promise> {
        let spaces = self.env.unchecked_ref::<Bindings>().spaces().ok_or("the SPACES binding is missing")?;
        let answer = spaces.get_by_name(&self.space)?.fetch(request)?;
        Ok(UNAVAILABLE.with(|handler| js::catch_with(&answer, handler, &self.incoming.request, &self.env)))
    }
}

/// The space did not answer. The call may have been carried out, so only its caller, with its key, may try again.
#[expect(clippy::needless_pass_by_value, reason = "the runtime passes it so")]
fn unavailable(request: Request, env: Env, thrown: JsValue) -> Fallible<Response> {
    Routed::new(Incoming::new(request), env).map_or_else(
        |answer| answer,
        |routed| {
            log::error(&routed.space, "unavailable", &log::describe(&thrown));
            let detail = "The space is restarting or overloaded. Retry with the same Idempotency-Key.";
            routed.refuse(&Code::Unavailable.because(detail))
        },
    )
}

fn wrong_method(answerer: &Answerer, allowed: &str) -> Fallible<Response> {
    answerer.problem(&Code::MethodNotAllowed.because(format!("Use {allowed}.")), Some(allowed))
}

fn outside_api(incoming: &Incoming, method: &str, env: &Env) -> Option<Fallible<Response>> {
    let path = format!("/{}", incoming.segments().join("/"));
    let asset = assets::find(&path);
    if asset.is_none() && path != "/health" {
        return None;
    }
    Some(match asset {
        _ if !matches!(method, "GET" | "HEAD") => wrong_method(&Answerer::ANYONE, "GET, HEAD"),
        Some(asset) => assets::serve(&asset, incoming),
        None => match Config::of(env) {
            Ok(_) => {
                let json =
                    concat!(r#"{"status":"ok","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#).into();
                Answerer::ANYONE.reply(&Reply { json, replayed: false })
            }
            Err(problem) => Answerer::ANYONE.problem(&problem, None),
        },
    })
}
