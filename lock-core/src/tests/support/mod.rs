//! A space with a clock, its backends and its pages. Unless a test says otherwise, the record is [`DOC`].

mod calls;
mod tabs;

pub use serde_json::{Value, json};
pub use tabs::*;

pub use crate::{
    Millis, Policy,
    api::{Code, Outcome, Role},
    limits::*,
    page::{Act, Body, Cause, Frame, Lock, Page, Request},
    ticket::Ticket,
};
use crate::{
    User,
    api::{AuditEntry, EventType},
    memory::Service,
    space::{Failure, Post, WebhookRules},
};

/// 2027-01-15T08:00:00Z.
pub const START: Millis = 1_800_000_000_000;
pub const DOC: &str = "doc";
pub const TTL: Millis = HEARTBEAT_TTL_MS;
pub const NOTHING: [&str; 0] = [];

pub fn user(id: &str) -> User {
    User { id: id.into(), name: id.to_uppercase() }
}

/// A backend's ticket for the user, which covers everything and outlasts every test.
pub fn ticket(id: &str) -> Ticket {
    Ticket {
        user: user(id),
        space: "acme".into(),
        scope: vec!["*".into()],
        role: Role::Server,
        takeover: false,
        sid: None,
        issued_at: None,
        expires_at: START + 365 * DAY,
    }
}

pub fn ann() -> Ticket {
    ticket("ann")
}

pub fn bob() -> Ticket {
    ticket("bob")
}

pub fn cat() -> Ticket {
    ticket("cat")
}

pub fn admin() -> Ticket {
    ticket("root").role(Role::Admin)
}

/// May take over.
pub fn boss() -> Ticket {
    Ticket { takeover: true, ..ticket("boss") }
}

impl Ticket {
    pub(super) fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub(super) fn login(self, sid: &str) -> Self {
        Self { sid: Some(sid.into()), ..self }
    }

    pub(super) fn scope(self, scope: &[&str]) -> Self {
        Self { scope: scope.iter().map(|&entry| entry.into()).collect(), ..self }
    }

    pub(super) fn lasting(self, ms: Millis) -> Self {
        Self { expires_at: START + ms, ..self }
    }
}

#[track_caller]
pub fn refused<T: std::fmt::Debug>(outcome: Outcome<T>, code: Code) -> Value {
    let problem = outcome.expect_err("a refusal");
    assert_eq!(problem.code, code, "{problem}");
    json!(problem)
}

/// Checks the fields that `expected` names.
#[track_caller]
pub fn has(actual: &Value, expected: Value) {
    let Value::Object(fields) = expected else { panic!("expected an object") };
    for (name, value) in fields {
        assert_eq!(actual[&name], value, "`{name}` of {actual}");
    }
}

/// One field of each item.
pub fn each(items: &Value, field: &str) -> Vec<Value> {
    items.as_array().expect("a list").iter().map(|item| item[field].clone()).collect()
}

pub struct World {
    pub service: Service,
    pub now: Millis,
    keys_used: u32,
    tabs: Vec<TabState>,
}

impl World {
    pub fn new() -> Self {
        Self { service: Service::default(), now: START, keys_used: 0, tabs: Vec::new() }
    }

    /// With a webhook that subscribes to these patterns, and gets three attempts.
    pub fn with_webhook(patterns: &[&str]) -> Self {
        let events = patterns.iter().flat_map(|pattern| EventType::matching(pattern).unwrap()).collect();
        let mut world = Self::new();
        world.service.webhook =
            Some(WebhookRules { events, attempts: 3, timeout_ms: 10 * SECOND, backoff_ms: SECOND });
        world
    }

    /// Lets time pass, and returns how often the alarm rang.
    pub fn pass(&mut self, ms: Millis) -> u32 {
        let (end, mut rings) = (self.now + ms, 0);
        while let Some(at) = self.service.memory.alarm.filter(|at| *at <= end) {
            self.now = self.now.max(at);
            self.service.ring(self.now);
            rings += 1;
            assert!(rings < 500, "the alarm spins");
        }
        self.now = end;
        rings
    }

    /// Lets time pass while the alarm is late.
    pub fn skip(&mut self, ms: Millis) {
        self.now += ms;
    }

    /// How long until the alarm.
    pub fn alarm_in(&self) -> Option<Millis> {
        self.service.memory.alarm.map(|at| at - self.now)
    }

    /// The rows read and the rows and alarms written.
    pub fn cost<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (u64, u64) {
        let count = |world: &Self| (world.service.memory.rows_read.get(), world.service.memory.rows_written);
        let before = count(self);
        work(self);
        let after = count(self);
        (after.0 - before.0, after.1 - before.1)
    }

    pub fn keys(&self, prefix: &str) -> Vec<&str> {
        self.service.memory.rows.keys().filter(|key| key.starts_with(prefix)).map(String::as_str).collect()
    }

    /// Stands in for the thousands of calls that would lead to this row.
    pub fn plant(&mut self, key: &str, value: &str) {
        self.service.memory.rows.insert(key.into(), value.into());
    }

    /// What was logged since the last look, as "event user".
    pub fn events(&mut self) -> Vec<String> {
        let line = |entry: AuditEntry| format!("{} {}", json!(entry.event).as_str().unwrap(), entry.user.id);
        self.service.said.log.drain(..).map(line).collect()
    }

    pub fn last_event(&self) -> Value {
        json!(self.service.said.log.last())
    }

    /// The webhooks sent since the last look.
    pub fn posts(&mut self) -> Vec<Post> {
        std::mem::take(&mut self.service.said.posts)
    }

    /// The one webhook that is sent by the next tick of the alarm.
    #[track_caller]
    pub fn post(&mut self) -> Post {
        self.pass(50);
        let mut posts = self.posts();
        assert_eq!(posts.len(), 1, "{posts:?}");
        posts.remove(0)
    }

    pub fn receiver_answers(&mut self, post: &Post, status: u16) {
        let result = if status == 200 { Ok(()) } else { Err(Failure::Status(status)) };
        self.service.run(self.now, |tx| tx.posted(&post.receipt, result));
    }
}

pub fn body(post: &Post) -> Value {
    serde_json::from_str(&post.body).unwrap()
}
