//! Waiting in line, asking for a lock, and taking it over.

use super::{
    Host, Tx,
    entry::Entry,
    lease::Ending,
    locking::check_policy,
    record::{Demand, Link, Seat},
    succession::Way,
};
use crate::{
    Millis, Policy,
    api::{AnswerRequest, Ask, Code, Done, Facts, Granted, InLine, Note, Outcome, Problem, TakeOver, Ttl},
    limits,
    page::{Asked, Cause, Displaced},
    ticket::Ticket,
};

/// How soon an HTTP caller should repeat a takeover while the holder's page saves.
const TAKEOVER_POLL_MS: Millis = 250;

fn queue_full() -> Box<Problem> {
    Code::QueueFull.because(format!("{} are waiting already.", limits::QUEUE_LENGTH))
}

impl Entry {
    fn waiter(&mut self, seat: &Seat) -> Option<&mut Seat> {
        self.record.queue.iter_mut().find(|waiter| waiter.same_party(seat))
    }

    fn check_no_operation(&self, seat: &Seat) -> Outcome<()> {
        if self.operation_admits(&seat.user.id) {
            return Ok(());
        }
        let facts = Facts { progress: self.progress(), ..Facts::default() };
        let detail = "Only its owner may have a resource whose operation is unfinished.";
        Err(Code::OperationInProgress.with(detail, facts))
    }

    /// How long this user must wait before asking the holder again.
    pub fn ask_again_in_ms(&self, user: &str, now: Millis) -> Millis {
        let askers = self.record.grant.iter().flat_map(|grant| &grant.askers);
        let last = askers.filter(|(id, _)| id == user).map(|(_, at)| *at).max();
        last.map_or(0, |at| (at + limits::ASK_AGAIN_MS).saturating_sub(now))
    }

