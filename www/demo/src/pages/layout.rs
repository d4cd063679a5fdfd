//! The parts that pages share.

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Redirect, Response},
};
use editlock_client::api::Ttl;
use maud::{DOCTYPE, Markup, html};

use crate::{
    fault::Fault,
    store::{Order, Stage},
    visit::{Person, Visit},
    words::{self, Lang, Words},
};

pub fn document(lang: Lang, title: &str, head: &Markup, body: &Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang=(lang.tag()) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="/static/icon.svg";
                link rel="stylesheet" href="/static/desk.css";
                (head)
            }
            body { (body) }
        }
    };
    Html(page.into_string()).into_response()
}

/// A page of the desk, under its bar.
pub fn desk(visit: &Visit, title: &str, content: &Markup) -> Response {
    let Visit { app, person, lang, .. } = visit;
    let head = html! { script type="module" src={ (app.service_url) "/editlock.js" } {} };
    let body = html! {
        header.bar {
            a.brand href="/" target="_top" { (lang.say(words::DESK)) }
            nav {
                a href=(person.url("orders")) { (lang.say(words::ORDERS)) }
                @if !visit.framed { (site_links(*lang, *person)) }
            }
            form method="post" action=(person.url("sign-out")) {
                (avatar(*person)) span { (person.name) }
                button.quiet #sign-out { (lang.say(words::SIGN_OUT)) }
            }
        }
        main { (content) }
    };
    document(*lang, &format!("{title} · {}", person.name), &head, &body)
}

pub fn site_links(lang: Lang, person: Person) -> Markup {
    html! {
        a #console href=(person.url("console")) target="_blank" { (lang.say(words::CONSOLE)) }
        @for other in Lang::ALL.into_iter().filter(|other| *other != lang) {
            a #language href={ "?lang=" (other.tag()) } lang=(other.tag()) { (other.say(words::LANGUAGE)) }
        }
    }
}

pub fn avatar(person: Person) -> Markup {
    html! { span.avatar.(person.id) aria-hidden="true" { (&person.name[..1]) } }
}

/// A page about one order, under its heading.
pub fn order_page(visit: &Visit, order: &Order, content: &Markup) -> Response {
    let title = visit.lang.fill(words::ORDER, order.id);
    let content = html! {
        .heading {
            h1 { (title) }
            (stage(visit.lang, order))
            p { (order.quantity) " × " (order.product) " · " (money(order.total_cents())) }
        }
        (content)
    };
    desk(visit, &title, &content)
}

/// The element around a form. With a `session` lease, the lock stays with the login between pages.
pub fn edit_lock(visit: &Visit, order: &Order, session: Option<Ttl>, form: &Markup) -> Markup {
    html! {
        edit-lock endpoint=(visit.app.editlock.endpoint()) resource=(order.resource()) version=(order.version)
            ticket-url=(visit.person.url("ticket"))
            policy=[session.map(|_| "session")] ttl=[session.map(|ttl| ttl.get() / 1000)] { (form) }
    }
}

pub fn stage(lang: Lang, order: &Order) -> Markup {
    let (class, words) = match order.stage() {
        Stage::Draft => ("draft", words::DRAFT),
        Stage::Reserved => ("underway", words::RESERVED),
        Stage::Paid => ("underway", words::PAID),
        Stage::Confirmed => ("confirmed", words::CONFIRMED),
    };
    html! { span.stage.(class) { (lang.say(words)) } }
}

pub fn money(cents: i64) -> String {
    let digits = (cents / 100).to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("${}.{:02}", groups.join(","), cents % 100)
}

pub fn notice(lang: Lang, words: Words) -> Markup {
    html! { p.notice role="status" { (lang.say(words)) } }
}

pub fn alert(lang: Lang, words: Words) -> Markup {
    html! { p.notice.bad role="alert" { (lang.say(words)) } }
}

/// The status and the message for a form that is shown again. `latest` shows the order as it is now.
pub fn refusal(lang: Lang, fault: &Fault, latest: &str) -> (StatusCode, Markup) {
    let (status, words) = fault.explain();
    let message = html! {
        p.notice.bad role="alert" {
            (lang.say(words))
            @if !matches!(fault, Fault::Rejected(_)) { " " a href=(latest) { (lang.say(words::SEE_LATEST)) } }
        }
    };
    (status, message)
}

pub fn go_to(url: &str) -> Response {
    Redirect::to(url).into_response()
}
