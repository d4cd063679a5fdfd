//! What each page is shown of its record, and when it is told.

use std::collections::BTreeMap;

use super::{
    Host, Tx,
    entry::Entry,
    peer::tag,
    record::{Demand, Grant, Link, Seat},
    sockets::Conn,
};
use crate::{
    Millis, Policy, Progress, Saved, Token, User,
    api::Role,
    limits,
    page::{Displaced, Frame, Handover, Lock, Mine, People, Request, Theirs, View},
    ticket::Ticket,
};

/// Sockets read to name those who look, beside those of the holder and the line. Any more are only counted.
const LOOKERS_READ: usize = 32;

/// All of a record that a view depends on, apart from the clock. Pages are told when it changes.
#[derive(Default, PartialEq)]
pub struct Shown {
    occupant: Option<User>,
    token: Option<Token>,
    session_ends_at: Option<Millis>,
    handover: Option<Displaced>,
    queue: Vec<(User, Option<Demand>)>,
    operation: Option<Progress>,
    saved: Option<Saved>,
    epoch: u64,
}

impl Shown {
    pub fn of(entry: &Entry) -> Self {
        let grant = entry.record.grant.as_ref();
        let session = grant.filter(|grant| grant.seat.policy == Policy::Session && !grant.offered);
        Self {
            occupant: entry.occupant().map(|(user, ..)| user.clone()),
            token: grant.map(|grant| grant.token.clone()),
            session_ends_at: session.map(|grant| grant.seat.deadline),
            handover: grant.and_then(|grant| Some(grant.handover.as_ref()?.0.clone())),
            queue: entry.record.queue.iter().map(|seat| (seat.user.clone(), seat.demand.clone())).collect(),
            operation: entry.progress(),
            saved: entry.history.saved.clone(),
            epoch: entry.history.epoch,
        }
    }
}

