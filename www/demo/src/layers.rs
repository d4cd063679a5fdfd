//! What happens around every handler.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tokio::{runtime::Handle, task};

use crate::{
    app::App,
    fault::Fault,
    pages::account,
    visit::{cookie, set_cookie},
    words::Lang,
};

/// The database and the editlock client block. This also lets a save finish when its browser has gone.
pub async fn on_a_blocking_thread(request: Request, next: Next) -> Response {
    let answer = task::spawn_blocking(|| Handle::current().block_on(next.run(request)));
    answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// Refuses other origins' posts, picks the language, shows faults, and sets the security headers.
pub async fn browser_rules(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let headers = request.headers();
    if !request.method().is_safe() && headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin")
    {
        return (StatusCode::FORBIDDEN, "Only the desk's own pages may post to it.").into_response();
    }
    let chosen = request.uri().query().and_then(|query| Lang::find(query.strip_prefix("lang=")?));
    let lang = chosen
        .or_else(|| Lang::find(&cookie(headers, "lang")?))
        .or_else(|| Lang::find(headers.get(header::ACCEPT_LANGUAGE)?.to_str().ok()?))
        .unwrap_or(Lang::English);
    request.extensions_mut().insert(lang);

    let mut response = next.run(request).await;
    if let Some(fault) = response.extensions_mut().remove::<Arc<Fault>>() {
        response = account::fault_page(lang, &fault);
    }
    let headers = response.headers_mut();
    if chosen.is_some() {
        set_cookie(headers, "lang", lang.tag());
    }
    headers.insert(header::CONTENT_SECURITY_POLICY, app.content_policy.clone());
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("private, no-cache"));
    response
}
