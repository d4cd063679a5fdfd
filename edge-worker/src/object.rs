//! The Durable Object: one space. Each of the runtime's events becomes one event of the rules.

use std::{cell::RefCell, rc::Rc};

use js_sys::{Promise, Uint8Array, futures::JsFuture};
use lock_core::{
    api::{Call, Code, Method, Outcome},
    page::{PING, PONG},
    space::{self, Opening, Post, Tx},
};
use wasm_bindgen::prelude::*;
use worker::{Env, State, WebSocketRequestResponsePair, worker_sys::DurableObjectState};

use crate::{
    batch::Batch,
    config::Config,
    incoming::{Incoming, Target},
    js::{self, Fallible, Socket},
    log,
    outgoing::{Answerer, handshake},
    runtime::{Runtime, attach},
    webhooks,
};

#[wasm_bindgen]
pub struct Space(Rc<Inner>);

struct Inner {
    state: State,
    config: Outcome<Rc<Config>>,
    runtime: Runtime,
    /// None until the first event, and after one that failed.
    rules: RefCell<Option<space::Space<Socket>>>,
    batch: Batch,
}

fn internal() -> Box<lock_core::api::Problem> {
    Code::Internal
        .because("The space's storage failed, and nothing was changed. The service's log has the cause.")
}

impl Inner {
    /// Runs one event of the rules, and carries out its effects.
    async fn run<T>(self: &Rc<Self>, event: impl FnOnce(&mut Tx<'_, Runtime>) -> T) -> Outcome<T> {
        let config = self.config.clone()?;
        let failed = |space: &str, thrown| {
            log::error(space, "storage_failed", &log::describe(&thrown));
            internal()
        };
        let mut rules = match self.rules.take() {
            Some(rules) => rules,
            None => self.wake(&config).await.map_err(|thrown| failed("", thrown))?,
        };
        let outcome = rules.run(&self.runtime, js::now(), event).map_err(|corrupt| corrupt.0.into());
        let stored = self.runtime.check_reads().and(outcome).and_then(|(result, effects)| {
            self.runtime.apply(&effects)?;
            Ok((result, effects))
        });
        let (result, effects) = stored.map_err(|thrown| failed(rules.name(), thrown))?;
        for entry in &effects.log {
            log::audit(config.log, rules.name(), entry);
        }
        for post in effects.posts {
            self.post(config.clone(), rules.name().into(), post);
        }
        self.rules.replace(Some(rules));
        Ok(result)
    }

    async fn wake(&self, config: &Config) -> Fallible<space::Space<Socket>> {
        self.runtime.database.migrate()?;
        self.state.set_websocket_auto_response(&WebSocketRequestResponsePair::new(PING, PONG)?);
        // No other event starts during a storage await, but one that was already under way may go on.
        let alarm = JsFuture::from(self.runtime.state.storage().get_alarm()).await?.as_f64().map(js::whole);
        let webhook = config.webhook.as_ref().map(|webhook| webhook.rules.clone());
        Ok(self.rules.take().unwrap_or_else(|| space::Space::new(webhook, alarm)))
    }

    /// Sends a webhook beside all else, so that a slow receiver delays nothing.
    fn post(self: &Rc<Self>, config: Rc<Config>, space: String, post: Post) {
        let inner = self.clone();
        self.state.wait_until(async move {
            let result = webhooks::send(config.webhook.as_ref(), &post).await;
            if let Err(failure) = &result {
                log::error(&space, "webhook_failed", &format!("{}: {failure}", post.id));
            }
            // If this cannot be stored, the alarm sends the webhook again.
            inner.run(|tx| tx.posted(&post.receipt, result)).await.ok();
        });
    }

    async fn answer(self: &Rc<Self>, incoming: &Incoming) -> Fallible<web_sys::Response> {
        let (config, (space, target)) =
            match self.config.clone().and_then(|config| Ok((config, incoming.target()?))) {
                Ok(found) => found,
                Err(problem) => return Answerer::ANYONE.problem(&problem, None),
            };
        let (answerer, _) = Answerer::to(incoming, &config);
        let answer = self.handle(incoming, &config, &space, target, &answerer).await;
        answer.unwrap_or_else(|problem| answerer.refuse(incoming, target, &problem))
    }

    async fn handle(
        self: &Rc<Self>,
        incoming: &Incoming,
        config: &Config,
        space: &str,
        target: Target,
        answerer: &Answerer,
    ) -> Outcome<Fallible<web_sys::Response>> {
        match target {
            Target::Call(route) => {
                let input = if route.method == Method::Get {
                    incoming.query().into()
                } else {
                    incoming.body().await?
                };
                let ticket = incoming.ticket(config, space, target)?;
                ticket.check_role(route.role)?;
                let call = Call::parse(route.path, &input)?;
                let key =
                    (route.method == Method::Keyed).then(|| incoming.header("idempotency-key")).flatten();
                self.batch.join().await;
                Ok(answerer.reply(&self.run(|tx| tx.call(&ticket, &call, key.as_deref())).await??))
            }
            Target::Page => {
                let (ticket, message) = incoming.message(config, space, &incoming.body().await?)?;
                self.batch.join().await;
                let frame = self.run(|tx| tx.http_message(&ticket, message)).await??;
                Ok(answerer.frame(incoming.encoding(target)?, &frame))
            }
            Target::Socket => {
                let opening = Opening {
                    ticket: Rc::unwrap_or_clone(incoming.ticket(config, space, target)?),
                    encoding: incoming.encoding(target)?,
                    editing: incoming
                        .parameter("resource")
                        .map(|name| (name, incoming.parameter("page").unwrap_or_default())),
                };
                let peer = self.run(|tx| tx.connect(opening)).await??;
                Ok(handshake(incoming, |socket| {
                    self.runtime.state.accept(socket, peer.tags())?;
                    attach(socket, &peer)
                }))
            }
        }
    }
}

/// Exported by hand: the `worker` crate's macro would rebuild each request and response.
#[wasm_bindgen]
impl Space {
    #[wasm_bindgen(constructor)]
    #[expect(clippy::needless_pass_by_value, reason = "the runtime passes it so")]
    pub fn new(state: DurableObjectState, env: Env) -> Self {
        let runtime = Runtime::new(JsValue::from(&state).unchecked_into());
        Self(Rc::new(Inner {
            state: state.into(),
            config: Config::of(&env),
            runtime,
            rules: RefCell::default(),
            batch: Batch::default(),
        }))
    }

