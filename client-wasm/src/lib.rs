//! editlock in the page.
//!
//! [`machine`] makes every decision, and builds anywhere. The shell carries them out in a browser.
//!
//! Every page downloads this, so it is written for size: that is the reason for `no_std` and for each `inline`.

#![no_std]

extern crate alloc;

pub mod decode;
pub mod machine;
#[cfg(target_arch = "wasm32")]
mod shell;
