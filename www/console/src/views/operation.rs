//! One operation: its steps, their compensations, and the ways out of `needs_attention`.

use std::{cell::RefCell, rc::Rc};

use lock_core::{
    Status,
    api::{Attend, Data, DeliveryState, LogQuery, Name, Operation, Step, StepState, endpoint},
};

use super::{View, action};
use crate::{
    cells::{self, Tone},
    desk::Desk,
    dialog::Dialog,
    dom::{self, El, el},
    paging,
    route::Route,
    rows::{Row, Rows},
    table::REFRESH_PAUSE_MS,
    task::Job,
};

/// Longer JSON is folded away.
const DATA_SHOWN_BYTES: usize = 120;

#[derive(Clone, PartialEq)]
struct Log {
    id: Name,
    operation: Operation,
    steps: Vec<Step>,
}

pub fn open(desk: &Rc<Desk>, route: &Route) -> View {
    let view = desk.mount("operation", "#operations");
    let shown = Rc::new(RefCell::new(None));
    let job = Rc::new(Job::start(REFRESH_PAUSE_MS, {
        let (desk, view, shown, query) = (desk.clone(), view.clone(), shown.clone(), route.query());
        let mut rows = Rows::of(&view.find("table"));
        async move || {
            let log = read(&desk, query.clone()).await;
            view.find(".error").say(log.as_ref().err().map_or("", String::as_str));
            if let Some(log) = log.ok().filter(|log| shown.borrow().as_ref() != Some(log)) {
                draw(&view, &mut rows, &log);
                shown.replace(Some(log));
                desk.counts.restart();
            }
        }
    }));
    let (desk, reload) = (desk.clone(), job.clone());
    let listener = action(&view, "[data-attend]", move |button| {
        let (desk, log, reload) = (desk.clone(), shown.borrow().clone(), reload.clone());
        async move {
            match (log, button.get("data-attend").as_str()) {
                (Some(log), "retry") => retry(&desk, &log).await,
                (Some(log), _) => resolve(&desk, &log).await,
                (None, _) => {}
            }
            reload.nudge();
        }
    });
    View::new(vec![listener], move || job.nudge())
}

async fn read(desk: &Desk, query: Result<LogQuery, String>) -> Result<Log, String> {
    let query = query?;
    let mut log = desk.api.get::<endpoint::Log>(&query).await.map_err(|failure| failure.to_string())?;
    if log.cursor.is_some() {
        let rest = paging::read::<endpoint::Log>(&desk.api, &query, log.cursor, usize::MAX).await;
        log.steps.extend(rest.map_err(|failure| failure.to_string())?.rows);
    }
    Ok(Log { id: query.operation, operation: log.operation, steps: log.steps })
}

fn draw(view: &El, rows: &mut Rows, Log { operation, steps, .. }: &Log) {
    let facts = [
        ("resource", cells::resource(&operation.resource)),
        ("name", operation.name.as_deref().map_or_else(cells::none, cells::written)),
        ("owner", cells::user(&operation.owner)),
        ("status", cells::status(operation.status)),
        ("progress", el("span").text(&cells::progress(operation.step, operation.steps))),
        ("started", cells::time(operation.started_at)),
        ("updated", cells::time(operation.updated_at)),
        ("id", el("code").text(&operation.id)),
        ("reason", operation.reason.as_deref().map_or_else(cells::none, cells::written)),
    ];
    dom::keeping_focus(|| {
        for (name, content) in facts {
            let place = view.find(&format!("[data-fact={name}]"));
            if place.0.inner_html() != content.0.outer_html() {
                place.fill(&content);
            }
        }
        view.find("#attention").show(operation.status == Status::NeedsAttention);
    });
    rows.draw(steps.iter().map(|step| row(step, operation.status)).collect());
    view.find("#log").show(true);
    view.find("table").show(!steps.is_empty());
    view.find(".empty").show(steps.is_empty());
}

fn title(step: &Step) -> El {
    let name = step.name.as_deref().map(cells::written);
    el("span").text(&format!("Step {}{}", step.step, if name.is_some() { ": " } else { "" })).children(name)
}

