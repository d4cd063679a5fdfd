//! Confirming an action, with a reason for the audit log.

use futures_channel::mpsc;
use futures_util::{
    StreamExt,
    future::{Either, select},
};
use lock_core::{api::Note, limits};
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::HtmlDialogElement;

use crate::{
    api::Key,
    dom::{self, El},
};

/// A modal dialog. It lives outside the view, so no redrawing touches it.
pub struct Dialog {
    root: El,
    needs_reason: bool,
}

impl Dialog {
    pub fn open(title: &str, action: &str, about: &El, needs_reason: bool) -> Self {
        let dialog = Self { root: dom::template("dialog"), needs_reason };
        let root = &dialog.root;
        root.find("h2").say(title);
        root.find("[type=submit]").say(action);
        root.find("[type=submit]").set("class", Some(if needs_reason { "danger" } else { "primary" }));
        root.find(".optional").show(!needs_reason);
        root.find("input").set("maxlength", Some(&limits::NOTE_CHARS.to_string()));
        root.find("input").set("aria-required", needs_reason.then_some("true"));
        dialog.describe(about);
        dom::body().child(root.clone());
        dialog.native().show_modal().unwrap_throw();
        root.find("input").focus();
        dialog
    }

    pub fn describe(&self, about: &El) {
        self.root.find("#dialog-about").fill(about);
    }

    fn native(&self) -> &HtmlDialogElement {
        self.root.0.unchecked_ref()
    }

    /// Runs `act` on each submit, with one key for them all, until it succeeds or the user gives up.
    /// A refusal is shown in the dialog, which keeps the reason.
    pub async fn confirm(&self, mut act: impl AsyncFnMut(Note, &Key) -> Result<(), String>) -> bool {
        let (submit, mut submitted) = mpsc::unbounded();
        let (close, mut closed) = mpsc::unbounded();
        let (button, native) = (self.root.find("[type=submit]"), self.native().clone());
        let (pressed, error) = (button.clone(), self.root.find(".error"));
        let _listeners = [
            self.root.on("submit", move || {
                if !pressed.0.has_attribute("aria-disabled") {
                    pressed.enable(false);
                    submit.unbounded_send(()).ok();
                }
            }),
            self.root.on("input", move || error.say("")),
            self.root.on("close", move || {
                close.unbounded_send(()).ok();
            }),
            self.root.on_click("[data-cancel]", move |_| native.close()),
        ];
        let key = Key::random();
        while let Either::Left(_) = select(submitted.next(), closed.next()).await {
            self.root.find(".error").say("");
            let outcome = match self.reason() {
                Ok(reason) => act(reason, &key).await,
                Err(cause) => Err(cause),
            };
            let Err(cause) = outcome else { return true };
            self.root.find(".error").say(&cause);
            self.root.find("input").focus();
            button.enable(true);
        }
        false
    }

    fn reason(&self) -> Result<Note, String> {
        let reason = Note::try_from(self.root.find("input").value());
        match reason.map_err(|cause| format!("The reason {cause}."))? {
            reason if self.needs_reason && reason.text().is_none() => Err("Give a reason.".into()),
            reason => Ok(reason),
        }
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        // Closing gives the focus back to the button that opened the dialog, if that is still there.
        self.native().close();
        self.root.0.remove();
        if dom::document().active_element().is_none_or(|active| active == dom::body().0) {
            dom::focus_heading();
        }
    }
}
