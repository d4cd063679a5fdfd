//! Learning that something changed: from a socket, or by the clock while there is none.

use std::{pin::pin, rc::Rc};

use futures_util::{
    SinkExt, StreamExt,
    future::{Either, select},
};
use gloo_net::websocket::{self, futures::WebSocket};
use gloo_timers::{
    callback::{Interval, Timeout},
    future::TimeoutFuture,
};
use lock_core::page::{Body, Frame, Message, PING, PROTOCOL_JSON};

use crate::{api::Api, dom::El};

const POLL_MS: u32 = 3_000;
/// After this much silence the socket is pinged; after as much again it is given up.
const QUIET_MS: u32 = 15_000;
const BACKOFF_FIRST_MS: f64 = 1_000.0;
const BACKOFF_MAX_MS: f64 = 30_000.0;

/// Calls `changed` whenever the space may have changed, and says how in `sign`. Never returns.
pub async fn watch(api: Rc<Api>, sign: El, changed: Rc<dyn Fn()>) {
    let show = |state, text| {
        sign.set("data-state", Some(state));
        sign.say(text);
    };
    let caller = || {
        let changed = changed.clone();
        move || changed()
    };
    // Also covers a handshake that a proxy leaves hanging.
    let mut polling = Some(Interval::new(POLL_MS, caller()));
    let mut backoff_ms = BACKOFF_FIRST_MS;
    loop {
        let mut ticket_end = None;
        listen(&api, |answer| {
            if let Some(ticket_ms) = answer {
                (polling, backoff_ms) = (None, BACKOFF_FIRST_MS);
                show("live", "Live");
                // Pushes end with the ticket. The call that follows is refused, which signs the user out.
                let delay = i32::try_from(ticket_ms + 500).map(i32::unsigned_abs);
                ticket_end = delay.ok().map(|delay| Timeout::new(delay, caller()));
            }
            // An answer counts too: pushes were missed until it came.
            changed();
        })
        .await;
        show("polling", "Not live: checking every 3 s");
        polling.get_or_insert_with(|| Interval::new(POLL_MS, caller()));
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "from 500 to 30,000")]
        TimeoutFuture::new((backoff_ms * f64::midpoint(1.0, js_sys::Math::random())) as u32).await;
        backoff_ms = (backoff_ms * 2.0).min(BACKOFF_MAX_MS);
    }
}

/// Runs one socket to its end. `heard` gets the ticket's remaining life with the answer, and `None` with a push.
async fn listen(api: &Api, mut heard: impl FnMut(Option<u64>)) -> Option<()> {
    let url = api.url("socket").replacen("http", "ws", 1);
    let mut socket = WebSocket::open_with_protocols(&url, &[PROTOCOL_JSON, &api.ticket.text]).ok()?;
    let watch_all = serde_json::to_string(&Message { seq: 1, ticket: None, body: Body::WatchAll }).ok()?;
    in_time(socket.send(websocket::Message::Text(watch_all))).await?.ok()?;
    loop {
        let mut received = in_time(socket.next()).await;
        if received.is_none() {
            socket.send(websocket::Message::Text(PING.into())).await.ok()?;
            received = in_time(socket.next()).await;
        }
        let websocket::Message::Text(text) = received??.ok()? else { continue };
        match serde_json::from_str(&text) {
            Ok(Frame::Rows { seq, ticket_ms, .. }) => heard((seq != 0).then_some(ticket_ms)),
            Ok(Frame::Refused(_)) => return None,
            // The answer to a ping.
            _ => {}
        }
    }
}

async fn in_time<T>(work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), TimeoutFuture::new(QUIET_MS)).await {
        Either::Left((value, _)) => Some(value),
        Either::Right(_) => None,
    }
}