fn owes_undoing(step: &Step) -> bool {
    step.compensate && step.state != StepState::Compensated
}

fn row(step: &Step, status: Status) -> Row {
    let state = match step.state {
        StepState::Begun => cells::tag("Begun", Tone::Busy),
        StepState::Done => cells::tag("Done", Tone::Good),
        StepState::Failed => cells::tag("Failed", Tone::Warning),
        StepState::Compensated => cells::tag("Undone", Tone::Plain),
    };
    let stopped = matches!(status, Status::NeedsAttention | Status::Compensated);
    let owed = (stopped && owes_undoing(step)).then(|| cells::tag("Not undone", Tone::Bad));
    let logged = [("Begun with", &step.data), ("Finished with", &step.result)];
    let logged: Vec<_> = logged.iter().filter_map(|(label, it)| Some(data(label, it.as_ref()?))).collect();
    let cells = vec![
        el("div").child(title(step)).child(cells::detail(&step.marker)),
        el("div").class("beside").child(state).children(owed),
        el("div")
            .child(cells::time(step.begun_at))
            .children(step.finished_at.map(|at| el("small").text("to ").child(cells::time(at)))),
        if logged.is_empty() { cells::none() } else { el("div").children(logged) },
        delivery(step),
    ];
    Row { key: step.marker.clone(), cells }
}

fn data(label: &str, data: &Data) -> El {
    let json = data.to_string();
    if json.len() <= DATA_SHOWN_BYTES {
        return el("div").child(el("small").text(label)).child(el("code").text(&json));
    }
    el("details").child(el("summary").text(label)).child(el("pre").text(&format!("{:#}", **data)))
}

fn delivery(step: &Step) -> El {
    let Some(delivery) = &step.delivery else {
        return el("span").class("soft").text(if step.compensate { "Not sent" } else { "Not asked for" });
    };
    let state = match delivery.state {
        DeliveryState::Pending => cells::tag("Pending", Tone::Warning),
        DeliveryState::Delivered => cells::tag("Delivered", Tone::Good),
        DeliveryState::Failed => cells::tag("Failed", Tone::Bad),
    };
    let attempts = cells::amount(delivery.attempts.into(), "attempt", "attempts");
    el("div")
        .child(el("div").class("beside").child(state).child(el("span").text(&attempts)))
        .children(delivery.last_error.as_deref().map(cells::detail))
        .child(cells::detail(&format!("webhook-id {}", delivery.id)))
}

async fn retry(desk: &Desk, log: &Log) {
    let about =
        el("p").text("The compensation that failed is sent again, and then those that waited behind it.");
    let dialog = Dialog::open("Retry the compensation?", "Retry", &about, false);
    let retried = dialog.confirm(async |reason, key| {
        let request = Attend { operation: log.id.clone(), reason: Some(reason) };
        desk.api.post::<endpoint::Retry>(&request, key).await.map(drop).map_err(|it| it.to_string())
    });
    if retried.await {
        drop(dialog);
        desk.toast("The compensation is being sent again.");
    }
}

async fn resolve(desk: &Desk, log: &Log) {
    let owed = log.steps.iter().rev().filter(|step| owes_undoing(step));
    let about = el("div")
        .child(el("p").text("This ends the whole operation and frees the record. Nothing more is sent."))
        .child(
            el("p").class("caution").text("These steps were not undone. Undo them yourself, in this order:"),
        )
        .child(el("ol").children(owed.map(|it| el("li").child(title(it)).child(cells::detail(&it.marker)))));
    let dialog = Dialog::open("Resolve by hand?", "Resolve", &about, true);
    let resolved = dialog.confirm(async |reason, key| {
        let request = Attend { operation: log.id.clone(), reason: Some(reason) };
        desk.api.post::<endpoint::Resolve>(&request, key).await.map(drop).map_err(|it| it.to_string())
    });
    if resolved.await {
        drop(dialog);
        desk.toast(&format!("Resolved the operation on {}.", log.operation.resource));
    }
}
