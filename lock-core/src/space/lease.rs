//! When a lock or a place in line ends, and what its ending does.

use super::{
    Host, Tx,
    audit::Happening,
    entry::Entry,
    record::{Grant, Link, Notice, Record, Seat},
};
use crate::{
    Millis, Policy, Status, User,
    api::EventType,
    limits,
    page::{Cause, Displaced},
};

const NOTICES_KEPT: usize = 8;

/// Why a grant ends.
pub enum Ending {
    /// Its lease ran out.
    Expired,
    /// Its own page gave it up.
    Released,
    Displaced(Displaced),
    Forgotten(User),
}

impl Ending {
    pub fn by(cause: Cause, user: &User, reason: Option<String>) -> Self {
        Self::Displaced(Displaced { cause, by: user.clone(), reason })
    }
}

impl Grant {
    /// What one heartbeat is worth.
    fn beat_ms(&self) -> Option<Millis> {
        match self.seat.policy {
            _ if self.offered => Some(self.seat.presence_ms()),
            Policy::Heartbeat => Some(self.seat.ttl_ms),
            Policy::Session => None,
        }
    }

    /// Starts a full lease.
    pub fn renew(&mut self, now: Millis) {
        self.offered = false;
        self.seat.deadline = now + self.seat.ttl_ms;
    }

    /// Under the `session` policy, work on the record renews the lock.
    pub fn note_work(&mut self, now: Millis) {
        if self.seat.policy == Policy::Session {
            self.renew(now);
        }
    }

    pub fn expires_in_ms(&self, now: Millis) -> Millis {
        self.seat.ends_at().saturating_sub(now)
    }
}

impl<H: Host> Tx<'_, H> {
    /// Fills in each seat's `heard_until`, and returns the links whose socket no longer exists.
    pub(super) fn read_heartbeats(&mut self, record: &mut Record) -> Vec<Link> {
        let holder = record.grant.as_mut().map(|grant| (grant.beat_ms(), &mut grant.seat));
        let waiters = record.queue.iter_mut().map(|seat| (Some(seat.presence_ms()), seat));
        let mut vanished = Vec::new();
        for (beat_ms, seat) in holder.into_iter().chain(waiters) {
            let Link::Socket(id) = seat.link else { continue };
            match self.conn_by_id(id) {
                Some(conn) => {
                    seat.heard_until = self.last_beat(&conn).zip(beat_ms).map_or(0, |(at, ms)| at + ms);
                }
                None => vanished.push(seat.link),
            }
        }
        vanished
    }

    /// Applies every deadline that has passed.
    pub(super) fn settle(&mut self, entry: &mut Entry, vanished: &[Link]) {
        let now = self.now;
        let record = &mut entry.record;
        // A restart loses the heartbeats, so the page gets the benefit of the doubt, once.
        let holder = record.grant.as_mut().map(|grant| (grant.beat_ms(), &mut grant.seat));
        let waiters = record.queue.iter_mut().map(|seat| (Some(2 * seat.presence_ms()), seat));
        for (grace_ms, seat) in holder.into_iter().chain(waiters) {
            if vanished.contains(&seat.link) {
                seat.link = Link::Gone;
                seat.deadline = seat.deadline.max(grace_ms.map_or(0, |ms| now + ms));
            }
        }
        record.queue.retain(|seat| seat.ends_at() > now);
        record.notices.retain(|notice| notice.until > now);
        record.hold.take_if(|hold| hold.until <= now);
        if record.grant.as_ref().is_some_and(|grant| grant.seat.ends_at() <= now) {
            self.end_grant(entry, Ending::Expired);
        }
        self.settle_demands(entry);
        if entry.operation.as_ref().and_then(|running| running.abandon_at).is_some_and(|at| at <= now) {
            self.undo(entry, None, Some("Its owner did not come back.".into()));
        }
    }

    /// Ends the grant, if there is one. Any hold outlives it.
    pub(super) fn end_grant(&mut self, entry: &mut Entry, ending: Ending) {
        let Some(Grant { seat, fence, .. }) = entry.record.grant.take() else { return };
        let at = seat.ends_at().min(self.now);
        for waiter in &mut entry.record.queue {
            waiter.demand = None;
        }
        if let Some(running) = entry.operation.as_mut().filter(|it| it.public.status == Status::InProgress) {
            running.abandon_at = Some(at + running.resume_ms);
        }
        let (event, by, reason) = match ending {
            Ending::Expired if seat.link == Link::Left && seat.policy == Policy::Heartbeat => {
                (EventType::Released, None, None)
            }
            Ending::Expired => (EventType::Expired, None, None),
            Ending::Released => (EventType::Released, None, None),
            Ending::Forgotten(by) => (EventType::Released, Some(by), None),
            Ending::Displaced(why) => {
                self.leave_notice(entry, &seat, why.clone());
                let event = match why.cause {
                    Cause::HandedOver | Cause::Unanswered => EventType::HandedOver,
                    Cause::TakenOver | Cause::Moved => EventType::TakenOver,
                    Cause::Forced => EventType::Forced,
                    Cause::Released => EventType::Released,
                    Cause::LoggedOut => EventType::SessionEnded,
                };
                (event, Some(why.by), why.reason)
            }
        };
        self.audit(
            entry,
            Happening { by, reason, fence: Some(fence), at: Some(at), ..Happening::of(event, seat.user) },
        );
    }

    pub(super) fn leave_notice(&self, entry: &mut Entry, seat: &Seat, why: Displaced) {
        let Some(page) = seat.page.clone().filter(|_| seat.link != Link::Left) else { return };
        let notices = &mut entry.record.notices;
        if notices.len() == NOTICES_KEPT {
            notices.remove(0);
        }
        notices.push(Notice { user: seat.user.id.clone(), page, why, until: self.now + limits::NOTICE_MS });
    }
}
