//! The page that asks for a ticket.

use futures_channel::mpsc;
use futures_util::StreamExt;
use lock_core::api::{LocksQuery, PageSize, endpoint};

use crate::{
    api::{Api, Refusals},
    dom,
    ticket::{self, Ticket},
};

/// Returns once the service has accepted an admin ticket: the one `offered`, or one that is pasted.
pub async fn admit(offered: Option<String>, mut notice: Option<String>) -> (Api, Refusals) {
    if let Some(text) = offered {
        match check(&text).await {
            Ok(admitted) => return admitted,
            Err(cause) => notice = Some(cause),
        }
    }
    let page = dom::mount(&dom::body().find("#app"), "sign-in");
    dom::document().set_title("Sign in · editlock");
    let field = page.find("input");
    // A ticket is still kept only if the service could not be asked: one press tries it again.
    field.set_value(&ticket::kept().unwrap_or_default());
    let (submit, mut submitted) = mpsc::unbounded();
    let _listener = page.find("form").on("submit", move || {
        submit.unbounded_send(()).ok();
    });
    loop {
        page.find(".error").say(notice.as_deref().unwrap_or_default());
        field.focus();
        submitted.next().await;
        page.find(".error").say("");
        match check(&field.value()).await {
            Ok(admitted) => return admitted,
            Err(cause) => notice = Some(cause),
        }
    }
}

async fn check(text: &str) -> Result<(Api, Refusals), String> {
    let (api, refusals) = Api::new(Ticket::read(text).inspect_err(|_| ticket::forget())?);
    api.ticket.keep();
    let probe = LocksQuery { limit: PageSize::try_from(1).ok(), ..LocksQuery::default() };
    if let Err(failure) = api.get::<endpoint::Locks>(&probe).await {
        if failure.refuses_ticket() {
            ticket::forget();
        }
        return Err(failure.to_string());
    }
    Ok((api, refusals))
}
