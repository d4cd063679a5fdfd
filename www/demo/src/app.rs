//! The settings, and what every request shares.

use std::{env, error::Error, fmt::Display, str::FromStr};

use axum::http::{HeaderValue, Uri};
use editlock_client::{Client, Webhooks, api::Ttl};

use crate::store::Store;

pub struct App {
    pub store: Store,
    pub editlock: Client,
    pub webhooks: Webhooks,
    pub service_url: String,
    pub content_policy: HeaderValue,
    /// The lease of a checkout's lock, and how long the checkout then waits for its owner.
    pub checkout_ttl: Ttl,
    pub resume: Ttl,
}

impl App {
    pub fn from_env() -> Result<Self, Box<dyn Error>> {
        let service_url = required("EDITLOCK_URL")?.trim().trim_end_matches('/').to_owned();
        let secret = required("EDITLOCK_SECRET")?;
        let webhooks = Webhooks::new(&required("EDITLOCK_WEBHOOK_SECRET")?)?;
        let path = required("DEMO_DB")?;
        let store = Store::open(&path).map_err(|cause| format!("DEMO_DB {path}: {cause}"))?;
        Ok(Self {
            editlock: Client::new(&service_url, &store.space, &secret)?,
            content_policy: content_policy(&service_url.parse()?).try_into()?,
            checkout_ttl: duration("DEMO_CHECKOUT_MS", 120_000)?,
            resume: duration("DEMO_RESUME_MS", 60_000)?,
            store,
            webhooks,
            service_url,
        })
    }
}

fn content_policy(service: &Uri) -> String {
    let host = service.authority().map_or("", |authority| authority.as_str());
    let s = if service.scheme_str() == Some("https") { "s" } else { "" };
    format!(
        "default-src 'none'; script-src 'self' http{s}://{host} 'wasm-unsafe-eval'; \
         connect-src 'self' http{s}://{host} ws{s}://{host}; style-src 'self'; img-src 'self'; \
         frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'"
    )
}

fn required(name: &str) -> Result<String, String> {
    env::var(name).map_err(|cause| format!("{name}: {cause}"))
}

pub fn number<T: FromStr<Err: Display>>(name: &str, default: T) -> Result<T, String> {
    env::var(name).map_or(Ok(default), |text| text.trim().parse().map_err(|cause| format!("{name}: {cause}")))
}

fn duration(name: &str, default_ms: u64) -> Result<Ttl, String> {
    number(name, default_ms)?.try_into().map_err(|cause| format!("{name} {cause}"))
}
