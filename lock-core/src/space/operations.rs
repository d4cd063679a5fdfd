//! An operation's way forward: start, steps, completion.

use serde::{Deserialize, Serialize};

use super::{Host, Tx, audit::Happening, cleanup::Chore, entry::Entry, keys, lease::Ending, outbox::Parcel};
use crate::{
    Millis, Progress, Status, Token, User, Version,
    api::{
        BeginStep, Code, Complete, Done, EventType, Facts, FinishStep, Note, Operation, OperationAnswer,
        Outcome, Problem, Reopen, ResourceStatus, Start, Step, StepBegun, StepNumber, StepState, Timestamp,
        Ttl,
    },
    limits,
    page::Cause,
    ticket::Ticket,
};

pub const OPERATION_ID_PREFIX: &str = "op_";

/// An operation as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Running {
    pub public: Operation,
    /// The length of the step log.
    pub attempts: u32,
    pub resume_ms: Millis,
    /// While it has no lock: when it is undone.
    pub abandon_at: Option<Millis>,
    /// The newest attempt that a compensation is still owed for.
    pub to_undo: Option<u32>,
    /// The compensation that failed, for `retry`.
    pub failed: Option<Parcel>,
}

/// A row of the step log.
#[derive(Serialize, Deserialize)]
pub struct Logged {
    pub step: Step,
    /// The attempt to undo after this one.
    pub undo_next: Option<u32>,
}

impl Running {
    pub fn progress(&self) -> Progress {
        let Operation { status, step, steps, .. } = self.public;
        Progress { status, step: steps.map_or(step, |steps| step.min(steps)), steps }
    }

    fn refuse(&self, code: Code, detail: impl Into<String>) -> Box<Problem> {
        code.with(detail, Facts { operation: Some(self.public.clone()), ..Facts::default() })
    }

    fn check_no_open_step(&self) -> Outcome<()> {
        match self.public.open_marker {
            Some(_) => {
                Err(self
                    .refuse(Code::StepOpen, format!("Step {} is begun; finish it first.", self.public.step)))
            }
            None => Ok(()),
        }
    }
}

impl Entry {
    fn check_not_completed(&self) -> Outcome<()> {
        if self.history.completed {
            return Err(Code::OperationCompleted.because(format!(
                "The operation on {:?} is completed; `reopen` allows a new one.",
                self.name
            )));
        }
        Ok(())
    }

