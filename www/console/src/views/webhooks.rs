//! The outbox: what waits to be sent, and what the receiver never took.

use std::rc::Rc;

use lock_core::api::{Nothing, endpoint};

use super::{View, action};
use crate::{api::Key, cells, desk::Desk};

pub fn open(desk: &Rc<Desk>) -> View {
    let view = desk.mount("webhooks", "#webhooks");
    desk.counts.restart();
    let desk = desk.clone();
    let listener = action(&view, "#retry-events", move |button| {
        let desk = desk.clone();
        async move {
            button.enable(false);
            desk.toast(&match desk.api.post::<endpoint::RetryEvents>(&Nothing {}, &Key::random()).await {
                Ok(sent) => format!("Sending {} again.", cells::amount(sent.events, "event", "events")),
                Err(failure) => failure.to_string(),
            });
            button.enable(true);
            desk.counts.restart();
            // Deliveries are not pushed: look once more, for how they went.
            desk.counts.refresh();
        }
    });
    // The counts are all that it shows, and they refresh themselves.
    View::new(vec![listener], || {})
}
