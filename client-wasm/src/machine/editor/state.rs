//! The state that the user sees. It is never stored: it follows from what the page knows.

use lock_core::{
    Millis, Staleness, Token, Version,
    limits::MINUTE,
    page::{Displaced, Lock, Mine, Refusal, Request, Theirs, View},
};

use super::{Editor, Fault, Intent, Life, NEVER};

const WARNING_MAX_MS: Millis = 2 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Connecting,
    Held,
    Expiring,
    Lapsed,
    Blocked,
    Watching,
    Stale,
    Lost,
    Error,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Held => "held",
            Self::Expiring => "expiring",
            Self::Lapsed => "lapsed",
            Self::Blocked => "blocked",
            Self::Watching => "watching",
            Self::Stale => "stale",
            Self::Lost => "lost",
            Self::Error => "error",
        }
    }
}

/// All of these are as of the last `handle_*` call.
impl Editor {
    pub fn state(&self) -> State {
        let had = matches!(self.intent, Intent::Hold | Intent::Retake);
        let watching = self.intent == Intent::Watch || !self.view.may_edit;
        match &self.view.lock {
            _ if self.life == Life::Closed => State::Watching,
            _ if self.staleness().is_some() => State::Stale,
            _ if self.lost.is_some() => State::Lost,
            Lock::Theirs(_) if had => State::Lost,
            _ if self.fault().is_some() => State::Error,
            _ if self.view_at == NEVER => State::Connecting,
            Lock::Theirs(_) => State::Blocked,
            _ if watching => State::Watching,
            Lock::Mine(mine) if self.now < self.deadline => {
                if mine.offered || self.now < self.warn_at() {
                    State::Held
                } else {
                    State::Expiring
                }
            }
            _ if had => State::Lapsed,
            Lock::Free if self.view.operation.is_some() => State::Blocked,
            _ => State::Connecting,
        }
    }

    /// The token, while the page is sure of its lock.
    pub fn token(&self) -> Option<&Token> {
        self.mine().filter(|_| matches!(self.state(), State::Held | State::Expiring)).map(|mine| &mine.token)
    }

    pub fn version(&self) -> Option<Version> {
        self.page.basis.version
    }

    pub fn id(&self) -> &str {
        &self.page.id
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    /// Whether the user may type.
    pub fn editable(&self) -> bool {
        match self.state() {
            State::Held | State::Expiring | State::Lapsed => true,
            State::Connecting => self.view_at == NEVER && self.intent != Intent::Watch,
            State::Error => self.theirs().is_none() && (self.intent != Intent::Watch || self.may_save()),
            State::Blocked | State::Watching | State::Stale | State::Lost => false,
        }
    }

    pub fn may_save(&self) -> bool {
        self.token().is_some()
            || self.allow_unavailable
                && self.state() == State::Error
                && matches!(self.fault(), Some(Fault::Unreachable))
                && self.theirs().is_none()
    }

    /// Whether the service is about to say if the page has the lock.
    pub(super) fn acquiring(&self) -> bool {
        match self.state() {
            State::Connecting => self.awake(),
            State::Lapsed => self.intent == Intent::Retake,
            State::Watching | State::Blocked => self.intent == Intent::Want && self.act.is_some(),
            _ => false,
        }
    }

    /// Whether the outcome of a command is still to come.
    pub fn busy(&self) -> bool {
        let handing_over = self.handover.is_some() || self.lost.is_some() && self.mine().is_some();
        let next = self.theirs().is_some_and(|theirs| theirs.request == Request::Saving);
        matches!(self.life, Life::Releasing | Life::Closing)
            || self.link.fault().is_none() && (self.act.is_some() || self.acquiring() || handing_over || next)
    }

    /// Why the page cannot work. A holder that is cut off is warned by its countdown instead.
    pub fn fault(&self) -> Option<&Fault> {
        let fault = self.link.fault().or(self.denied.as_ref().filter(|_| self.intent != Intent::Watch));
        fault.filter(|fault| {
            !(matches!(fault, Fault::Unreachable | Fault::NoTicket) && self.intent == Intent::Hold)
        })
    }

    /// Why the service turned down the last command.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    /// Whether the last submit was turned away, and another would be too.
    pub fn unsaved(&self) -> bool {
        self.unsaved && !self.may_save()
    }

    /// A running save may be the very one that the service reports, so it is waited for.
    pub fn staleness(&self) -> Option<Staleness> {
        self.page.basis.staleness(self.view.saved.as_ref(), self.view.epoch).filter(|_| !self.saving)
    }

    /// Who took the lock and why, unless it simply ran out.
    pub fn displaced(&self) -> Option<&Displaced> {
        self.lost.as_ref()
    }

    /// Whether the application is saving for a handover.
    pub fn handing_over(&self) -> bool {
        self.handover.is_some()
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// When the view came, from which its durations count.
    pub fn view_at(&self) -> Millis {
        self.view_at
    }

    /// When the page gives its lock up, unless it is renewed.
    pub fn deadline(&self) -> Millis {
        self.deadline
    }

    pub fn mine(&self) -> Option<&Mine> {
        if let Lock::Mine(mine) = &self.view.lock { Some(mine) } else { None }
    }

    pub fn theirs(&self) -> Option<&Theirs> {
        if let Lock::Theirs(theirs) = &self.view.lock { Some(theirs) } else { None }
    }

    pub fn place(&self) -> Option<u32> {
        self.theirs()?.place
    }

    /// When a user who was declined may ask again.
    pub fn ask_again_at(&self) -> Millis {
        match self.theirs().map(|theirs| theirs.request) {
            Some(Request::Declined { again_in_ms }) => self.view_at.saturating_add(again_in_ms),
            _ => 0,
        }
    }

    /// A lock that the page took up from its backend may have another lease time than the page's own.
    pub(super) fn ttl_ms(&self) -> Millis {
        self.mine().map_or(self.page.ttl_ms, |mine| mine.ttl_ms)
    }

    pub(super) fn warn_at(&self) -> Millis {
        self.deadline.saturating_sub((self.ttl_ms() / 3).min(WARNING_MAX_MS))
    }
}
