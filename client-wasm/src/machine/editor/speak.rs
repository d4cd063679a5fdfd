//! What the page says next, and when. Each time follows from the last answer, so the timer that waits for
//! it is set from a network handler, which a hidden tab does not throttle.

use lock_core::{
    Millis, Policy,
    limits::SECOND,
    page::{Act, Body, Cause, Lock, Mine, presence_ms},
};

use super::{Editor, Intent, NEVER};
use crate::machine::link::POLL_MS;

/// The longest that a holder's socket stays silent, so that a dead one is noticed under a long lease.
const SILENCE_MS: Millis = 30 * SECOND;
/// The least time before the page repeats itself, whatever the service answers.
const REPEAT_MS: Millis = SECOND / 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Say {
    Ping,
    Look,
    Acquire,
    Keep,
    Release,
    Typing,
    HandOver,
    /// The act of a command.
    Command,
}

impl Editor {
    pub(super) fn speak(&mut self) {
        let (at, mut say) = self.plan();
        if self.now < at.max(self.link.ready_at()) {
            return;
        }
        let act = match say {
            Say::Ping => None,
            Say::Look => Some(Act::Look),
            Say::Acquire => Some(Act::Acquire { fresh: self.view_at == NEVER }),
            Say::Keep => Some(Act::Keep),
            Say::Release => Some(Act::Release),
            Say::Typing => Some(Act::Typing),
            Say::HandOver => Some(Act::HandOver),
            Say::Command => {
                self.act_seq = self.link.seq + 1;
                self.act.clone()
            }
        };
        match act {
            Some(Act::Acquire { .. }) => say = Say::Acquire,
            Some(Act::Release) => say = Say::Release,
            Some(Act::Typing) => self.typed = false,
            _ => {}
        }
        if matches!(say, Say::Release | Say::HandOver) {
            self.deadline = 0;
        }
        self.said = say;
        self.said_at = self.now;
        match act {
            Some(act) => self.link.send(self.now, Body::Edit { page: self.page.clone(), act }),
            None => self.link.ping(self.now),
        }
    }

    pub(super) fn plan(&self) -> (Millis, Say) {
        if self.act.is_some() {
            return (0, Say::Command);
        }
        let (at, say) = match self.mine() {
            Some(mine) => self.plan_holding(mine),
            None => self.plan_waiting(),
        };
        (if say == self.said { at.max(self.said_at + REPEAT_MS) } else { at }, say)
    }

    fn plan_holding(&self, mine: &Mine) -> (Millis, Say) {
        if self.intent == Intent::Watch || self.staleness().is_some() {
            return (0, Say::Release);
        }
        if self.lost.is_some() {
            return (0, Say::HandOver);
        }
        let live = self.now < self.deadline;
        let beating = mine.policy == Policy::Heartbeat && self.now - self.active_at < self.idle_ms;
        let warned = mine.policy == Policy::Session && live && self.active_at >= self.warn_at();
        if mine.offered || warned || self.intent != Intent::Hold {
            return (0, Say::Keep);
        }
        let renew_at = (self.deadline + self.margin_ms()).saturating_sub(self.ttl_ms() / 2);
        let pause = if live && self.link.has_socket() { SILENCE_MS } else { self.pause_ms() };
        let mut at = self.link.alive_at + pause;
        let mut say = Say::Look;
        // An idle holder must not ping: that would renew its lease.
        if live && self.link.can_ping(self.now) && (beating || mine.policy == Policy::Session) {
            say = Say::Ping;
        } else if beating && (self.now >= renew_at || self.link.must_speak()) {
            say = Say::Keep;
        }
        if beating {
            at = at.min(renew_at);
        }
        if self.link.must_speak() || self.doubt {
            return (0, if say == Say::Ping { Say::Look } else { say });
        }
        let typing_at = self.typing_at(mine);
        if typing_at < at && self.now < at { (typing_at, Say::Typing) } else { (at, say) }
    }

    /// When to tell the service of typing, so that a request's countdown starts again.
    fn typing_at(&self, mine: &Mine) -> Millis {
        let left_ms = mine.asked.as_ref().and_then(|asked| asked.handover_in_ms);
        match (&mine.handover, left_ms) {
            (Some(handover), _) if self.typed && handover.why.cause == Cause::Unanswered => 0,
            (None, Some(left_ms)) if self.typed => self.view_at + (left_ms / 3).min(SECOND),
            _ => NEVER,
        }
    }

    fn plan_waiting(&self) -> (Millis, Say) {
        let wants = self.wants();
        let say = if self.link.can_ping(self.now) && !(wants && matches!(self.view.lock, Lock::Free)) {
            Say::Ping
        } else if wants {
            Say::Acquire
        } else {
            Say::Look
        };
        (if self.link.must_speak() { 0 } else { self.link.alive_at + self.pause_ms() }, say)
    }

    fn pause_ms(&self) -> Millis {
        (presence_ms(self.page.ttl_ms) / 3).min(if self.link.has_socket() { NEVER } else { POLL_MS })
    }

    pub(super) fn wants(&self) -> bool {
        matches!(self.intent, Intent::Want | Intent::Retake)
            && self.staleness().is_none()
            && (self.view.may_edit || self.view_at == NEVER)
    }
}
