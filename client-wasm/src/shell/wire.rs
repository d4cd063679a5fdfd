//! A machine's socket, HTTP calls, clock and timer.

use alloc::vec::Vec;

use js_sys::{Date, Uint8Array};
use lock_core::{
    Millis,
    page::{Frame, Message, PING, PROTOCOL, Refusal},
};
use wasm_bindgen::prelude::*;

use super::{
    dom,
    host::{Host, WebSocket},
};
use crate::machine::{Clock, Event, Io};

/// The HTTP status of `unknown_protocol`. A service that speaks another protocol cannot say so in a frame.
const OUTDATED: u16 = 426;

pub struct Wire {
    pub host: Host,
    clock: Clock,
    socket: Option<WebSocket>,
}

impl Wire {
    pub fn new(host: Host) -> Self {
        host.listen(&host.window(), "online visibilitychange");
        Self { host, clock: Clock::default(), socket: None }
    }

    pub fn now(&mut self) -> Millis {
        self.clock.now(dom::whole(dom::monotonic_now()), dom::whole(Date::now()))
    }

    pub fn wake_at(&self, now: Millis, at: Option<Millis>) {
        self.host.wake_after("timeout", at.map(|at| at.saturating_sub(now)));
    }

    pub fn perform(&mut self, io: Io, page: &str) {
        match (io, &self.socket) {
            (Io::FetchTicket, _) => self.host.fetch_ticket(),
            (Io::Connect(ticket), _) => self.socket = self.host.connect(page, PROTOCOL, &ticket),
            (Io::Post(message), _) => self.host.post(PROTOCOL, &encode(&message)),
            (Io::Beacon(message), _) => self.host.beacon(PROTOCOL, &encode(&message)),
            // A socket that cannot send is closing, and will say so.
            (Io::Ping, Some(socket)) => socket.send_text(PING),
            (Io::Send(message), Some(socket)) => socket.send(&encode(&message)),
            (Io::Disconnect, _) => self.disconnect(),
            (Io::Ping | Io::Send(_), None) => {}
        }
    }

    pub fn spare(&self, message: &Message) {
        self.host.spare(PROTOCOL, &encode(message));
    }

    fn disconnect(&mut self) {
        if let Some(socket) = self.socket.take() {
            socket.close(1000);
        }
    }

    /// What a call means to a link, if anything.
    pub fn event(&self, name: &str, value: &JsValue) -> Option<Event> {
        let status = |key| dom::count(value, key).and_then(|status| u16::try_from(status).ok()).unwrap_or(0);
        let current =
            || self.socket.as_ref().is_some_and(|socket| dom::same(&dom::get(value, "target"), socket));
        Some(match name {
            "ticket" => match dom::text(value, "ticket") {
                ticket if ticket.is_empty() => Event::TicketFailed(status("status")),
                ticket => Event::Ticket(ticket),
            },
            "answer" => match (decode(&dom::get(value, "data")), status("status")) {
                (_, OUTDATED) => Event::Answer(refused(OUTDATED)),
                (Some(frame), _) => Event::Answer(frame),
                (None, status @ (400 | 404 | 405)) => Event::Answer(refused(status)),
                (None, _) => Event::PostFailed,
            },
            "open" if current() => Event::Opened,
            "message" if current() => match dom::get(value, "data") {
                data if data.is_string() => Event::Pong,
                data => decode(&data).map_or(Event::Closed, Event::Frame),
            },
            "close" | "error" if current() => match status("code") {
                code if code == 4000 + OUTDATED => Event::Frame(refused(OUTDATED)),
                _ => Event::Closed,
            },
            "no-socket" => Event::Closed,
            "visibilitychange" if dom::flag(&dom::get(value, "target"), "hidden") => return None,
            "online" | "visibilitychange" | "retry" => Event::Wake,
            _ => return None,
        })
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.disconnect();
    }
}

fn refused(status: u16) -> Frame {
    let detail = "`endpoint` does not answer as an editlock space.".into();
    Frame::Refused(Refusal { status, code: "misconfigured".into(), detail })
}

fn encode(message: &Message) -> Vec<u8> {
    postcard::to_allocvec(message).unwrap_or_default()
}

fn decode(buffer: &JsValue) -> Option<Frame> {
    crate::decode::frame(&Uint8Array::new(buffer).to_vec())
}
