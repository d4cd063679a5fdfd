//! The connection: a socket where one works, HTTP where not, and one question in flight at a time.

use alloc::{boxed::Box, vec::Vec};

use lock_core::{
    Millis,
    limits::{MINUTE, SECOND},
    page::{Body, Frame, Message, Refusal},
};

use super::{Event, Fault, Io, NEVER, retry::Backoff, tickets::Tickets};

/// How often a page without a socket asks for news.
pub(super) const POLL_MS: Millis = 2 * SECOND;
/// How long a socket may take to open before HTTP is used meanwhile.
const SOCKET_HEAD_START_MS: Millis = 1_500;
const OPEN_TIMEOUT_MS: Millis = 15 * SECOND;
const SOCKET_RETRY_MAX_MS: Millis = 5 * MINUTE;
/// An outage shorter than this, such as a deploy, is not shown.
const OUTAGE_MS: Millis = 3 * SECOND;

/// What an event means to the link's owner.
pub(super) enum Heard {
    Answer { frame: Frame, sent_at: Millis },
    Push(Frame),
    Pong { sent_at: Millis },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Socket {
    Down,
    Opening,
    Open,
    /// It has carried an answer.
    Proven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Awaiting {
    Nothing,
    Pong,
    Frame,
    Post,
}

#[derive(Debug)]
pub(super) struct Link {
    pub io: Vec<Io>,
    pub tickets: Tickets,
    /// The number of the last message sent.
    pub seq: u32,
    /// When the last answered message or ping was sent.
    pub alive_at: Millis,
    /// A fault that nothing mends. The link then does nothing.
    pub fatal: Option<Fault>,
    /// How long an answer may take, and the longest pause in an outage.
    patience_ms: Millis,
    socket: Socket,
    /// When to open a socket, or to give up opening it.
    socket_at: Millis,
    socket_backoff: Backoff,
    /// From when HTTP may stand in for the socket.
    post_at: Millis,
    post_backoff: Backoff,
    awaiting: Awaiting,
    sent_at: Millis,
    /// Since when the page may have missed something. [`NEVER`] while it is up to date.
    behind_since: Millis,
    outage: Option<Fault>,
}

impl Link {
    #[inline(never)]
    pub fn new(now: Millis, seed: u32, ttl_ms: Millis) -> Self {
        Self {
            io: Vec::new(),
            tickets: Tickets::new(seed),
            seq: 0,
            alive_at: now,
            fatal: None,
            patience_ms: (ttl_ms / 4).clamp(2 * SECOND, 10 * SECOND),
            socket: Socket::Down,
            socket_at: now,
            socket_backoff: Backoff::new(seed),
            post_at: NEVER,
            post_backoff: Backoff::new(!seed),
            awaiting: Awaiting::Nothing,
            sent_at: now,
            behind_since: now,
            outage: None,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fatal.as_ref().or(self.tickets.fault.as_ref()).or(self.outage.as_ref())
    }

    pub fn has_socket(&self) -> bool {
        matches!(self.socket, Socket::Open | Socket::Proven)
    }

    /// Whether the service must be sent a message before a ping means anything.
    #[inline(never)]
    pub fn must_speak(&self) -> bool {
        self.behind_since != NEVER || self.tickets.untried || self.socket == Socket::Open
    }

    pub fn can_ping(&self, now: Millis) -> bool {
        self.socket == Socket::Proven && !self.must_speak() && now < self.tickets.valid_until
    }

    /// The earliest time at which something can be sent.
    pub fn ready_at(&self) -> Millis {
        if self.awaiting != Awaiting::Nothing || self.tickets.current.is_none() || self.fatal.is_some() {
            NEVER
        } else if self.has_socket() {
            0
        } else {
            self.post_at
        }
    }

    pub fn timeout(&self) -> Millis {
        if self.fatal.is_some() {
            return NEVER;
        }
        let socket_at = if self.tickets.current.is_some() { self.socket_at } else { NEVER };
        self.tickets.due_at.min(socket_at).min(self.answer_by())
    }

    fn answer_by(&self) -> Millis {
        if self.awaiting == Awaiting::Nothing { NEVER } else { self.sent_at + self.patience_ms }
    }

    /// Does what has become due.
    pub fn advance(&mut self, now: Millis) {
        if self.fatal.is_some() {
            return;
        }
        if self.tickets.poll_fetch(now) {
            self.io.push(Io::FetchTicket);
        }
        if now >= self.answer_by() {
            self.failed(now, self.awaiting == Awaiting::Post, Fault::Unreachable);
        }
        if now >= self.socket_at && self.socket == Socket::Opening {
            self.socket_failed(now);
        }
        if let Some(ticket) = self.tickets.current.as_ref().filter(|_| now >= self.socket_at) {
            self.io.push(Io::Connect(ticket.clone()));
            self.socket = Socket::Opening;
            self.socket_at = now + OPEN_TIMEOUT_MS;
            if self.post_at == NEVER {
                self.post_at = now + SOCKET_HEAD_START_MS;
            }
        }
    }

    pub fn ping(&mut self, now: Millis) {
        self.io.push(Io::Ping);
        self.awaiting = Awaiting::Pong;
        self.sent_at = now;
    }

    pub fn send(&mut self, now: Millis, body: Body) {
        let message = self.message(body, self.socket != Socket::Proven || self.tickets.untried);
        self.tickets.untried = false;
        self.sent_at = now;
        let (awaiting, io) = if self.has_socket() {
            (Awaiting::Frame, Io::Send(message))
        } else {
            (Awaiting::Post, Io::Post(message))
        };
        self.awaiting = awaiting;
        self.io.push(io);
    }

    /// Sends last words both ways: the socket is quicker, and only a beacon always outlives the page.
    pub fn goodbye(&mut self, body: impl Fn() -> Body) {
        if self.has_socket() {
            let message = self.message(body(), self.tickets.untried);
            self.io.push(Io::Send(message));
        }
        if self.seq > 0 && self.tickets.current.is_some() {
            let message = self.message(body(), true);
            self.io.push(Io::Beacon(message));
        }
        self.disconnect();
    }

    fn message(&mut self, body: Body, with_ticket: bool) -> Box<Message> {
        self.seq += 1;
        let ticket = if with_ticket { self.tickets.current.clone() } else { None };
        Box::new(Message { seq: self.seq, ticket, body })
    }

    pub fn handle(&mut self, now: Millis, event: Event) -> Option<Heard> {
        let posted = self.awaiting == Awaiting::Post;
        match event {
            Event::Ticket(ticket) => self.tickets.received(ticket),
            Event::TicketFailed(status) => self.tickets.failed(now, status),
            Event::Opened if self.socket == Socket::Opening => {
                self.socket = Socket::Open;
                self.socket_at = NEVER;
            }
            Event::Pong if self.awaiting == Awaiting::Pong => {
                self.awaiting = Awaiting::Nothing;
                self.alive_at = self.sent_at;
                return Some(Heard::Pong { sent_at: self.sent_at });
            }
            Event::Frame(frame) if self.has_socket() => return self.receive(now, frame, false),
            Event::Answer(frame) if posted => return self.receive(now, frame, true),
            Event::Closed if self.socket != Socket::Down => self.socket_failed(now),
            Event::PostFailed if posted => self.failed(now, true, Fault::Unreachable),
            Event::Wake => {
                self.tickets.wake(now);
                if self.socket == Socket::Down {
                    self.socket_at = now;
                }
                if self.post_backoff.failures > 0 {
                    self.post_at = now;
                }
            }
            _ => {}
        }
        None
    }

    fn receive(&mut self, now: Millis, frame: Frame, posted: bool) -> Option<Heard> {
        let (seq, ticket_ms) = match frame {
            Frame::View(ref view) => (view.seq, view.ticket_ms),
            Frame::Rows { seq, ticket_ms, .. } => (seq, ticket_ms),
            Frame::Refused(refusal) => {
                self.refused(now, refusal, posted);
                return None;
            }
        };
        if seq == 0 {
            // Until the socket has answered, a push may be older than what HTTP has told.
            return (self.socket == Socket::Proven).then_some(Heard::Push(frame));
        }
        if seq != self.seq || !posted && self.awaiting != Awaiting::Frame {
            return None;
        }
        if !posted {
            self.socket = Socket::Proven;
            self.socket_backoff.failures = 0;
            self.post_at = NEVER;
        } else if self.post_backoff.failures > 0 && self.socket == Socket::Down {
            // It was the service that was down, so sockets may well work.
            self.socket_backoff.failures = 0;
            self.socket_at = now;
        }
        self.post_backoff.failures = 0;
        self.awaiting = Awaiting::Nothing;
        self.behind_since = NEVER;
        self.outage = None;
        self.alive_at = self.sent_at;
        self.tickets.accepted(now, self.sent_at, ticket_ms);
        Some(Heard::Answer { frame, sent_at: self.sent_at })
    }

    fn refused(&mut self, now: Millis, refusal: Refusal, posted: bool) {
        if refusal.status == 429 || refusal.status >= 500 {
            let fault = if refusal.status == 503 { Fault::Unreachable } else { Fault::Refused(refusal) };
            return self.failed(now, posted, fault);
        }
        self.disconnect();
        self.awaiting = Awaiting::Nothing;
        self.behind_since = self.behind_since.min(now);
        self.socket_at = now;
        if refusal.status == 426 {
            self.fatal = Some(Fault::Outdated);
        } else {
            self.tickets.refused(now, refusal);
        }
    }

    fn failed(&mut self, now: Millis, posted: bool, fault: Fault) {
        if !posted {
            return self.socket_failed(now);
        }
        self.awaiting = Awaiting::Nothing;
        self.behind_since = self.behind_since.min(now);
        self.post_at = now + self.post_backoff.pause(SECOND, self.patience_ms);
        if now >= self.behind_since + OUTAGE_MS {
            self.outage = Some(fault);
        }
    }

    fn socket_failed(&mut self, now: Millis) {
        if self.socket == Socket::Proven || self.awaiting == Awaiting::Frame {
            self.awaiting = Awaiting::Nothing;
            self.behind_since = self.behind_since.min(now);
        }
        if self.socket != Socket::Proven && self.post_backoff.failures == 0 {
            self.post_at = now;
        }
        self.disconnect();
        let first = (self.patience_ms / 2).min(2 * SECOND);
        self.socket_at = now + self.socket_backoff.pause(first, SOCKET_RETRY_MAX_MS);
    }

    fn disconnect(&mut self) {
        if self.socket != Socket::Down {
            self.socket = Socket::Down;
            self.io.push(Io::Disconnect);
        }
    }
}
