//! The handlers and their HTML. `maud` escapes every value.

pub mod account;
pub mod assets;
pub mod checkout;
mod checkout_view;
pub mod front;
mod layout;
pub mod list;
pub mod order;
