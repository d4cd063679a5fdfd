//! A three-step operation with the marker recipe, its webhook receiver, and the administrator who minds it.

use lock_core::{
    api::{Event, EventType, Role},
    limits::{HOUR, SECOND},
    space::{Failure, Post},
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
    Applied,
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
        if self.call(&ticket, "operations/start", start).await.is_err() {
            return;
        }
        for step in 1..=STEPS {
            match self.with(|world| world.rng.u8(..10)) {
                0 => return,
                1 => return drop(self.call(&ticket, "operations/cancel", with(json!({}))).await),
                _ => {}
            }
            let begin = with(json!({ "step": step, "compensate": true, "hold_ms": 2 * SECOND }));
            let Ok(attempt) = self.call(&ticket, "operations/begin-step", begin).await else { return };
            self.sleep(self.with(|world| world.delay() * 3)).await;
            let marker = attempt["marker"].as_str().expect("a step has a marker");
            // A compensation that came first has left its marker, and the step aborts.
            let applied =
                self.with(|world| *world.app.markers.entry(marker.into()).or_insert(Marker::Applied));
            if applied == Marker::Undone || self.with(|world| world.chance(world.weather.loss_percent)) {
                return;
            }
            if self.call(&ticket, "operations/finish-step", with(json!({ "marker": marker }))).await.is_err()
            {
                return;
            }
        }
        self.call(&ticket, "operations/complete", with(json!({}))).await.ok();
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
            *state == Marker::Applied && attempt(marker).0 == operation && attempt(marker).1 > number
        });
        self.check(!later_stands, "a step was compensated before a later one");
        self.app.markers.insert(step.marker.clone(), Marker::Undone);
    }

    /// At the end, each operation is wholly done or wholly undone.
    pub fn check_operations(&self) {
        for (operation, outcome) in &self.oracle.operations {
            let of_it = self.app.markers.iter().filter(|(marker, _)| attempt(marker).0 == operation);
            let applied = of_it.filter(|(_, state)| **state == Marker::Applied).count() as u64;
            let whole =
                matches!((outcome, applied), (EventType::Completed, STEPS) | (EventType::Compensated, 0));
            self.check(
                whole,
                &format!("promise 4: {operation} ended {outcome:?} with {applied} steps applied"),
            );
        }
    }
}
