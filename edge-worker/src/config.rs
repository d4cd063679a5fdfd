//! The operator's settings.

use std::{cell::RefCell, collections::HashMap, rc::Rc, str::FromStr};

use lock_core::{
    api::{Code, EventType, Outcome},
    limits,
    space::WebhookRules,
    ticket::{Secret, Ticket},
    webhook::WebhookKey,
};
use wasm_bindgen::JsValue;
use worker::{Env, Url};

use crate::{js, log::Level};

const TICKETS_KEPT: usize = 256;

pub struct Config {
    secrets: Vec<Secret>,
    passed: RefCell<HashMap<String, Rc<Ticket>>>,
    /// Empty allows any.
    pub origins: Vec<String>,
    pub webhook: Option<Webhook>,
    pub log: Level,
}

pub struct Webhook {
    pub url: String,
    pub key: WebhookKey,
    pub rules: WebhookRules,
}

thread_local! {
    /// With the `env` it came from: an isolate can outlive a change of secrets.
    static LAST: RefCell<Option<(JsValue, Rc<Config>)>> = const { RefCell::new(None) };
}

struct Settings<'a>(&'a JsValue);

impl Settings<'_> {
    /// `wrangler` passes a number as a number.
    fn text(&self, name: &str) -> Option<String> {
        let value = js_sys::Reflect::get(self.0, &name.into()).ok()?;
        value
            .as_string()
            .or_else(|| value.as_f64().map(|number| number.to_string()))
            .filter(|text| !text.is_empty())
    }

    fn parsed<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        self.text(name).map(|text| parse(&text).map_err(|cause| format!("{name} {cause}."))).transpose()
    }

    fn number<T: Copy + FromStr + PartialOrd + std::fmt::Display + From<u8>>(
        &self,
        name: &str,
        max: T,
        default: T,
    ) -> Result<T, String> {
        let number = self.parsed(name, |text| {
            let number = text.trim().parse().ok().filter(|number| *number >= T::from(1) && *number <= max);
            number.ok_or_else(|| format!("must be a number from 1 to {max}"))
        })?;
        Ok(number.unwrap_or(default))
    }

    fn list<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
        let items = self.parsed(name, |text| {
            text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(parse).collect()
        })?;
        Ok(items.unwrap_or_default())
    }
}

fn http_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "needs whole URLs that start with https:// or http://".into())
}

fn webhook(settings: &Settings<'_>) -> Result<Option<Webhook>, String> {
    let Some(url) = settings.parsed("EDITLOCK_WEBHOOK_URL", http_url)? else { return Ok(None) };
    let key = settings.parsed("EDITLOCK_WEBHOOK_SECRET", WebhookKey::new)?;
    let rules = WebhookRules {
        events: settings.list("EDITLOCK_WEBHOOK_EVENTS", EventType::matching)?.concat(),
        attempts: settings.number("EDITLOCK_WEBHOOK_ATTEMPTS", 1_000, 12)?,
        timeout_ms: settings.number("EDITLOCK_WEBHOOK_TIMEOUT_MS", limits::MINUTE, 10 * limits::SECOND)?,
        backoff_ms: settings.number("EDITLOCK_WEBHOOK_BACKOFF_MS", 10 * limits::MINUTE, limits::SECOND)?,
    };
    let key = key.ok_or("EDITLOCK_WEBHOOK_URL needs EDITLOCK_WEBHOOK_SECRET.")?;
    Ok(Some(Webhook { url: url.into(), key, rules }))
}

impl Config {
    pub fn of(env: &Env) -> Outcome<Rc<Self>> {
        let env: &JsValue = env.as_ref();
        LAST.with_borrow_mut(|last| {
            if let Some((_, config)) = last.as_ref().filter(|(source, _)| source == env) {
                return Ok(config.clone());
            }
            let config =
                Rc::new(Self::read(&Settings(env)).map_err(|cause| Code::NotConfigured.because(cause))?);
            *last = Some((env.clone(), config.clone()));
            Ok(config)
        })
    }

    fn read(settings: &Settings<'_>) -> Result<Self, String> {
        let current =
            settings.parsed("EDITLOCK_SECRET", Secret::new)?.ok_or("EDITLOCK_SECRET is not set.")?;
        let previous = settings.parsed("EDITLOCK_SECRET_PREVIOUS", Secret::new)?;
        let origins = settings.list("EDITLOCK_ORIGINS", |text| match text {
            "*" => Ok(None),
            _ => Ok(Some(http_url(text)?.origin().ascii_serialization())),
        })?;
        Ok(Self {
            secrets: [current].into_iter().chain(previous).collect(),
            passed: RefCell::default(),
            origins: origins.into_iter().collect::<Option<_>>().unwrap_or_default(),
            webhook: webhook(settings)?,
            log: settings.parsed("EDITLOCK_LOG", Level::named)?.unwrap_or(Level::Info),
        })
    }

    /// Checks a ticket. The signature of one that passed lately is not worked out again.
    pub fn ticket(&self, text: &str, space: &str) -> Outcome<Rc<Ticket>> {
        let (mut passed, now) = (self.passed.borrow_mut(), js::now());
        if let Some(ticket) = passed.get(text) {
            return ticket.check_use(space, now).map(|()| ticket.clone());
        }
        let ticket = Rc::new(Ticket::check(text, &self.secrets, space, now)?);
        if passed.len() == TICKETS_KEPT {
            passed.clear();
        }
        passed.insert(text.into(), ticket.clone());
        Ok(ticket)
    }
}
