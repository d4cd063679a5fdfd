//! A list in a browser.

use wasm_bindgen::prelude::*;

use super::{host::Host, status, wire::Wire};
use crate::machine::{List, ListOutput};

/// Whether an entry of a ticket's `scope` covers the record. The service says nothing of those that it does not.
#[wasm_bindgen]
pub fn covers(entry: &str, resource: &str) -> bool {
    lock_core::matches(entry, resource)
}

#[wasm_bindgen]
pub struct ListCore {
    list: List,
    wire: Wire,
}

#[wasm_bindgen]
impl ListCore {
    #[wasm_bindgen(constructor)]
    pub fn new(host: Host, seed: u32) -> Self {
        let mut wire = Wire::new(host);
        Self { list: List::new(wire.now(), seed), wire }
    }

    pub fn call(&mut self, name: &str, value: &JsValue) {
        match name {
            // The loader follows a batch of these with `timeout`.
            "add" => return self.list.add(value.as_string().unwrap_or_default()),
            "clear" => return self.list.clear(),
            _ => {}
        }
        let now = self.wire.now();
        match self.wire.event(name, value) {
            Some(event) => self.list.handle_event(now, event),
            None => self.list.handle_timeout(now),
        }
        while let Some(output) = self.list.poll_output() {
            match output {
                ListOutput::Io(io) => self.wire.perform(io, ""),
                ListOutput::Rows(rows) => {
                    for row in &rows {
                        self.wire.host.report(&status::of_row(row));
                    }
                }
            }
        }
        self.wire.host.report(&status::of_list(self.list.fault()));
        self.wire.wake_at(now, self.list.poll_timeout());
    }
}
