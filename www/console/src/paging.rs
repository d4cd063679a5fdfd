//! Following cursors. The service bounds the work of one call, so its pages can be short or empty.

use lock_core::{
    api::{AuditEntry, Endpoint, LockInfo, Operation, PageSize, endpoint},
    limits,
};

use crate::api::{Api, Failure};

pub struct Page<Row> {
    pub rows: Vec<Row>,
    pub next: Option<String>,
}

/// A call that lists rows.
pub trait Paged: Endpoint<Request: Clone> + 'static {
    type Row;

    fn seek(query: &mut Self::Request, cursor: Option<String>, limit: Option<PageSize>);
    fn page(answer: Self::Answer) -> Page<Self::Row>;
}

macro_rules! paged {
    ($($endpoint:ident: $field:ident of $row:ty;)*) => {$(
        impl Paged for endpoint::$endpoint {
            type Row = $row;

            fn seek(query: &mut Self::Request, cursor: Option<String>, limit: Option<PageSize>) {
                (query.cursor, query.limit) = (cursor, limit);
            }

            fn page(answer: Self::Answer) -> Page<$row> {
                Page { rows: answer.$field, next: answer.cursor }
            }
        }
    )*};
}

paged! {
    Locks: locks of LockInfo;
    Audit: entries of AuditEntry;
    Operations: operations of Operation;
    Log: steps of lock_core::api::Step;
}

/// Reads from `cursor` until there are `wanted` rows or no more.
pub async fn read<E: Paged>(
    api: &Api,
    query: &E::Request,
    cursor: Option<String>,
    wanted: usize,
) -> Result<Page<E::Row>, Failure> {
    let mut query = query.clone();
    let mut page = Page { rows: Vec::new(), next: cursor };
    loop {
        let missing = (wanted - page.rows.len()).min(limits::PAGE_ROWS_MAX);
        E::seek(&mut query, page.next, PageSize::try_from(missing as u64).ok());
        let more = E::page(api.get::<E>(&query).await?);
        page.rows.extend(more.rows);
        page.next = more.next;
        if page.next.is_none() || page.rows.len() >= wanted {
            return Ok(page);
        }
    }
}
