//! Who is asking. Each person has their own path and cookie, so that one browser can be both.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::{HeaderMap, header, request::Parts},
};
use cookie::{Cookie, SameSite};
use editlock_client::{Caller, Login};
use serde::Deserialize;

use crate::{
    app::App,
    fault::Fault,
    store::Order,
    words::{Lang, Words},
};

#[derive(Clone, Copy, Debug)]
pub struct Person {
    pub id: &'static str,
    pub name: &'static str,
}

pub const PEOPLE: [Person; 2] = [Person { id: "alice", name: "Alice" }, Person { id: "bob", name: "Bob" }];

impl Person {
    pub fn find(id: &str) -> Result<Self, Fault> {
        PEOPLE.into_iter().find(|person| person.id.eq_ignore_ascii_case(id)).ok_or(Fault::NotFound)
    }

    pub fn url(self, path: &str) -> String {
        format!("/{}/{path}", self.id)
    }

    pub fn login(self, app: &App, headers: &HeaderMap) -> Result<Option<Login>, Fault> {
        let Some(secret) = cookie(headers, self.id) else { return Ok(None) };
        let sid = app.store.find_login(self.id, &secret)?;
        Ok(sid.map(|sid| Login::new(self.id, self.name).with_sid(sid)))
    }

    /// The demo has no passwords.
    pub fn sign_in(self, app: &App, answer: &mut HeaderMap) -> Result<(), Fault> {
        set_cookie(answer, self.id, &app.store.add_login(self.id)?);
        Ok(())
    }
}

/// A signed-in request.
pub struct Visit {
    pub app: Arc<App>,
    pub person: Person,
    pub login: Login,
    pub lang: Lang,
    /// The page is one side of the front page.
    pub framed: bool,
    place: Place,
}

#[derive(Deserialize)]
struct Place {
    user: String,
    id: Option<u32>,
    step: Option<u32>,
}

impl Visit {
    pub fn editlock(&self) -> Caller<'_> {
        self.app.editlock.acting_for(&self.login)
    }

    pub fn say(&self, words: Words) -> &'static str {
        self.lang.say(words)
    }

    /// The order that the path names.
    pub fn order(&self) -> Result<Order, Fault> {
        self.app.store.order(self.place.id.ok_or(Fault::NotFound)?)?.ok_or(Fault::NotFound)
    }

    pub fn step(&self) -> Option<u32> {
        self.place.step
    }

    pub fn order_url(&self, order: &Order, rest: &str) -> String {
        self.person.url(&format!("orders/{}{rest}", order.id))
    }
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Fault> {
        let Path(place) = Path::<Place>::from_request_parts(parts, app).await.map_err(|_| Fault::NotFound)?;
        let person = Person::find(&place.user)?;
        let login = person.login(app, &parts.headers)?.ok_or(Fault::SignedOut(person))?;
        let lang = parts.extensions.get().copied().unwrap_or(Lang::English);
        let framed = parts.headers.get("sec-fetch-dest").is_some_and(|kind| kind == "iframe");
        Ok(Self { app: app.clone(), person, login, lang, framed, place })
    }
}

/// Cookies ignore ports, so the names carry a prefix that other local applications will not use.
const COOKIE_PREFIX: &str = "order_desk_";

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let line = String::from_utf8_lossy(headers.get(header::COOKIE)?.as_bytes());
    let mut cookies = Cookie::split_parse(line).flatten();
    Some(cookies.find(|cookie| cookie.name().strip_prefix(COOKIE_PREFIX) == Some(name))?.value().into())
}

pub fn set_cookie(headers: &mut HeaderMap, name: &str, value: &str) {
    let cookie = Cookie::build((format!("{COOKIE_PREFIX}{name}"), value));
    let line = cookie.path("/").http_only(true).same_site(SameSite::Lax).to_string();
    headers.extend(line.parse().ok().map(|line| (header::SET_COOKIE, line)));
}
