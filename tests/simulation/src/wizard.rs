//! A three-step operation with the marker recipe, its webhook receiver, and the administrator who minds it.

use std::collections::BTreeSet;

use lock_core::{
    api::{Code, Event, EventType, Role},
    limits::{HOUR, SECOND},
    space::{Failure, Post},
    ticket::Ticket,
};
use serde_json::{Value, json};

use crate::{
    time::Sim,
    world::{RESOURCES, World},
};

const STEPS: u64 = 3;

/// What the application's marker table says of one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Applied { step: u64, version: u64 },
    Undone,
}

impl Sim {
    pub async fn wizard(self, resource: usize) {
        let name = RESOURCES[resource];
        let ticket = self.with(|world| world.ticket("ann", "ann-wizard", Role::Server, HOUR));
        let acquire = json!({ "resource": name, "policy": "session", "ttl_ms": 6 * SECOND, "wait": true });
        let mut granted = self.call(&ticket, "acquire", acquire).await;
        if granted.is_err() {
            granted = self.call(&ticket, "takeover", json!({ "resource": name, "ttl_ms": 6 * SECOND })).await;
        }
        let Ok(granted) = granted else { return };
        let with = |mut fields: Value| {
            (fields["resource"], fields["token"]) = (name.into(), granted["token"].clone());
            fields
        };
        self.call(&ticket, "operations/reopen", json!({ "resource": name })).await.ok();
        let start = with(json!({ "steps": STEPS, "resume_ms": 3 * SECOND }));
        // An earlier wizard's operation is resumed where it stopped.
        let mut step = match self.call(&ticket, "operations/start", start).await {
            Ok(_) => 1,
            Err(problem) => match problem.facts.operation {
                Some(operation) => self.with(|world| {
                    world.count("operations resumed");
                    operation.step.into()
                }),
                None => return,
            },
        };
        while step <= STEPS {
            match self.with(|world| world.rng.u8(..12)) {
                0 => return,
                1 => return drop(self.call(&ticket, "operations/cancel", with(json!({}))).await),
                2 => step = (step - 1).max(1),
                _ => {}
            }
            let Some(report) = self.attempt(&ticket, resource, step, &with).await else { return };
            match self.call(&ticket, "operations/finish-step", with(report)).await {
                Ok(answer) => step = answer["operation"]["step"].as_u64().expect("it says what is next"),
                Err(problem) => {
                    let stuck = problem.code == Code::StaleVersion;
                    return self
                        .with(|world| world.check(!stuck, "promise 4: a committed step cannot be finished"));
                }
            }
        }
        self.call(&ticket, "operations/complete", with(json!({}))).await.ok();
    }

    /// Begins a step and runs its transaction, or settles the one that is open. Returns what to tell `finish-step`.
    async fn attempt(
        &self,
        ticket: &Ticket,
        resource: usize,
        step: u64,
        with: &impl Fn(Value) -> Value,
    ) -> Option<Value> {
        let version = self.with(|world| world.app.version(resource));
        let begin = json!({ "step": step, "version": version, "compensate": true, "hold_ms": 2 * SECOND });
        let (marker, commits) = match self.call(ticket, "operations/begin-step", with(begin)).await {
            Ok(answer) => (answer["marker"].as_str()?.to_owned(), self.with(|world| world.chance(90))),
            Err(problem) if problem.code == Code::StepOpen => {
                self.with(|world| world.count("open steps settled"));
                (problem.facts.operation?.open_marker?, false)
            }
            Err(_) => return None,
        };
        self.sleep(self.with(|world| world.delay() * 3)).await;
        self.with(|world| {
            // Whoever inserts the marker first decides: the step, its settling or its compensation.
            if !world.app.markers.contains_key(&marker) {
                let state = if commits {
                    Marker::Applied { step, version: world.app.raise(resource) }
                } else {
                    Marker::Undone
                };
                world.app.markers.insert(marker.clone(), state);
            }
            let report = match world.app.markers[&marker] {
                Marker::Applied { version, .. } => json!({ "marker": marker, "version": version }),
                Marker::Undone => json!({ "marker": marker, "failed": true }),
            };
            // The backend may die here.
            (!world.chance(world.weather.loss_percent)).then_some(report)
        })
    }

    pub async fn deliver(self, post: Post) {
        let restarts = self.with(|world| world.restarts);
        self.sleep(self.with(World::delay)).await;
        let result = self.with(|world| {
            let trouble = world.weather.loss_percent * 2;
            if world.chance(trouble) {
                return Err(Failure::Status(if world.chance(25) { 400 } else { 503 }));
            }
            world.receive(&serde_json::from_str(&post.body).expect("a webhook is an event"));
            if world.chance(trouble) { Err(Failure::NoAnswer("timeout".into())) } else { Ok(()) }
        });
        self.sleep(self.with(World::delay)).await;
        self.with(|world| {
            if world.restarts == restarts {
                world.serve(|tx| tx.posted(&post.receipt, result));
                world.flush();
            }
        });
    }

    pub async fn attend(self, operation: String) {
        self.sleep(SECOND).await;
        let ticket = self.with(|world| world.backend("admin", Role::Admin));
        self.call(&ticket, "operations/retry", json!({ "operation": operation })).await.ok();
    }
}

fn attempt(marker: &str) -> (&str, u32) {
    let (operation, attempt) = marker.split_once('.').expect("a marker names its operation");
    (operation, attempt.parse().expect("and its attempt"))
}

impl World {
    fn receive(&mut self, event: &Event) {
        let Some(step) = event.data.step.as_ref().filter(|_| event.kind == EventType::Compensate) else {
            return;
        };
        let (operation, number) = attempt(&step.marker);
        let later_stands = self.app.markers.iter().any(|(marker, state)| {
            *state != Marker::Undone && attempt(marker).0 == operation && attempt(marker).1 > number
        });
        self.check(!later_stands, "a step was compensated before a later one");
        self.app.markers.insert(step.marker.clone(), Marker::Undone);
    }

    /// At the end, each operation is wholly done or wholly undone.
    pub fn check_operations(&self) {
        for (operation, outcome) in &self.oracle.operations {
            let of_it = self.app.markers.iter().filter(|(marker, _)| attempt(marker).0 == operation);
            let step_of = |(_, state): (_, &Marker)| {
                if let Marker::Applied { step, .. } = state { Some(*step) } else { None }
            };
            let applied = of_it.filter_map(step_of).collect::<BTreeSet<_>>().len() as u64;
            let whole =
                matches!((outcome, applied), (EventType::Completed, STEPS) | (EventType::Compensated, 0));
            self.check(
                whole,
                &format!("promise 4: {operation} ended {outcome:?} with {applied} steps applied"),
            );
        }
    }
}
