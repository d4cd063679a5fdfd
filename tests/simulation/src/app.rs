//! An application that follows the save recipe, with its database and its other writers.

use std::collections::BTreeMap;

use client_wasm::machine::Command;
use lock_core::{
    Token, Version,
    api::Role,
    limits::{HOUR, SECOND},
    ticket::Ticket,
};
use serde_json::json;

use crate::{
    time::Sim,
    wizard::Marker,
    world::{RESOURCES, World},
};

#[derive(Clone, Copy, Default)]
struct Row {
    version: u64,
    /// Names what the row holds. A form that overwrites what it never showed has lost an update.
    content: u64,
    /// Rises when the row is deleted and its name used again.
    life: u32,
}

#[derive(Default)]
pub struct App {
    rows: [Row; RESOURCES.len()],
    /// The row as each form shows it.
    forms: Vec<Row>,
    contents: u64,
    /// Batch jobs whose report is on its way.
    reporting: u32,
    pub markers: BTreeMap<String, Marker>,
}

pub struct Save {
    pub tab: usize,
    pub form: usize,
    pub token: Token,
    pub version: u64,
}

impl App {
    /// A new form, and its version.
    pub fn render(&mut self, resource: usize) -> (usize, u64) {
        self.forms.push(self.rows[resource]);
        (self.forms.len() - 1, self.rows[resource].version)
    }

    pub fn version(&self, resource: usize) -> u64 {
        self.rows[resource].version
    }

    /// A write that comes from no form.
    pub fn raise(&mut self, resource: usize) -> u64 {
        self.write(resource).version
    }

    fn write(&mut self, resource: usize) -> Row {
        self.contents += 1;
        let row = &mut self.rows[resource];
        (row.version, row.content) = (row.version + 1, self.contents);
        *row
    }
}

impl World {
    pub fn backend(&self, user: &str, role: Role) -> Ticket {
        Ticket { sid: None, ..self.ticket(user, "", role, HOUR) }
    }

    /// `UPDATE … WHERE version = :version`.
    fn update(&mut self, resource: usize, save: &Save) -> Option<u64> {
        let (row, shown) = (self.app.rows[resource], self.app.forms[save.form]);
        if row.version != save.version {
            return None;
        }
        // A version cannot tell two lives of one name apart.
        self.check(row.content == shown.content || row.life != shown.life, "promise 2: an update was lost");
        let written = self.app.write(resource);
        self.app.forms[save.form] = Row { life: shown.life, ..written };
        Some(written.version)
    }
}

impl Sim {
    pub async fn save(self, save: Save) {
        let (resource, ticket) = self.with(|world| {
            let page = &world.tabs[save.tab];
            (page.resource, world.backend(page.user, Role::Server))
        });
        let name = RESOURCES[resource];
        let request =
            json!({ "resource": name, "token": save.token, "version": save.version, "hold_ms": 3 * SECOND });
        let mut written = None;
        if self.call(&ticket, "verify", request).await.is_ok() {
            self.sleep(self.with(|world| world.delay() + world.delay())).await;
            written = self.with(|world| world.update(resource, &save));
        }
        self.with(|world| world.count(if written.is_some() { "saves written" } else { "saves refused" }));
        // The backend may die before it reports, and its answer to the page may be lost.
        let lucky = || self.with(|world| !world.chance(world.weather.loss_percent));
        if let Some(version) = written.filter(|_| lucky()) {
            let reported = self.call(
                &ticket,
                "saved",
                json!({ "resource": name, "token": save.token, "version": version }),
            );
            reported.await.expect("a save is always counted");
        }
        let ended = Command::SaveEnded(written.filter(|_| lucky()).and_then(Version::new));
        self.with(|world| world.in_form(save.tab, save.form, move |world| world.command(save.tab, ended)));
    }

    /// A job changes the row with no lock, and may not even say so.
    pub async fn batch_job(self, resource: usize) {
        let (row, ticket, reports) = self
            .with(|world| (world.app.write(resource), world.backend("job", Role::Server), world.chance(70)));
        if reports {
            let request = json!({ "resource": RESOURCES[resource], "version": row.version });
            self.with(|world| world.app.reporting += 1);
            self.call(&ticket, "saved", request).await.expect("a save is always counted");
            self.with(|world| world.app.reporting -= 1);
        }
    }

    /// The row is deleted, and its name is used again from the first version.
    pub async fn delete(self, resource: usize) {
        // A report with no token cannot say which life it is about, so the manual has jobs finish first.
        if self.with(|world| world.app.reporting > 0) {
            return;
        }
        let ticket = self.with(|world| world.backend("job", Role::Server));
        self.with(|world| {
            let life = world.app.write(resource).life + 1;
            world.app.rows[resource] = Row { version: 0, life, ..world.app.rows[resource] };
        });
        self.call(&ticket, "forget", json!({ "resource": RESOURCES[resource] }))
            .await
            .expect("forget cannot fail");
    }

    /// A script works through the HTTP API: it waits, asks or takes over, and may never release.
    pub async fn script(self, resource: usize) {
        let (ticket, way, tidy) =
            self.with(|world| (world.backend("script", Role::Editor), world.rng.u8(..4), world.chance(70)));
        let mut names = json!({ "resource": RESOURCES[resource] });
        let mut request = json!({ "resource": RESOURCES[resource], "ttl_ms": 4 * SECOND, "wait": true });
        let mut path = "acquire";
        match way {
            0 => drop(self.call(&ticket, "ask", names.clone()).await),
            1 => {
                (path, request) =
                    ("takeover", json!({ "resource": RESOURCES[resource], "ttl_ms": 4 * SECOND }));
            }
            2 => {
                (names, request) = (
                    json!({ "resources": RESOURCES }),
                    json!({ "resources": RESOURCES, "ttl_ms": 4 * SECOND }),
                );
            }
            _ => {}
        }
        for _ in 0..4 {
            let granted = self.call(&ticket, path, request.clone()).await;
            self.sleep(SECOND).await;
            if let Ok(granted) = granted {
                names["token"] = granted["token"].clone();
                self.call(&ticket, if tidy { "release" } else { "renew" }, names).await.ok();
                return;
            }
        }
    }

    pub async fn administer(self, path: &'static str, request: serde_json::Value) {
        let ticket = self.with(|world| world.backend("admin", Role::Admin));
        self.call(&ticket, path, request).await.expect("an administrator may");
    }

    /// Someone tries a call that the ticket does not allow, with the right token if there is one.
    pub async fn stranger(self, resource: usize) {
        let (ticket, path, request) = self.with(|world| {
            let (user, token) = world.oracle.holder(resource);
            let mut ticket = world.backend(&user, Role::Admin);
            match world.rng.u8(..3) {
                0 => ticket.role = Role::Viewer,
                1 => ticket.scope = vec![RESOURCES[1 - resource].into(), "invoices/*".into()],
                _ => ticket = world.backend("stranger", Role::Server),
            }
            let path = ["release", "renew", "verify"][world.rng.usize(..3)];
            (ticket, path, json!({ "resource": RESOURCES[resource], "token": token }))
        });
        let answer = self.call(&ticket, path, request).await;
        self.with(|world| world.check(answer.is_err(), "promise 6: a call outside its ticket worked"));
    }
}
