//! Signing in and out, and tickets.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
    http::header::CACHE_CONTROL,
    response::{IntoResponse, Response},
};
use editlock_client::{Ticket, api::Role};
use maud::html;
use serde_json::json;

use super::layout::{document, go_to};
use crate::{
    app::App,
    fault::{Fault, Reply},
    visit::{Person, Visit},
    words::{self, Lang},
};

/// The element's `ticket-url`. Everyone at the desk may edit, and take over, every order.
pub async fn ticket(visit: Visit) -> Reply {
    let editlock = &visit.app.editlock;
    let ticket = Ticket { takeover: true, ..editlock.ticket(&visit.login, Role::Editor, "orders/*") };
    Ok(([(CACHE_CONTROL, "no-store")], Json(json!({ "ticket": editlock.sign(&ticket)? }))).into_response())
}

/// A real application checks here that the user is an administrator. A fragment is sent to no server.
pub async fn console(visit: Visit) -> Reply {
    let App { editlock, service_url, .. } = &*visit.app;
    let ticket = editlock.sign(&editlock.ticket(&visit.login, Role::Admin, "*"))?;
    Ok(([(CACHE_CONTROL, "no-store")], go_to(&format!("{service_url}/console#ticket={ticket}")))
        .into_response())
}

pub async fn sign_in(State(app): State<Arc<App>>, Path(user): Path<String>) -> Reply {
    let person = Person::find(&user)?;
    let mut response = go_to(&person.url("orders"));
    person.sign_in(&app, response.headers_mut())?;
    Ok(response)
}

pub async fn sign_out(visit: Visit) -> Reply {
    visit.app.store.remove_login(visit.login.sid.as_deref())?;
    // Signing out must work without the service; the login's locks then end with their leases.
    if let Err(error) = visit.app.editlock.end_session(&visit.login) {
        eprintln!("{error}");
    }
    Ok(go_to(&visit.person.url("orders")))
}

pub fn fault_page(lang: Lang, fault: &Fault) -> Response {
    let (status, words) = fault.explain();
    let body = html! {
        main.alone {
            h1 { (lang.say(words)) }
            @if let Fault::SignedOut(person) = fault {
                form method="post" action=(person.url("sign-in")) {
                    button.primary #sign-in { (lang.fill(words::SIGN_IN, person.name)) }
                }
            } @else {
                a.button href="/" target="_top" { (lang.say(words::SIDE_BY_SIDE)) }
            }
        }
    };
    (status, document(lang, lang.say(words::DESK), &html! {}, &body)).into_response()
}
