//! Operations in one status.

use std::rc::Rc;

use lock_core::{
    Status,
    api::{Operation, OperationsQuery, endpoint},
};

use super::View;
use crate::{
    cells,
    desk::Desk,
    dom::el,
    route::Route,
    rows::Row,
    table::{Listing, Table},
};

pub fn open(desk: &Rc<Desk>, route: &Route) -> View {
    let view = desk.mount("operations", "#operations");
    let route = Route::new("operations", "status", route.filter("status").unwrap_or("in_progress"));
    for link in view.all("nav a") {
        link.set("aria-current", (link.get("href") == route.href()).then_some("true"));
    }
    let (table, listeners) = Table::<endpoint::Operations>::open(desk, &view, route);
    View::new(listeners, move || table.refresh())
}

impl Listing for endpoint::Operations {
    fn row(operation: &Operation) -> Row {
        let link = cells::operation_link(&operation.id).class("resource");
        let cells = vec![
            el("div")
                .child(link.child(cells::written(&operation.resource)))
                .children(operation.name.as_deref().map(cells::detail)),
            cells::user(&operation.owner),
            el("span").class("whole").text(&cells::progress(operation.step, operation.steps)),
            cells::time(operation.updated_at),
            operation.reason.as_deref().map_or_else(cells::none, cells::written),
        ];
        Row { key: operation.id.clone(), cells }
    }

    fn empty(query: &OperationsQuery) -> &'static str {
        match query.status {
            Status::Idle | Status::InProgress => "No operation is in progress.",
            Status::Compensating => "No operation is being undone.",
            Status::NeedsAttention => "No operation needs attention.",
            Status::Completed => "No operation was completed lately.",
            Status::Compensated => "No operation was undone lately.",
        }
    }
}
