//! Connections: what their opening, messages and end mean.

use super::{
    Host, Tx,
    entry::Entry,
    lists::Filter,
    peer::{Peer, Purpose, id_tag, tag},
    record::{Link, Seat},
};
use crate::{
    Millis,
    api::{Code, Outcome, Problem, Resource},
    encoding::Encoding,
    limits,
    page::{Body, Frame, Message},
    ticket::Ticket,
};

const PAGE_ID_BYTES: usize = 64;
const CLOSE_NORMAL: u16 = 1000;
/// A socket this quiet may be closed to make room for its user's next one.
const QUIET_MS: Millis = 20 * limits::MINUTE;

/// A request for a socket.
#[derive(Clone, Debug)]
pub struct Opening {
    pub ticket: Ticket,
    pub encoding: Encoding,
    /// The resource and page id, or nothing for a list.
    pub editing: Option<(String, String)>,
}

#[derive(Clone)]
pub struct Conn<S> {
    pub socket: S,
    pub peer: Peer,
}

pub fn check_page_id(id: &str) -> Outcome<()> {
    if (1..=PAGE_ID_BYTES).contains(&id.len()) {
        return Ok(());
    }
    Err(Code::InvalidRequest.because(format!("A page id must be from 1 to {PAGE_ID_BYTES} bytes long.")))
}

pub fn check_resource(name: &str) -> Outcome<()> {
    Resource::new(name)
        .map(drop)
        .map_err(|cause| Code::InvalidRequest.because(format!("The resource name {cause}.")))
}

