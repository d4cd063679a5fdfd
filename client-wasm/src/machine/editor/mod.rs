//! A page that edits one record. What its user does is in `commands`, what it makes of the service's words
//! in `hear`, what it says and when in `speak`, and the state that follows from all that in `state`.

mod commands;
mod hear;
mod interface;
mod speak;
mod state;

use alloc::{boxed::Box, string::String, vec::Vec};

use lock_core::{
    Basis, Millis, Version, limits,
    page::{Act, Body, Displaced, Message, Page, Refusal, View},
};

use super::{Event, Fault, NEVER, link::Link, pop_front};
pub use interface::{Command, Output, Settings};
use speak::Say;
pub use state::State;

/// What the page wants of the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Intent {
    Watch,
    /// To get it as soon as it can.
    Want,
    /// It got it. Once it is gone, the page takes no other by itself.
    Hold,
    /// To get a lapsed lock back, if that is possible at once.
    Retake,
}

/// How near the editor is to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Life {
    Running,
    /// Waiting for saves, to release.
    Releasing,
    /// Waiting for saves, to close.
    Closing,
    Hidden,
    Closed,
}

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Editor {
    now: Millis,
    link: Link,
    outputs: Vec<Output>,
    page: Page,
    idle_ms: Millis,
    manual: bool,
    allow_unavailable: bool,
    life: Life,
    intent: Intent,
    /// The latest view, and when it came. [`NEVER`] before the first.
    view: Box<View>,
    view_at: Millis,
    /// Until when the page is sure of its lock. The service's lease ends later.
    deadline: Millis,
    /// A push promised a longer lease than the page can vouch for.
    doubt: bool,
    /// A command's act, until it is answered, and the message that last carried it.
    act: Option<Act>,
    act_seq: u32,
    /// What the page last said of its own accord, and when.
    said: Say,
    said_at: Millis,
    /// Why the service turned down the last command, or the page's wish for the lock.
    refusal: Option<Refusal>,
    denied: Option<Fault>,
    active_at: Millis,
    /// The user has typed since the service was last told so.
    typed: bool,
    /// A handover for which the application is saving, and when its time is up.
    handover: Option<Displaced>,
    handover_by: Millis,
    handover_ready: bool,
    lost: Option<Displaced>,
    /// The version of the page's own latest save.
    adopted: Option<Version>,
    saves_waiting: u32,
    saving: bool,
    submit_waiting: bool,
    /// The last submit was turned away.
    unsaved: bool,
}

impl Editor {
    /// `id` and `seed` are random.
    pub fn new(now: Millis, settings: Settings, id: String, seed: u32) -> Self {
        let Settings {
            resource,
            version,
            policy,
            ttl_ms,
            idle_ms,
            handover_after_ms,
            manual,
            allow_unavailable,
        } = settings;
        let basis = Basis { version, epoch: None, mark: None };
        let mut editor = Self {
            now,
            link: Link::new(now, seed, ttl_ms),
            outputs: Vec::new(),
            page: Page { id, previous: None, resource, basis, policy, ttl_ms, handover_after_ms },
            idle_ms,
            manual,
            allow_unavailable,
            life: Life::Running,
            intent: if manual { Intent::Watch } else { Intent::Want },
            view: Box::default(),
            view_at: NEVER,
            deadline: 0,
            doubt: false,
            act: None,
            act_seq: 0,
            said: Say::Ping,
            said_at: 0,
            refusal: None,
            denied: None,
            active_at: now,
            typed: false,
            handover: None,
            handover_by: 0,
            handover_ready: false,
            lost: None,
            adopted: None,
            saves_waiting: 0,
            saving: false,
            submit_waiting: false,
            unsaved: false,
        };
        editor.check_ttl();
        editor
    }

    fn check_ttl(&mut self) {
        if !(limits::TTL_MIN_MS..=limits::TTL_MAX_MS).contains(&self.page.ttl_ms) {
            self.misconfigure("`ttl` must be from 1 to 86400 seconds.");
        }
    }

    /// Stops the editor for good, in state `error`.
    pub fn misconfigure(&mut self, detail: &str) {
        self.link.fatal = Some(Fault::misconfigured(detail));
    }

    /// Names the tab's previous page, from its [`Output::Bequeath`]. Call it before the first ticket is given.
    pub fn inherit(&mut self, previous: String) {
        self.page.previous = Some(previous);
    }

