//! The rules, tested through their public interface on the runtime in memory, in virtual time.

mod alarm;
mod asking;
mod compensation;
mod format;
mod idempotency;
mod leases;
mod listing;
mod lists;
mod locking;
mod operations;
mod outbox;
mod pages;
mod properties;
mod queue;
mod retention;
mod saving;
mod sessions;
mod sockets;
mod support;
mod takeover;
mod tickets;
mod values;
mod views;
mod webhooks;
