//! The little of the DOM that the console needs. Text only ever enters the page as text nodes.
//!
//! What is unwrapped here fails only if the code and `index.html` disagree.

use gloo_events::{EventListener, EventListenerOptions};
use js_sys::Reflect;
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::{Document, Element, HtmlElement, HtmlTemplateElement, Window};

pub fn window() -> Window {
    web_sys::window().unwrap_throw()
}

pub fn document() -> Document {
    window().document().unwrap_throw()
}

#[derive(Clone, PartialEq)]
pub struct El(pub Element);

pub fn el(tag: &str) -> El {
    El(document().create_element(tag).unwrap_throw())
}

pub fn body() -> El {
    El(document().body().unwrap_throw().into())
}

/// A copy of the one element in `<template id=…>`.
pub fn template(id: &str) -> El {
    let template: HtmlTemplateElement = document().get_element_by_id(id).unwrap_throw().unchecked_into();
    let content = template.content().first_element_child().unwrap_throw();
    El(document().import_node_with_deep(&content, true).unwrap_throw().unchecked_into())
}

/// Puts a copy of a template in the place of all that `slot` holds.
pub fn mount(slot: &El, id: &str) -> El {
    let content = template(id);
    slot.fill(&content);
    content
}

impl El {
    pub fn attr(self, name: &str, value: &str) -> Self {
        self.set(name, Some(value));
        self
    }

    pub fn class(self, class: &str) -> Self {
        self.attr("class", class)
    }

    pub fn text(self, text: &str) -> Self {
        self.0.append_with_str_1(text).unwrap_throw();
        self
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        for child in children {
            self.0.append_with_node_1(&child.0).unwrap_throw();
        }
        self
    }

    pub fn find(&self, selector: &str) -> Self {
        Self(self.0.query_selector(selector).unwrap_throw().unwrap_throw())
    }

    pub fn all(&self, selector: &str) -> Vec<Self> {
        let found = self.0.query_selector_all(selector).unwrap_throw();
        (0..found.length()).filter_map(|at| found.get(at)).map(|node| Self(node.unchecked_into())).collect()
    }

    pub fn get(&self, name: &str) -> String {
        self.0.get_attribute(name).unwrap_or_default()
    }

    pub fn set(&self, name: &str, value: Option<&str>) {
        match value {
            Some(value) => self.0.set_attribute(name, value),
            None => self.0.remove_attribute(name),
        }
        .unwrap_throw();
    }

    pub fn show(&self, shown: bool) {
        self.set("hidden", (!shown).then_some(""));
    }

    /// Unlike `disabled`, this leaves the focus where it is. [`Self::on_click`] honours it.
    pub fn enable(&self, enabled: bool) {
        self.set("aria-disabled", (!enabled).then_some("true"));
    }

    /// Leaves equal text alone, so that a live region does not say it again.
    pub fn say(&self, text: &str) {
        if self.0.text_content().as_deref() != Some(text) {
            self.0.set_text_content(Some(text));
        }
    }

    pub fn fill(&self, content: &Self) {
        self.0.replace_children_with_node_1(&content.0);
    }

    pub fn value(&self) -> String {
        Reflect::get(&self.0, &"value".into()).unwrap_throw().as_string().unwrap_or_default()
    }

    pub fn set_value(&self, value: &str) {
        Reflect::set(&self.0, &"value".into(), &value.into()).unwrap_throw();
    }

    pub fn html(&self) -> &HtmlElement {
        self.0.unchecked_ref()
    }

    pub fn focus(&self) {
        self.html().focus().unwrap_throw();
    }

    /// Handles an event in place of the browser.
    pub fn on(&self, event: &'static str, handle: impl Fn() + 'static) -> EventListener {
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&self.0, event, options, move |event| {
            event.prevent_default();
            handle();
        })
    }

    /// Handles clicks on whatever matches `selector` in here, now or later.
    pub fn on_click(&self, selector: &'static str, handle: impl Fn(Self) + 'static) -> EventListener {
        EventListener::new(&self.0, "click", move |event| {
            let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
            let button = target.and_then(|target| target.closest(selector).unwrap_throw());
            if let Some(button) = button.filter(|button| !button.has_attribute("aria-disabled")) {
                handle(Self(button));
            }
        })
    }
}

/// Makes a change. If that removes what had the focus, the keyboard goes on from the view's heading.
pub fn keeping_focus(change: impl FnOnce()) {
    let adrift = || document().active_element().is_none_or(|active| active == body().0);
    let was_adrift = adrift();
    change();
    if adrift() && !was_adrift {
        focus_heading();
    }
}

pub fn focus_heading() {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    for heading in body().all("main h1") {
        heading.html().focus_with_options(&options).unwrap_throw();
    }
}
