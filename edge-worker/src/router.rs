//! The Worker: serves the assets, and lets only requests with a valid ticket reach a space.

use js_sys::{Uint8Array, futures::JsFuture};
use lock_core::{
    api::{Code, Outcome},
    space::Reply,
};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Request, RequestInit, Response};
use worker::Env;

use crate::{
    assets,
    config::Config,
    incoming::{Incoming, Target},
    js::{Bindings, Fallible},
    log,
    outgoing::{Answerer, is_upgrade},
};

pub async fn route(request: Request, env: &Env) -> Fallible<Response> {
    let incoming = Incoming::new(request);
    let method = incoming.request.method();
    let (space, target) = match incoming.target() {
        Ok(found) => found,
        Err(_) if method == "OPTIONS" => return Answerer::ANYONE.preflight(),
        Err(missing) => {
            return outside_api(&incoming, &method, env)
                .unwrap_or_else(|| Answerer::ANYONE.problem(&missing, None));
        }
    };
    let config = match Config::of(env) {
        Ok(config) => config,
        Err(problem) => {
            log::error(&space, "not_configured", &problem.detail);
            return Answerer::ANYONE.refuse(&incoming, target, &problem);
        }
    };
    let (answerer, origin) = Answerer::to(&incoming, &config);
    if let Err(problem) = origin {
        return answerer.refuse(&incoming, target, &problem);
    }
    if method == "OPTIONS" {
        return answerer.preflight();
    }
    if method != target.method() {
        return wrong_method(&answerer, target.method());
    }
    let answer = match admit(&incoming, &config, &space, target).await {
        Ok(body) => forward(&incoming, env, &space, body).await.map_err(|thrown| {
            // The call may have been carried out, so only its caller, with its key, may try again.
            log::error(&space, "unavailable", &log::describe(&thrown));
            Code::Unavailable
                .because("The space is restarting or overloaded. Retry with the same Idempotency-Key.")
        }),
        Err(problem) => Err(problem),
    };
    let response = answer.or_else(|problem| answerer.refuse(&incoming, target, &problem))?;
    if config.log >= log::Level::Debug {
        log::call(&space, &incoming.segments()[3..].join("/"), response.status());
    }
    Ok(response)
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

/// Checks the ticket and the size. Returns the body if that took reading it.
async fn admit(
    incoming: &Incoming,
    config: &Config,
    space: &str,
    target: Target,
) -> Outcome<Option<Vec<u8>>> {
    match target {
        Target::Page => {
            let body = incoming.bounded_body().await?;
            incoming.message(config, space, &body)?;
            return Ok(Some(body));
        }
        Target::Socket if !is_upgrade(incoming) => {
            return Err(Code::InvalidRequest.because("This path needs a WebSocket upgrade."));
        }
        Target::Socket => drop(incoming.encoding(target)?),
        Target::Call(_) => {}
    }
    incoming.ticket(config, space, target)?;
    if target.method() == "GET" || incoming.check_length()? {
        return Ok(None);
    }
    incoming.bounded_body().await.map(Some)
}

async fn forward(incoming: &Incoming, env: &Env, space: &str, body: Option<Vec<u8>>) -> Fallible<Response> {
    let spaces = env.unchecked_ref::<Bindings>().spaces();
    let stub = spaces.ok_or_else(|| JsValue::from("the SPACES binding is missing"))?.get_by_name(space)?;
    let answer = match body {
        None => stub.fetch(&incoming.request)?,
        Some(body) => {
            let init = RequestInit::new();
            init.set_body(&Uint8Array::from(&body[..]));
            stub.fetch(&Request::new_with_request_and_init(&incoming.request, &init)?)?
        }
    };
    Ok(JsFuture::from(answer).await?.unchecked_into())
}