fn people<'a>(users: impl ExactSizeIterator<Item = &'a User>, unread: usize) -> People {
    People {
        count: (users.len() + unread).try_into().unwrap_or(u32::MAX),
        names: users.take(limits::NAMES_SHOWN).map(|user| user.name.clone()).collect(),
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn view(&self, entry: &Entry, ticket: &Ticket, page: &str) -> View {
        let user = &ticket.user.id;
        let own = |seat: &Seat| seat.is_page(user, page);
        let lock = match (&entry.record.grant, entry.occupant()) {
            (Some(grant), _) if own(&grant.seat) => Lock::Mine(self.mine(entry, grant)),
            (_, Some((holder, since, _))) => Lock::Theirs(Theirs {
                holder: holder.clone(),
                own: holder.id == *user,
                held_for_ms: self.now.saturating_sub(since),
                waiting: entry.record.queue.len().try_into().unwrap_or(u32::MAX),
                place: entry.record.place(own),
                request: entry
                    .record
                    .queue
                    .iter()
                    .find(|seat| own(seat))
                    .map_or(Request::None, |it| self.request(entry, it)),
            }),
            (_, None) => Lock::Free,
        };
        let saved = entry.history.saved.clone();
        let notice = entry.record.notices.iter().rfind(|notice| notice.user == *user && notice.page == page);
        View {
            seq: 0,
            ticket_ms: ticket.expires_at.saturating_sub(self.now),
            may_edit: ticket.role >= Role::Editor,
            may_take_over: ticket.may_take_over(),
            epoch: entry.history.epoch,
            saved: saved.map(|saved| Saved { mark: saved.mark.filter(|_| saved.by.id == *user), ..saved }),
            lock,
            operation: entry.progress(),
            displaced: notice.map(|notice| notice.why.clone()),
            refused: None,
        }
    }

    fn mine(&self, entry: &Entry, grant: &Grant) -> Mine {
        let handover = grant.handover.as_ref();
        Mine {
            token: grant.token.clone(),
            fence: grant.fence,
            policy: grant.seat.policy,
            ttl_ms: grant.seat.ttl_ms,
            expires_in_ms: grant.expires_in_ms(self.now),
            offered: grant.offered,
            looking: self.lookers(entry),
            waiting: people(entry.record.queue.iter().map(|seat| &seat.user), 0),
            asked: self.asked(entry),
            handover: handover
                .map(|(why, until)| Handover { why: why.clone(), within_ms: until.saturating_sub(self.now) }),
        }
    }

    fn request(&self, entry: &Entry, waiter: &Seat) -> Request {
        let saving = entry.record.grant.as_ref().is_some_and(|grant| grant.handover.is_some());
        match &waiter.demand {
            None => Request::None,
            Some(Demand::Declined) => {
                Request::Declined { again_in_ms: entry.ask_again_in_ms(&waiter.user.id, self.now) }
            }
            Some(Demand::Asking { due, .. }) if !saving => {
                Request::Pending { handover_in_ms: due.map(|due| due.saturating_sub(self.now)) }
            }
            Some(Demand::Asking { .. } | Demand::TakingOver) => Request::Saving,
        }
    }

    /// The users who have the record open, and neither hold it nor wait for it.
    fn lookers(&self, entry: &Entry) -> People {
        let sockets = self.host.sockets(&tag('r', &entry.name));
        let seated = entry.record.seats().filter(|seat| matches!(seat.link, Link::Socket(_))).count();
        let unread = sockets.len().saturating_sub(LOOKERS_READ + seated);
        let conns = sockets.into_iter().take(LOOKERS_READ + seated).filter_map(|socket| self.conn(socket));
        let connected = conns
            .filter(|conn| conn.peer.page_on(&entry.name).is_some() && self.is_present(conn))
            .map(|conn| conn.peer.ticket.user);
        let pollers = self.space.pollers.range((entry.name.clone(), String::new())..);
        let pollers = pollers.take_while(|((resource, _), _)| *resource == entry.name);
        let polling = pollers.filter(|(_, (_, until))| *until > self.now).map(|(_, (user, _))| user.clone());
        let mut users: BTreeMap<String, User> =
            connected.chain(polling).map(|user| (user.id.clone(), user)).collect();
        for seat in entry.record.seats() {
            users.remove(&seat.user.id);
        }
        people(users.values(), unread)
    }

    fn is_present(&self, conn: &Conn<H::Socket>) -> bool {
        self.last_sign(conn) + conn.peer.presence_ms > self.now
    }

    /// A page that dies behind a silent network causes no event, so each sweep asks after those who look.
    pub(super) fn review_lookers(&mut self, entry: &mut Entry) {
        let Some(Link::Socket(holder)) = entry.record.grant.as_ref().map(|grant| grant.seat.link) else {
            return;
        };
        let sockets = self.host.sockets(&tag('r', &entry.name));
        if sockets.len() == 1 {
            return;
        }
        for socket in sockets.into_iter().take(LOOKERS_READ) {
            if let Some(mut conn) = self.conn(socket).filter(|conn| conn.peer.id != holder)
                && conn.peer.present != self.is_present(&conn)
            {
                conn.peer.present = !conn.peer.present;
                self.put_conn(conn);
                entry.presence_changed = true;
            }
        }
    }

    pub(super) fn tell_pages(&mut self, entry: &mut Entry) {
        for conn in self.conns_tagged(&tag('r', &entry.name)) {
            self.tell(entry, conn);
        }
    }

    pub(super) fn tell_holder(&mut self, entry: &mut Entry) {
        if let Some(Link::Socket(id)) = entry.record.grant.as_ref().map(|grant| grant.seat.link)
            && let Some(conn) = self.conn_by_id(id)
        {
            self.tell(entry, conn);
        }
    }

    fn tell(&mut self, entry: &mut Entry, conn: Conn<H::Socket>) {
        let peer = &conn.peer;
        let Some(page) = peer.page_on(&entry.name) else { return };
        if let Err(expired) = peer.ticket.check_time(self.now) {
            self.hang_up_on(entry, conn, Some(&expired));
        } else if peer.seq > 0 && Some(peer.id) != entry.answering {
            let view = self.view(entry, &peer.ticket, page);
            self.send(&conn, &Frame::View(Box::new(view)));
        }
    }
}
