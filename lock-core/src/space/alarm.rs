//! The space's one alarm. It serves what cannot wait for the next access.
//!
//! Heartbeats write nothing, so a live lock stays overdue in the `due/` index, and each full sweep
//! asks its socket. Between full sweeps, an alarm reads only the entries that have fallen due since.

use super::{
    Host, Range, Tx,
    entry::{Entry, keys_of},
    keys,
    peer::tag,
    record::Link,
};
use crate::{Millis, api::EventType, limits};

/// Deadlines this close together share an alarm.
const GRAIN_MS: Millis = 50;
/// Records per step of a sweep. Other events get their turn between steps.
const SWEEP_STEP: usize = 64;
/// Index entries looked at beyond the present, to find the next that anyone waits for.
const LOOK_AHEAD: usize = 64;
const NEVER: Millis = Millis::MAX;

pub struct Alarm {
    /// When the runtime will call, and when it should.
    set: Millis,
    wanted: Millis,
    /// No index entry up to `swept_to` needs another look before `recheck_at`.
    swept_to: Millis,
    recheck_at: Millis,
    /// The keys that the sweep under way has yet to read.
    sweeping: Option<Range>,
}

impl Alarm {
    pub fn new(set: Option<Millis>) -> Self {
        Self { set: set.unwrap_or(NEVER), wanted: NEVER, swept_to: 0, recheck_at: 0, sweeping: None }
    }

    pub fn next_to_set(&mut self) -> Option<Millis> {
        (self.wanted < self.set && self.sweeping.is_none()).then(|| {
            self.set = self.wanted;
            self.set
        })
    }
}

impl<H: Host> Tx<'_, H> {
    pub(super) fn wake_at(&mut self, at: Millis) {
        let alarm = &mut self.space.alarm;
        alarm.wanted = alarm.wanted.min(at.max(self.now + 1).next_multiple_of(GRAIN_MS));
    }

    /// Asks for an alarm for work that may as well wait for the full hour.
    pub(super) fn tidy_at(&mut self, at: Millis) {
        self.wake_at(at.next_multiple_of(limits::HOUR));
    }

    pub(super) fn sweep_soon(&mut self) {
        self.space.alarm.recheck_at = 0;
        self.wake_at(self.now);
    }

    /// Sees to it that a record, which stands in the index at `indexed`, is looked at after `due`.
    pub(super) fn schedule(&mut self, entry: &Entry, indexed: Millis, due: Millis) {
        let alarm = &self.space.alarm;
        let swept = indexed <= alarm.swept_to;
        // An earlier alarm will find the record in the index by itself.
        let next = alarm.wanted.min(alarm.set);
        if next <= due && (!swept || alarm.recheck_at <= due) {
            return;
        }
        let at =
            if self.is_awaited(entry) { due } else { (due + limits::HOUR).next_multiple_of(limits::HOUR) };
        if swept {
            self.space.alarm.recheck_at = self.space.alarm.recheck_at.min(at);
        }
        self.wake_at(at);
    }

    /// Whether anyone would notice if the record's next deadline passed unseen.
    fn is_awaited(&mut self, entry: &Entry) -> bool {
        let record = &entry.record;
        let holder_connected =
            record.grant.as_ref().is_some_and(|it| matches!(it.seat.link, Link::Socket(_)));
        !record.queue.is_empty()
            || record.operation.is_some()
            || self.subscribed(EventType::Expired)
            || self.subscribed(EventType::Released)
            || self.is_listed(&entry.name)
            || self.host.sockets(&tag('r', &entry.name)).len() > usize::from(holder_connected)
    }

    /// One step of the alarm's work. Call it again, as a new event, while it returns `true`.
    pub fn alarm(&mut self) -> bool {
        let now = self.now;
        let alarm = &mut self.space.alarm;
        let mut range = alarm.sweeping.take().unwrap_or_else(|| {
            let mut range = keys::up_to(keys::DUE, now);
            if alarm.recheck_at > now {
                range.from = keys::up_to(keys::DUE, alarm.swept_to).to;
            } else {
                alarm.recheck_at = NEVER;
            }
            (alarm.set, alarm.wanted, alarm.swept_to) = (NEVER, NEVER, now);
            range
        });
        let overdue = self.scan(&range, false, SWEEP_STEP);
        self.prefetch(overdue.iter().flat_map(|key| keys_of(keys::split(keys::DUE, key).1)));
        for key in &overdue {
            self.with(keys::split(keys::DUE, key).1, Self::review_lookers);
        }
        if let Some(last) = overdue.last().filter(|_| overdue.len() == SWEEP_STEP) {
            range.from = keys::after(last);
            self.space.alarm.sweeping = Some(range);
            return true;
        }
        if self.clean_up() {
            range.from.clone_from(&range.to);
            self.space.alarm.sweeping = Some(range);
            return true;
        }
        self.post_due();
        if self.space.alarm.recheck_at != NEVER {
            self.wake_at(self.space.alarm.recheck_at);
        }
        self.look_ahead(&Range { from: range.to, to: keys::under(keys::DUE).to });
        false
    }

    fn look_ahead(&mut self, range: &Range) {
        for (looked, key) in (1..).zip(self.scan(range, false, LOOK_AHEAD)) {
            let (due, resource) = keys::split(keys::DUE, &key);
            if due >= self.space.alarm.wanted {
                return;
            }
            if looked == LOOK_AHEAD {
                self.wake_at(due);
            } else {
                self.with(resource, |_, _| ());
            }
        }
    }
}
