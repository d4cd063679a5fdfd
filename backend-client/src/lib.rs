//! editlock for Rust backends: tickets, the save recipe, operations and webhooks.
//!
//! Calls block. In an async server, make them where you make blocking database calls.
//!
//! ```no_run
//! use editlock_client::{Claim, Client, Error, Login, Version, api::Role};
//! # fn update_order(_: Version) -> Result<Option<Version>, Error> { unimplemented!() }
//! # fn handle(secret: &str, posted_token: &str, posted_version: &str) -> Result<(), Error> {
//! let editlock = Client::new("https://locks.example.com", "acme", secret)?;
//! let login = Login::new("7", "Alice");
//!
//! // What the page's `ticket-url` answers.
//! let ticket = editlock.sign(&editlock.ticket(&login, Role::Editor, "orders/*"))?;
//!
//! // What the form's handler does.
//! let claim = Claim::new("orders/42", posted_token, posted_version)?;
//! editlock.acting_for(&login).save(&claim, |_fence| update_order(claim.version))?;
//! # Ok(()) }
//! ```

mod client;
mod error;
mod retry;
mod save;
mod step;
mod webhook;

pub use client::{Caller, Client, Login};
pub use error::Error;
pub use lock_core::{Fence, Policy, Status, Token, User, Version, api, ticket::Ticket};
pub use retry::Retry;
pub use save::{Claim, Written};
pub use step::{Attempt, Step};
pub use webhook::Webhooks;

fn now() -> lock_core::Millis {
    let elapsed = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_millis().try_into().unwrap_or(u64::MAX)
}
