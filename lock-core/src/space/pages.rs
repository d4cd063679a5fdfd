//! What an editing page's message does, whichever way it came.

use super::{
    Host, Tx,
    entry::Entry,
    lease::Ending,
    locking::check_policy,
    peer::tag,
    record::{Link, Seat},
    sockets::{Conn, check_page_id, check_resource},
};
use crate::{
    Policy,
    api::{Code, Note, Outcome, Role, Ttl},
    limits,
    page::{Act, Frame, Page},
    ticket::Ticket,
};

const MARK_BYTES: usize = 16;
/// Any more pages without a socket work as well, but are not shown as looking.
const POLLERS_KEPT: usize = 5_000;

fn note(field: &str, text: Option<String>) -> Outcome<Option<String>> {
    let note = text.map(Note::try_from).transpose();
    let note = note.map_err(|cause| Code::InvalidRequest.because(format!("The {field} {cause}.")))?;
    Ok(note.as_ref().and_then(Note::text))
}

fn seat_for(ticket: &Ticket, socket: Option<u64>, seq: u32, page: &Page) -> Outcome<Seat> {
    check_resource(&page.resource)?;
    ticket.check_scope(&page.resource)?;
    check_page_id(&page.id)?;
    check_policy(ticket, page.policy)?;
    for (field, ms) in [("ttl_ms", Some(page.ttl_ms)), ("handover_after_ms", page.handover_after_ms)] {
        ms.map(Ttl::try_from)
            .transpose()
            .map_err(|cause| Code::InvalidRequest.because(format!("`{field}` {cause}.")))?;
    }
    if page.basis.mark.as_ref().is_some_and(|mark| mark.len() > MARK_BYTES) {
        return Err(Code::InvalidRequest.because(format!("`mark` is longer than {MARK_BYTES} bytes.")));
    }
    Ok(Seat {
        page: Some(page.id.clone()),
        seq,
        link: socket.map_or(Link::Polled, Link::Socket),
        handover_after_ms: page.handover_after_ms,
        basis: page.basis.clone(),
        ..Seat::for_api(ticket, page.policy, Some(page.ttl_ms), None)
    })
}

