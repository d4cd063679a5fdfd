//! One JSON object a line. No ticket, token, header or body is ever passed here.

use lock_core::api::{AuditEntry, EventType, Timestamp};
use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};
use worker::{console_error, console_log};

use crate::js;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Error,
    Info,
    Debug,
}

impl Level {
    pub fn named(name: &str) -> Result<Self, String> {
        match name.trim().to_ascii_lowercase().as_str() {
            "error" => Ok(Self::Error),
            "info" => Ok(Self::Info),
            "debug" => Ok(Self::Debug),
            _ => Err("must be error, info or debug".into()),
        }
    }
}

#[derive(Serialize)]
struct Line<'a, T> {
    level: Level,
    space: &'a str,
    #[serde(flatten)]
    facts: T,
}

fn line(level: Level, space: &str, facts: impl Serialize) -> String {
    serde_json::to_string(&Line { level, space, facts }).unwrap_or_default()
}

pub fn audit(wanted: Level, space: &str, entry: &AuditEntry) {
    // These two are nearly all of the traffic, and the audit log has them.
    let routine = matches!(entry.event, EventType::Acquired | EventType::Released);
    let level = if routine { Level::Debug } else { Level::Info };
    if level <= wanted {
        console_log!("{}", line(level, space, entry));
    }
}

pub fn call(space: &str, call: &str, status: u16) {
    let facts =
        serde_json::json!({ "at": Timestamp(js::now()), "event": "call", "call": call, "status": status });
    console_log!("{}", line(Level::Debug, space, facts));
}

pub fn error(space: &str, event: &str, cause: &str) {
    let facts = serde_json::json!({ "at": Timestamp(js::now()), "event": event, "cause": cause });
    console_error!("{}", line(Level::Error, space, facts));
}

pub fn describe(thrown: &JsValue) -> String {
    let message = thrown.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    message.or_else(|| thrown.as_string()).unwrap_or_else(|| "unknown".into())
}
