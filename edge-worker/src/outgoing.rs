//! Writing answers: JSON, problem documents, page frames and socket handshakes, with their CORS headers.

use js_sys::{Object, Uint8Array};
use lock_core::{
    api::{Code, Outcome, Problem},
    encoding::{Encoding, Payload},
    limits,
    page::Frame,
    space::Reply,
};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Response;
use worker::WebSocketPair;

use crate::{
    config::Config,
    incoming::{Incoming, Target},
    js::{self, Fallible, Socket},
};

const JSON: &str = "application/json";

thread_local! {
    /// Nearly every answer has these headers.
    static PLAIN_SUCCESS: Object = Answerer::ANYONE.init(200, &[("content-type", JSON)]);
}

pub fn to_js(payload: &Payload) -> JsValue {
    match payload {
        Payload::Binary(bytes) => Uint8Array::from(&bytes[..]).into(),
        Payload::Text(text) => text.into(),
    }
}

/// Makes the answers to one request.
pub struct Answerer(Audience);

enum Audience {
    Anyone,
    /// The origins are narrowed: this one may read the answer, or none.
    Only(Option<String>),
}

impl Answerer {
    pub const ANYONE: Self = Self(Audience::Anyone);

    /// The second value refuses an origin that the operator has not listed.
    pub fn to(incoming: &Incoming, config: &Config) -> (Self, Outcome<()>) {
        if config.origins.is_empty() {
            return (Self::ANYONE, Ok(()));
        }
        // The console is on the service's own host, whichever scheme a proxy in front speaks.
        let own = |origin: &str| origin.split_once("://").is_some_and(|(_, host)| host == incoming.host());
        match incoming.header("origin") {
            Some(origin) if !config.origins.contains(&origin) && !own(&origin) => {
                let problem = Code::OriginNotAllowed.because(format!("{origin} is not in EDITLOCK_ORIGINS."));
                (Self(Audience::Only(None)), Err(problem))
            }
            origin => (Self(Audience::Only(origin)), Ok(())),
        }
    }

    fn init(&self, status: u16, headers: &[(&str, &str)]) -> Object {
        let mut headers = headers.to_vec();
        headers.push(("cache-control", "no-store"));
        match &self.0 {
            Audience::Anyone => headers.push(("access-control-allow-origin", "*")),
            Audience::Only(origin) => {
                headers.push(("vary", "Origin"));
                headers.extend(origin.as_deref().map(|origin| ("access-control-allow-origin", origin)));
            }
        }
        let headers = js::object(headers.into_iter().map(|(name, value)| (name, value.into())));
        js::object([("status", status.into()), ("headers", headers.into())])
    }

    pub fn reply(&self, reply: &Reply) -> Fallible<Response> {
        let body = JsValue::from_str(&reply.json);
        if reply.replayed {
            let exposed = ("access-control-expose-headers", "Idempotent-Replayed");
            js::response(
                &body,
                &self.init(200, &[("content-type", JSON), ("idempotent-replayed", "true"), exposed]),
            )
        } else if let Audience::Anyone = self.0 {
            PLAIN_SUCCESS.with(|init| js::response(&body, init))
        } else {
            js::response(&body, &self.init(200, &[("content-type", JSON)]))
        }
    }

    pub fn preflight(&self) -> Fallible<Response> {
        let headers = [
            ("access-control-allow-methods", "GET, POST"),
            // The wildcard does not cover Authorization.
            ("access-control-allow-headers", "Authorization, Content-Type, Idempotency-Key, *"),
            ("access-control-max-age", "86400"),
        ];
        js::response(&JsValue::NULL, &self.init(204, &headers))
    }

    pub fn problem(&self, problem: &Problem, allow: Option<&str>) -> Fallible<Response> {
        let seconds = problem.facts.retry_after_ms.map(|ms| ms.div_ceil(limits::SECOND).to_string());
        let mut headers = vec![("content-type", "application/problem+json")];
        if let Some(seconds) = &seconds {
            headers.extend([
                ("retry-after", seconds.as_str()),
                ("access-control-expose-headers", "Retry-After"),
            ]);
        }
        headers.extend((problem.status == 401).then_some(("www-authenticate", "Bearer")));
        headers.extend(allow.map(|methods| ("allow", methods)));
        let body = serde_json::to_string(problem).unwrap_or_default();
        js::response(&body.into(), &self.init(problem.status, &headers))
    }

    pub fn frame(&self, encoding: Encoding, frame: &Frame) -> Fallible<Response> {
        let status = if let Frame::Refused(refusal) = frame { refusal.status } else { 200 };
        let kind = if encoding == Encoding::Json { JSON } else { "application/octet-stream" };
        js::response(&to_js(&encoding.encode(frame)), &self.init(status, &[("content-type", kind)]))
    }

    /// Refuses in the form that the caller can read.
    pub fn refuse(&self, incoming: &Incoming, target: Target, problem: &Problem) -> Fallible<Response> {
        let frame = Frame::Refused(problem.refusal());
        match (target, incoming.encoding(target)) {
            // A browser learns nothing from a refused handshake, so the socket opens to say why it closes.
            (Target::Socket, encoding) if is_upgrade(incoming) => handshake(incoming, |socket| {
                socket.accept()?;
                if let Ok(encoding) = encoding {
                    socket.send(&to_js(&encoding.encode(&frame)))?;
                }
                socket.close(4000 + problem.status, problem.code.parts().0)
            }),
            (Target::Page, Ok(encoding)) => self.frame(encoding, &frame),
            _ => self.problem(problem, None),
        }
    }
}

pub fn is_upgrade(incoming: &Incoming) -> bool {
    incoming.header("upgrade").is_some_and(|value| value.eq_ignore_ascii_case("websocket"))
}

/// Opens a socket, and gives the service's end to `accept`.
pub fn handshake(incoming: &Incoming, accept: impl FnOnce(&Socket) -> Fallible<()>) -> Fallible<Response> {
    let pair = WebSocketPair::new()?;
    accept(pair.server.as_ref().unchecked_ref())?;
    let headers = js::object(incoming.subprotocols().0.map(|name| ("sec-websocket-protocol", name.into())));
    let client = JsValue::from(pair.client.as_ref());
    js::response(
        &JsValue::NULL,
        &js::object([("status", 101.into()), ("webSocket", client), ("headers", headers.into())]),
    )
}
