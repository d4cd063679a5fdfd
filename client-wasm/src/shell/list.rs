//! A list in a browser.

use wasm_bindgen::prelude::*;

use super::{dom, host::Host, status, wire::Wire};
use crate::machine::{List, ListOutput};

pub struct ListCore {
    list: List,
    wire: Wire,
}

impl ListCore {
    pub fn new(host: Host) -> Self {
        let seed = host.seed();
        let mut wire = Wire::new(host);
        Self { list: List::new(wire.now(), seed), wire }
    }

    pub fn call(&mut self, name: &str, value: &JsValue) {
        match name {
            // The loader follows a batch of these with `timeout`.
            "add" => return self.list.add(dom::string(value)),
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