impl<H: Host> Tx<'_, H> {
    /// Admits a socket. The host accepts it with the peer's tags, and attaches the peer.
    pub fn connect(&mut self, opening: Opening) -> Outcome<Peer> {
        let Opening { ticket, encoding, editing } = opening;
        self.admit(&ticket)?;
        let purpose = match editing {
            Some((resource, page)) => {
                check_resource(&resource)?;
                check_page_id(&page)?;
                Purpose::Edit { resource, page, wish: None }
            }
            None => Purpose::List(Filter::default()),
        };
        // JSON keeps 53 bits, wherever a stored link is read.
        let random = self.host.random();
        let id = u64::from_be_bytes(std::array::from_fn(|index| random[index])) >> 11;
        let peer = Peer::new(id, encoding, ticket, purpose, self.now)?;
        self.make_room(&peer.ticket.user.id)?;
        Ok(peer)
    }

    fn make_room(&mut self, user: &str) -> Outcome<()> {
        let tag = tag('u', user);
        if self.host.sockets(&tag).len() < limits::SOCKETS_PER_USER {
            return Ok(());
        }
        let full = || {
            Code::TooManySockets
                .because(format!("A user may have {} sockets in a space.", limits::SOCKETS_PER_USER))
        };
        let mut open = 0;
        for conn in self.conns_tagged(&tag) {
            if conn.peer.ticket.expires_at <= self.now || self.last_sign(&conn) + QUIET_MS <= self.now {
                self.hang_up(conn, Some(&full()));
            } else {
                open += 1;
            }
        }
        if open < limits::SOCKETS_PER_USER { Ok(()) } else { Err(full()) }
    }

    /// Handles what came on a socket. `check` checks the ticket that a message may carry.
    pub fn socket_message(
        &mut self,
        socket: &H::Socket,
        bytes: &[u8],
        check: impl FnOnce(&str, &str) -> Outcome<Ticket>,
    ) {
        let Some(mut conn) = self.conn(socket.clone()) else { return };
        let answer = self.accept_message(&mut conn, bytes, check).and_then(|message| {
            self.put_conn(conn.clone());
            self.dispatch(&conn.peer.ticket, Some(conn.peer.id), message)
        });
        let conn = self.conns.get(&conn.peer.id).cloned().unwrap_or(conn);
        match answer {
            Ok(frame) if !conn.peer.closed => self.send(&conn, &frame),
            Ok(_) => {}
            Err(problem) => self.hang_up(conn, Some(&problem)),
        }
    }

    fn accept_message(
        &mut self,
        conn: &mut Conn<H::Socket>,
        bytes: &[u8],
        check: impl FnOnce(&str, &str) -> Outcome<Ticket>,
    ) -> Outcome<Message> {
        let peer = &mut conn.peer;
        peer.count_message(self.now)?;
        let message = peer.encoding.decode(bytes)?;
        // Once its ticket has run out a socket is finished, or its late heartbeats would count after all.
        peer.ticket.check_time(self.now)?;
        if let Some(text) = &message.ticket {
            let ticket = check(text, &peer.ticket.space)?;
            if (&ticket.user.id, &ticket.sid) != (&peer.ticket.user.id, &peer.ticket.sid) {
                return Err(
                    Code::TicketInvalid.because("A socket's new ticket must have the same `sub` and `sid`.")
                );
            }
            self.admit(&ticket)?;
            peer.set_ticket(ticket)?;
        }
        let fits = match (&peer.purpose, &message.body) {
            (_, Body::Edit { page, .. }) => peer.page_on(&page.resource) == Some(&page.id),
            (purpose, _) => matches!(purpose, Purpose::List(_)),
        };
        if !fits {
            return Err(
                Code::InvalidRequest.because("The message is not for the socket's `resource` and `page`.")
            );
        }
        (peer.seq, peer.heard_at) = (message.seq, self.now);
        Ok(message)
    }

    /// Handles a page's message that came by HTTP or as a beacon.
    pub fn http_message(&mut self, ticket: &Ticket, message: Message) -> Outcome<Frame> {
        self.admit(ticket)?;
        self.dispatch(ticket, None, message)
    }

    fn dispatch(&mut self, ticket: &Ticket, socket: Option<u64>, message: Message) -> Outcome<Frame> {
        if message.seq == 0 {
            return Err(Code::InvalidRequest.because("`seq` starts at 1."));
        }
        let rows = match message.body {
            Body::Edit { page, act } => return self.edit(ticket, socket, message.seq, &page, act),
            Body::Watch { resources, replace } => self.watch(ticket, socket, &resources, replace)?,
            Body::WatchAll => self.watch_all(socket),
        };
        Ok(Frame::Rows { seq: message.seq, ticket_ms: ticket.expires_at - self.now, rows })
    }

    /// The other end closed the socket, or it broke.
    pub fn socket_closed(&mut self, socket: &H::Socket) {
        if let Some(conn) = self.conn(socket.clone()) {
            self.hang_up(conn, None);
        }
    }

    /// Closes a socket. Its lock or place lasts as long as its heartbeats have earned.
    pub(super) fn hang_up(&mut self, mut conn: Conn<H::Socket>, problem: Option<&Problem>) {
        conn.peer.set_wish(None);
        match conn.peer.purpose.clone() {
            Purpose::List(_) => self.close_socket(conn, problem),
            Purpose::Edit { resource, .. } => {
                self.put_conn(conn.clone());
                self.with(&resource, |tx, entry| tx.hang_up_on(entry, conn, problem));
            }
        }
    }

    pub(super) fn hang_up_on(&mut self, entry: &mut Entry, conn: Conn<H::Socket>, problem: Option<&Problem>) {
        for seat in entry.record.seats_mut().filter(|seat| seat.link == Link::Socket(conn.peer.id)) {
            seat.relink(Link::Gone);
        }
        entry.presence_changed = true;
        self.close_socket(conn, problem);
    }

    fn close_socket(&mut self, mut conn: Conn<H::Socket>, problem: Option<&Problem>) {
        let (code, reason) = problem.map_or((CLOSE_NORMAL, ""), |it| (4000 + it.status, it.code.parts().0));
        if let Some(problem) = problem {
            self.send(&conn, &Frame::Refused(problem.refusal()));
        }
        self.effects.closes.push((conn.socket.clone(), code, reason));
        conn.peer.closed = true;
        self.put_conn(conn);
    }

    pub(super) fn send(&mut self, conn: &Conn<H::Socket>, frame: &Frame) {
        self.effects.sends.push((conn.peer.encoding.encode(frame), vec![conn.socket.clone()]));
    }

    pub(super) fn put_conn(&mut self, conn: Conn<H::Socket>) {
        if let (Purpose::List(_), Some(lists)) = (&conn.peer.purpose, &mut self.space.lists) {
            if conn.peer.closed {
                lists.remove(&conn.peer.id)
            } else {
                lists.insert(conn.peer.id, conn.clone())
            };
        }
        self.conns.insert(conn.peer.id, conn);
    }

    /// The socket with its peer as this event has left it, unless it is closed.
    pub(super) fn conn(&self, socket: H::Socket) -> Option<Conn<H::Socket>> {
        let peer = self.host.peer(&socket)?;
        let conn = self.conns.get(&peer.id).cloned().unwrap_or(Conn { socket, peer });
        Some(conn).filter(|conn| !conn.peer.closed)
    }

    pub(super) fn conns_tagged(&self, tag: &str) -> Vec<Conn<H::Socket>> {
        self.host.sockets(tag).into_iter().filter_map(|socket| self.conn(socket)).collect()
    }

    pub(super) fn conn_by_id(&self, id: u64) -> Option<Conn<H::Socket>> {
        match self.conns.get(&id) {
            Some(conn) => Some(conn.clone()).filter(|conn| !conn.peer.closed),
            None => self.conns_tagged(&id_tag(id)).pop(),
        }
    }

    /// The last heartbeat that the ticket covered.
    pub(super) fn last_beat(&self, conn: &Conn<H::Socket>) -> Option<Millis> {
        Some(self.host.last_ping(&conn.socket).max(conn.peer.beat_at)?.min(conn.peer.ticket.expires_at))
    }

    pub(super) fn note_beat(&mut self, id: u64) {
        if let Some(mut conn) = self.conn_by_id(id) {
            conn.peer.beat_at = Some(self.now);
            self.put_conn(conn);
        }
    }

    pub(super) fn last_sign(&self, conn: &Conn<H::Socket>) -> Millis {
        self.last_beat(conn).unwrap_or(0).max(conn.peer.heard_at)
    }

    /// The seats that live, blocked pages would take, longest connected first.
    pub(super) fn blocked_pages(&self, resource: &str) -> Vec<Seat> {
        let mut conns = self.conns_tagged(&tag('r', resource));
        conns.sort_by_key(|conn| conn.peer.opened_at);
        let seat_of = |conn: &Conn<H::Socket>| {
            let Purpose::Edit { wish: Some(wish), .. } = &conn.peer.purpose else { return None };
            let mut seat: Seat = serde_json::from_str(wish).ok()?;
            seat.deadline = self.last_sign(conn) + seat.presence_ms();
            let live = seat.deadline > self.now && conn.peer.ticket.expires_at > self.now;
            (live && conn.peer.page_on(resource).is_some()).then_some(seat)
        };
        conns.iter().filter_map(seat_of).collect()
    }

    pub(super) fn stop_offers(&mut self, id: u64) {
        if let Some(mut conn) = self.conn_by_id(id) {
            conn.peer.set_wish(None);
            self.put_conn(conn);
        }
    }
}
