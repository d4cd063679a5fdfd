//! What goes into an editor and what comes out.

use alloc::string::String;

use lock_core::{Millis, Policy, Version, limits, page::Displaced};

#[cfg(doc)]
use super::Editor;
use crate::machine::Io;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub resource: String,
    pub version: Option<Version>,
    pub policy: Policy,
    pub ttl_ms: Millis,
    /// Heartbeats stop when the user has done nothing for this long.
    pub idle_ms: Millis,
    /// `None` is never.
    pub handover_after_ms: Option<Millis>,
    /// Only watch until told to lock.
    pub manual: bool,
    /// Let saves through, with no token, while the service cannot be reached.
    pub allow_unavailable: bool,
}

impl Settings {
    pub fn new(resource: String, policy: Policy) -> Self {
        Self {
            resource,
            version: None,
            policy,
            ttl_ms: policy.default_ttl_ms(),
            idle_ms: 15 * limits::MINUTE,
            handover_after_ms: Some(limits::HANDOVER_AFTER_MS),
            manual: false,
            allow_unavailable: false,
        }
    }
}

/// What the user or the application did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// A key, click or scroll anywhere in the page.
    Activity,
    /// A change to the record's fields, or "Keep editing".
    Typing,
    Acquire,
    Release,
    Wait,
    StopWaiting,
    Ask(Option<String>),
    /// On the user's own lock, "Continue here".
    TakeOver(Option<String>),
    HandOver,
    Decline,
    /// The application has done what [`Output::Handover`] gave it time for.
    ReadyToHandOver,
    /// Answered, in order, by one [`Output::StartSave`] or [`Output::RefuseSave`].
    Save,
    /// The running save ended, with the row's new version if it gave one.
    SaveEnded(Option<Version>),
    /// The application now shows this version's data.
    Loaded(Version),
    /// The page is going away. `for_good` if the tab is known to be closing.
    Hide {
        for_good: bool,
    },
    /// The application is done with the editor. Running saves finish first.
    Close,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    Io(Io),
    /// Run the oldest waiting save with [`Editor::token`] and [`Editor::version`], then send [`Command::SaveEnded`].
    StartSave,
    RefuseSave,
    /// Repeat the submit that [`Editor::handle_submit`] held back.
    Submit,
    /// The page's own save raised its version.
    Saved,
    /// Let the application save, then send [`Command::ReadyToHandOver`].
    Handover(Displaced),
    /// Keep this page id for [`Editor::inherit`] in the tab's next page.
    Bequeath(String),
    /// Nothing more will happen.
    Closed,
}
