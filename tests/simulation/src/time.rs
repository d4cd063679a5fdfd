//! Virtual time: an agenda of things to do, and tasks that sleep in it.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use lock_core::Millis;

use crate::world::World;

enum Action {
    Run(Box<dyn FnOnce(&mut World)>),
    Task(Pin<Box<dyn Future<Output = ()>>>),
}

#[derive(Default)]
pub struct Agenda {
    actions: BTreeMap<(Millis, u64), Action>,
    planned: u64,
    /// How long the task that has just yielded wants to sleep.
    sleep_ms: Millis,
}

impl Agenda {
    fn plan(&mut self, at: Millis, action: Action) {
        self.planned += 1;
        self.actions.insert((at, self.planned), action);
    }
}

/// A task's way to the world.
#[derive(Clone)]
pub struct Sim(pub Rc<RefCell<World>>);

impl World {
    pub fn at(&mut self, at: Millis, action: impl FnOnce(&mut Self) + 'static) {
        self.agenda.plan(at.max(self.now), Action::Run(Box::new(action)));
    }

    pub fn after(&mut self, ms: Millis, action: impl FnOnce(&mut Self) + 'static) {
        self.at(self.now + ms, action);
    }

    pub fn spawn<F: Future<Output = ()> + 'static>(&mut self, task: impl FnOnce(Sim) -> F) {
        let sim = Sim(self.this.upgrade().expect("the world outlives its tasks"));
        self.agenda.plan(self.now, Action::Task(Box::pin(task(sim))));
    }
}

impl Sim {
    pub fn with<T>(&self, action: impl FnOnce(&mut World) -> T) -> T {
        action(&mut self.0.borrow_mut())
    }

    pub async fn sleep(&self, ms: Millis) {
        self.with(|world| world.agenda.sleep_ms = ms);
        let mut slept = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut slept, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    /// Runs until nothing is left to do.
    pub fn run(&self) {
        const ACTIONS_MAX: u64 = 200_000;
        while let Some(((at, _), action)) = self.with(|world| world.agenda.actions.pop_first()) {
            self.with(|world| {
                world.now = at;
                world.check(world.agenda.planned < ACTIONS_MAX, "the schedule never comes to rest");
            });
            match action {
                Action::Run(action) => self.with(action),
                Action::Task(mut task) => {
                    if task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                        self.with(|world| world.agenda.plan(at + world.agenda.sleep_ms, Action::Task(task)));
                    }
                }
            }
        }
    }
}
