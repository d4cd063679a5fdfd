//! What the banner says and offers in each state. Words are named by their keys in `languages/en.json`.

use alloc::{string::String, vec::Vec};

use lock_core::{
    Millis, Progress, Staleness, Status,
    page::{Cause, Mine, People, Request, Theirs},
};

use super::{Editor, Fault, State};

/// A message, and what goes in its placeholders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub key: &'static str,
    /// `{name}` or `{text}`.
    pub text: &'a str,
    /// `{names}`.
    pub names: &'a [String],
    /// `{count}` or `{step}`; the number of `{names}`; the milliseconds until `{time}` or after `{since}`.
    pub number: Millis,
    /// `{steps}`.
    pub total: u32,
}

impl<'a> Line<'a> {
    #[inline(never)]
    pub fn new(key: &'static str, text: &'a str, number: Millis) -> Self {
        Self { key, text, names: &[], number, total: 0 }
    }

    /// "X is at step 2 of 3".
    pub fn progress(name: Option<&'a str>, progress: Progress) -> Option<Self> {
        let key = match progress.status {
            Status::InProgress if name.is_none() => "unfinished",
            Status::InProgress if progress.steps.is_some() => "step",
            Status::InProgress => "open-step",
            Status::Compensating | Status::NeedsAttention => "undoing",
            Status::Idle | Status::Completed | Status::Compensated => return None,
        };
        let line = Self::new(key, name.unwrap_or_default(), progress.step.into());
        Some(Self { total: progress.steps.unwrap_or(0), ..line })
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Banner<'a> {
    /// The message, then its details.
    pub lines: Vec<Line<'a>>,
    /// Apart from the lines, so that screen readers are not told of each second.
    pub countdown: Option<Line<'a>>,
    /// The main one first.
    pub buttons: Vec<&'static str>,
}

impl Fault {
    /// The key of its message, and the service's own words if there are any.
    pub fn explain(&self) -> (&'static str, &str) {
        match self {
            Self::Unreachable => ("unreachable", ""),
            Self::SignIn => ("sign-in", ""),
            Self::NoTicket => ("no-ticket", ""),
            Self::Outdated => ("outdated", ""),
            Self::Refused(refusal) => ("failed", &refusal.detail),
        }
    }
}

pub fn cause_key(cause: Cause) -> &'static str {
    match cause {
        Cause::HandedOver => "handed-over",
        Cause::Unanswered => "unanswered",
        Cause::TakenOver => "taken-over",
        Cause::Moved => "moved",
        Cause::Forced => "forced",
        Cause::Released => "released",
        Cause::LoggedOut => "logged-out",
    }
}

impl<'a> Banner<'a> {
    pub fn of(editor: &'a Editor) -> Self {
        let mut banner = Self::default();
        let view = editor.view();
        match editor.state() {
            State::Connecting => banner.say("connecting", ""),
            State::Held | State::Expiring => {
                if let Some(mine) = editor.mine() {
                    banner.holding(editor, mine);
                }
            }
            State::Lapsed => {
                banner.say("lapsed", "");
                banner.buttons.push("keep");
            }
            State::Blocked => banner.blocked(editor),
            State::Watching if view.may_edit => {
                banner.say("free", "");
                banner.buttons.push("edit");
            }
            State::Watching => banner.say("viewer", ""),
            State::Stale => {
                match view.saved.as_ref().filter(|_| editor.staleness() == Some(Staleness::Overtaken)) {
                    Some(saved) => banner.say("stale", &saved.by.name),
                    None => banner.say("deleted", ""),
                }
                banner.progress(editor);
                if let Some(place) = editor.place() {
                    banner.count("place", "", place.into());
                }
                banner.buttons.push("reload");
            }
            State::Lost => banner.lost(editor),
            State::Error => {
                if let Some(fault) = editor.fault() {
                    banner.failed(editor, fault);
                }
            }
        }
        if editor.unsaved() {
            banner.say("not-saved", "");
        }
        banner
    }

    pub fn say(&mut self, key: &'static str, text: &'a str) {
        self.count(key, text, 0);
    }

    fn count(&mut self, key: &'static str, text: &'a str, number: Millis) {
        self.lines.push(Line::new(key, text, number));
    }

