//! Everything in one schedule, and the service in its runtime.

use std::{cell::RefCell, collections::BTreeMap, fmt::Debug, rc::Weak};

use fastrand::Rng;
use lock_core::{
    Millis, User,
    api::{Call, EventType, Outcome, Role},
    limits::SECOND,
    memory::{Memory, Service, SocketId},
    space::{Reply, Tx},
    ticket::Ticket,
};

use crate::{Tally, app::App, network::Wire, oracle::Oracle, tab::Tab, time::Agenda};

pub const RESOURCES: [&str; 2] = ["orders/1", "orders/2"];
pub const START: Millis = 1_800_000_000_000;

/// How badly the network and the runtime behave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Weather {
    pub loss_percent: u8,
    pub repeat_percent: u8,
    /// One delivery in ten takes up to this long.
    pub stall_ms: Millis,
    pub alarm_late_ms: Millis,
}

pub struct World {
    pub this: Weak<RefCell<Self>>,
    pub seed: u64,
    pub trace: bool,
    pub now: Millis,
    pub rng: Rng,
    pub agenda: Agenda,
    pub weather: Weather,
    /// No fault of any kind happens in this schedule, so more is promised.
    pub calm: bool,
    pub service: Service,
    pub down_until: Millis,
    pub restarts: u32,
    pub alarm_planned: Option<Millis>,
    /// A page's ticket is its index here.
    pub tickets: Vec<Ticket>,
    pub wires: BTreeMap<SocketId, Wire>,
    pub tabs: Vec<Tab>,
    pub app: App,
    pub oracle: Oracle,
    pub tally: Tally,
}

impl World {
    #[track_caller]
    pub fn check(&self, holds: bool, broken: &str) {
        assert!(holds, "seed {} at {} ms: {broken}", self.seed, self.now - START);
    }

    pub fn note(&self, who: impl Debug, what: impl Debug) {
        if self.trace {
            println!("{:>7} {who:?} {what:?}", self.now - START);
        }
    }

    pub fn count(&mut self, name: &str) {
        match self.tally.get_mut(name) {
            Some(count) => *count += 1,
            None => drop(self.tally.insert(name.into(), 1)),
        }
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn delay(&mut self) -> Millis {
        self.rng.u64(1..40) + if self.chance(10) { self.rng.u64(..=self.weather.stall_ms) } else { 0 }
    }

    pub fn is_up(&self) -> bool {
        self.now >= self.down_until
    }

    pub fn ticket(&self, user: &str, sid: &str, role: Role, life_ms: Millis) -> Ticket {
        Ticket {
            user: User { id: user.into(), name: user.into() },
            space: "space".into(),
            scope: vec!["*".into()],
            role,
            takeover: true,
            sid: Some(sid.into()),
            issued_at: Some(self.now),
            expires_at: self.now + life_ms,
        }
    }

    /// What the Worker's check makes of a page's ticket.
    pub fn read_ticket(tickets: &[Ticket], text: &str, now: Millis) -> Outcome<Ticket> {
        let ticket = &tickets[text.parse::<usize>().expect("pages send the tickets that they were given")];
        ticket.check_time(now).map(|()| ticket.clone())
    }

    /// Runs an event of the service, which may have been asleep.
    pub fn serve<T>(&mut self, event: impl FnOnce(&mut Tx<'_, Memory>) -> T) -> T {
        if self.chance(5) {
            self.count("hibernations");
            self.service.hibernate();
        }
        self.service.run(self.now, event)
    }

    /// An HTTP call reaches the service.
    pub fn call(&mut self, ticket: &Ticket, call: &Call, key: &str) -> Outcome<Reply> {
        let answer = self.serve(|tx| tx.call(ticket, call, Some(key)));
        self.note((&ticket.user.id, call), answer.as_ref().map_err(|problem| &problem.detail));
        if let Ok(reply) = &answer {
            self.saw_call(ticket, call, reply);
        } else {
            self.flush();
        }
        answer
    }

    /// Carries off all that the service has said.
    pub fn flush(&mut self) {
        let said = std::mem::take(&mut self.service.said);
        for entry in &said.log {
            self.note("log", (entry.event, &*entry.resource, &entry.user.id, entry.fence));
            self.saw_event(entry);
            if let (EventType::NeedsAttention, Some(id)) = (entry.event, entry.operation.clone()) {
                self.spawn(|sim| sim.attend(id));
            }
        }
        for (socket, payload) in &said.frames {
            self.push(*socket, payload);
        }
        for (socket, ..) in said.closes {
            self.closed_by_service(socket);
        }
        for post in said.posts {
            self.spawn(|sim| sim.deliver(post));
        }
        self.plan_alarm();
    }

    fn plan_alarm(&mut self) {
        let Some(at) = self.service.memory.alarm.filter(|at| Some(*at) != self.alarm_planned) else { return };
        self.alarm_planned = Some(at);
        let late = if self.chance(30) { self.rng.u64(..=self.weather.alarm_late_ms) } else { 0 };
        self.at((at + late).max(self.down_until), move |world| {
            if world.alarm_planned != Some(at) {
                return;
            }
            world.alarm_planned = None;
            if world.is_up() {
                world.note("alarm", at - START);
                world.service.ring(world.now);
            }
            world.flush();
        });
    }

    /// `kill -9`, or a deploy.
    pub fn restart(&mut self) {
        self.note("service", "restart");
        self.count("restarts");
        self.restarts += 1;
        self.service.restart();
        self.down_until = self.now + self.rng.u64(..3 * SECOND);
        for socket in self.wires.keys().copied().collect::<Vec<_>>() {
            self.break_wire(socket);
        }
    }
}