    /// The operation in progress, for its holder, at a version that is not stale.
    pub fn running_for(
        &mut self,
        ticket: &Ticket,
        token: &Token,
        version: Option<Version>,
    ) -> Outcome<&mut Running> {
        self.check_not_completed()?;
        self.held_with(&ticket.user.id, token)?;
        self.check_version(version)?;
        self.operation
            .as_mut()
            .ok_or_else(|| Code::NoOperation.because("No operation is in progress; `start` one."))
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn start(&mut self, ticket: &Ticket, request: &Start) -> Outcome<OperationAnswer> {
        self.with(&request.resource, |tx, entry| {
            entry.check_not_completed()?;
            entry.held_with(&ticket.user.id, &request.token)?;
            entry.check_version(request.version)?;
            if let Some(running) = &entry.operation {
                return Err(running
                    .refuse(Code::OperationInProgress, "An operation is in progress; resume or cancel it."));
            }
            if entry.record.takeover_pending() {
                return Err(Code::HandoverPending.because("The lock is being taken over."));
            }
            tx.decline(entry);
            // Sorted by age, and unique even among spaces and restored backups.
            let id = format!("{OPERATION_ID_PREFIX}{:010x}{}", tx.next_seq(), &tx.random_hex()[..16]);
            let public = Operation {
                id: id.clone(),
                resource: request.resource.clone(),
                name: request.name.clone(),
                owner: ticket.user.clone(),
                status: Status::InProgress,
                step: 1,
                steps: request.steps.map(StepNumber::number),
                open_marker: None,
                started_at: Timestamp(tx.now),
                updated_at: Timestamp(tx.now),
                reason: None,
            };
            let resume_ms = request.resume_ms.map_or(limits::RESUME_MS, Ttl::get);
            entry.operation = Some(Running {
                public,
                attempts: 0,
                resume_ms,
                abandon_at: None,
                to_undo: None,
                failed: None,
            });
            entry.record.operation = Some(id.clone());
            entry.history.last_operation = Some(id.clone());
            tx.put([keys::in_status(Status::InProgress), &id].concat(), &0);
            tx.audit(entry, Happening::of(EventType::Started, ticket.user.clone()));
            tx.worked(entry, ticket, &request.token)
        })
    }

    /// Renews the lease, as every step does, and answers with the operation.
    fn worked(&mut self, entry: &mut Entry, ticket: &Ticket, token: &Token) -> Outcome<OperationAnswer> {
        let grant = entry.held_with(&ticket.user.id, token)?;
        grant.renew(self.now);
        let expires_in_ms = grant.expires_in_ms(self.now);
        let running = entry.running_for(ticket, token, None)?;
        running.public.updated_at = Timestamp(self.now);
        Ok(OperationAnswer { operation: running.public.clone(), expires_in_ms })
    }

    pub(super) fn begin_step(&mut self, ticket: &Ticket, request: &BeginStep) -> Outcome<StepBegun> {
        self.with(&request.resource, |tx, entry| {
            let running = entry.running_for(ticket, &request.token, request.version)?;
            running.check_no_open_step()?;
            let (step, last) = (request.step.number(), running.progress().step);
            if step > last {
                return Err(running.refuse(
                    Code::StepOutOfTurn,
                    format!("Step {step} cannot begin: the operation is at step {last}."),
                ));
            }
            if running.attempts >= limits::STEP_ATTEMPTS {
                let detail =
                    format!("An operation may begin {} steps; complete or cancel it.", limits::STEP_ATTEMPTS);
                return Err(running.refuse(Code::TooManySteps, detail));
            }
            let compensate = request.compensate == Some(true);
            if compensate && tx.space.webhook.is_none() {
                return Err(Code::NoWebhook.because("`compensate` needs the service's EDITLOCK_WEBHOOK_URL."));
            }
            running.attempts += 1;
            let marker = format!("{}.{}", running.public.id, running.attempts);
            let logged = Logged {
                step: Step {
                    marker: marker.clone(),
                    step,
                    name: request.name.clone(),
                    state: StepState::Begun,
                    compensate,
                    begun_at: Timestamp(tx.now),
                    data: request.data.clone(),
                    finished_at: None,
                    result: None,
                    delivery: None,
                },
                undo_next: running.to_undo,
            };
            tx.put(keys::step(&running.public.id, running.attempts), &logged);
            if compensate {
                running.to_undo = Some(running.attempts);
            }
            (running.public.step, running.public.open_marker) = (step, Some(marker.clone()));
            let fence = tx.hold(entry, ticket, &request.token, request.version, request.hold_ms)?;
            let OperationAnswer { operation, expires_in_ms } = tx.worked(entry, ticket, &request.token)?;
            Ok(StepBegun { operation, expires_in_ms, fence, marker })
        })
    }

    pub(super) fn finish_step(&mut self, ticket: &Ticket, request: &FinishStep) -> Outcome<OperationAnswer> {
        self.with(&request.resource, |tx, entry| {
            // The step has committed, whatever was saved since, so its version is only a report.
            let running = entry.running_for(ticket, &request.token, None)?;
            if running.public.open_marker.as_deref() != Some(&request.marker) {
                return Err(running.refuse(Code::StepOutOfTurn, "No step is begun with this `marker`."));
            }
            let failed = request.failed == Some(true);
            let now = Timestamp(tx.now);
            tx.change_step(&running.public.id, running.attempts, |step| {
                step.state = if failed { StepState::Failed } else { StepState::Done };
                step.finished_at = Some(now);
                step.result.clone_from(&request.data);
            });
            running.public.open_marker = None;
            running.public.step += u32::from(!failed);
            if let Some(version) = request.version {
                entry.note_save(&ticket.user, Some(&request.token), version);
            }
            entry.record.hold = None;
            tx.worked(entry, ticket, &request.token)
        })
    }

    pub(super) fn change_step(
        &mut self,
        id: &str,
        attempt: u32,
        change: impl FnOnce(&mut Step),
    ) -> Option<Logged> {
        let key = keys::step(id, attempt);
        let mut logged: Logged = self.get(&key)?;
        change(&mut logged.step);
        self.put(key, &logged);
        Some(logged)
    }

    pub(super) fn complete(&mut self, ticket: &Ticket, request: &Complete) -> Outcome<OperationAnswer> {
        self.with(&request.resource, |tx, entry| {
            let running = entry.running_for(ticket, &request.token, request.version)?;
            running.check_no_open_step()?;
            let Operation { step, steps, .. } = running.public;
            if let Some(steps) = steps.filter(|steps| step <= *steps) {
                return Err(
                    running.refuse(Code::StepsMissing, format!("Step {step} of {steps} is not done."))
                );
            }
            entry.history.completed = true;
            let answer = tx.move_to(entry, Status::Completed, EventType::Completed, None, None);
            tx.end_grant(entry, Ending::by(Cause::Released, &ticket.user, None));
            answer
        })
    }

    /// Gives the unfinished operation a new status. A final one frees the resource.
    pub(super) fn move_to(
        &mut self,
        entry: &mut Entry,
        status: Status,
        event: EventType,
        by: Option<&User>,
        reason: Option<String>,
    ) -> Outcome<OperationAnswer> {
        let mut running =
            entry.operation.take().ok_or_else(|| Code::NoOperation.because("The operation is finished."))?;
        let public = &mut running.public;
        self.delete([keys::in_status(public.status), &public.id].concat());
        self.put([keys::in_status(status), &public.id].concat(), &0);
        (public.status, public.updated_at, running.abandon_at) = (status, Timestamp(self.now), None);
        public.reason = reason.clone().or(public.reason.take());
        self.audit(
            entry,
            Happening { by: by.cloned(), reason, ..Happening::of(event, public.owner.clone()) },
        );
        let operation = public.clone();
        if matches!(status, Status::Completed | Status::Compensated) {
            entry.record.operation = None;
            self.put(keys::operation(&operation.id), &running);
            self.retain(&Chore::Operation { id: operation.id.clone() });
        } else {
            entry.operation = Some(running);
        }
        Ok(OperationAnswer { operation, expires_in_ms: 0 })
    }

    pub(super) fn reopen(&mut self, ticket: &Ticket, request: &Reopen) -> Outcome<Done> {
        self.with(&request.resource, |tx, entry| {
            if !entry.history.completed {
                return Err(Code::NoOperation.because("The resource has no completed operation."));
            }
            if entry.occupant().is_some_and(|(holder, ..)| holder.id != ticket.user.id) {
                let seat = super::record::Seat::for_api(ticket, crate::Policy::Heartbeat, None, None);
                return Err(tx.locked(entry, &seat, Code::Locked));
            }
            entry.check_version(request.version)?;
            entry.history.completed = false;
            let reason = request.reason.as_ref().and_then(Note::text);
            tx.audit(entry, Happening { reason, ..Happening::of(EventType::Reopened, ticket.user.clone()) });
            Ok(Done {})
        })
    }

    pub(super) fn status(&mut self, resource: &str) -> ResourceStatus {
        self.with(resource, |tx, entry| {
            let history = &entry.history;
            let finished = if history.completed { Status::Completed } else { Status::Idle };
            let running = entry
                .operation
                .clone()
                .or_else(|| tx.get(&keys::operation(history.last_operation.as_ref()?)));
            ResourceStatus {
                status: entry.progress().map_or(finished, |progress| progress.status),
                operation: running.map(|running| running.public),
                version: history.saved.as_ref().map(|saved| saved.version),
            }
        })
    }
}
