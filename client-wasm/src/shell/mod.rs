//! Carries out the machines' decisions in a browser.
//!
//! The loader makes a [`Host`](host::Host) for each editor or list, and turns every event, promise and method
//! into one `call(name, value)`. The host never starts one call inside another, and runs what needs
//! an answer from the application, such as a submit, `later`.

mod banner;
pub mod dom;
mod draft;
mod editor;
mod exports;
mod form;
mod host;
mod list;
mod status;
mod ui;
mod wire;

#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// With nothing to read a panic's message, the compiler leaves out all messages and the code that formats them.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}
