//! The page's state machines, with no browser and no clock.
//!
//! [`Editor`] holds one record's lock and [`List`] watches many. Drive either the same way: give it an input
//! with a `handle_*` call, carry out all that `poll_output` returns, and call `handle_timeout` at
//! `poll_timeout`. `now` never falls, and counts sleep: [`Clock`] makes such a time.

pub mod banner;
mod clock;
mod editor;
mod link;
mod list;
mod network;
mod retry;
mod tickets;

use alloc::vec::Vec;

pub use clock::Clock;
pub use editor::{Command, Editor, Output, Settings, State};
pub use list::{List, ListOutput};
pub use network::{Event, Fault, Io};

/// The time of something that is not going to happen.
const NEVER: lock_core::Millis = lock_core::Millis::MAX;

/// The oldest of a few queued outputs.
fn pop_front<T>(queue: &mut Vec<T>) -> Option<T> {
    (!queue.is_empty()).then(|| queue.remove(0))
}