impl Entry {
    fn is_held_by(&self, seat: &Seat) -> bool {
        self.record.grant.as_ref().is_some_and(|grant| grant.seat.same_party(seat))
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn edit(
        &mut self,
        ticket: &Ticket,
        socket: Option<u64>,
        seq: u32,
        page: &Page,
        act: Act,
    ) -> Outcome<Frame> {
        let mut seat = seat_for(ticket, socket, seq, page)?;
        let leaving = matches!(act, Act::Leave { .. });
        let wants = matches!(
            act,
            Act::Acquire { .. } | Act::Wait | Act::StopWaiting | Act::Ask { .. } | Act::TakeOver { .. }
        );
        let mut outdated = self.sockets_of(&seat, page, &page.id);
        // A straggler over HTTP must not take a lock that the page's socket would then be told is its own.
        let overtaken = !leaving && outdated.iter().any(|conn| conn.peer.seq > seq);
        outdated.retain(|conn| leaving || (1..seq).contains(&conn.peer.seq));
        if let Some(previous) = page.previous.as_ref().filter(|previous| **previous != page.id) {
            outdated.extend(self.sockets_of(&seat, page, previous));
        }
        // No offer may go to a socket on the strength of what it said before.
        for id in outdated.iter().map(|conn| conn.peer.id).chain(socket) {
            self.stop_offers(id);
        }

        let mut entry = self.open(&page.resource);
        entry.answering = socket;
        seat.basis.epoch.get_or_insert(entry.history.epoch);
        let late = overtaken || entry.record.seats().any(|held| held.same_party(&seat) && held.seq > seq);
        let outcome = if late { Ok(()) } else { self.act(&mut entry, ticket, &seat, page, act) };
        for conn in outdated {
            self.hang_up_on(&mut entry, conn, None);
        }
        match socket.and_then(|id| self.conn_by_id(id)) {
            Some(mut conn) => {
                let blocked = wants && ticket.role >= Role::Editor && !entry.is_held_by(&seat);
                conn.peer.presence_ms = seat.presence_ms();
                conn.peer.set_wish(Some(&seat).filter(|_| blocked && entry.record.is_taken()));
                self.put_conn(conn);
                entry.presence_changed = true;
            }
            None => self.note_poller(&mut entry, &seat, page, leaving),
        }
        self.close(&mut entry);

        let mut view = self.view(&entry, ticket, &page.id);
        view.seq = seq;
        view.refused = outcome.err().map(|problem| problem.refusal());
        Ok(Frame::View(Box::new(view)))
    }

    /// The sockets of this user's page with this id.
    fn sockets_of(&self, seat: &Seat, page: &Page, id: &str) -> Vec<Conn<H::Socket>> {
        let mut conns = self.conns_tagged(&tag('p', id));
        conns.retain(|it| {
            it.peer.ticket.user.id == seat.user.id && it.peer.page_on(&page.resource) == Some(id)
        });
        conns
    }

    fn act(&mut self, entry: &mut Entry, ticket: &Ticket, seat: &Seat, page: &Page, act: Act) -> Outcome<()> {
        if ticket.role < Role::Editor {
            self.give_up(entry, seat);
            let harmless = matches!(act, Act::Look | Act::Release | Act::Leave { .. });
            return if harmless { Ok(()) } else { ticket.check_role(Role::Editor) };
        }
        if let Some(previous) = &page.previous {
            self.succeed(entry, seat, previous);
        }
        for own in entry.record.seats_mut().filter(|own| own.same_party(seat) && own.link != seat.link) {
            own.relink(seat.link);
            own.seq = seat.seq;
        }
        let holds = entry.is_held_by(seat);
        match act {
            Act::Look => self.keep_place(entry, seat),
            Act::Acquire { fresh } => drop(self.claim(entry, seat, fresh)?),
            Act::Wait => {
                if !self.claim(entry, seat, false)? {
                    self.join_line(entry, seat)?;
                }
            }
            Act::Ask { message } => {
                let message = note("message", message)?;
                if !self.claim(entry, seat, false)? {
                    self.ask(entry, seat, message)?;
                }
            }
            Act::TakeOver { reason } => {
                let reason = note("reason", reason)?;
                if !self.claim(entry, seat, false)? {
                    self.take_over(entry, ticket, seat, reason)?;
                }
            }
            Act::StopWaiting => self.leave_line(entry, seat),
            Act::Release => self.give_up(entry, seat),
            Act::Leave { for_good } => self.leave(entry, seat, for_good),
            Act::Keep | Act::Decline | Act::Typing | Act::HandOver if !holds => {}
            Act::Keep => self.keep(entry, seat),
            Act::Decline => self.decline(entry),
            Act::Typing => self.restart_countdown(entry),
            Act::HandOver => self.hand_over(entry),
        }
        Ok(())
    }

    fn keep(&mut self, entry: &mut Entry, seat: &Seat) {
        let Some(grant) = &mut entry.record.grant else { return };
        if let (Link::Socket(id), Policy::Heartbeat, false) = (seat.link, grant.seat.policy, grant.offered) {
            // On the holder's socket it is one more heartbeat, and writes nothing.
            self.note_beat(id);
            grant.seat.heard_until = self.now + grant.seat.ttl_ms;
        } else {
            grant.renew(self.now);
            grant.seat.seq = seat.seq;
        }
    }

    /// The tab's new page inherits the lock or place of the one before it.
    fn succeed(&mut self, entry: &mut Entry, seat: &Seat, previous: &str) {
        if entry.record.seats().any(|own| own.same_party(seat)) {
            return;
        }
        let forerunner = |held: &Seat| held.is_page(&seat.user.id, previous);
        let stale = entry.staleness(&seat.basis).is_some();
        if let Some(grant) = entry.record.grant.as_mut().filter(|grant| forerunner(&grant.seat)) {
            if !stale {
                self.inherit(grant, seat.clone());
            } else if grant.seat.policy == Policy::Heartbeat {
                self.end_grant(entry, Ending::Released);
            }
        }
        if let Some(waiter) = entry.record.queue.iter_mut().find(|waiter| forerunner(waiter)) {
            waiter.wait_as(seat, self.now);
        }
    }

    fn give_up(&mut self, entry: &mut Entry, seat: &Seat) {
        self.leave_line(entry, seat);
        if entry.is_held_by(seat) {
            self.end_grant(entry, Ending::Released);
        }
    }

    fn leave(&mut self, entry: &mut Entry, seat: &Seat, for_good: bool) {
        let grant = entry.record.grant.as_ref().filter(|grant| grant.seat.same_party(seat));
        let outlives_page = grant.is_some_and(|grant| grant.seat.policy == Policy::Session && !grant.offered);
        if for_good && !outlives_page {
            self.give_up(entry, seat);
        }
        for own in entry.record.seats_mut().filter(|own| own.same_party(seat)) {
            own.relink(Link::Left);
            own.seq = seat.seq;
            if !outlives_page {
                (own.deadline, own.heard_until) = (self.now + limits::RELOAD_GRACE_MS, 0);
            }
        }
    }

    /// Remembers a page without a socket, so that the holder sees who is looking.
    fn note_poller(&mut self, entry: &mut Entry, seat: &Seat, page: &Page, leaving: bool) {
        let pollers = &mut self.space.pollers;
        if self.now >= self.space.pollers_pruned_at + limits::PRESENCE_MS {
            self.space.pollers_pruned_at = self.now;
            pollers.retain(|_, (_, until)| *until > self.now);
        }
        let key = (entry.name.clone(), page.id.clone());
        if leaving {
            entry.presence_changed |= pollers.remove(&key).is_some();
        } else if pollers.len() < POLLERS_KEPT || pollers.contains_key(&key) {
            let last = pollers.insert(key, (seat.user.clone(), self.now + limits::PRESENCE_MS));
            entry.presence_changed |= last.is_none_or(|(_, until)| until <= self.now);
        }
    }
}
