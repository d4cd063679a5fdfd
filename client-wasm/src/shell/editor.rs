//! An editor in a browser: calls become the machine's inputs, and its outputs become effects.

use lock_core::{Millis, Policy, Version};
use wasm_bindgen::prelude::*;
use web_sys::Event as DomEvent;

use super::{dom, host::Host, status, ui::Ui, wire::Wire};
use crate::machine::{Command, Editor, Event, Io, Output, Settings};

const HEIR: &str = "page";

pub struct EditorCore {
    editor: Editor,
    wire: Wire,
    ui: Option<Ui>,
    /// A ticket has come, so the host's key names the user.
    identified: bool,
    /// The browser said that the page is navigating, as opposed to closing.
    navigating: bool,
}

/// The loader has trimmed it. Trimming here too, as `Version::from_str` does, would add 170 bytes to the download.
fn version(text: &JsValue) -> Option<Version> {
    Version::new(dom::string(text).parse().ok()?)
}

/// `options` are as `loader/options.js` leaves them.
fn settings(options: &JsValue) -> Settings {
    let policy = if dom::flag(options, "session") { Policy::Session } else { Policy::Heartbeat };
    let mut settings = Settings::new(dom::text(options, "resource"), policy);
    settings.version = version(&dom::get(options, "version"));
    settings.ttl_ms = dom::count(options, "ttl").unwrap_or(settings.ttl_ms);
    settings.idle_ms = dom::count(options, "idle").unwrap_or(settings.idle_ms);
    settings.handover_after_ms =
        dom::count(options, "handoverAfter").or(settings.handover_after_ms).filter(|ms| *ms != Millis::MAX);
    settings.manual = dom::flag(options, "manual");
    settings.allow_unavailable = dom::flag(options, "allow");
    settings
}

impl EditorCore {
    pub fn new(host: Host, options: &JsValue) -> Self {
        let settings = settings(options);
        let bad_version = settings.version.is_none() && dom::flag(options, "version");

        let (id, seed) = (dom::text(&host, "id"), host.seed());
        host.listen(&host.window(), "pagehide pageshow pageswap keydown pointerdown wheel");
        let ui = host.root().map(|root| Ui::new(&host, root));
        let mut wire = Wire::new(host);
        let mut editor = Editor::new(wire.now(), settings, id, seed);
        if dom::flag(options, "problem") {
            editor.misconfigure(&dom::text(options, "problem"));
        } else if bad_version {
            editor.misconfigure("`version` must be a whole number from 0 to 2^63.");
        }
        Self { editor, wire, ui, identified: false, navigating: false }
    }

    pub fn call(&mut self, name: &str, value: &JsValue) {
        let now = self.wire.now();
        let before = self.editor.poll_timeout();
        let mut closing = false;
        if let Some(event) = self.wire.event(name, value) {
            if matches!(event, Event::Ticket(_)) && !self.identified {
                self.identify();
            }
            self.editor.handle_event(now, event);
        } else if let Some(command) = self.command(now, name, value) {
            closing = matches!(command, Command::Hide { for_good: true });
            self.editor.handle_command(now, command);
        } else {
            self.editor.handle_timeout(now);
        }
        // With nothing to save a handover is over at once, so the host says whether to draw it.
        let mut announced = false;
        while let Some(output) = self.editor.poll_output() {
            announced |= matches!(output, Output::Handover(_));
            self.perform(output);
        }
        // Nobody sees a closing tab, and drawing it would take time from the page that is next.
        if closing {
            return;
        }
        // A timer set from the countdown's chain of timers would be throttled in a hidden tab.
        let timeout = self.editor.poll_timeout();
        if name != "tick" || timeout != before {
            self.wire.wake_at(now, timeout);
        }
        if let Some(ui) = self.ui.as_mut().filter(|_| !announced) {
            ui.show(&self.editor);
        }
        self.wire.host.report(&status::of_editor(&self.editor));
    }

    fn identify(&mut self) {
        self.identified = true;
        let host = &self.wire.host;
        if let Some(previous) = dom::get(&host.take(&host.key(HEIR, true)), "0").as_string() {
            self.editor.inherit(previous);
        }
    }

    fn command(&mut self, now: Millis, name: &str, value: &JsValue) -> Option<Command> {
        let note = value.as_string().filter(|note| !note.is_empty());
        Some(match name {
            "keydown" | "pointerdown" | "wheel" => Command::Activity,
            "keep" => Command::Typing,
            "edit" => Command::Acquire,
            "release" => Command::Release,
            "wait" => Command::Wait,
            "leave" => Command::StopWaiting,
            "ask" => Command::Ask(note),
            "take-over" | "continue" => Command::TakeOver(note),
            "hand-over" => Command::HandOver,
            "decline" => Command::Decline,
            "ready" => Command::ReadyToHandOver,
            "save" => Command::Save,
            "saved" => Command::SaveEnded(version(value)),
            "version" => Command::Loaded(version(value)?),
            "settings" => {
                if dom::flag(value, "problem") {
                    self.editor.misconfigure(&dom::text(value, "problem"));
                }
                self.editor.reconfigure(now, &settings(value));
                return None;
            }
            "end" => {
                self.ui = None;
                Command::Close
            }
            "pagehide" => {
                let for_good = dom::flag(&self.wire.host, "seesNavigation") && !self.navigating;
                Command::Hide { for_good: for_good && !dom::flag(value, "persisted") }
            }
            "pageswap" => {
                self.navigating = true;
                return None;
            }
            "pageshow" if dom::flag(value, "persisted") => {
                let (id, seed) = (dom::text(&self.wire.host, "id"), self.wire.host.seed());
                (self.identified, self.navigating) = (false, false);
                self.editor.handle_show(now, id, seed);
                return None;
            }
            _ => {
                return self.ui.as_mut()?.handle(
                    &mut self.editor,
                    now,
                    name,
                    value.unchecked_ref::<DomEvent>(),
                );
            }
        })
    }

    fn perform(&mut self, output: Output) {
        let host = &self.wire.host;
        match (output, &mut self.ui) {
            (Output::Io(io), _) => {
                let spoke = matches!(io, Io::Send(_) | Io::Post(_));
                self.wire.perform(io, self.editor.id());
                if spoke {
                    self.wire.spare(&self.editor.spare_goodbye());
                }
            }
            (Output::StartSave, ui) => {
                if let Some(ui) = ui {
                    ui.draft.sending(&self.editor, None);
                }
                host.later("startSave", &status::of_editor(&self.editor));
            }
            (Output::RefuseSave, _) => host.later("refuseSave", &JsValue::UNDEFINED),
            (Output::Handover(why), _) => host.later("handover", &status::of_displacement(&why)),
            (Output::Bequeath(id), _) => host.store(&host.key(HEIR, true), &id.as_str().into()),
            (Output::Closed, _) => host.later("stop", &JsValue::UNDEFINED),
            (Output::Submit, Some(ui)) => host.later("submit", &ui.held_submit),
            (Output::Saved, Some(ui)) => ui.draft.saved(&self.editor),
            (Output::Submit | Output::Saved, None) => {}
        }
    }
}
