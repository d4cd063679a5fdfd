//! Logging out: ending a login's locks, sockets and tickets.

use super::{Host, Tx, cleanup::Chore, keys, lease::Ending, peer::tag};
use crate::{
    Millis,
    api::{Code, Outcome, Problem, SessionEnded},
    limits,
    page::Cause,
    ticket::Ticket,
};

const BATCH: usize = 1_000;

fn logged_out() -> Box<Problem> {
    Code::SessionEnded.because("The login that this ticket was made for has ended. Sign in again.")
}

impl<H: Host> Tx<'_, H> {
    /// Refuses a ticket of an ended login, unless its `iat` shows that it is from a later one.
    pub(super) fn admit(&mut self, ticket: &Ticket) -> Outcome<()> {
        ticket.check_time(self.now)?;
        if self.space.name.is_empty() {
            self.space.name.clone_from(&ticket.space);
        }
        let ended: Option<Millis> = ticket.sid.as_ref().and_then(|sid| self.get(&keys::logout(sid)));
        if ended.is_some() && ticket.issued_at <= ended {
            return Err(logged_out());
        }
        Ok(())
    }

    pub(super) fn end_session(&mut self, ticket: &Ticket, sid: &str) -> SessionEnded {
        if self.admit(ticket).is_err() {
            // Its own login has ended already, and it has no say over a later one.
            return SessionEnded { released: 0 };
        }
        // The backend dates its tickets by its own clock, which may be ahead.
        let at = self.now.max(ticket.issued_at.filter(|at| *at <= self.now + limits::MINUTE).unwrap_or(0));
        self.put(keys::logout(sid), &at);
        self.retain(&Chore::Logout { sid: sid.into(), at });
        let mut conns = self.conns_tagged(&tag('s', sid));
        conns.retain(|conn| conn.peer.ticket.sid.as_deref() == Some(sid));
        for conn in &conns {
            self.stop_offers(conn.peer.id);
        }

        let prefix = keys::login(sid);
        let mut range = keys::under(&prefix);
        let mut released = 0;
        loop {
            let found = self.scan(&range, false, BATCH);
            let Some(last) = found.last() else { break };
            range.from = keys::after(last);
            for key in &found {
                self.with(&key[prefix.len()..], |tx, entry| {
                    entry.record.queue.retain(|seat| seat.sid.as_deref() != Some(sid));
                    if entry.record.grant.as_ref().is_some_and(|grant| grant.seat.sid.as_deref() == Some(sid))
                    {
                        tx.end_grant(entry, Ending::by(Cause::LoggedOut, &ticket.user, None));
                        released += 1;
                    }
                });
            }
        }
        for conn in conns {
            if let Some(conn) = self.conn_by_id(conn.peer.id) {
                self.hang_up(conn, Some(&logged_out()));
            }
        }
        SessionEnded { released }
    }
}
