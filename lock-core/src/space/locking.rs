//! Acquiring, renewing, releasing and breaking locks through the HTTP API.

use std::collections::BTreeSet;

use super::{
    Host, Tx,
    entry::Entry,
    lease::Ending,
    record::{Grant, Seat},
    succession::Way,
};
use crate::{
    Fence, Policy, Token,
    api::{Acquire, Code, Done, Facts, ForceUnlock, Granted, Held, Outcome, Renewed, Resource, Ttl},
    limits,
    page::Cause,
    ticket::Ticket,
};

/// The names in a request that has `resource` or `resources`, each once.
pub fn names<'a>(one: Option<&'a Resource>, many: Option<&'a Vec<Resource>>) -> Outcome<Vec<&'a str>> {
    match (one, many) {
        (Some(one), None) => Ok(vec![one]),
        (None, Some(many)) if (1..=limits::RESOURCES_PER_CALL).contains(&many.len()) => {
            Ok(many.iter().map(|name| &**name).collect::<BTreeSet<_>>().into_iter().collect())
        }
        (None, Some(many)) => Err(Code::InvalidRequest.because(format!(
            "`resources` has {} names; it must have from 1 to {}.",
            many.len(),
            limits::RESOURCES_PER_CALL
        ))),
        _ => Err(Code::InvalidRequest.because("Give either `resource` or `resources`.")),
    }
}

pub fn check_policy(ticket: &Ticket, policy: Policy) -> Outcome<()> {
    if policy == Policy::Session && ticket.sid.is_none() {
        return Err(Code::InvalidRequest.because("The `session` policy needs a `sid` claim in the ticket."));
    }
    Ok(())
}

