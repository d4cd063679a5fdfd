//! Prints the OpenAPI document.

fn main() {
    println!("{:#}", lock_core::openapi::Document::generate());
}
