//! An order desk that uses editlock. `pages/order.rs` follows the save recipe, `pages/checkout.rs` runs
//! an operation, and `store/checkout.rs` keeps its markers.

mod app;
mod fault;
mod layers;
mod pages;
mod store;
mod visit;
mod webhook;
mod words;

use std::{error::Error, net::Ipv4Addr, process::ExitCode, sync::Arc};

use axum::{
    Router, middleware,
    routing::{get, post},
};
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{
    app::App,
    fault::Fault,
    pages::{account, assets, checkout, front, list, order},
};

fn routes(app: Arc<App>) -> Router {
    Router::new()
        .route("/", get(front::show))
        .route("/health", get(async || "ok"))
        .route("/static/{file}", get(assets::serve))
        .route("/webhooks/editlock", post(webhook::receive))
        .route("/{user}/sign-in", post(account::sign_in))
        .route("/{user}/sign-out", post(account::sign_out))
        .route("/{user}/ticket", get(account::ticket))
        .route("/{user}/console", get(account::console))
        .route("/{user}/orders", get(list::show).post(list::create))
        .route("/{user}/orders/{id}", get(order::show).post(order::submit))
        .route("/{user}/orders/{id}/notes", get(order::show_notes).post(order::autosave))
        .route("/{user}/orders/{id}/checkout", get(checkout::show))
        .route("/{user}/orders/{id}/checkout/{step}", get(checkout::show).post(checkout::submit))
        .fallback(async || Fault::NotFound)
        .layer(middleware::from_fn_with_state(app.clone(), layers::browser_rules))
        .layer(middleware::from_fn(layers::on_a_blocking_thread))
        .with_state(app)
}

fn run() -> Result<(), Box<dyn Error>> {
    let app = Arc::new(App::from_env()?);
    let port = app::number("DEMO_PORT", 8080)?;
    Runtime::new()?.block_on(async {
        // Anyone who reaches the demo is given an administrator's ticket, so it stays on loopback.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .map_err(|cause| format!("DEMO_PORT {port}: {cause}"))?;
        println!("The demo is at http://{}", listener.local_addr()?);
        Ok(axum::serve(listener, routes(app)).await?)
    })
}

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("The demo cannot run: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
