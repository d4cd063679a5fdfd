//! A filtered, paged table of one of the API's lists.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;

use crate::{
    desk::Desk,
    dom::{self, El},
    paging::{self, Paged},
    route::Route,
    rows::{Row, Rows},
    task::Job,
};

const PAGE_ROWS: usize = 50;
/// However busy the space, a page is read again at most this often.
pub const REFRESH_PAUSE_MS: u32 = 400;
const TYPING_PAUSE_MS: u32 = 200;

/// How a list is shown.
pub trait Listing: Paged {
    fn row(item: &Self::Row) -> Row;
    /// What to say when there are no rows.
    fn empty(query: &Self::Request) -> &'static str;
}

/// What is on the screen. The job that fills it shares it.
struct Sheet<E: Listing> {
    desk: Rc<Desk>,
    view: El,
    rows: RefCell<Rows>,
    items: RefCell<Vec<E::Row>>,
    next: RefCell<Option<String>>,
    filled_once: Cell<bool>,
}

pub struct Table<E: Listing> {
    sheet: Rc<Sheet<E>>,
    route: RefCell<Route>,
    /// The cursor of each page after the first, up to the one shown.
    trail: RefCell<Vec<String>>,
    job: RefCell<Option<Job>>,
}

impl<E: Listing> Table<E> {
    /// Shows the first page in `view`. The listeners keep the table alive.
    pub fn open(desk: &Rc<Desk>, view: &El, route: Route) -> (Rc<Self>, Vec<EventListener>) {
        view.find(".sheet").child(dom::template("pager"));
        for field in view.all("form [name]") {
            field.set_value(route.filter(&field.get("name")).unwrap_or_default());
        }
        let sheet = Rc::new(Sheet {
            desk: desk.clone(),
            view: view.clone(),
            rows: RefCell::new(Rows::of(&view.find("table"))),
            items: RefCell::default(),
            next: RefCell::default(),
            filled_once: Cell::new(false),
        });
        let table = Rc::new(Self { sheet, route: route.into(), trail: RefCell::default(), job: None.into() });
        table.load();

        let turned = table.clone();
        let mut listeners = vec![view.on_click("[data-turn]", move |it| turned.turn(&it.get("data-turn")))];
        for form in view.all("form") {
            let (submitted, typed, pause) = (table.clone(), table.clone(), Cell::new(None));
            listeners.push(form.on("submit", move || submitted.filter()));
            listeners.push(form.on("input", move || {
                let table = typed.clone();
                pause.set(Some(Timeout::new(TYPING_PAUSE_MS, move || table.filter())));
            }));
        }
        (table, listeners)
    }

    pub fn refresh(&self) {
        self.job.borrow().iter().for_each(Job::nudge);
    }

    /// The query that the filters now describe.
    pub fn query(&self) -> Result<E::Request, String> {
        self.filter();
        self.route.borrow().query()
    }

    pub fn find(&self, wanted: impl Fn(&E::Row) -> bool) -> Option<E::Row>
    where
        E::Row: Clone,
    {
        self.sheet.items.borrow().iter().find(|item| wanted(item)).cloned()
    }

    fn filter(&self) {
        let fields = self.sheet.view.all("form [name]");
        let filters = fields.iter().map(|field| (field.get("name"), field.value().trim().to_owned()));
        let filters: Vec<_> = filters.filter(|(_, value)| !value.is_empty()).collect();
        if filters != self.route.borrow().filters {
            self.route.borrow_mut().filters = filters;
            self.route.borrow().remember();
            self.trail.take();
            self.load();
        }
    }

    fn turn(&self, direction: &str) {
        if direction == "previous" {
            self.trail.borrow_mut().pop();
        } else {
            self.trail.borrow_mut().extend(self.sheet.next.take());
        }
        dom::window().scroll_to_with_x_and_y(0.0, 0.0);
        self.load();
    }

    /// Replacing the job abandons the old one, so a late answer cannot overwrite a newer page.
    fn load(&self) {
        let (sheet, query) = (self.sheet.clone(), self.route.borrow().query::<E::Request>());
        let trail = self.trail.borrow().clone();
        sheet.next.take();
        sheet.view.find("table").set("aria-busy", Some("true"));
        let mut shown = false;
        self.job.replace(Some(Job::start(REFRESH_PAUSE_MS, async move || {
            let outcome = match &query {
                Ok(query) => sheet.fill(query, &trail).await,
                Err(cause) => Err(cause.clone()),
            };
            shown |= outcome.is_ok();
            if !shown {
                // Rows of other filters must not pass for this page's.
                sheet.draw(Vec::new(), trail.len(), "");
            }
            sheet.view.find(".error").say(&outcome.err().unwrap_or_default());
            sheet.view.find("table").set("aria-busy", None);
        })));
    }
}

impl<E: Listing> Sheet<E> {
    async fn fill(&self, query: &E::Request, trail: &[String]) -> Result<(), String> {
        let page = paging::read::<E>(&self.desk.api, query, trail.last().cloned(), PAGE_ROWS).await;
        let page = page.map_err(|failure| failure.to_string())?;
        self.next.replace(page.next);
        let empty =
            if trail.is_empty() { E::empty(query) } else { "There is nothing after the page before." };
        self.draw(page.rows, trail.len(), empty);
        // Counting grows with the space, so it waits for the first page.
        if !self.filled_once.replace(true) {
            self.desk.counts.restart();
        }
        Ok(())
    }

    fn draw(&self, items: Vec<E::Row>, pages_before: usize, empty: &str) {
        self.rows.borrow_mut().draw(items.iter().map(E::row).collect());
        self.view.find("table").show(!items.is_empty());
        self.view.find(".empty").say(if items.is_empty() { empty } else { "" });
        let more = self.next.borrow().is_some();
        self.view.find(".pager").show(more || pages_before > 0);
        self.view.find(".pager span").say(&format!("Page {}", pages_before + 1));
        self.view.find("[data-turn=previous]").enable(pages_before > 0);
        self.view.find("[data-turn=next]").enable(more);
        self.items.replace(items);
    }
}
