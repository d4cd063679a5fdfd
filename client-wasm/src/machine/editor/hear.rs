//! What the page makes of the service's words, and how it reckons its deadline.

use alloc::boxed::Box;

use lock_core::{
    Millis, Policy, Version,
    limits::SECOND,
    page::{Act, Cause, Displaced, Frame, Lock, Request, View},
};

use super::{Editor, Fault, Intent, NEVER, Output, Say};
use crate::machine::link::Heard;

impl Editor {
    pub(super) fn hear(&mut self, heard: Heard) {
        match heard {
            Heard::Answer { frame: Frame::View(view), sent_at } => self.hear_view(view, Some(sent_at)),
            // While the page is giving its lock up, a push is older than the answer to come.
            Heard::Push(Frame::View(view)) if !self.giving_up() => self.hear_view(view, None),
            Heard::Pong { sent_at } => {
                let renews =
                    self.mine().is_some_and(|mine| mine.policy == Policy::Heartbeat && !mine.offered);
                if renews && self.now < self.deadline.min(self.link.tickets.valid_until) {
                    self.deadline = self.deadline.max(self.lease_end(sent_at, self.ttl_ms()));
                }
            }
            _ => {}
        }
    }

    fn giving_up(&self) -> bool {
        matches!(self.said, Say::Release | Say::HandOver) && self.link.ready_at() == NEVER
    }

    /// When the page gives up a lease that had `left_ms` to run at some time after `from`.
    #[inline(never)]
    fn lease_end(&self, from: Millis, left_ms: Millis) -> Millis {
        from.saturating_add(left_ms).saturating_sub(self.margin_ms())
    }

    /// Allows for clocks that run at different speeds.
    pub(super) fn margin_ms(&self) -> Millis {
        (self.ttl_ms() / 20).min(SECOND)
    }

    /// `sent_at` is when the message that the view answers was sent; a push has none.
    fn hear_view(&mut self, view: Box<View>, sent_at: Option<Millis>) {
        let first = self.view_at == NEVER;
        let was_in_line = self.place().is_some();
        let old = core::mem::replace(&mut self.view, view);
        self.view_at = self.now;
        self.page.previous = None;
        self.page.basis.epoch.get_or_insert(self.view.epoch);
        self.adopt_own_save();
        if sent_at.is_some() {
            self.hear_answer(was_in_line);
        }
        if first && self.intent == Intent::Watch && self.said == Say::Look {
            // A `manual` page has inherited what its tab had before the reload.
            if self.mine().is_some() || self.place().is_some() {
                self.intent = Intent::Want;
            }
        }
        if self.mine().is_some() {
            if was_in_line {
                self.active_at = self.now;
            }
            self.hear_mine(&old, sent_at);
        } else {
            self.hear_not_mine(sent_at.is_none());
        }
    }

    fn hear_answer(&mut self, was_in_line: bool) {
        self.doubt = false;
        let refusal = self.view.refused.take();
        if self.act_seq == self.link.seq {
            self.act = None;
        }
        match self.said {
            Say::Command => self.refusal = refusal,
            Say::Acquire => {
                if self.intent == Intent::Retake && refusal.is_some() && matches!(self.view.lock, Lock::Free)
                {
                    self.intent = Intent::Want;
                }
                // The view itself explains a conflict, and a viewer's ticket is no fault.
                let fault =
                    refusal.filter(|it| !matches!(it.status, 409 | 412 | 423) && it.code != "forbidden");
                self.denied = fault.map(Fault::Refused);
                // The place was lost to an outage or to sleep, which is not the user's wish.
                let dropped = self.theirs().is_some_and(|theirs| {
                    theirs.place.is_none() && !matches!(theirs.request, Request::Declined { .. })
                });
                if was_in_line && dropped && self.act.is_none() && self.staleness().is_none() {
                    self.request(Act::Wait);
                }
            }
            _ => {}
        }
    }

    fn hear_mine(&mut self, old: &View, sent_at: Option<Millis>) {
        let Lock::Mine(mine) = &self.view.lock else { return };
        let same = matches!(&old.lock, Lock::Mine(old) if old.token == mine.token);
        // A push was made after the last answer on its connection, and no later than now.
        let earliest = self.lease_end(sent_at.unwrap_or(self.link.alive_at), mine.expires_in_ms);
        if sent_at.is_some() || !same {
            self.deadline = earliest;
        } else {
            let latest = self.lease_end(self.now, mine.expires_in_ms);
            self.doubt = latest > self.deadline + SECOND;
            self.deadline = self.deadline.min(latest);
        }
        self.denied = None;
        if !same {
            self.refusal = None;
        }
        self.page.basis.mark = Some(mine.token.mark().into());
        let agreed =
            self.handover.as_ref().or(self.lost.as_ref()).is_some_and(|why| why.cause == Cause::HandedOver);
        if !same || mine.handover.is_none() && !(agreed && mine.asked.is_some()) {
            self.handover = None;
            self.lost = None;
        }
        let handover = mine.handover.as_ref().filter(|it| !(self.typed && it.why.cause == Cause::Unanswered));
        let handover = handover.map(|it| (it.why.clone(), it.within_ms));
        self.adopt_own_save();
        if self.intent == Intent::Watch {
            self.deadline = 0;
        } else if self.now < self.deadline {
            self.intent = Intent::Hold;
        }
        if let Some((why, within_ms)) = handover {
            self.begin_handover(why, within_ms);
        }
    }

    fn hear_not_mine(&mut self, pushed: bool) {
        self.deadline = 0;
        self.handover = None;
        if matches!(self.intent, Intent::Hold | Intent::Retake) {
            if let Some(displaced) = self.view.displaced.take() {
                self.lost = Some(displaced);
            }
            if self.lost.is_some() || self.theirs().is_some() {
                self.intent = Intent::Hold;
            }
        }
        if pushed && self.wants() && self.act.is_none() && matches!(self.view.lock, Lock::Free) {
            self.request(Act::Acquire { fresh: false });
        }
    }

    pub(super) fn begin_handover(&mut self, why: Displaced, within_ms: Millis) {
        if self.handover.is_none() && self.lost.is_none() && self.intent != Intent::Watch {
            self.outputs.push(Output::Handover(why.clone()));
            self.handover = Some(why);
            self.handover_by = self.now.saturating_add(within_ms);
            self.handover_ready = false;
        }
    }

    fn adopt_own_save(&mut self) {
        let own = self.view.saved.as_ref().filter(|saved| self.page.basis.made(saved));
        self.adopt(own.map(|saved| saved.version));
    }

    pub(super) fn adopt(&mut self, version: Option<Version>) {
        if version > self.page.basis.version {
            self.page.basis.version = version;
            self.adopted = version;
            self.unsaved = false;
            self.outputs.push(Output::Saved);
        }
    }
}
