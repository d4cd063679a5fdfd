//! editlock in the page.
//!
//! [`machine`] makes every decision, and builds anywhere. The shell carries them out in a browser.

pub mod decode;
pub mod machine;
#[cfg(target_arch = "wasm32")]
mod shell;