    pub async fn fetch(&self, request: web_sys::Request) -> Fallible<web_sys::Response> {
        self.0.answer(&Incoming::new(request)).await
    }

    /// An error makes the runtime call again.
    pub async fn alarm(&self) -> Fallible<()> {
        #[expect(clippy::redundant_closure_for_method_calls, reason = "the method alone has one lifetime")]
        while self.0.run(|tx| tx.alarm()).await.map_err(|problem| js_sys::Error::new(&problem.detail))? {
            self.0.batch.join().await;
        }
        Ok(())
    }

    #[wasm_bindgen(js_name = webSocketMessage)]
    pub fn socket_message(&self, socket: Socket, message: &JsValue) -> Option<Promise> {
        let inner = self.0.clone();
        let bytes = message.as_string().map_or_else(|| Uint8Array::new(message).to_vec(), String::into_bytes);
        js::start(async move {
            let check =
                |text: &str, space: &str| inner.config.clone()?.ticket(text, space).map(Rc::unwrap_or_clone);
            if let Err(problem) = inner.run(|tx| tx.socket_message(&socket, &bytes, check)).await {
                socket.close(4000 + problem.status, problem.code.parts().0).ok();
            }
        })
    }

    #[wasm_bindgen(js_name = webSocketClose)]
    pub async fn socket_close(&self, socket: Socket) {
        self.0.run(|tx| tx.socket_closed(&socket)).await.ok();
        // The other end's Close frame needs an answer even if the rules could not run.
        socket.close(1000, "").ok();
    }

    #[wasm_bindgen(js_name = webSocketError)]
    pub async fn socket_error(&self, socket: Socket) {
        self.socket_close(socket).await;
    }
}
