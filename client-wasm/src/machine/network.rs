//! What passes between a machine and the network.

use alloc::{boxed::Box, string::String};

use lock_core::page::{Frame, Message, Refusal};

/// What the network, or the application's ticket source, did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Ticket(String),
    /// The HTTP status of a fetch that gave no ticket: 0 for no answer, 401 for a login page too.
    TicketFailed(u16),
    Opened,
    Pong,
    /// A frame from the socket.
    Frame(Frame),
    /// The socket closed, or never opened.
    Closed,
    /// The body of the answer to the latest [`Io::Post`].
    Answer(Frame),
    /// The latest [`Io::Post`] got no answer that is a frame.
    PostFailed,
    /// Worth trying again now: the network is back, the tab is shown, or the user asks.
    Wake,
}

/// What to do on the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Io {
    FetchTicket,
    /// Open a socket with this ticket.
    Connect(String),
    /// Close the socket, after what was sent. Report nothing more from it.
    Disconnect,
    Ping,
    Send(Box<Message>),
    /// Send over HTTP. Report nothing more from earlier posts.
    Post(Box<Message>),
    /// Send over HTTP even if the page is gone, and report nothing.
    Beacon(Box<Message>),
}

/// Why the page cannot work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Unreachable,
    SignIn,
    /// The application does not answer.
    NoTicket,
    /// The service speaks another protocol: only a reload helps.
    Outdated,
    Refused(Refusal),
}

impl Fault {
    pub fn misconfigured(detail: &str) -> Self {
        Self::Refused(Refusal { status: 400, code: "misconfigured".into(), detail: detail.into() })
    }
}
