//! How values look, wherever they appear.

use js_sys::{Array, Date, Intl, JSON, Object};
use lock_core::{
    Status, User,
    api::{EventType, Timestamp},
};
use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};

use crate::{
    dom::{El, el},
    route::Route,
};

thread_local! {
    static TIME: Intl::DateTimeFormat = {
        let options = JSON::parse(r#"{"dateStyle": "medium", "timeStyle": "medium"}"#).unwrap_throw();
        Intl::DateTimeFormat::new(&Array::new(), options.unchecked_ref::<Object>().unchecked_ref())
    };
}

/// An enum's name in the API.
pub fn wire_name(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(Into::into)).unwrap_or_default()
}

pub fn number(count: u64) -> String {
    js_sys::BigInt::from(count).to_locale_string(&"en".into(), &JsValue::UNDEFINED).into()
}

/// "1 event", "2 events".
pub fn amount(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", number(count), if count == 1 { one } else { many })
}

/// Text that a user or an application wrote. Its direction does not spill into its neighbours.
pub fn written(text: &str) -> El {
    el("bdi").text(text)
}

pub fn none() -> El {
    el("span").class("none")
}

pub fn detail(text: &str) -> El {
    el("small").child(written(text))
}

pub fn user(user: &User) -> El {
    el("div").child(written(&user.name)).children((user.id != user.name).then(|| detail(&user.id)))
}

pub fn link(route: &Route) -> El {
    el("a").attr("href", &route.href())
}

/// A resource's name, which leads to its history.
pub fn resource(name: &str) -> El {
    link(&Route::new("audit", "resource", name)).class("resource").child(written(name))
}

pub fn operation_link(id: &str) -> El {
    link(&Route::new("operation", "operation", id))
}

/// In the browser's language and time zone.
pub fn time(at: Timestamp) -> El {
    let utc = at.to_string();
    let date = Date::new(&utc.as_str().into());
    let local = TIME.with(|time| time.format().call1(&JsValue::NULL, &date)).unwrap_throw();
    el("time").attr("datetime", &utc).attr("title", &utc).text(&local.as_string().unwrap_or_default())
}

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Busy,
    Good,
    Warning,
    Bad,
}

pub fn tag(text: &str, tone: Tone) -> El {
    let class = match tone {
        Tone::Plain => "tag",
        Tone::Busy => "tag busy",
        Tone::Good => "tag good",
        Tone::Warning => "tag warning",
        Tone::Bad => "tag bad",
    };
    el("span").class(class).text(text)
}

pub fn status(status: Status) -> El {
    match status {
        Status::Idle => tag("Idle", Tone::Plain),
        Status::InProgress => tag("In progress", Tone::Busy),
        Status::Completed => tag("Completed", Tone::Good),
        Status::Compensating => tag("Being undone", Tone::Warning),
        Status::NeedsAttention => tag("Needs attention", Tone::Bad),
        Status::Compensated => tag("Undone", Tone::Plain),
    }
}

pub fn progress(step: u32, steps: Option<u32>) -> String {
    match steps {
        Some(steps) if step > steps => "All steps done".into(),
        Some(steps) => format!("Step {step} of {steps}"),
        None => format!("Step {step}"),
    }
}

/// The events of the audit log, in the filter's order.
pub const EVENTS: &[(EventType, &str, Tone)] = &[
    (EventType::Acquired, "Locked", Tone::Busy),
    (EventType::Released, "Released", Tone::Plain),
    (EventType::Expired, "Expired", Tone::Warning),
    (EventType::HandedOver, "Handed over", Tone::Plain),
    (EventType::TakenOver, "Taken over", Tone::Warning),
    (EventType::Forced, "Forced open", Tone::Bad),
    (EventType::SessionEnded, "Logged out", Tone::Plain),
    (EventType::Forgotten, "Record forgotten", Tone::Plain),
    (EventType::Started, "Operation started", Tone::Busy),
    (EventType::Completed, "Operation completed", Tone::Good),
    (EventType::Cancelled, "Operation cancelled", Tone::Warning),
    (EventType::Compensate, "Compensation sent", Tone::Plain),
    (EventType::Compensated, "Operation undone", Tone::Plain),
    (EventType::NeedsAttention, "Operation needs attention", Tone::Bad),
    (EventType::Retried, "Operation retried", Tone::Plain),
    (EventType::Resolved, "Operation resolved", Tone::Plain),
    (EventType::Reopened, "Operation reopened", Tone::Plain),
];

pub fn event(event: EventType) -> El {
    let known = EVENTS.iter().find(|(kind, ..)| *kind == event);
    known.map_or_else(|| tag(&wire_name(event), Tone::Plain), |&(_, label, tone)| tag(label, tone))
}
