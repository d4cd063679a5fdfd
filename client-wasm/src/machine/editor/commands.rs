//! What the user's and the application's commands do.

use lock_core::{
    Millis, Version, limits,
    page::{Act, Cause, Displaced},
};

use super::{Command, Editor, Intent, Life, Settings, State};

impl Editor {
    pub fn handle_command(&mut self, now: Millis, command: Command) {
        self.now = now;
        match command {
            Command::Activity => self.active_at = now,
            Command::Typing => self.work(),
            Command::Acquire => self.want(Act::Acquire { fresh: true }),
            Command::Wait => self.want(Act::Wait),
            Command::Ask(message) => self.want(Act::Ask { message }),
            Command::TakeOver(reason) => self.want(Act::TakeOver { reason }),
            Command::StopWaiting => {
                if self.manual && self.intent == Intent::Want {
                    self.intent = Intent::Watch;
                }
                self.request(Act::StopWaiting);
            }
            Command::Decline => self.request(Act::Decline),
            Command::HandOver => match self.mine().and_then(|mine| mine.asked.as_ref()) {
                Some(asked) => {
                    let why = Displaced { cause: Cause::HandedOver, by: asked.by.clone(), reason: None };
                    self.begin_handover(why, limits::SAVE_CHANCE_MS);
                }
                None => self.request(Act::HandOver),
            },
            Command::ReadyToHandOver => self.handover_ready = true,
            Command::Save => {
                // A save is no sign of the user: an autosave on a timer must not hold a lock for ever.
                self.retake();
                self.saves_waiting += 1;
            }
            Command::SaveEnded(version) => {
                self.saving = false;
                self.adopt(version);
            }
            Command::Loaded(version) => self.loaded(version),
            Command::Release if self.life == Life::Running => self.life = Life::Releasing,
            Command::Close if self.awake() => self.life = Life::Closing,
            Command::Close => self.end(Life::Closed, true),
            // A goodbye for good could overtake a running save's `verify`.
            Command::Hide { for_good } if self.awake() => self.end(Life::Hidden, for_good && !self.saving),
            Command::Release | Command::Hide { .. } => {}
        }
        self.handle_timeout(now);
    }

    /// Takes new settings for the same record, version and policy, and keeps the lock or the place in line.
    /// The ticket is fetched anew, as its source may have changed. Follow it with any `handle_*`.
    pub fn reconfigure(&mut self, now: Millis, settings: &Settings) {
        self.now = now;
        self.page.ttl_ms = settings.ttl_ms;
        self.page.handover_after_ms = settings.handover_after_ms;
        self.idle_ms = settings.idle_ms;
        self.allow_unavailable = settings.allow_unavailable;
        self.check_ttl();
        self.link.tickets.refresh(now);
        let was_manual = core::mem::replace(&mut self.manual, settings.manual);
        if self.token().is_some() {
            // This is how the service learns the holder's new times.
            if self.act.is_none() && self.handover.is_none() {
                self.request(Act::Acquire { fresh: false });
            }
        } else if was_manual && !self.manual && self.intent == Intent::Watch {
            self.want(Act::Acquire { fresh: true });
        } else if !was_manual && self.manual && self.intent == Intent::Want && self.place().is_none() {
            self.intent = Intent::Watch;
        }
    }

    fn work(&mut self) {
        self.active_at = self.now;
        self.typed = true;
        if self.handover.as_ref().is_some_and(|why| why.cause == Cause::Unanswered) {
            self.handover = None;
        }
        self.retake();
    }

    fn retake(&mut self) {
        if self.intent == Intent::Hold && self.state() == State::Lapsed {
            self.intent = Intent::Retake;
            self.request(Act::Acquire { fresh: false });
        }
    }

    fn want(&mut self, act: Act) {
        self.active_at = self.now;
        if self.life == Life::Releasing {
            self.life = Life::Running;
        }
        if self.token().is_none() {
            self.intent = Intent::Want;
            self.drop_lock();
            self.request(act);
        }
    }

    pub(super) fn request(&mut self, act: Act) {
        self.act = Some(act);
        self.act_seq = 0;
        self.refusal = None;
    }

    pub(super) fn drop_lock(&mut self) {
        self.deadline = 0;
        self.handover = None;
        self.lost = None;
    }

    fn loaded(&mut self, version: Version) {
        let stale = self.staleness().is_some();
        if stale {
            self.adopted = None;
            self.page.basis.version = Some(version);
            self.page.basis.epoch = Some(self.view.epoch);
            if self.intent != Intent::Watch {
                self.want(Act::Acquire { fresh: false });
            }
        } else {
            // An application may report its saves' versions later than the service does.
            self.page.basis.version = self.adopted.max(Some(version));
        }
    }
}
