//! Two people's browsers, side by side.

use std::sync::Arc;

use axum::{Extension, extract::State, http::HeaderMap, response::IntoResponse};
use maud::{Markup, html};

use super::layout::{avatar, document, site_links};
use crate::{
    app::App,
    fault::Reply,
    store::{Order, Stage},
    visit::{PEOPLE, Person},
    words::{self, Lang},
};

pub async fn show(
    State(app): State<Arc<App>>,
    Extension(lang): Extension<Lang>,
    headers: HeaderMap,
) -> Reply {
    let mut cookies = HeaderMap::new();
    for person in PEOPLE {
        if person.login(&app, &headers)?.is_none() {
            person.sign_in(&app, &mut cookies)?;
        }
    }
    let draft = app.store.orders()?.into_iter().find(|order| order.stage() == Stage::Draft);
    let path = draft.as_ref().map_or("orders".into(), Order::resource);
    let head = html! {
        link rel="stylesheet" href="/static/front.css";
        script type="module" src="/static/front.js" {}
    };
    let ideas = [
        (words::TRY_ASKING, words::TRY_ASKING_HOW),
        (words::TRY_LIST, words::TRY_LIST_HOW),
        (words::TRY_CHECKOUT, words::TRY_CHECKOUT_HOW),
    ];
    let body = html! {
        header.masthead {
            span.brand { img src="/static/icon.svg" alt="" width="24" height="24"; "editlock" }
            nav { (site_links(lang, PEOPLE[0])) }
        }
        main.front {
            h1 { (lang.say(words::HEADLINE)) }
            p.pitch { (lang.say(words::PITCH)) }
            .sides { @for person in PEOPLE { (side(lang, person, &person.url(&path))) } }
            ul.ideas { @for (title, how) in ideas { li { strong { (lang.say(title)) } (lang.say(how)) } } }
        }
    };
    Ok((cookies, document(lang, "editlock", &head, &body)).into_response())
}

fn side(lang: Lang, person: Person, url: &str) -> Markup {
    let title = lang.fill(words::BROWSER_OF, person.name);
    html! {
        section.side id=(person.id) aria-label=(title) {
            header {
                (avatar(person))
                h2 { (title) }
                a href=(url) target="_blank" title=(lang.say(words::OWN_WINDOW))
                    aria-label=(lang.say(words::OWN_WINDOW)) { "↗" }
                button.close { (lang.say(words::CLOSE_TAB)) }
            }
            template { iframe name=(person.id) title=(title) src=(url) {} }
            .closed hidden {
                p { (lang.fill(words::TAB_CLOSED, person.name)) }
                button.primary.reopen { (lang.say(words::REOPEN_TAB)) }
            }
        }
    }
}
