//! The client against a scripted server on loopback. `tests/demo` runs it against the real service.

mod mock;
mod recipes;
mod retries;
mod signing;
#[cfg(feature = "tls")]
mod tls;
