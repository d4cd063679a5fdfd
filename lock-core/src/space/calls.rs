//! The way of an HTTP call: role, scope, login, replay, rule.

use serde::Serialize;

use super::{Host, Tx, entry::keys_of, idempotency::Attempt, keys, locking::names};
use crate::{
    api::{Call, Code, Method, Outcome},
    ticket::Ticket,
};

/// A successful answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub json: String,
    pub replayed: bool,
}

/// The resources that a call names, all of which its ticket must cover.
fn resources(call: &Call) -> Outcome<Vec<&str>> {
    let one = match call {
        Call::Acquire(it) => return names(it.resource.as_ref(), it.resources.as_ref()),
        Call::Renew(it) | Call::Release(it) => return names(it.resource.as_ref(), it.resources.as_ref()),
        Call::Verify(it) => Some(&it.resource),
        Call::Saved(it) => Some(&it.resource),
        Call::Forget(it) | Call::LeaveQueue(it) | Call::Status(it) => Some(&it.resource),
        Call::ForceUnlock(it) => Some(&it.resource),
        Call::Ask(it) => Some(&it.resource),
        Call::Answer(it) => Some(&it.resource),
        Call::TakeOver(it) => Some(&it.resource),
        Call::Audit(it) => it.resource.as_ref(),
        Call::Start(it) => Some(&it.resource),
        Call::BeginStep(it) => Some(&it.resource),
        Call::FinishStep(it) => Some(&it.resource),
        Call::Complete(it) => Some(&it.resource),
        Call::Cancel(it) => Some(&it.resource),
        Call::Reopen(it) => Some(&it.resource),
        Call::EndSession(_)
        | Call::Locks(_)
        | Call::Stats(_)
        | Call::RetryEvents(_)
        | Call::Retry(_)
        | Call::Resolve(_)
        | Call::Log(_)
        | Call::Operations(_) => None,
    };
    Ok(one.map(|name| &**name).into_iter().collect())
}

fn json(answer: &impl Serialize) -> Outcome<String> {
    serde_json::to_string(answer).map_err(|cause| Code::Internal.because(cause.to_string()))
}

impl<H: Host> Tx<'_, H> {
    /// Handles a call of the HTTP API. `key` is its `Idempotency-Key` header.
    pub fn call(&mut self, ticket: &Ticket, call: &Call, key: Option<&str>) -> Outcome<Reply> {
        let route = call.route();
        ticket.check_time(self.now)?;
        ticket.check_role(route.role)?;
        let names = resources(call)?;
        names.iter().try_for_each(|name| ticket.check_scope(name))?;
        let attempt =
            (route.method == Method::Keyed).then(|| Attempt::new(ticket, call, key, self.now)).transpose()?;

        let mut rows: Vec<String> = names.iter().flat_map(|name| keys_of(name)).collect();
        rows.extend(ticket.sid.as_deref().map(keys::logout));
        rows.extend(attempt.iter().flat_map(|attempt| attempt.rows.clone()));
        if matches!(call, Call::Acquire(_) | Call::Release(_)) {
            rows.push(keys::held(&ticket.user.id));
        }
        self.prefetch(rows);

        // A logout may be retried with the ticket of the login that it ended.
        if !matches!(call, Call::EndSession(request) if Some(&*request.sid) == ticket.sid.as_deref()) {
            self.admit(ticket)?;
        }
        if let Some(attempt) = &attempt
            && let Some(json) = self.replay(attempt, ticket, call, &names)?
        {
            return Ok(Reply { json, replayed: true });
        }
        let json = self.apply(ticket, call, &names)?;
        if let Some(attempt) = attempt {
            self.remember(attempt, json.clone());
        }
        Ok(Reply { json, replayed: false })
    }

    fn apply(&mut self, ticket: &Ticket, call: &Call, names: &[&str]) -> Outcome<String> {
        match call {
            Call::Acquire(it) => json(&self.acquire(ticket, names, it)?),
            Call::Renew(it) => json(&self.renew(ticket, names, it)?),
            Call::Release(it) => json(&self.release(ticket, names, it)?),
            Call::Verify(it) => json(&self.verify(ticket, it)?),
            Call::Saved(it) => json(&self.saved(ticket, it)),
            Call::Forget(it) => json(&self.forget(ticket, &it.resource)),
            Call::ForceUnlock(it) => json(&self.force_unlock(ticket, it)?),
            Call::EndSession(it) => json(&self.end_session(ticket, &it.sid)),
            Call::LeaveQueue(it) => json(&self.leave_queue_call(ticket, &it.resource)),
            Call::Ask(it) => json(&self.ask_call(ticket, it)?),
            Call::Answer(it) => json(&self.answer_call(ticket, it)?),
            Call::TakeOver(it) => json(&self.takeover_call(ticket, it)?),
            Call::Locks(it) => json(&self.list_locks(ticket, it)),
            Call::Audit(it) => json(&self.list_audit(ticket, it)?),
            Call::Stats(_) => json(&self.stats()),
            Call::RetryEvents(_) => json(&self.retry_events(ticket)),
            Call::Start(it) => json(&self.start(ticket, it)?),
            Call::BeginStep(it) => json(&self.begin_step(ticket, it)?),
            Call::FinishStep(it) => json(&self.finish_step(ticket, it)?),
            Call::Complete(it) => json(&self.complete(ticket, it)?),
            Call::Cancel(it) => json(&self.cancel(ticket, it)?),
            Call::Reopen(it) => json(&self.reopen(ticket, it)?),
            Call::Retry(it) => json(&self.retry(ticket, it)?),
            Call::Resolve(it) => json(&self.resolve(ticket, it)?),
            Call::Status(it) => json(&self.status(&it.resource)),
            Call::Log(it) => json(&self.list_steps(ticket, it)?),
            Call::Operations(it) => json(&self.list_operations(ticket, it)?),
        }
    }
}
