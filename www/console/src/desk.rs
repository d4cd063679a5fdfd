//! The signed-in page: its header, and the view that the address names.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::mpsc;
use futures_util::{StreamExt, stream};
use gloo_events::EventListener;
use gloo_timers::callback::Timeout;

use crate::{
    api::{Api, Refusals},
    counts::Counts,
    dom::{self, El},
    live,
    route::Route,
    task::Task,
    views::{self, View},
};

const TOAST_MS: u32 = 8_000;

/// What all views share.
pub struct Desk {
    pub api: Rc<Api>,
    pub counts: Counts,
    page: El,
    toast_end: Cell<Option<Timeout>>,
}

impl Desk {
    /// Tells the user how an action ended.
    pub fn toast(&self, text: &str) {
        let toast = self.page.find(".toast");
        toast.say(text);
        self.toast_end.set(Some(Timeout::new(TOAST_MS, move || toast.say(""))));
    }

    pub fn mount(&self, template: &str, tab: &str) -> El {
        let view = dom::mount(&self.page.find("main"), template);
        for link in self.page.all("header nav a") {
            link.set("aria-current", (link.get("href") == tab).then_some("page"));
        }
        let heading = view.find("h1").0.text_content().unwrap_or_default();
        dom::document().set_title(&format!("{heading} · {} · editlock", self.api.ticket.claims.space));
        view
    }
}

/// Returns when the user signs out, or with the reason why the service no longer accepts the ticket.
pub async fn run(api: Api, refusals: Refusals) -> Option<String> {
    let page = dom::mount(&dom::body().find("#app"), "desk");
    let claims = &api.ticket.claims;
    page.find("#space").say(&claims.space);
    page.find("#admin").say(claims.name.as_deref().unwrap_or(&claims.sub));

    let api = Rc::new(api);
    let counts = Counts::new(api.clone());
    let desk = Rc::new(Desk { api: api.clone(), counts, page: page.clone(), toast_end: Cell::new(None) });
    let view: Rc<RefCell<View>> = Rc::new(views::open(&desk, Route::current()).into());

    let (sign_out, signed_out) = mpsc::unbounded();
    let _listeners = [
        page.on_click("#sign-out", move |_| {
            sign_out.unbounded_send(None).ok();
        }),
        page.on_click("#refresh", {
            let (desk, view) = (desk.clone(), view.clone());
            move |_| {
                view.borrow().refresh();
                desk.counts.restart();
            }
        }),
        EventListener::new(&dom::window(), "hashchange", {
            let (desk, view) = (desk.clone(), view.clone());
            move |_| dom::keeping_focus(|| drop(view.replace(views::open(&desk, Route::current()))))
        }),
    ];
    let changed = Rc::new(move || {
        view.borrow().refresh();
        desk.counts.refresh();
    });
    let _live = Task::spawn(live::watch(api, page.find("#live"), changed));
    stream::select(refusals.map(Some), signed_out).next().await.flatten()
}
