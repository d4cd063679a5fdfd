//! The space's `stats`, shown in every element that names one in `data-count`.

use std::{cell::RefCell, rc::Rc};

use lock_core::api::{Nothing, endpoint};

use crate::{api::Api, cells, dom, task::Job};

/// Counting costs the space more than reading a page does.
const PAUSE_MS: u32 = 3_000;

pub struct Counts {
    api: Rc<Api>,
    job: RefCell<Option<Job>>,
}

impl Counts {
    pub fn new(api: Rc<Api>) -> Self {
        Self { api, job: None.into() }
    }

    /// Counts now.
    pub fn restart(&self) {
        let api = self.api.clone();
        self.job.replace(Some(Job::start(PAUSE_MS, async move || draw(&api).await)));
    }

    /// Counts soon, unless counting has yet to start.
    pub fn refresh(&self) {
        self.job.borrow().iter().for_each(Job::nudge);
    }
}

async fn draw(api: &Api) {
    let stats = api.get::<endpoint::Stats>(&Nothing {}).await;
    let error = stats.as_ref().err().map(ToString::to_string).unwrap_or_default();
    for place in dom::body().all("[data-count-error]") {
        place.say(&error);
    }
    let Some(stats) = stats.ok().and_then(|stats| serde_json::to_value(stats).ok()) else { return };
    let count = |name: String| stats[name].as_u64().unwrap_or_default();
    for place in dom::body().all("[data-count]") {
        place.say(&cells::number(count(place.get("data-count"))));
    }
    dom::keeping_focus(|| {
        for place in dom::body().all("[data-if-any]") {
            place.show(count(place.get("data-if-any")) > 0);
        }
    });
}
