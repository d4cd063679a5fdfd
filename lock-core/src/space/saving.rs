//! Versions and holds: `verify`, `saved` and `forget`.

use super::{
    Host, Tx,
    audit::Happening,
    cleanup::Chore,
    entry::Entry,
    lease::Ending,
    record::{History, Hold},
};
use crate::{
    Basis, Fence, Saved, Staleness, Token, User, Version,
    api::{Code, Done, EventType, Facts, HoldMs, Outcome, ReportSave, Resource, Verified, Verify},
    limits,
    page::Cause,
    ticket::Ticket,
};

impl Entry {
    pub fn staleness(&self, basis: &Basis) -> Option<Staleness> {
        basis.staleness(self.history.saved.as_ref(), self.history.epoch)
    }

    pub fn check_fresh(&self, basis: &Basis) -> Outcome<()> {
        let Some(staleness) = self.staleness(basis) else { return Ok(()) };
        let saved = self.history.saved.as_ref().filter(|_| staleness == Staleness::Overtaken);
        let detail = match saved {
            Some(saved) => format!("{} saved version {} of {:?}.", saved.by.name, saved.version, self.name),
            None => format!("{:?} was deleted.", self.name),
        };
        let facts = Facts {
            resource: Resource::new(&self.name).ok(),
            version: saved.map(|saved| saved.version),
            saved_by: saved.map(|saved| saved.by.clone()),
            ..Facts::default()
        };
        Err(Code::StaleVersion.with(detail, facts))
    }

    pub fn check_version(&self, version: Option<Version>) -> Outcome<()> {
        self.check_fresh(&Basis { version, ..Basis::default() })
    }

    /// Remembers a committed version, and ends the hold of the save that made it.
    pub fn note_save(&mut self, user: &User, token: Option<&Token>, version: Version) {
        // A late report from before `forget` would make every form of the name's next record stale.
        let forgotten = token.and_then(Token::made_at).is_some_and(|seq| seq <= self.history.epoch);
        if !forgotten && self.history.saved.as_ref().is_none_or(|saved| saved.version < version) {
            let mark = token.map(|token| token.mark().into());
            self.history.saved = Some(Saved { version, by: user.clone(), mark });
        }
        // A hold on this very version belongs to the next save, which is still under way.
        self.record.hold.take_if(|hold| {
            hold.user.id == user.id && Some(&hold.token) == token && hold.version < Some(version)
        });
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn verify(&mut self, ticket: &Ticket, request: &Verify) -> Outcome<Verified> {
        self.with(&request.resource, |tx, entry| {
            entry.held_with(&ticket.user.id, &request.token)?;
            entry.check_version(request.version)?;
            let fence = tx.hold(entry, ticket, &request.token, request.version, request.hold_ms)?;
            Ok(Verified { fence })
        })
    }

    /// Makes the next grant wait for a save that is about to be written.
    pub(super) fn hold(
        &mut self,
        entry: &mut Entry,
        ticket: &Ticket,
        token: &Token,
        version: Option<Version>,
        hold_ms: Option<HoldMs>,
    ) -> Outcome<Fence> {
        let grant = entry.held_with(&ticket.user.id, token)?;
        grant.note_work(self.now);
        let (fence, since) = (grant.fence, grant.since);
        let earlier = entry.record.hold.take();
        let until = self.now + hold_ms.map_or(limits::HOLD_MS, HoldMs::get);
        let until = earlier.as_ref().map_or(until, |hold| hold.until.max(until));
        let version = earlier.and_then(|hold| hold.version).max(version);
        entry.record.hold =
            Some(Hold { user: ticket.user.clone(), token: token.clone(), version, since, until })
                .filter(|hold| hold.until > self.now);
        Ok(fence)
    }

    pub(super) fn saved(&mut self, ticket: &Ticket, request: &ReportSave) -> Done {
        self.with(&request.resource, |tx, entry| {
            let token = request.token.as_ref();
            entry.note_save(&ticket.user, token, request.version);
            if let Some(Ok(grant)) = token.map(|token| entry.held_with(&ticket.user.id, token)) {
                grant.note_work(tx.now);
                if request.release == Some(true) {
                    entry.record.hold.take_if(|hold| Some(&hold.token) == token);
                    tx.end_grant(entry, Ending::by(Cause::Released, &ticket.user, None));
                }
            }
        });
        Done {}
    }

    pub(super) fn forget(&mut self, ticket: &Ticket, resource: &str) -> Done {
        self.with(resource, |tx, entry| {
            tx.end_grant(entry, Ending::Forgotten(ticket.user.clone()));
            tx.undo(entry, Some(&ticket.user), Some("The record was deleted or restored.".into()));
            entry.record.queue.clear();
            // The deletion's own verify has done its work.
            entry.record.hold.take_if(|hold| hold.user.id == ticket.user.id);
            let epoch = tx.audit(entry, Happening::of(EventType::Forgotten, ticket.user.clone()));
            entry.history =
                History { epoch, last_operation: entry.record.operation.clone(), ..History::default() };
            tx.retain(&Chore::Deletion { resource: resource.into(), epoch });
        });
        Done {}
    }
}
