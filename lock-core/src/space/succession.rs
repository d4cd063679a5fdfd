//! Who gets the lock next.

use super::{
    Host, Tx,
    audit::Happening,
    entry::Entry,
    record::{Demand, Grant, Link, Seat},
};
use crate::{
    Fence, Policy, Status, Token,
    api::{Code, EventType, Facts, Problem, Resource, Timestamp},
    page::{Cause, Displaced},
};

/// The ways to come by a lock without displacing anybody else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// It is free.
    New,
    /// It is already this page's, or on offer to this caller.
    Own,
    /// It belongs to the same login, or to the same user's dead page.
    TakeUp,
}

impl Entry {
    /// Whether a resource with no grant may be granted to this user now.
    fn admits(&self, user: &str) -> bool {
        self.record.hold.is_none() && self.operation_admits(user)
    }

    /// An unfinished operation refuses everyone but its owner, and its owner too once it is being undone.
    pub fn operation_admits(&self, user: &str) -> bool {
        self.operation
            .as_ref()
            .is_none_or(|it| it.public.owner.id == user && it.public.status == Status::InProgress)
    }

    /// Takes the next holder out of the line. A waiter whom a save has made stale may reload until its
    /// turn comes, and is passed over only then.
    fn next_in_line(&mut self) -> Option<Seat> {
        loop {
            let place = self.record.queue.iter().position(|seat| self.admits(&seat.user.id))?;
            let seat = self.record.queue.remove(place);
            if self.staleness(&seat.basis).is_none() {
                return Some(seat);
            }
        }
    }

    /// How `seat` may have the lock now. A free lock has been offered to the line already.
    pub fn way_for(&self, seat: &Seat, may_take_up: bool) -> Option<Way> {
        let Some(grant) = &self.record.grant else {
            return self.admits(&seat.user.id).then_some(Way::New);
        };
        let held = &grant.seat;
        if held.same_party(seat) && (seat.page.is_some() || grant.offered) {
            return Some(Way::Own);
        }
        let takes_up = match held.policy {
            Policy::Session => held.sid == seat.sid,
            Policy::Heartbeat => held.link == Link::Gone && seat.page.is_some(),
        };
        (may_take_up && takes_up && held.user.id == seat.user.id).then_some(Way::TakeUp)
    }
}

impl<H: Host> Tx<'_, H> {
    /// Offers a free lock to the first in line or, with nobody there, to the longest-blocked page.
    pub(super) fn pass_on(&mut self, entry: &mut Entry) {
        self.settle_demands(entry);
        entry.was_taken |= entry.record.is_taken();
        if entry.record.grant.is_some() || !entry.was_taken {
            return;
        }
        let next = entry.next_in_line().or_else(|| {
            let mut blocked = self.blocked_pages(&entry.name).into_iter();
            blocked.find(|seat| entry.admits(&seat.user.id) && entry.staleness(&seat.basis).is_none())
        });
        if let Some(seat) = next {
            let token = self.new_token();
            self.grant(entry, seat, token, None, true);
        }
    }

    /// Gives `seat` a full lease in the way that [`Entry::way_for`] found.
    pub(super) fn take(&mut self, entry: &mut Entry, mut seat: Seat, way: Way) {
        seat.deadline = self.now + seat.ttl_ms;
        match (way, entry.record.grant.take()) {
            (Way::Own, Some(mut grant)) => {
                // Coming back to a session lock is not work on the record.
                if grant.offered || grant.seat.policy == Policy::Heartbeat {
                    grant.reseat(seat);
                    grant.renew(self.now);
                }
                entry.record.grant = Some(grant);
            }
            (Way::TakeUp, Some(mut grant)) => {
                let why = Displaced { cause: Cause::Moved, by: seat.user.clone(), reason: None };
                self.leave_notice(entry, &grant.seat, why);
                self.seat_taken(entry, &seat);
                self.inherit(&mut grant, seat);
                entry.record.grant = Some(grant);
            }
            _ => {
                let token = self.new_token();
                self.grant(entry, seat, token, None, false);
            }
        }
    }

    /// 48 random digits, then the space's count at this moment, which [`Token::made_at`] reads.
    pub(super) fn new_token(&mut self) -> Token {
        let seq = self.next_seq();
        Token(format!("{}{seq:x}", self.random_hex()))
    }

    /// Moves a grant to its user's next page or call: a new token, the same fence.
    pub(super) fn inherit(&mut self, grant: &mut Grant, seat: Seat) {
        grant.reseat(seat);
        grant.token = self.new_token();
        grant.renew(self.now);
    }

    /// The one place where a grant is made. Without a `fence` it gets the next one.
    pub(super) fn grant(
        &mut self,
        entry: &mut Entry,
        mut seat: Seat,
        token: Token,
        fence: Option<Fence>,
        offered: bool,
    ) {
        let fence = fence.unwrap_or_else(|| Fence(self.next_seq()));
        self.audit(
            entry,
            Happening { fence: Some(fence), ..Happening::of(EventType::Acquired, seat.user.clone()) },
        );
        self.seat_taken(entry, &seat);
        if let Some(running) = &mut entry.operation {
            running.abandon_at = None;
        }
        seat.demand = None;
        entry.record.grant =
            Some(Grant { seat, token, fence, since: self.now, offered, askers: Vec::new(), handover: None });
    }

    /// A party that holds the lock no longer waits for it, nor has lost it.
    fn seat_taken(&mut self, entry: &mut Entry, seat: &Seat) {
        entry.record.queue.retain(|waiter| !waiter.same_party(seat));
        entry.record.notices.retain(|notice| !seat.is_page(&notice.user, &notice.page));
        if let Link::Socket(id) = seat.link {
            self.stop_offers(id);
        }
    }

    /// The refusal for `seat` when [`Entry::way_for`] finds none.
    pub(super) fn locked(&self, entry: &Entry, seat: &Seat, code: Code) -> Box<Problem> {
        let mut facts = Facts { resource: Resource::new(&entry.name).ok(), ..Facts::default() };
        let mut detail = format!("{:?} is locked", entry.name);
        if let Some((user, since, until)) = entry.occupant() {
            detail = format!("{detail} by {}", user.name);
            facts.holder = Some(user.clone());
            facts.locked_at = Some(Timestamp(since));
            facts.expires_in_ms = Some(until.map_or(0, |until| until.saturating_sub(self.now)));
        }
        facts.progress = entry.progress();
        facts.place = entry.record.place(|waiter| waiter.same_party(seat));
        let declined = |waiter: &Seat| waiter.same_party(seat) && waiter.demand == Some(Demand::Declined);
        facts.declined = entry.record.queue.iter().any(declined).then_some(true);
        let because = if facts.progress.is_some() { ", whose operation is unfinished." } else { "." };
        code.with(detail + because, facts)
    }
}

impl Grant {
    /// A `session` lock stays one, whichever of the login's pages takes it up.
    fn reseat(&mut self, mut seat: Seat) {
        if self.seat.policy == Policy::Session && seat.policy != Policy::Session && seat.sid.is_some() {
            (seat.policy, seat.ttl_ms) = (Policy::Session, self.seat.ttl_ms);
        }
        self.seat = seat;
    }
}
