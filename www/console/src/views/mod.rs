//! One module for each view.

mod audit;
mod locks;
mod operation;
mod operations;
mod webhooks;

use std::{cell::Cell, rc::Rc};

use gloo_events::EventListener;

use crate::{desk::Desk, dom::El, route::Route, task::Task};

/// A view on the screen. Dropping it stops all that it does.
#[must_use]
pub struct View {
    refresh: Box<dyn Fn()>,
    _listeners: Vec<EventListener>,
}

impl View {
    fn new(listeners: Vec<EventListener>, refresh: impl Fn() + 'static) -> Self {
        Self { refresh: Box::new(refresh), _listeners: listeners }
    }

    pub fn refresh(&self) {
        (self.refresh)();
    }
}

pub fn open(desk: &Rc<Desk>, route: Route) -> View {
    match route.view.as_str() {
        "audit" => audit::open(desk, route),
        "operations" => operations::open(desk, &route),
        "operation" => operation::open(desk, &route),
        "webhooks" => webhooks::open(desk),
        _ => locks::open(desk, Route { view: "locks".into(), ..route }),
    }
}

/// Runs `act` when a button is pressed, for no longer than the listener lives.
fn action<F: Future<Output = ()> + 'static>(
    view: &El,
    selector: &'static str,
    act: impl Fn(El) -> F + 'static,
) -> EventListener {
    let running = Cell::new(None);
    view.on_click(selector, move |button| running.set(Some(Task::spawn(act(button)))))
}
