//! Reading a request: where it goes, and who sent it.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures_util::StreamExt;
use js_sys::{JsString, Uint8Array, futures::JsFuture};
use lock_core::{
    api::{Code, Method, Name, Outcome, ROUTES, Route},
    encoding::Encoding,
    limits,
    page::{Message, PROTOCOL},
    ticket::Ticket,
};
use percent_encoding::percent_decode_str;
use wasm_bindgen::JsCast;
use web_sys::Request;

use crate::{config::Config, js::Headers};

thread_local! {
    /// Header names as the runtime's strings, made once.
    static NAMES: RefCell<BTreeMap<&'static str, JsString>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct Incoming {
    pub request: Request,
    headers: Headers,
    url: String,
}

/// What a path below `/v1/spaces/{space}/` names.
#[derive(Clone, Copy)]
pub enum Target {
    Call(Route),
    Socket,
    Page,
}

impl Target {
    pub fn method(self) -> &'static str {
        match self {
            Self::Socket | Self::Call(Route { method: Method::Get, .. }) => "GET",
            Self::Page | Self::Call(_) => "POST",
        }
    }
}

fn too_large() -> Box<lock_core::api::Problem> {
    Code::TooLarge.because(format!("A request's body may be {} bytes.", limits::BODY_BYTES))
}

fn cut_short<T>(_: T) -> Box<lock_core::api::Problem> {
    Code::InvalidRequest.because("The request's body was cut short.")
}

impl Incoming {
    pub fn new(request: Request) -> Self {
        Self { headers: request.headers().unchecked_into(), url: request.url(), request }
    }

    pub fn header(&self, name: &'static str) -> Option<String> {
        NAMES.with_borrow_mut(|names| self.headers.get(names.entry(name).or_insert_with(|| name.into())))
    }

    /// The service's own origin, the path and the query.
    fn parts(&self) -> (&str, &str, &str) {
        let (address, query) = self.url.split_once('?').unwrap_or((&self.url, ""));
        let path_at = address.match_indices('/').nth(2).map_or(address.len(), |(at, _)| at);
        (&address[..path_at], &address[path_at..], query)
    }

    pub fn host(&self) -> &str {
        self.parts().0.rsplit('/').next().unwrap_or_default()
    }

    /// The path without its doubled and trailing slashes, in pieces.
    pub fn segments(&self) -> Vec<&str> {
        self.parts().1.split('/').filter(|segment| !segment.is_empty()).collect()
    }

    pub fn query(&self) -> &str {
        self.parts().2
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        form_urlencoded::parse(self.query().as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
    }

    /// The space and the call, for a path of the API.
    pub fn target(&self) -> Outcome<(String, Target)> {
        let missing = || {
            Code::NotFound.because(
                "There is no such call. /openapi.json lists them, and the admin console is at /console.",
            )
        };
        let segments = self.segments();
        let ["v1", "spaces", space, rest @ ..] = &segments[..] else { return Err(missing()) };
        let target = match rest {
            ["socket"] => Target::Socket,
            ["page"] => Target::Page,
            _ => Target::Call(
                *ROUTES.iter().find(|it| it.path.split('/').eq(rest.iter().copied())).ok_or_else(missing)?,
            ),
        };
        let space =
            percent_decode_str(space).decode_utf8().map_err(|_| "is not UTF-8".into()).and_then(Name::new);
        let space =
            space.map_err(|cause| Code::InvalidRequest.because(format!("The space's name {cause}.")))?;
        Ok((space.to_string(), target))
    }

    /// The offered subprotocols: the protocol's name, then the ticket.
    pub fn subprotocols(&self) -> (Option<String>, Option<String>) {
        let header = self.header("sec-websocket-protocol").unwrap_or_default();
        let mut offers = header.split(',').map(str::trim).filter(|offer| !offer.is_empty()).map(String::from);
        (offers.next(), offers.next())
    }

    pub fn encoding(&self, target: Target) -> Outcome<Encoding> {
        match target {
            Target::Socket => Encoding::named(&self.subprotocols().0.unwrap_or_default()),
            _ => Encoding::named(self.parameter("protocol").as_deref().unwrap_or(PROTOCOL)),
        }
    }

    /// Checks the ticket in the headers.
    pub fn ticket(&self, config: &Config, space: &str, target: Target) -> Outcome<Rc<Ticket>> {
        if let Target::Socket = target
            && let (_, Some(ticket)) = self.subprotocols()
        {
            return config.ticket(&ticket, space);
        }
        let header = self.header("authorization").unwrap_or_default();
        let bearer = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        config.ticket(bearer.map_or("", |(_, ticket)| ticket), space)
    }

    /// Decodes the body of a `page` request, and checks the ticket in it.
    pub fn message(&self, config: &Config, space: &str, body: &[u8]) -> Outcome<(Rc<Ticket>, Message)> {
        let message = self.encoding(Target::Page)?.decode(body)?;
        Ok((config.ticket(message.ticket.as_deref().unwrap_or_default(), space)?, message))
    }

    /// Whether the body's length is stated. One that is too long is refused unread.
    pub fn check_length(&self) -> Outcome<bool> {
        match self.header("content-length").and_then(|length| length.parse::<u64>().ok()) {
            Some(length) if length > limits::BODY_BYTES as u64 => Err(too_large()),
            length => Ok(length.is_some()),
        }
    }

    /// Reads a body whose length is known to be within the limit.
    pub async fn body(&self) -> Outcome<Vec<u8>> {
        let buffer =
            JsFuture::from(self.request.array_buffer().map_err(cut_short)?).await.map_err(cut_short)?;
        Ok(Uint8Array::new(&buffer).to_vec())
    }

    /// Reads a body of any length, up to the limit.
    pub async fn bounded_body(&self) -> Outcome<Vec<u8>> {
        if self.check_length()? || self.request.body().is_none() {
            return self.body().await;
        }
        let mut chunks = worker::Request::from(Clone::clone(&self.request)).stream().map_err(cut_short)?;
        let mut body = Vec::new();
        while let Some(chunk) = chunks.next().await {
            body.extend(chunk.map_err(cut_short)?);
            if body.len() > limits::BODY_BYTES {
                return Err(too_large());
            }
        }
        Ok(body)
    }
}
