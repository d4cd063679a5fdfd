//! Tickets, and any call of the API.

use std::time::Duration;

use lock_core::{
    Millis, User,
    api::{EndSession, Endpoint, Method, Name, Problem, Role, SessionEnded, endpoint},
    limits,
    ticket::{Secret, Ticket},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use ureq::{
    Agent, Body,
    http::{Response, Uri},
};
use uuid::Uuid;

use crate::{Error, Retry, error::invalid, now, retry::Failure};

const TICKET_MS: Millis = 15 * limits::MINUTE;
/// How much of a stranger's answer an error quotes.
const QUOTED_CHARS: usize = 200;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// One space of one service. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    endpoint: String,
    space: String,
    secret: Secret,
    retry: Retry,
}

/// A user of the application.
#[derive(Clone, Debug)]
pub struct Login {
    pub user: User,
    /// Names the login session, for the `session` policy and logout. Pages can read it.
    pub sid: Option<String>,
}

impl Login {
    pub fn new(id: impl Into<String>, name: impl Into<String>) -> Self {
        Self { user: User { id: id.into(), name: name.into() }, sid: None }
    }

    #[must_use]
    pub fn with_sid(self, sid: impl Into<String>) -> Self {
        Self { sid: Some(sid.into()), ..self }
    }
}

impl Client {
    /// `url` is the service's address and `secret` its `EDITLOCK_SECRET`.
    pub fn new(url: &str, space: &str, secret: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let wrong_url = invalid("the service's address");
        let mut agent = Agent::config_builder().http_status_as_error(false).max_redirects(0);
        match url.parse::<Uri>().ok().as_ref().and_then(Uri::scheme_str) {
            Some("https") if !cfg!(feature = "tls") => {
                return Err(wrong_url("https needs the `tls` feature"));
            }
            Some("https") => {}
            // The environment's proxy could read the tickets, and could not reach a service on this machine.
            Some("http") => agent = agent.proxy(None),
            _ => return Err(wrong_url("must be an http:// or https:// URL")),
        }
        Name::new(space).map_err(invalid("the space"))?;
        Ok(Self {
            agent: agent.build().into(),
            endpoint: format!("{url}/v1/spaces/{}", utf8_percent_encode(space, ESCAPED)),
            space: space.into(),
            secret: Secret::new(secret).map_err(invalid("the secret"))?,
            retry: Retry::default(),
        })
    }

    #[must_use]
    pub fn with_retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// The element's `endpoint` attribute.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// A ticket for 15 minutes, to adjust and [sign](Self::sign). `scope` is a resource, or a prefix and `*`.
    pub fn ticket(&self, login: &Login, role: Role, scope: &str) -> Ticket {
        let now = now();
        Ticket {
            user: login.user.clone(),
            space: self.space.clone(),
            scope: vec![scope.into()],
            role,
            takeover: false,
            sid: login.sid.clone(),
            issued_at: Some(now),
            expires_at: now + TICKET_MS,
        }
    }

    pub fn sign(&self, ticket: &Ticket) -> Result<String, Error> {
        Ok(ticket.sign(&self.secret)?)
    }

    /// Makes calls in this user's name, each with the role that it needs.
    pub fn acting_for<'a>(&'a self, login: &'a Login) -> Caller<'a> {
        Caller { client: self, login }
    }

    /// For logout: frees the login's locks and refuses its tickets.
    pub fn end_session(&self, login: &Login) -> Result<SessionEnded, Error> {
        let sid = Name::new(login.sid.clone().unwrap_or_default()).map_err(invalid("the login's sid"))?;
        self.acting_for(login).call::<endpoint::EndSession>(&EndSession { sid })
    }
}

/// The backend, acting for one user.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    client: &'a Client,
    login: &'a Login,
}

impl Caller<'_> {
    /// Makes any call of [`endpoint`], and retries it by [`Retry`] under one new idempotency key.
    pub fn call<E: Endpoint>(&self, request: &E::Request) -> Result<E::Answer, Error> {
        self.call_with_key::<E>(request, &Uuid::new_v4().to_string())
    }

    /// The same with your own key, for a job that must repeat the call after its own restart.
    pub fn call_with_key<E: Endpoint>(&self, request: &E::Request, key: &str) -> Result<E::Answer, Error> {
        let Client { agent, endpoint, retry, .. } = self.client;
        let ticket = self.client.ticket(self.login, E::ROUTE.role.max(Role::Server), "*");
        let bearer = format!("Bearer {}", self.client.sign(&ticket)?);
        let url = format!("{endpoint}/{}", E::ROUTE.path);
        if E::ROUTE.method == Method::Get {
            let query = serde_urlencoded::to_string(request).map_err(invalid("the request"))?;
            return retry.run(|| {
                let get = agent.get(format!("{url}?{query}")).header("authorization", &bearer);
                read(get.config().timeout_global(Some(retry.timeout)).build().call()?)
            });
        }
        let body = serde_json::to_vec(request).map_err(invalid("the request"))?;
        retry.run(|| {
            let mut post = agent.post(&url).header("authorization", &bearer).content_type("application/json");
            if E::ROUTE.method == Method::Keyed {
                post = post.header("idempotency-key", key);
            }
            read(post.config().timeout_global(Some(retry.timeout)).build().send(&body)?)
        })
    }
}

fn read<T: DeserializeOwned>(mut response: Response<Body>) -> Result<T, Failure> {
    let status = response.status();
    let body = response.body_mut().read_to_vec()?;
    if status.is_success()
        && let Ok(answer) = serde_json::from_slice(&body)
    {
        return Ok(answer);
    }
    let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
    let retry_after = Duration::from_secs(seconds.unwrap_or(0));
    Err(if let Ok(problem) = serde_json::from_slice::<Box<Problem>>(&body) {
        let retry_after = problem.facts.retry_after_ms.map_or(retry_after, Duration::from_millis);
        Failure { error: problem.into(), retry_after }
    } else {
        let body = String::from_utf8_lossy(&body).chars().take(QUOTED_CHARS).collect();
        Failure { error: Error::Unexpected { status: status.as_u16(), body }, retry_after }
    })
}
