//! The audit log, and its export.

use std::{error::Error, rc::Rc};

use gloo_timers::callback::Timeout;
use js_sys::{Array, Date, Uint8Array};
use lock_core::{
    api::{AuditEntry, AuditQuery, endpoint},
    limits,
};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{Blob, BlobPropertyBag, Url};

use super::{View, action};
use crate::{
    cells,
    desk::Desk,
    dom::{El, el},
    export, paging,
    route::Route,
    rows::Row,
    table::{Listing, Table},
};

/// How long the browser gets to start reading the file.
const DOWNLOAD_MS: u32 = 60_000;

pub fn open(desk: &Rc<Desk>, route: Route) -> View {
    let view = desk.mount("audit", "#audit");
    view.find("#retention").say(&(limits::RETENTION_MS / limits::DAY).to_string());
    let option = |&(event, label, _)| el("option").attr("value", &cells::wire_name(event)).text(label);
    view.find("select").children(cells::EVENTS.iter().map(option));
    let (table, mut listeners) = Table::<endpoint::Audit>::open(desk, &view, route);
    let (desk, shown) = (desk.clone(), table.clone());
    listeners.push(action(&view, "#export", move |button| {
        let (desk, query) = (desk.clone(), shown.query());
        async move {
            button.enable(false);
            match save(&desk, query, &button).await {
                Ok(count) => desk.toast(&format!("Exported {}.", cells::amount(count, "entry", "entries"))),
                Err(cause) => desk.toast(&format!("Nothing was exported. {cause}")),
            }
            button.say("Export CSV");
            button.enable(true);
        }
    }));
    View::new(listeners, move || table.refresh())
}

impl Listing for endpoint::Audit {
    fn row(entry: &AuditEntry) -> Row {
        let event = cells::event(entry.event);
        let cells = vec![
            cells::time(entry.at),
            match &entry.operation {
                Some(id) => cells::operation_link(id).child(event),
                None => event,
            },
            cells::resource(&entry.resource),
            cells::user(&entry.user),
            entry.by.as_ref().map_or_else(cells::none, cells::user),
            entry.reason.as_deref().map_or_else(cells::none, cells::written),
        ];
        Row { key: entry.seq.to_string(), cells }
    }

    fn empty(query: &AuditQuery) -> &'static str {
        if *query == AuditQuery::default() { "The log is empty." } else { "No entry matches." }
    }
}

/// Downloads every entry that matches, or nothing, and returns how many there were.
async fn save(desk: &Desk, query: Result<AuditQuery, String>, button: &El) -> Result<u64, Box<dyn Error>> {
    let query = query?;
    // Each page goes to the browser at once, so that wasm memory does not grow with the log.
    let parts = Array::of1(&Uint8Array::from(&*export::heading()?));
    let (mut cursor, mut count) = (None, 0);
    loop {
        button.say(&format!("Exporting… {}", cells::number(count)));
        let page = paging::read::<endpoint::Audit>(&desk.api, &query, cursor, limits::PAGE_ROWS_MAX).await;
        let page = page.map_err(|failure| failure.to_string())?;
        count += page.rows.len() as u64;
        parts.push(&Uint8Array::from(&*export::lines(page.rows)?));
        cursor = page.next;
        if cursor.is_none() {
            break;
        }
    }
    let day = Date::new_0().to_iso_string().slice(0, 10);
    download(&parts, &format!("editlock-audit-{}-{day}.csv", desk.api.ticket.claims.space));
    Ok(count)
}

fn download(parts: &Array, name: &str) {
    let options = BlobPropertyBag::new();
    options.set_type("text/csv;charset=utf-8");
    let file = Blob::new_with_u8_array_sequence_and_options(parts, &options).unwrap_throw();
    let url = Url::create_object_url_with_blob(&file).unwrap_throw();
    el("a").attr("href", &url).attr("download", name).html().click();
    Timeout::new(DOWNLOAD_MS, move || Url::revoke_object_url(&url).unwrap_throw()).forget();
}
