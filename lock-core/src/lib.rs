//! Every rule of editlock, and the types that cross the wire.
//!
//! Nothing here does I/O or reads a clock: `now` is an argument and effects are return values.

// The page protocol alone goes into the widget, which is smaller without `std`.
#![cfg_attr(not(feature = "api"), no_std)]

extern crate alloc;

#[cfg(feature = "api")]
pub mod api;
#[cfg(feature = "rules")]
mod decode;
#[cfg(feature = "rules")]
pub mod encoding;
pub mod limits;
#[cfg(any(feature = "memory", all(test, feature = "rules")))]
pub mod memory;
#[cfg(feature = "schema")]
pub mod openapi;
pub mod page;
#[cfg(feature = "rules")]
pub mod space;
#[cfg(all(test, feature = "rules"))]
mod tests;
#[cfg(feature = "signing")]
pub mod ticket;
mod types;
mod version;
#[cfg(feature = "signing")]
pub mod webhook;

pub use types::{Fence, Millis, Policy, Progress, Status, Token, User, matches};
pub use version::{Basis, Saved, Staleness, Version};