    /// The page is back from the back/forward cache. It starts again under a new id, and can [`Self::inherit`].
    pub fn handle_show(&mut self, now: Millis, id: String, seed: u32) {
        if self.life == Life::Hidden {
            self.life = Life::Running;
            let fatal = self.link.fatal.take();
            self.link = Link::new(now, seed, self.page.ttl_ms);
            self.link.fatal = fatal;
            self.page.id = id;
            self.page.previous = None;
            self.act_seq = 0;
            self.active_at = now;
        }
        self.handle_timeout(now);
    }

    pub fn handle_event(&mut self, now: Millis, event: Event) {
        self.now = now;
        if self.awake()
            && let Some(heard) = self.link.handle(now, event)
        {
            self.hear(heard);
        }
        self.handle_timeout(now);
    }

    /// Whether a form may be submitted right now. If not, it is either refused or [`Output::Submit`] follows.
    pub fn handle_submit(&mut self, now: Millis) -> bool {
        self.handle_command(now, Command::Typing);
        let go = self.may_save() && !self.saving;
        self.submit_waiting = !go;
        self.unsaved = false;
        self.handle_timeout(now);
        go
    }

    pub fn handle_timeout(&mut self, now: Millis) {
        self.now = now;
        if self.awake() {
            self.link.advance(now);
        }
        // Before the saves, so that none starts with a token that is about to go.
        if self.handover.is_some() && now >= self.handover_by {
            self.lost = self.handover.take();
        }
        self.run_saves();
        let saved = !self.saving && self.saves_waiting == 0;
        if self.handover.is_some() && self.handover_ready && saved {
            self.lost = self.handover.take();
        }
        if self.life == Life::Closing && saved {
            self.end(Life::Closed, true);
        }
        if self.life == Life::Releasing && saved {
            self.life = Life::Running;
            self.intent = Intent::Watch;
            self.drop_lock();
            self.request(Act::Release);
        }
        // A takeover must not strike long after its user was told that nothing works.
        if self.link.fault().is_some() && matches!(self.act, Some(Act::TakeOver { .. } | Act::Ask { .. })) {
            self.act = None;
        }
        if self.awake() {
            self.speak();
        }
    }

    pub fn poll_timeout(&self) -> Option<Millis> {
        let handover_by = if self.handover.is_some() { self.handover_by } else { NEVER };
        let mut next = self.link.timeout().min(self.plan().0.max(self.link.ready_at()));
        for at in [self.warn_at(), self.deadline, handover_by, self.ask_again_at()] {
            if at > self.now {
                next = next.min(at);
            }
        }
        (self.awake() && next != NEVER).then_some(next)
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        pop_front(&mut self.link.io).map(Output::Io).or_else(|| pop_front(&mut self.outputs))
    }

    /// A goodbye to keep ready, for a browser that stops the page before [`Command::Hide`] is through.
    pub fn spare_goodbye(&self) -> Message {
        let body = Body::Edit { page: self.page.clone(), act: Act::Leave { for_good: false } };
        Message { seq: self.link.seq + 1, ticket: self.link.tickets.current.clone(), body }
    }

    fn awake(&self) -> bool {
        !matches!(self.life, Life::Hidden | Life::Closed)
    }

    fn run_saves(&mut self) {
        while !self.saving && (self.saves_waiting > 0 || self.submit_waiting) {
            let go = self.may_save();
            if !go && self.acquiring() {
                return;
            }
            if self.saves_waiting > 0 {
                self.saves_waiting -= 1;
                self.saving = go;
                self.outputs.push(if go { Output::StartSave } else { Output::RefuseSave });
            } else {
                self.submit_waiting = false;
                self.unsaved = !go;
                if go {
                    self.outputs.push(Output::Submit);
                }
            }
        }
    }

    fn end(&mut self, life: Life, for_good: bool) {
        if self.awake() {
            let page = &self.page;
            let heir = if self.link.seq > 0 { Some(&page.id) } else { page.previous.as_ref() };
            if let Some(id) = heir.filter(|_| life == Life::Hidden) {
                self.outputs.push(Output::Bequeath(id.clone()));
            }
            self.link.goodbye(|| Body::Edit { page: page.clone(), act: Act::Leave { for_good } });
        }
        if life == Life::Closed {
            self.outputs.push(Output::Closed);
        }
        if self.life == Life::Releasing || self.manual {
            self.intent = Intent::Watch;
        } else if self.intent != Intent::Watch {
            self.intent = Intent::Want;
        }
        self.life = life;
        self.drop_lock();
        *self.view = View::default();
        self.view_at = NEVER;
        self.act = None;
        self.submit_waiting = false;
    }
}
