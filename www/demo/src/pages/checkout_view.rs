//! What the checkout's pages look like.

use maud::{Markup, html};

use super::{
    checkout::Answers,
    layout::{edit_lock, money, order_page},
};
use crate::{
    fault::Reply,
    store::{Card, Order},
    visit::Visit,
    words::{self, Words},
};

pub const STEPS: u32 = 3;
const TITLES: [Words; STEPS as usize] = [words::RESERVE, words::PAY, words::CONFIRM];

pub fn step_page(visit: &Visit, order: &Order, step: u32, answers: &Answers, message: &Markup) -> Reply {
    let cards = visit.app.store.cards()?;
    let url = |step| visit.order_url(order, &format!("/checkout/{step}"));
    let form = html! {
        form.card method="post" action=(url(step)) autocomplete="off" {
            (message)
            @match step {
                1 => (quantity_field(visit, order, answers)),
                2 => (card_field(visit, &cards, answers)),
                _ => (summary(visit, order, &cards)),
            }
            .actions {
                button.primary name="intent" value="next" { (visit.say(TITLES[step as usize - 1])) }
                @if step > 1 { a.button #back href=(url(step - 1)) { (visit.say(words::BACK)) } }
                button.quiet.danger name="intent" value="cancel" { (visit.say(words::CANCEL)) }
            }
        }
    };
    let content = html! {
        ol.steps {
            @for (number, title) in (1..).zip(TITLES) {
                li.done[number < step] aria-current=[(number == step).then_some("step")] { (visit.say(title)) }
            }
        }
        (edit_lock(visit, order, Some(visit.app.checkout_ttl), &form))
    };
    Ok(order_page(visit, order, &content))
}

/// A checkout that has no step to show.
pub fn message_page(visit: &Visit, order: &Order, message: &Markup) -> Reply {
    let content = html! {
        .card {
            (message)
            (summary(visit, order, &visit.app.store.cards()?))
            .actions { a.button href=(visit.person.url("orders")) { (visit.say(words::ORDERS)) } }
        }
    };
    Ok(order_page(visit, order, &content))
}

fn quantity_field(visit: &Visit, order: &Order, answers: &Answers) -> Markup {
    html! {
        label { (visit.say(words::QUANTITY)) input name="quantity" inputmode="numeric" value=(answers.quantity); }
        p.hint { (order.product) " · " (money(order.unit_cents)) " · " (visit.lang.fill(words::IN_STOCK, order.stock)) }
    }
}

fn card_field(visit: &Visit, cards: &[Card], answers: &Answers) -> Markup {
    html! {
        fieldset {
            legend { (visit.say(words::CARD)) }
            @for card in cards {
                label.choice {
                    input type="radio" name="card" value=(card.id) checked[answers.card == card.id.to_string()];
                    (card.name)
                    span.hint { (visit.lang.fill(words::AVAILABLE, money(card.cents))) }
                }
            }
        }
    }
}

fn summary(visit: &Visit, order: &Order, cards: &[Card]) -> Markup {
    html! {
        dl {
            dt { (visit.say(words::CUSTOMER)) } dd { bdi { (order.customer) } }
            dt { (visit.say(words::ITEM)) } dd { (order.quantity) " × " (order.product) }
            @if let Some(card) = cards.iter().find(|card| Some(card.id) == order.card) {
                dt { (visit.say(words::PAID)) } dd { (money(order.total_cents())) " · " (card.name) }
            }
        }
    }
}
