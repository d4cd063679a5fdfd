//! Compensations: the service asks the desk to undo one attempt at a step.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use editlock_client::{
    Login,
    api::{EventType, Resource},
};

use crate::{app::App, fault::Fault};

pub async fn receive(State(app): State<Arc<App>>, headers: HeaderMap, body: Bytes) -> Response {
    let event = match app.webhooks.read(&headers, &body) {
        Ok(event) => event,
        Err(error) => return (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
    };
    let (EventType::Compensate, Some(step)) = (event.kind, event.data.step) else {
        return StatusCode::NO_CONTENT.into_response();
    };
    if event.data.space != app.store.space {
        // A 2xx would log the step as undone. This leaves it to an administrator.
        return (StatusCode::NOT_FOUND, "This desk has another space.").into_response();
    }
    if let Err(fault) = compensate(&app, event.data.entry.resource, &step.marker) {
        eprintln!("{fault}");
        // A 5xx has the service send it again.
        return (StatusCode::SERVICE_UNAVAILABLE, fault.to_string()).into_response();
    }
    StatusCode::NO_CONTENT.into_response()
}

fn compensate(app: &App, resource: Resource, marker: &str) -> Result<(), Fault> {
    let Some(version) = app.store.undo(marker)? else { return Ok(()) };
    Ok(app.editlock.acting_for(&Login::new("desk", "Order desk")).saved(resource, version)?)
}
