//! Editing an order by the save recipe: its details by a form post, its notes by autosave.

use axum::{
    Form, Json,
    extract::RawQuery,
    response::{IntoResponse, Response},
};
use editlock_client::{Claim, Written};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::layout::{edit_lock, go_to, order_page, refusal};
use crate::{
    fault::{Fault, Reply},
    store::{Order, Stage},
    visit::Visit,
    words,
};

/// The two fields that the element adds to a form.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LockFields {
    editlock_token: String,
    editlock_version: String,
}

impl LockFields {
    pub fn claim(&self, order: &Order) -> Result<Claim, Fault> {
        Ok(Claim::new(&order.resource(), &self.editlock_token, &self.editlock_version)?)
    }

    /// A form that is shown again keeps the version that was posted, or its next post would overwrite
    /// changes that its user never saw. One that posted none is stale.
    pub fn keep_version(&self, order: &mut Order) {
        order.version = self.editlock_version.parse().or_else(|_| "0".parse()).unwrap_or(order.version);
    }
}

#[derive(Deserialize)]
pub struct Details {
    #[serde(flatten)]
    lock: LockFields,
    #[serde(default)]
    intent: String,
    customer: String,
    address: String,
}

#[derive(Deserialize)]
pub struct Notes {
    #[serde(flatten)]
    lock: LockFields,
    notes: String,
}

pub async fn show(visit: Visit, RawQuery(query): RawQuery) -> Reply {
    let order = visit.order()?;
    let saved = query.as_deref() == Some("saved");
    Ok(own_checkout(&visit, &order).unwrap_or_else(|| details_page(&visit, &order, &html! {}, saved)))
}

pub async fn submit(visit: Visit, Form(form): Form<Details>) -> Reply {
    let mut order = visit.order()?;
    let fault = match act(&visit, &order, &form) {
        Ok(next) => return Ok(go_to(&next)),
        Err(fault) => fault,
    };
    form.lock.keep_version(&mut order);
    let order = Order { customer: form.customer, address: form.address, ..order };
    let (status, message) = refusal(visit.lang, &fault, &visit.order_url(&order, ""));
    Ok((status, details_page(&visit, &order, &message, false)).into_response())
}

/// Returns where to go next.
fn act(visit: &Visit, order: &Order, form: &Details) -> Result<String, Fault> {
    let (editlock, store) = (visit.editlock(), &visit.app.store);
    let claim = form.lock.claim(order)?;
    let (customer, address) = (form.customer.trim(), form.address.trim());
    let write = |_| Ok::<_, Fault>(store.save_details(order.id, claim.version, customer, address)?);
    match form.intent.as_str() {
        "delete" if order.stage() != Stage::Draft => Err(Fault::Rejected(words::NOT_A_DRAFT)),
        "delete" => {
            noted(editlock.delete(&claim, |_| Ok::<_, Fault>(store.delete_order(order.id, claim.version)?))?);
            Ok(visit.person.url("orders?deleted"))
        }
        _ if customer.is_empty() => Err(Fault::Rejected(words::CUSTOMER_NEEDED)),
        "close" => {
            noted(editlock.save_and_release(&claim, write)?);
            Ok(visit.person.url("orders?saved"))
        }
        _ => {
            noted(editlock.save(&claim, write)?);
            Ok(visit.order_url(order, "?saved"))
        }
    }
}

pub async fn autosave(visit: Visit, Form(form): Form<Notes>) -> Response {
    let saved = visit.order().and_then(|order| {
        let claim = form.lock.claim(&order)?;
        visit
            .editlock()
            .save(&claim, |_| Ok(visit.app.store.save_notes(order.id, claim.version, &form.notes)?))
    });
    match saved.map_err(|fault| fault.explain()) {
        Ok(written) => Json(json!({ "version": noted(written) })).into_response(),
        Err((status, words)) => (status, Json(json!({ "message": visit.say(words) }))).into_response(),
    }
}

fn noted<T>(written: Written<T>) -> T {
    if let Some(error) = written.unreported {
        eprintln!("Written, but not reported: {error}");
    }
    written.value
}

/// Someone who is partway through an order's checkout is taken back to it.
fn own_checkout(visit: &Visit, order: &Order) -> Option<Response> {
    let underway = !order.confirmed && order.reserved_by.as_deref() == Some(visit.person.id);
    underway.then(|| go_to(&visit.order_url(order, "/checkout")))
}

fn tabbed_page(visit: &Visit, order: &Order, current: &str, form: &Markup) -> Response {
    let content = html! {
        nav.tabs aria-label=(visit.say(words::NUMBER)) {
            @for (path, words) in [("", words::DETAILS), ("/notes", words::NOTES), ("/checkout", words::CHECKOUT)] {
                a href=(visit.order_url(order, path)) aria-current=[(path == current).then_some("page")] {
                    (visit.say(words))
                }
            }
        }
        (edit_lock(visit, order, None, form))
    };
    order_page(visit, order, &content)
}

fn details_page(visit: &Visit, order: &Order, message: &Markup, saved: bool) -> Response {
    let form = html! {
        form.card method="post" action=(visit.order_url(order, "")) autocomplete="off" {
            (message)
            label { (visit.say(words::CUSTOMER)) input name="customer" dir="auto" value=(order.customer); }
            label { (visit.say(words::ADDRESS)) input name="address" dir="auto" value=(order.address); }
            .actions {
                button.primary name="intent" value="save" { (visit.say(words::SAVE)) }
                button name="intent" value="close" { (visit.say(words::SAVE_AND_CLOSE)) }
                @if saved { span.saved role="status" { (visit.say(words::SAVED)) } }
                @if order.stage() == Stage::Draft {
                    button.quiet.danger name="intent" value="delete" { (visit.say(words::DELETE)) }
                }
            }
        }
    };
    tabbed_page(visit, order, "", &form)
}

pub async fn show_notes(visit: Visit) -> Reply {
    let order = visit.order()?;
    let form = html! {
        form.card #autosave method="post" action=(visit.order_url(&order, "/notes")) autocomplete="off" {
            // HTML drops the first newline of a textarea, so the notes' own must not be the first.
            label { (visit.say(words::NOTES_LABEL)) textarea name="notes" dir="auto" rows="5" { "\n" (order.notes) } }
            p.hint #progress role="status" data-unsaved=(visit.say(words::UNSAVED))
                data-saved=(visit.say(words::SAVED)) data-failed=(visit.say(words::SAVE_FAILED)) {
                (visit.say(words::SAVES_ITSELF))
            }
        }
        script type="module" src="/static/autosave.js" {}
    };
    Ok(own_checkout(&visit, &order).unwrap_or_else(|| tabbed_page(&visit, &order, "/notes", &form)))
}