    fn quote(&mut self, text: Option<&'a String>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.say("quote", text);
        }
    }

    fn people(&mut self, key: &'static str, people: &'a People) {
        if people.count > 0 {
            self.lines.push(Line { names: &people.names, ..Line::new(key, "", people.count.into()) });
        }
    }

    fn handover_in(&mut self, editor: &Editor, left_ms: Option<Millis>) {
        if let Some(left_ms) = left_ms {
            let left_ms = left_ms.saturating_sub(editor.now() - editor.view_at());
            self.countdown = Some(Line::new("handover-in", "", left_ms));
        }
    }

    fn holding(&mut self, editor: &Editor, mine: &'a Mine) {
        if editor.handing_over() {
            return self.say("handing-over", "");
        }
        let expiring = editor.state() == State::Expiring;
        if expiring {
            self.say("expiring", "");
            self.buttons.push("keep");
        }
        if let Some(asked) = &mine.asked {
            self.say("asked", &asked.by.name);
            self.quote(asked.message.as_ref());
            self.handover_in(editor, asked.handover_in_ms);
            self.buttons.push("hand-over");
            self.buttons.push("decline");
        } else if !expiring {
            self.say("held", "");
            self.people("waiting", &mine.waiting);
            self.people("looking", &mine.looking);
        }
        if expiring {
            self.countdown = Some(Line::new("ends-in", "", editor.deadline() - editor.now()));
        }
    }

    fn blocked(&mut self, editor: &'a Editor) {
        let theirs = editor.theirs();
        if let Some(theirs) = theirs {
            self.say(if theirs.own { "own" } else { "blocked" }, &theirs.holder.name);
            self.count("since", "", theirs.held_for_ms.saturating_add(editor.now() - editor.view_at()));
        }
        self.progress(editor);
        if let Some(theirs) = theirs {
            self.ways_in(editor, theirs);
        }
    }

    fn progress(&mut self, editor: &'a Editor) {
        let theirs = editor.theirs();
        let name = theirs.map(|theirs| theirs.holder.name.as_str());
        let progress = editor.view().operation.filter(|_| !theirs.is_some_and(|theirs| theirs.own));
        if let Some(line) = progress.and_then(|progress| Line::progress(name, progress)) {
            self.lines.push(line);
        }
    }

    fn lost(&mut self, editor: &'a Editor) {
        if let Some(why) = editor.displaced() {
            self.say(cause_key(why.cause), &why.by.name);
            self.quote(why.reason.as_ref());
        }
        match editor.theirs() {
            Some(theirs) => {
                if self.lines.is_empty() {
                    self.say(if theirs.own { "moved" } else { "ran-out" }, &theirs.holder.name);
                }
                self.ways_in(editor, theirs);
            }
            None if editor.mine().is_none() => self.buttons.push("edit"),
            None => {}
        }
    }

    /// What a user can do about someone else's lock.
    fn ways_in(&mut self, editor: &'a Editor, theirs: &'a Theirs) {
        match theirs.place {
            Some(place) => self.count("place", "", place.into()),
            None if theirs.waiting > 0 => self.count("line", "", theirs.waiting.into()),
            None => {}
        }
        let mut may_ask = editor.now() >= editor.ask_again_at();
        match theirs.request {
            Request::None => {}
            Request::Pending { handover_in_ms } => {
                self.say("requested", "");
                self.handover_in(editor, handover_in_ms);
                may_ask = false;
            }
            Request::Declined { .. } => self.say("declined", &theirs.holder.name),
            Request::Saving => return self.say("handing-over", ""),
        }
        if let Some(refusal) = editor.refusal() {
            self.say("refused", &refusal.detail);
        }
        let view = editor.view();
        if !view.may_edit {
            return;
        }
        if theirs.own {
            return self.buttons.push("continue");
        }
        self.buttons.push(if theirs.place.is_some() { "leave" } else { "wait" });
        // An unfinished operation is never handed to another user.
        if view.operation.is_none() {
            if may_ask {
                self.buttons.push("ask");
            }
            if view.may_take_over {
                self.buttons.push("take-over");
            }
        }
    }

    fn failed(&mut self, editor: &Editor, fault: &'a Fault) {
        let (key, detail) = fault.explain();
        self.say(key, detail);
        if editor.may_save() {
            self.say("unguarded", "");
        }
        // A new page may have a new inline ticket, or mended settings.
        let reload = match fault {
            Fault::Refused(refusal) => refusal.status < 429,
            fault => matches!(fault, Fault::Outdated),
        };
        self.buttons.push(if reload { "reload" } else { "retry" });
    }
}
