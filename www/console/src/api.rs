//! Calls to the service that served this page.

use std::fmt;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use futures_channel::mpsc;
use gloo_net::http::{Request, RequestBuilder};
use gloo_timers::callback::Timeout;
use lock_core::api::{Code, Endpoint, Problem};
use serde::de::DeserializeOwned;
use wasm_bindgen::UnwrapThrowExt;
use web_sys::AbortController;

use crate::{dom, ticket::Ticket};

const TIMEOUT_MS: u32 = 20_000;

/// Why the service no longer accepts the ticket.
pub type Refusals = mpsc::UnboundedReceiver<String>;

pub enum Failure {
    Refused(Box<Problem>),
    Unreachable,
    Unreadable { status: u16 },
}

impl Failure {
    pub fn refuses_ticket(&self) -> bool {
        matches!(self, Self::Refused(problem) if problem.status == 401)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(problem) if problem.code == Code::TicketExpired => {
                f.write_str("The ticket has expired. Make a new one to go on.")
            }
            Self::Refused(problem) => f.write_str(&problem.detail),
            Self::Unreachable => f.write_str("The service cannot be reached."),
            Self::Unreadable { status } => {
                write!(f, "The answer (HTTP {status}) is not one that this console knows. Reload the page.")
            }
        }
    }
}

/// An `Idempotency-Key`. Trying one action again with the same key cannot do it twice.
pub struct Key(String);

impl Key {
    pub fn random() -> Self {
        // `randomUUID` is missing on plain HTTP.
        let mut bytes = [0; 16];
        dom::window().crypto().and_then(|it| it.get_random_values_with_u8_array(&mut bytes)).unwrap_throw();
        Self(BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }
}

/// Aborts a request that takes too long, or that nobody waits for any more.
struct Flight {
    controller: AbortController,
    _timeout: Timeout,
}

impl Flight {
    fn start() -> Self {
        let controller = AbortController::new().unwrap_throw();
        let late = controller.clone();
        Self { controller, _timeout: Timeout::new(TIMEOUT_MS, move || late.abort()) }
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.controller.abort();
    }
}

pub struct Api {
    pub ticket: Ticket,
    refusals: mpsc::UnboundedSender<String>,
}

impl Api {
    pub fn new(ticket: Ticket) -> (Self, Refusals) {
        let (refusals, refused) = mpsc::unbounded();
        (Self { ticket, refusals }, refused)
    }

    pub fn url(&self, path: &str) -> String {
        let origin = dom::window().origin();
        format!("{origin}/v1/spaces/{}/{path}", js_sys::encode_uri_component(&self.ticket.claims.space))
    }

    pub async fn get<E: Endpoint>(&self, query: &E::Request) -> Result<E::Answer, Failure> {
        let query = serde_urlencoded::to_string(query).unwrap_throw();
        let request = Request::get(&format!("{}?{query}", self.url(E::ROUTE.path)));
        self.send(request, None).await
    }

    pub async fn post<E: Endpoint>(&self, body: &E::Request, key: &Key) -> Result<E::Answer, Failure> {
        let request = Request::post(&self.url(E::ROUTE.path))
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", &key.0);
        self.send(request, Some(serde_json::to_string(body).unwrap_throw())).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        body: Option<String>,
    ) -> Result<T, Failure> {
        let flight = Flight::start();
        let request = request
            .header("Authorization", &format!("Bearer {}", self.ticket.text))
            .abort_signal(Some(&flight.controller.signal()))
            .body(body);
        let response = request.unwrap_throw().send().await.map_err(|_| Failure::Unreachable)?;
        let body = response.binary().await.map_err(|_| Failure::Unreachable)?;
        let unreadable = |_| match response.status() {
            // A proxy's own page, in front of a service that is down.
            502..=504 => Failure::Unreachable,
            status => Failure::Unreadable { status },
        };
        if response.ok() {
            return serde_json::from_slice(&body).map_err(unreadable);
        }
        let failure = serde_json::from_slice(&body).map_or_else(unreadable, Failure::Refused);
        if failure.refuses_ticket() {
            self.refusals.unbounded_send(failure.to_string()).ok();
        }
        Err(failure)
    }
}
