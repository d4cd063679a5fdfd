//! An operation's way back: one compensation at a time, last step first.

use super::{
    Host, Tx,
    audit::Happening,
    entry::Entry,
    keys,
    lease::Ending,
    operations::{Logged, Running},
    outbox::Parcel,
};
use crate::{
    Status, User,
    api::{Attend, Cancel, Code, DeliveryState, EventType, Facts, Note, OperationAnswer, Outcome, StepState},
    page::Cause,
    ticket::Ticket,
};

impl<H: Host> Tx<'_, H> {
    pub(super) fn cancel(&mut self, ticket: &Ticket, request: &Cancel) -> Outcome<OperationAnswer> {
        self.with(&request.resource, |tx, entry| {
            entry.running_for(ticket, &request.token, request.version)?;
            tx.end_grant(entry, Ending::by(Cause::Released, &ticket.user, None));
            let answer = tx.undo(entry, None, request.reason.as_ref().and_then(Note::text));
            answer.ok_or_else(|| Code::NoOperation.because("No operation is in progress."))
        })
    }

    /// Starts to undo the operation in progress, if there is one. Its lock has ended.
    pub(super) fn undo(
        &mut self,
        entry: &mut Entry,
        by: Option<&User>,
        reason: Option<String>,
    ) -> Option<OperationAnswer> {
        entry.progress().filter(|progress| progress.status == Status::InProgress)?;
        let cancelled = self.move_to(entry, Status::Compensating, EventType::Cancelled, by, reason).ok();
        self.undo_next(entry).or(cancelled)
    }

    /// Sends the next compensation or, with none left, finishes the operation and returns it.
    fn undo_next(&mut self, entry: &mut Entry) -> Option<OperationAnswer> {
        let running = entry.operation.as_ref()?;
        let Some(attempt) = running.to_undo else {
            return self.move_to(entry, Status::Compensated, EventType::Compensated, None, None).ok();
        };
        let logged: Logged = self.get(&keys::step(&running.public.id, attempt))?;
        let audited = self.log(entry, Happening::of(EventType::Compensate, running.public.owner.clone()))?;
        let mut parcel = self.parcel(audited, Some(logged.step));
        parcel.undoes = Some((running.public.id.clone(), attempt));
        self.note_delivery(&parcel, DeliveryState::Pending);
        self.enqueue(parcel);
        None
    }

    /// Shows a compensation's delivery in its step's log.
    pub(super) fn note_delivery(&mut self, parcel: &Parcel, state: DeliveryState) -> Option<Logged> {
        let (id, attempt) = parcel.undoes.as_ref()?;
        self.change_step(id, *attempt, |step| {
            step.delivery = Some(parcel.delivery(state));
            if state == DeliveryState::Delivered {
                step.state = StepState::Compensated;
            }
        })
    }

    pub(super) fn compensation_delivered(&mut self, parcel: &Parcel) {
        let Some(logged) = self.note_delivery(parcel, DeliveryState::Delivered) else { return };
        self.with(&parcel.resource, |tx, entry| {
            if let Some(running) = &mut entry.operation {
                running.to_undo = logged.undo_next;
                running.public.open_marker.take_if(|marker| *marker == logged.step.marker);
                tx.undo_next(entry);
            }
        });
    }

    pub(super) fn compensation_failed(&mut self, parcel: Parcel) {
        let Some(logged) = self.note_delivery(&parcel, DeliveryState::Failed) else { return };
        let cause = parcel.last_error.clone().unwrap_or_default();
        let reason = format!("Step {} could not be undone: {cause}.", logged.step.step);
        self.with(&parcel.resource.clone(), |tx, entry| {
            if let Some(running) = &mut entry.operation {
                running.failed = Some(parcel);
                tx.move_to(entry, Status::NeedsAttention, EventType::NeedsAttention, None, Some(reason)).ok();
            }
        });
    }

    pub(super) fn retry(&mut self, ticket: &Ticket, request: &Attend) -> Outcome<OperationAnswer> {
        let (answer, parcel) = self.attend(ticket, request, Status::Compensating, EventType::Retried)?;
        self.note_delivery(&parcel, DeliveryState::Pending);
        self.enqueue(parcel);
        Ok(answer)
    }

    pub(super) fn resolve(&mut self, ticket: &Ticket, request: &Attend) -> Outcome<OperationAnswer> {
        Ok(self.attend(ticket, request, Status::Compensated, EventType::Resolved)?.0)
    }

    fn attend(
        &mut self,
        ticket: &Ticket,
        request: &Attend,
        status: Status,
        event: EventType,
    ) -> Outcome<(OperationAnswer, Parcel)> {
        let operation = self.operation_in_scope(ticket, &request.operation)?.public;
        self.with(&operation.resource.clone(), |tx, entry| {
            let running = entry.operation.as_mut().filter(|running| running.public.id == operation.id);
            let Some(parcel) = running.and_then(|running| running.failed.take()) else {
                let facts = Facts { operation: Some(operation), ..Facts::default() };
                return Err(Code::NoOperation.with("The operation's status is not `needs_attention`.", facts));
            };
            let reason = request.reason.as_ref().and_then(Note::text);
            Ok((tx.move_to(entry, status, event, Some(&ticket.user), reason)?, parcel))
        })
    }

    pub(super) fn operation_in_scope(&mut self, ticket: &Ticket, id: &str) -> Outcome<Running> {
        let running: Option<Running> = self.get(&keys::operation(id));
        running.filter(|running| ticket.covers(&running.public.resource)).ok_or_else(|| {
            Code::NotFound.because(format!("There is no operation {id:?} in the ticket's scope."))
        })
    }
}
