//! The admin console. `index.html` holds each view's markup; this fills it in from the HTTP API.
//!
//! A view owns its listeners and tasks, so leaving it, or signing out, is dropping it.

mod api;
mod cells;
mod counts;
mod desk;
mod dialog;
mod dom;
mod export;
mod live;
mod paging;
mod route;
mod rows;
mod sign_in;
mod table;
mod task;
mod ticket;
mod views;

use std::cell::Cell;

use wasm_bindgen::prelude::wasm_bindgen;

use crate::task::Task;

thread_local! {
    static CONSOLE: Cell<Option<Task>> = const { Cell::new(None) };
}

/// Starts the console afresh, with the ticket from the address or else the one that this tab keeps.
#[wasm_bindgen]
pub fn start(ticket: Option<String>) {
    CONSOLE.set(Some(Task::spawn(async move {
        let mut offered = ticket.or_else(ticket::kept);
        let mut notice = None;
        loop {
            let (api, refusals) = sign_in::admit(offered.take(), notice).await;
            notice = desk::run(api, refusals).await;
            ticket::forget();
        }
    })));
}
