//! What applications are told: `Status` and `RecordStatus` in `editlock.d.ts`. The loader fills in what is absent.

use lock_core::{
    Progress, Status, User,
    page::{Displaced, People, Request, Row},
};

use super::dom::{self, Record};
use crate::machine::{
    Editor, Fault,
    banner::{Line, cause_key},
};

impl Record {
    fn child(&self, key: &str) -> Self {
        let child = dom::record();
        self.set(key, &child);
        child
    }

    fn set_count(&self, key: &str, count: u32) {
        self.set_number(key, count.into());
    }

    fn set_user(&self, key: &str, user: &User) {
        let record = self.child(key);
        record.set_text("id", &user.id);
        record.set_text("name", &user.name);
    }

    fn set_people(&self, key: &str, people: &People) {
        let record = self.child(key);
        record.set("names", &dom::strings(&people.names));
        record.set_count("count", people.count);
    }

    fn set_problem(&self, key: &str, code: &str, detail: &str) {
        let record = self.child(key);
        record.set_text("code", code);
        record.set_text("detail", detail);
    }

    fn set_fault(&self, fault: Option<&Fault>) {
        match fault {
            Some(Fault::Refused(refusal)) => self.set_problem("error", &refusal.code, &refusal.detail),
            Some(fault) => self.set_problem("error", fault.explain().0, ""),
            None => {}
        }
    }

    fn set_operation(&self, progress: Option<Progress>) {
        let Some(progress) = progress else { return };
        let status = match progress.status {
            Status::InProgress => "in_progress",
            Status::Compensating => "compensating",
            Status::NeedsAttention => "needs_attention",
            Status::Idle | Status::Completed | Status::Compensated => return,
        };
        let record = self.child("operation");
        record.set_text("status", status);
        record.set_count("step", progress.step);
        if let Some(steps) = progress.steps {
            record.set_count("steps", steps);
        }
    }
}

pub fn of_displacement(why: &Displaced) -> Record {
    let record = dom::record();
    record.set_text("cause", cause_key(why.cause));
    record.set_user("by", &why.by);
    record.set_text("reason", why.reason.as_deref().unwrap_or_default());
    record
}

pub fn of_editor(editor: &Editor) -> Record {
    let status = dom::record();
    let view = editor.view();
    status.set_text("state", editor.state().name());
    status.set_flag("editable", editor.editable());
    status.set_flag("busy", editor.busy());
    if editor.version().is_some() {
        status.set("version", &dom::version_text(editor.version()));
    }
    if let Some(token) = editor.token() {
        status.set_text("token", &token.0);
        status.set_number("expiresInMs", dom::number(editor.deadline() - editor.now()));
    }
    if let Some(mine) = editor.mine() {
        status.set_people("looking", &mine.looking);
        status.set_count("waiting", mine.waiting.count);
        if let Some(asked) = &mine.asked {
            let record = status.child("asked");
            record.set_user("by", &asked.by);
            record.set_text("message", asked.message.as_deref().unwrap_or_default());
        }
    }
    if let Some(theirs) = editor.theirs() {
        status.set_user("holder", &theirs.holder);
        status.set_flag("own", theirs.own);
        status.set_count("waiting", theirs.waiting);
        if let Some(place) = theirs.place {
            status.set_count("place", place);
        }
        let request = match theirs.request {
            Request::None => "none",
            Request::Pending { .. } => "pending",
            Request::Declined { .. } => "declined",
            Request::Saving => "saving",
        };
        status.set_text("request", request);
    }
    if let Some(why) = editor.displaced() {
        status.set("displaced", &of_displacement(why));
    }
    if let Some(saved) = &view.saved {
        status.set_user("savedBy", &saved.by);
    }
    if let Some(refusal) = editor.refusal() {
        status.set_problem("refusal", &refusal.code, &refusal.detail);
    }
    status.set_operation(view.operation);
    status.set_fault(editor.fault());
    status
}

pub fn of_row(row: &Row) -> Record {
    let status = dom::record();
    let name = row.holder.as_ref().map(|holder| holder.name.as_str());
    let progress = row.operation.and_then(|progress| Line::progress(name, progress));
    let message = progress.map(|line| line.key).or(name.map(|_| "badge"));
    status.set_text("resource", &row.resource);
    status.set_text("state", if message.is_some() { "locked" } else { "free" });
    status.set_text("message", message.unwrap_or_default());
    status.set_count("waiting", row.waiting);
    if let Some(holder) = &row.holder {
        status.set_user("holder", holder);
    }
    status.set_operation(row.operation);
    status
}

/// The status of a whole list, which has no `resource`.
pub fn of_list(fault: Option<&Fault>) -> Record {
    let status = dom::record();
    status.set_fault(fault);
    status
}
