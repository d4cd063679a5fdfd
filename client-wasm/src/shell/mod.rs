//! Carries out the machines' decisions in a browser.
//!
//! The loader makes a [`Host`](host::Host) for each editor or list, and turns every event, promise and method
//! into one `call(name, value)`. The host never starts one call inside another, and runs what needs
//! an answer from the application, such as a submit, `later`.

mod banner;
mod dom;
mod draft;
mod editor;
mod form;
mod host;
mod list;
mod status;
mod ui;
mod wire;

#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
