//! The checkout: three pages and three transactions, as one operation under a `session` lock.

use axum::{Form, http::header::REFRESH, response::IntoResponse};
use editlock_client::{
    Claim, Status, Step,
    api::{Held, Resource, endpoint},
};
use maud::html;
use serde::Deserialize;
use serde_json::json;

use super::{
    checkout_view::{STEPS, message_page, step_page},
    layout::{alert, go_to, notice, refusal},
    order::LockFields,
};
use crate::{
    fault::{Fault, Reply},
    store::{Change, Order},
    visit::Visit,
    words,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answers {
    #[serde(flatten)]
    lock: LockFields,
    intent: String,
    pub quantity: String,
    pub card: String,
}

/// The service knows which step is next, so any tab or device can carry on.
pub async fn show(visit: Visit) -> Reply {
    let resource = Resource::new(visit.order()?.resource()).map_err(|_| Fault::NotFound)?;
    let state = visit.editlock().status(resource)?;
    // Read after the status, so that the page is never older than the step that it shows.
    let order = visit.order()?;
    let next = match (state.status, state.operation) {
        (Status::InProgress, Some(operation)) => operation.step.min(STEPS),
        (Status::Compensating, _) => {
            return Ok((
                [(REFRESH, "1")],
                message_page(&visit, &order, &notice(visit.lang, words::UNDOING))?,
            )
                .into_response());
        }
        (Status::NeedsAttention, _) => return message_page(&visit, &order, &alert(visit.lang, words::STUCK)),
        _ if order.confirmed => return message_page(&visit, &order, &notice(visit.lang, words::THANKS)),
        _ => 1,
    };
    let Some(step) = visit.step().filter(|step| (1..=next).contains(step)) else {
        return Ok(go_to(&visit.order_url(&order, &format!("/checkout/{next}"))));
    };
    let card = order.card.unwrap_or(1).to_string();
    let answers = Answers { quantity: order.quantity.to_string(), card, ..Answers::default() };
    step_page(&visit, &order, step, &answers, &html! {})
}

pub async fn submit(visit: Visit, Form(answers): Form<Answers>) -> Reply {
    let mut order = visit.order()?;
    let step = visit.step().filter(|step| (1..=STEPS).contains(step)).ok_or(Fault::NotFound)?;
    let outcome = answers.lock.claim(&order).and_then(|claim| match answers.intent.as_str() {
        "cancel" => cancel(&visit, claim),
        _ => advance(&visit, &order, claim, step, &answers),
    });
    let fault = match outcome {
        Ok(next) => return Ok(go_to(&next)),
        Err(fault) => fault,
    };
    answers.lock.keep_version(&mut order);
    let (status, message) = refusal(visit.lang, &fault, &visit.order_url(&order, "/checkout"));
    Ok((status, step_page(&visit, &order, step, &answers, &message)?).into_response())
}

fn positive(text: &str, otherwise: words::Words) -> Result<u32, Fault> {
    text.trim().parse().ok().filter(|number| *number > 0).ok_or(Fault::Rejected(otherwise))
}

fn underway(visit: &Visit, claim: &Claim) -> Result<bool, Fault> {
    Ok(visit.editlock().status(claim.resource.clone())?.status == Status::InProgress)
}

/// Returns where to go next.
fn advance(
    visit: &Visit,
    order: &Order,
    claim: Claim,
    number: u32,
    answers: &Answers,
) -> Result<String, Fault> {
    let (editlock, store) = (visit.editlock(), &visit.app.store);
    let user = visit.person.id;
    let (name, change) = match number {
        1 => (
            "reserve",
            Change::Reserve { quantity: positive(&answers.quantity, words::QUANTITY_NEEDED)?, user },
        ),
        2 => ("pay", Change::Pay { card: positive(&answers.card, words::CARD_NEEDED)? }),
        _ => ("confirm", Change::Confirm {}),
    };
    if number == 1 && !underway(visit, &claim)? {
        editlock.start(&claim, "checkout", STEPS, Some(visit.app.resume))?;
    }
    // The last step asks for compensation too: the desk can die between its commit and `complete`.
    let (_, version) = editlock.step(
        &claim,
        Step { number, name, data: json!(change), compensate: true },
        |marker| store.apply(marker, order.id, claim.version, change),
        |marker| Ok(store.settle(marker)?),
    )?;
    if number < STEPS {
        return Ok(visit.order_url(order, &format!("/checkout/{}", number + 1)));
    }
    editlock.complete(&Claim { version, ..claim })?;
    Ok(visit.order_url(order, "/checkout"))
}

fn cancel(visit: &Visit, claim: Claim) -> Result<String, Fault> {
    if underway(visit, &claim)? {
        visit.editlock().cancel(&claim, "Cancelled at the order desk")?;
    } else {
        let held = Held { resource: Some(claim.resource), resources: None, token: claim.token };
        visit.editlock().call::<endpoint::Release>(&held)?;
    }
    Ok(visit.person.url("orders?cancelled"))
}