impl Entry {
    /// The grant, if this user holds it with this token.
    pub fn held_with(&mut self, user: &str, token: &Token) -> Outcome<&mut Grant> {
        let holder = self.record.grant.as_ref().map(|grant| grant.seat.user.clone());
        let Some(grant) =
            self.record.grant.as_mut().filter(|it| it.seat.user.id == user && it.token == *token)
        else {
            let detail = match &holder {
                Some(holder) if holder.id == user => "is now held with another token of the same user".into(),
                Some(holder) => format!("is now held by {}", holder.name),
                None => "has ended".into(),
            };
            let saved = self.history.saved.as_ref();
            let facts = Facts {
                resource: Resource::new(&self.name).ok(),
                holder,
                version: saved.map(|saved| saved.version),
                saved_by: saved.map(|saved| saved.by.clone()),
                ..Facts::default()
            };
            return Err(Code::LockLost.with(format!("The lock on {:?} {detail}.", self.name), facts));
        };
        Ok(grant)
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn acquire(&mut self, ticket: &Ticket, names: &[&str], request: &Acquire) -> Outcome<Granted> {
        let policy = request.policy.unwrap_or_default();
        check_policy(ticket, policy)?;
        let wait = request.wait == Some(true);
        if request.resources.is_some() && (wait || request.version.is_some()) {
            return Err(
                Code::InvalidRequest.because("`wait` and `version` go with `resource`, not `resources`.")
            );
        }
        let mut seat = Seat::for_api(ticket, policy, request.ttl_ms.map(Ttl::get), request.version);
        seat.handover_after_ms = request.handover_after_ms.map(Ttl::get);
        self.with_all(names, |tx, entries| match entries {
            [entry] => {
                if !tx.claim(entry, &seat, true)? {
                    if wait {
                        tx.join_line(entry, &seat)?;
                    }
                    return Err(tx.locked(entry, &seat, Code::Locked));
                }
                tx.granted(entry)
            }
            _ => tx.acquire_all(entries, seat),
        })
    }

    /// Takes the lock if `seat` may have it now, and otherwise renews any place it has in line.
    pub(super) fn claim(&mut self, entry: &mut Entry, seat: &Seat, may_take_up: bool) -> Outcome<bool> {
        entry.check_fresh(&seat.basis)?;
        let Some(way) = entry.way_for(seat, may_take_up) else {
            self.keep_place(entry, seat);
            return Ok(false);
        };
        if way == Way::New {
            self.check_room(&seat.user.id, 1)?;
        }
        self.take(entry, seat.clone(), way);
        Ok(true)
    }

    fn acquire_all(&mut self, entries: &mut [Entry], mut seat: Seat) -> Outcome<Granted> {
        let mut new = 0;
        for entry in &*entries {
            // The shared token and fence make a new grant, which must not pass a line or a save.
            let record = &entry.record;
            let renewable =
                record.queue.is_empty() && record.hold.is_none() && seat.policy == Policy::Session;
            let way =
                entry.way_for(&seat, renewable).ok_or_else(|| self.locked(entry, &seat, Code::Locked))?;
            new += u64::from(way == Way::New);
        }
        self.check_room(&seat.user.id, new)?;
        seat.deadline = self.now + seat.ttl_ms;
        for entry in &mut *entries {
            self.end_grant(entry, Ending::by(Cause::Moved, &seat.user, None));
        }
        let (token, fence) = (self.new_token(), Fence(self.next_seq()));
        for entry in entries {
            self.grant(entry, seat.clone(), token.clone(), Some(fence), false);
        }
        Ok(Granted { token, fence, expires_in_ms: seat.ttl_ms })
    }

    pub(super) fn check_room(&mut self, user: &str, more: u64) -> Outcome<()> {
        if self.locks_held(user) + more <= limits::LOCKS_PER_USER {
            return Ok(());
        }
        // Some of them may have run out unnoticed.
        self.sweep_soon();
        let detail = format!("A user may hold {} locks in a space.", limits::LOCKS_PER_USER);
        Err(Code::TooManyLocks
            .with(detail, Facts { retry_after_ms: Some(limits::SECOND), ..Facts::default() }))
    }

    pub(super) fn granted(&self, entry: &Entry) -> Outcome<Granted> {
        let grant =
            entry.record.grant.as_ref().ok_or_else(|| Code::Internal.because("The grant is missing."))?;
        Ok(Granted {
            token: grant.token.clone(),
            fence: grant.fence,
            expires_in_ms: grant.expires_in_ms(self.now),
        })
    }

    pub(super) fn renew(&mut self, ticket: &Ticket, names: &[&str], request: &Held) -> Outcome<Renewed> {
        self.with_all(names, |tx, entries| {
            check_all_held(entries, ticket, &request.token)?;
            let mut expires_in_ms = u64::MAX;
            for grant in entries.iter_mut().filter_map(|entry| entry.record.grant.as_mut()) {
                grant.renew(tx.now);
                expires_in_ms = expires_in_ms.min(grant.expires_in_ms(tx.now));
            }
            Ok(Renewed { expires_in_ms, asked: entries.iter().find_map(|entry| tx.asked(entry)) })
        })
    }

    pub(super) fn release(&mut self, ticket: &Ticket, names: &[&str], request: &Held) -> Outcome<Done> {
        self.with_all(names, |tx, entries| {
            check_all_held(entries, ticket, &request.token)?;
            for entry in entries {
                tx.end_grant(entry, Ending::by(Cause::Released, &ticket.user, None));
            }
            Ok(Done {})
        })
    }

    pub(super) fn force_unlock(&mut self, ticket: &Ticket, request: &ForceUnlock) -> Outcome<Done> {
        let reason = request
            .reason
            .text()
            .ok_or_else(|| Code::InvalidRequest.because("`reason` must not be blank."))?;
        self.with(&request.resource, |tx, entry| {
            tx.end_grant(entry, Ending::by(Cause::Forced, &ticket.user, Some(reason.clone())));
            tx.undo(entry, Some(&ticket.user), Some(reason));
        });
        Ok(Done {})
    }
}

pub fn check_all_held(entries: &mut [Entry], ticket: &Ticket, token: &Token) -> Outcome<()> {
    entries.iter_mut().try_for_each(|entry| entry.held_with(&ticket.user.id, token).map(drop))
}
