//! The layout of a space's rows. It is stored data: a change here needs a migration.
//!
//! Numbers are zero-padded, so that keys sort by them. A name that is followed by more carries
//! its length, so that no name can pass for another.

use super::Range;
use crate::{Millis, Status};

/// The space's name and the floor of its counter.
pub const META: &str = "meta";
/// A resource's lock, line and hold, while it has any.
pub const RECORDS: &str = "record/";
/// When each record next needs looking at.
pub const DUE: &str = "due/";
pub const AUDIT: &str = "audit/";
/// Answers to replay, by day.
pub const ANSWERS: &str = "answer/";
/// Webhooks to send, by resource.
pub const OUTBOX: &str = "outbox/";
/// When the first webhook of each resource is to be sent.
pub const SEND: &str = "send/";
pub const FAILED: &str = "failed/";
/// What to delete when its retention ends.
pub const CHORES: &str = "chore/";

const DIGITS: usize = 14;

pub fn record(resource: &str) -> String {
    [RECORDS, resource].concat()
}

/// What is remembered of a resource between locks.
pub fn history(resource: &str) -> String {
    ["history/", resource].concat()
}

/// How many locks a user holds.
pub fn held(user: &str) -> String {
    ["held/", user].concat()
}

/// The prefix of the resources that a login holds or waits for.
pub fn login(sid: &str) -> String {
    named("login/", sid)
}

/// When a login ended.
pub fn logout(sid: &str) -> String {
    ["logout/", sid].concat()
}

pub fn answer(day: u64, user: &str, key: &str) -> String {
    named(&numbered(ANSWERS, day, ""), user) + key
}

pub fn operation(id: &str) -> String {
    ["operation/", id].concat()
}

/// The prefix of an operation's step log.
pub fn steps(id: &str) -> String {
    named("step/", id)
}

pub fn step(id: &str, attempt: u32) -> String {
    numbered(&steps(id), attempt.into(), "")
}

/// The prefix of the ids of the operations in one status.
pub fn in_status(status: Status) -> &'static str {
    match status {
        Status::Idle => "status/idle/",
        Status::InProgress => "status/in_progress/",
        Status::Completed => "status/completed/",
        Status::Compensating => "status/compensating/",
        Status::NeedsAttention => "status/needs_attention/",
        Status::Compensated => "status/compensated/",
    }
}

/// The prefix of one resource's webhooks.
pub fn lane(resource: &str) -> String {
    named(OUTBOX, resource)
}

fn named(prefix: &str, name: &str) -> String {
    format!("{prefix}{}:{name}/", name.len())
}

pub fn numbered(prefix: &str, number: u64, rest: &str) -> String {
    let digits = number.to_string();
    let zeros = &"00000000000000"[digits.len().min(DIGITS)..];
    [prefix, zeros, &digits, "/", rest].concat()
}

/// Undoes [`numbered`].
pub fn split<'a>(prefix: &str, key: &'a str) -> (u64, &'a str) {
    let (number, rest) = key[prefix.len()..].split_once('/').unwrap_or_default();
    (number.parse().unwrap_or(0), rest)
}

/// The first key after `key`.
pub fn after(key: &str) -> String {
    [key, "\0"].concat()
}

/// Every key that starts with `prefix`.
pub fn under(prefix: &str) -> Range {
    let mut to = prefix.trim_end_matches(char::MAX).to_owned();
    let last = to.pop();
    to.extend(last.and_then(|last| (last..=char::MAX).nth(1)));
    Range { from: prefix.into(), to }
}

/// The [`numbered`] keys up to and including `last`.
pub fn up_to(prefix: &str, last: Millis) -> Range {
    Range { from: prefix.into(), to: numbered(prefix, last + 1, "") }
}
