//! Who holds what, who waits, and forcing a lock open.

use std::rc::Rc;

use lock_core::{
    Millis, Progress, Status,
    api::{ForceUnlock, LockInfo, LocksQuery, Timestamp, endpoint},
    limits,
};

use super::{View, action};
use crate::{
    cells::{self, Tone},
    desk::Desk,
    dialog::Dialog,
    dom::{El, el},
    paging,
    route::Route,
    rows::Row,
    table::{Listing, Table},
};

pub fn open(desk: &Rc<Desk>, route: Route) -> View {
    let view = desk.mount("locks", "#locks");
    let (table, mut listeners) = Table::<endpoint::Locks>::open(desk, &view, route);
    let (desk, shown) = (desk.clone(), table.clone());
    listeners.push(action(&view, "[data-unlock]", move |button| {
        let (desk, table) = (desk.clone(), shown.clone());
        async move {
            if let Some(lock) = table.find(|lock| *lock.resource == button.get("data-unlock")) {
                force_unlock(&desk, lock).await;
                table.refresh();
            }
        }
    }));
    View::new(listeners, move || table.refresh())
}

impl Listing for endpoint::Locks {
    fn row(lock: &LockInfo) -> Row {
        let (progress, ends, action) = match lock.operation {
            // The lock has ended already, and only the undoing keeps the record closed.
            Some(Progress { status, .. }) if status != Status::InProgress => {
                let operations = Route::new("operations", "status", &cells::wire_name(status));
                let ends = el("span").class("soft").text("Once it is undone");
                (Some(cells::status(status)), ends, cells::link(&operations).text("See operations"))
            }
            operation => {
                let step = operation.map(|it| cells::tag(&cells::progress(it.step, it.steps), Tone::Busy));
                (step, lease(lock.expires_in_ms), unlock_button(&lock.resource))
            }
        };
        let cells = vec![
            el("div").class("beside").child(cells::resource(&lock.resource)).children(progress),
            cells::user(&lock.holder),
            cells::time(lock.locked_at),
            ends,
            queue(lock),
            action,
        ];
        Row { key: lock.resource.to_string(), cells }
    }

    fn empty(query: &LocksQuery) -> &'static str {
        if query.search.is_some() { "No lock matches." } else { "Nothing is locked right now." }
    }
}

fn unlock_button(resource: &str) -> El {
    let button = el("button").class("quiet").attr("data-unlock", resource);
    button.attr("aria-label", &format!("Force unlock {resource}")).text("Force unlock")
}

/// Renewals are not pushed, so a countdown would mislead. A time of day stays true: it only moves later.
fn lease(left_ms: Millis) -> El {
    if left_ms <= limits::MINUTE {
        return el("span").class("soft").text("Within a minute");
    }
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a whole, positive number")]
    let now = js_sys::Date::now() as Millis;
    cells::time(Timestamp(now + left_ms))
}

fn queue(lock: &LockInfo) -> El {
    let names = el("ol").children(lock.queue.iter().map(|user| el("li").child(cells::written(&user.name))));
    match lock.queue.len() {
        0 => cells::none(),
        1..=limits::NAMES_SHOWN => names,
        waiting => el("details").child(el("summary").text(&format!("{waiting} waiting"))).child(names),
    }
}

fn consequences(lock: &LockInfo) -> El {
    let who = el("p")
        .child(el("strong").child(cells::written(&lock.holder.name)))
        .text(" has held ")
        .child(cells::written(&lock.resource).class("resource"))
        .text(" since ")
        .child(cells::time(lock.locked_at))
        .text(". They will see your name and reason. They keep their text, but cannot save it.");
    let next =
        lock.queue.first().map(|next| el("p").child(cells::written(&next.name)).text(" is next in line."));
    let undo =
        lock.operation.map(|_| el("p").class("caution").text("Their unfinished operation will be undone."));
    el("div").child(who).children(next).children(undo)
}

async fn force_unlock(desk: &Desk, mut shown: LockInfo) {
    let resource = shown.resource.clone();
    let dialog = Dialog::open("Force unlock?", "Force unlock", &consequences(&shown), true);
    let forced = dialog.confirm(async |reason, key| {
        // The lock may have changed hands while the reason was typed.
        let query = LocksQuery { prefix: Some(resource.to_string()), ..LocksQuery::default() };
        let page = paging::read::<endpoint::Locks>(&desk.api, &query, None, 1).await;
        let mut locks = page.map_err(|failure| failure.to_string())?.rows.into_iter();
        let lock = locks.find(|lock| lock.resource == resource).ok_or("This lock has already ended.")?;
        if lock.holder.id != shown.holder.id || lock.operation.is_some() != shown.operation.is_some() {
            dialog.describe(&consequences(&lock));
            shown = lock;
            return Err("The lock has changed meanwhile. Read the above, and confirm again.".into());
        }
        let request = ForceUnlock { resource: resource.clone(), reason };
        desk.api.post::<endpoint::ForceUnlock>(&request, key).await.map(drop).map_err(|it| it.to_string())
    });
    if forced.await {
        drop(dialog);
        desk.toast(&format!("Unlocked {resource}."));
    }
}