    fn note_asker(&mut self, user: String, now: Millis) {
        if let Some(grant) = &mut self.record.grant {
            grant.askers.retain(|(id, at)| *id != user && at + limits::ASK_AGAIN_MS > now);
            if grant.askers.len() == limits::QUEUE_LENGTH {
                grant.askers.remove(0);
            }
            grant.askers.push((user, now));
        }
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn join_line(&mut self, entry: &mut Entry, seat: &Seat) -> Outcome<()> {
        if entry.waiter(seat).is_some() {
            return Ok(());
        }
        if entry.record.queue.len() >= limits::QUEUE_LENGTH {
            return Err(queue_full());
        }
        self.check_room(&seat.user.id, 1)?;
        entry.record.queue.push(Seat { deadline: self.now + seat.presence_ms(), ..seat.clone() });
        Ok(())
    }

    /// Renews the party's place, if it has one.
    pub(super) fn keep_place(&self, entry: &mut Entry, seat: &Seat) {
        let Some(waiter) = entry.waiter(seat) else { return };
        // A polling page calls often, and each renewal is a row written.
        let lately = waiter.ends_at() > self.now + seat.presence_ms() / 2;
        if !(seat.link == Link::Polled && lately) {
            waiter.wait_as(seat, self.now);
        }
    }

    /// Takes the party out of the line, and turns down an offer that it has not collected.
    pub(super) fn leave_line(&mut self, entry: &mut Entry, seat: &Seat) {
        entry.record.queue.retain(|waiter| !waiter.same_party(seat));
        let offered = entry.record.grant.as_ref().is_some_and(|it| it.offered && it.seat.same_party(seat));
        if offered && seat.page.is_none() {
            self.end_grant(entry, Ending::Released);
        }
    }

    /// Asks for a lock that `seat` cannot have now.
    pub(super) fn ask(&mut self, entry: &mut Entry, seat: &Seat, message: Option<String>) -> Outcome<()> {
        if entry.operation.is_some() {
            let facts = Facts { progress: entry.progress(), ..Facts::default() };
            return Err(
                Code::OperationInProgress.with("An unfinished operation cannot be handed over.", facts)
            );
        }
        let Some(grant) = &entry.record.grant else {
            // Only a save stands in the way, and the line is served when that ends.
            return self.join_line(entry, seat);
        };
        let due = grant.seat.handover_after_ms.map(|ms| self.now + ms);
        let wait_ms = entry.ask_again_in_ms(&seat.user.id, self.now);
        if wait_ms > 0 {
            let detail = format!("Ask again in {} s.", wait_ms.div_ceil(limits::SECOND));
            return Err(
                Code::AskedTooSoon.with(detail, Facts { retry_after_ms: Some(wait_ms), ..Facts::default() })
            );
        }
        if let Some((asker, ..)) = entry.record.request() {
            return Err(Code::AlreadyAsked.because(format!("{} is asking already.", asker.user.name)));
        }
        if entry.record.takeover_pending() {
            return Err(self.locked(entry, seat, Code::HandoverPending));
        }
        self.join_line(entry, seat)?;
        entry.note_asker(seat.user.id.clone(), self.now);
        if let Some(waiter) = entry.waiter(seat) {
            waiter.demand = Some(Demand::Asking { message, due });
        }
        Ok(())
    }

    pub(super) fn asked(&self, entry: &Entry) -> Option<Asked> {
        let (seat, message, due) = entry.record.request()?;
        let handover_in_ms = due.map(|due| due.saturating_sub(self.now));
        Some(Asked { by: seat.user.clone(), message: message.cloned(), handover_in_ms })
    }

    /// The holder says no.
    pub(super) fn decline(&mut self, entry: &mut Entry) {
        let asking = |seat: &&mut Seat| matches!(seat.demand, Some(Demand::Asking { .. }));
        if let Some(asker) = entry.record.queue.iter_mut().find(asking) {
            asker.demand = Some(Demand::Declined);
            let user = asker.user.id.clone();
            entry.note_asker(user, self.now);
        }
    }

    /// The holder is at work, so silence is no answer yet.
    pub(super) fn restart_countdown(&mut self, entry: &mut Entry) {
        let Some(grant) = &mut entry.record.grant else { return };
        grant.handover.take_if(|(why, _)| why.cause == Cause::Unanswered);
        for seat in &mut entry.record.queue {
            if let Some(Demand::Asking { due, .. }) = &mut seat.demand {
                *due = grant.seat.handover_after_ms.map(|ms| self.now + ms);
            }
        }
    }

    /// The holder lets go. The lock goes to the first in line, who need not be the one who asked.
    pub(super) fn hand_over(&mut self, entry: &mut Entry) {
        let pending = entry.record.grant.as_mut().and_then(|grant| grant.handover.take());
        let ending = match (pending, entry.record.request()) {
            (Some((why, _)), _) => Ending::Displaced(why),
            (None, Some((asker, message, _))) => Ending::by(Cause::HandedOver, &asker.user, message.cloned()),
            (None, None) => Ending::Released,
        };
        self.end_grant(entry, ending);
    }

    /// Puts `seat` first in line, and ends a lock that it cannot have now.
    pub(super) fn take_over(
        &mut self,
        entry: &mut Entry,
        ticket: &Ticket,
        seat: &Seat,
        reason: Option<String>,
    ) -> Outcome<()> {
        let own = entry.occupant().is_some_and(|(user, ..)| user.id == seat.user.id);
        if !own && !ticket.may_take_over() {
            return Err(Code::Forbidden.because("Taking another user's lock needs the `takeover` claim."));
        }
        entry.check_no_operation(seat)?;
        if own && entry.record.grant.is_none() && !ticket.may_take_over() {
            // Only the user's own last save is in the way, which is no ground to jump the line.
            return self.join_line(entry, seat);
        }
        // One place is kept for a takeover of a full line.
        if entry.record.queue.len() > limits::QUEUE_LENGTH && entry.waiter(seat).is_none() {
            return Err(queue_full());
        }
        if entry.record.takeover_pending() {
            let repeated = entry.waiter(seat).is_some_and(|waiter| waiter.demand == Some(Demand::TakingOver));
            return if repeated { Ok(()) } else { Err(self.locked(entry, seat, Code::HandoverPending)) };
        }
        self.check_room(&seat.user.id, u64::from(!own))?;
        let demand = entry.record.grant.is_some().then_some(Demand::TakingOver);
        entry.record.queue.retain(|waiter| !waiter.same_party(seat));
        entry.record.queue.insert(0, Seat { demand, ..seat.clone() });
        let cause = if own { Cause::Moved } else { Cause::TakenOver };
        self.displace(entry, Displaced { cause, by: seat.user.clone(), reason });
        self.pass_on(entry);
        self.claim(entry, seat, false).map(drop)
    }

    /// Ends the grant, after a chance to save if its page is in touch.
    fn displace(&mut self, entry: &mut Entry, why: Displaced) {
        let Some(grant) = &mut entry.record.grant else { return };
        if matches!(grant.seat.link, Link::Socket(_) | Link::Polled) {
            let until =
                grant.handover.as_ref().map_or(self.now + limits::SAVE_CHANCE_MS, |(_, until)| *until);
            grant.handover = Some((why, until));
        } else {
            self.end_grant(entry, Ending::Displaced(why));
        }
    }

    /// Calls off a handover that nobody wants any more, and carries out one that is due.
    pub(super) fn settle_demands(&mut self, entry: &mut Entry) {
        let request =
            entry.record.request().map(|(seat, message, due)| (seat.user.clone(), message.cloned(), due));
        let takeover = entry.record.takeover_pending();
        let Some(grant) = &mut entry.record.grant else { return };
        grant
            .handover
            .take_if(|(why, _)| if why.cause == Cause::Unanswered { request.is_none() } else { !takeover });
        match (&grant.handover, request) {
            (Some((_, until)), _) if *until <= self.now => self.hand_over(entry),
            (None, Some((by, reason, Some(due)))) if due <= self.now => {
                self.displace(entry, Displaced { cause: Cause::Unanswered, by, reason });
            }
            _ => {}
        }
    }

    pub(super) fn leave_queue_call(&mut self, ticket: &Ticket, resource: &str) -> Done {
        let seat = Seat::for_api(ticket, Policy::Heartbeat, None, None);
        self.with(resource, |tx, entry| tx.leave_line(entry, &seat));
        Done {}
    }

    pub(super) fn ask_call(&mut self, ticket: &Ticket, request: &Ask) -> Outcome<InLine> {
        let seat = Seat::for_api(ticket, Policy::Heartbeat, None, request.version);
        self.with(&request.resource, |tx, entry| {
            entry.check_fresh(&seat.basis)?;
            if matches!(entry.way_for(&seat, false), Some(Way::New | Way::Own)) {
                return Err(Code::NotLocked.because("Nobody else holds the lock; call `acquire`."));
            }
            tx.ask(entry, &seat, request.message.as_ref().and_then(Note::text))?;
            tx.keep_place(entry, &seat);
            let place = entry.record.place(|waiter| waiter.same_party(&seat)).unwrap_or(1);
            Ok(InLine { place, handover_in_ms: tx.asked(entry).and_then(|asked| asked.handover_in_ms) })
        })
    }

    pub(super) fn answer_call(&mut self, ticket: &Ticket, request: &AnswerRequest) -> Outcome<Done> {
        self.with(&request.resource, |tx, entry| {
            entry.held_with(&ticket.user.id, &request.token)?;
            if entry.record.request().is_none() {
                return Err(Code::NotAsked.because("Nobody is asking for this lock."));
            }
            if request.hand_over {
                tx.hand_over(entry);
            } else {
                tx.decline(entry);
            }
            Ok(Done {})
        })
    }

    pub(super) fn takeover_call(&mut self, ticket: &Ticket, request: &TakeOver) -> Outcome<Granted> {
        let policy = request.policy.unwrap_or_default();
        check_policy(ticket, policy)?;
        let seat = Seat::for_api(ticket, policy, request.ttl_ms.map(Ttl::get), request.version);
        self.with(&request.resource, |tx, entry| {
            let before = entry.record.grant.as_ref().map(|grant| grant.fence);
            if !tx.claim(entry, &seat, true)? {
                tx.take_over(entry, ticket, &seat, request.reason.as_ref().and_then(Note::text))?;
                if entry.record.grant.as_ref().is_none_or(|grant| Some(grant.fence) == before) {
                    let mut pending = tx.locked(entry, &seat, Code::HandoverPending);
                    pending.detail =
                        "The holder has a moment to save. Repeat the call to collect the lock.".into();
                    pending.facts.retry_after_ms = Some(TAKEOVER_POLL_MS);
                    return Err(pending);
                }
            }
            tx.granted(entry)
        })
    }
}
