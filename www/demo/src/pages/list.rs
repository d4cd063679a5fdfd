//! The order list, with a live badge on each row.

use axum::extract::RawQuery;
use maud::html;

use super::layout::{desk, go_to, money, notice, stage};
use crate::{fault::Reply, visit::Visit, words};

pub async fn show(visit: Visit, RawQuery(query): RawQuery) -> Reply {
    let orders = visit.app.store.orders()?;
    let news = match query.as_deref() {
        Some("saved") => Some(words::SAVED),
        Some("deleted") => Some(words::DELETED),
        Some("cancelled") => Some(words::CANCELLED),
        _ => None,
    };
    let content = html! {
        .heading {
            h1 { (visit.say(words::ORDERS)) }
            form method="post" { button #new-order { (visit.say(words::NEW_ORDER)) } }
        }
        @if let Some(news) = news { (notice(visit.lang, news)) }
        table.card {
            thead { tr {
                th { (visit.say(words::NUMBER)) }
                th { (visit.say(words::CUSTOMER)) }
                th.wide.amount { (visit.say(words::TOTAL)) }
                th { (visit.say(words::STATUS)) }
                th.presence { (visit.say(words::IN_USE)) }
            } }
            tbody {
                @for order in &orders {
                    tr {
                        td { a href=(visit.order_url(order, "")) { "#" (order.id) } }
                        td { bdi { (order.customer) } }
                        td.wide.amount { (money(order.total_cents())) }
                        td { (stage(visit.lang, order)) }
                        td {
                            edit-lock-badge endpoint=(visit.app.editlock.endpoint()) resource=(order.resource())
                                ticket-url=(visit.person.url("ticket")) {}
                        }
                    }
                }
                @if orders.is_empty() { tr { td colspan="5" { (visit.say(words::NO_ORDERS)) } } }
            }
        }
    };
    Ok(desk(&visit, visit.say(words::ORDERS), &content))
}

pub async fn create(visit: Visit) -> Reply {
    let id = visit.app.store.add_order()?;
    Ok(go_to(&visit.person.url(&format!("orders/{id}"))))
}
