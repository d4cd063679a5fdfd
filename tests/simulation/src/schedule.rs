//! One schedule: who is there, what happens to them, and the calm after it in which nothing may be stuck.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use client_wasm::machine::{Command, Editor, Settings, State};
use fastrand::Rng;
use lock_core::{
    Policy,
    api::{EventType, Role},
    limits::{HOUR, MINUTE, SECOND},
    memory::Service,
    space::WebhookRules,
};
use serde_json::json;

use crate::{
    Tally,
    app::App,
    oracle::Oracle,
    tab::{Browser, Tab},
    time::{Agenda, Sim},
    world::{RESOURCES, START, Weather, World},
};

/// The list's tab, when a schedule has one, comes after the editors'.
const USERS: [&str; 4] = ["ann", "bob", "ann", "cat"];

pub fn run(seed: u64, trace: bool) -> Tally {
    let mut rng = Rng::with_seed(seed);
    let calm = rng.u8(..4) == 0;
    let weather = if calm { Weather::default() } else { stormy(&mut rng) };
    let mut service = Service::default();
    let events = if rng.u8(..8) == 0 { vec![EventType::Expired, EventType::Started] } else { Vec::new() };
    service.webhook = Some(WebhookRules { events, attempts: 3, timeout_ms: 2 * SECOND, backoff_ms: 200 });
    let sim = Sim(Rc::new_cyclic(|this| {
        RefCell::new(World {
            this: this.clone(),
            seed,
            trace,
            now: START,
            rng,
            agenda: Agenda::default(),
            weather,
            calm,
            service,
            down_until: 0,
            restarts: 0,
            alarm_planned: None,
            tickets: Vec::new(),
            wires: BTreeMap::new(),
            tabs: Vec::new(),
            app: App::default(),
            oracle: Oracle::default(),
            tally: Tally::new(),
        })
    }));
    sim.with(|world| world.spawn(Sim::play));
    sim.run();
    sim.with(|world| {
        world.check_operations();
        let kept = |key: &&String| *key == "meta" || key.starts_with("history/");
        let left = world.service.memory.rows.keys().find(|key| !kept(key));
        world.check(left.is_none(), &format!("promise 4: {left:?} outlived every retention"));
        world.count("schedules");
        std::mem::take(&mut world.tally)
    })
}

fn stormy(rng: &mut Rng) -> Weather {
    Weather {
        loss_percent: rng.u8(..20),
        repeat_percent: rng.u8(..20),
        stall_ms: [0, SECOND, 8 * SECOND][rng.usize(..3)],
        alarm_late_ms: [0, 2 * SECOND, MINUTE][rng.usize(..3)],
    }
}

impl World {
    fn add_tab(&mut self, user: &'static str, resource: usize) -> usize {
        let policy = if self.chance(15) { Policy::Session } else { Policy::Heartbeat };
        let settings = Settings {
            ttl_ms: self.rng.u64(6..=18) * SECOND,
            idle_ms: if self.chance(25) { 4 * SECOND } else { HOUR },
            handover_after_ms: self.chance(80).then_some(2 * SECOND),
            manual: self.chance(10),
            ..Settings::new(RESOURCES[resource].into(), policy)
        };
        let tab = Tab {
            user,
            sid: format!("{user}-{}", self.rng.u8(..2)),
            role: if self.chance(5) { Role::Viewer } else { Role::Editor },
            resource,
            settings,
            ticket_ms: if self.chance(20) { 15 * SECOND } else { HOUR },
            sockets_blocked: self.chance(15),
            throttled: self.chance(25),
            speed: self.rng.u64(980..=1_020),
            machine: None,
            form: usize::MAX,
            bequest: None,
            cached: false,
            reloaded_with: None,
            listed: None,
            socket: None,
            browser: Browser::default(),
        };
        self.note(
            self.tabs.len(),
            (user, &tab.sid, tab.role, &tab.settings, tab.sockets_blocked, tab.throttled),
        );
        self.tabs.push(tab);
        self.tabs.len() - 1
    }

    fn user_acts(&mut self, tab: usize) {
        let command = match self.rng.u8(..30) {
            0..5 => Command::Typing,
            5..11 => Command::Save,
            11..13 => Command::Wait,
            13 => Command::StopWaiting,
            14..17 => Command::Ask(None),
            17..19 => Command::TakeOver(None),
            19 => Command::HandOver,
            20 => Command::Decline,
            21 => Command::Release,
            22 => Command::Acquire,
            23 => Command::Close,
            24 => return self.leave(tab, true),
            25 => return self.go_and_come_back(tab),
            _ => return self.reload(tab),
        };
        self.command(tab, command);
    }

    fn leave(&mut self, tab: usize, for_good: bool) {
        self.tabs[tab].reloaded_with = None;
        self.command(tab, Command::Hide { for_good });
        self.tabs[tab].vanish();
        if for_good {
            self.tabs[tab].bequest = None;
        }
    }

    fn reload(&mut self, tab: usize) {
        let page = &self.tabs[tab];
        let held = page
            .editor()
            .filter(|editor| editor.state() == State::Held && !editor.busy())
            .and_then(Editor::mine);
        let held = held.filter(|mine| !self.oracle.has_ended(page.resource, mine.fence));
        let held = held.map(|mine| (mine.fence, self.oracle.deletions(page.resource)));
        self.leave(tab, false);
        self.tabs[tab].reloaded_with = held;
        self.load(tab);
    }

    /// Through the back/forward cache.
    fn go_and_come_back(&mut self, tab: usize) {
        self.tabs[tab].reloaded_with = None;
        self.tabs[tab].cached = true;
        self.command(tab, Command::Hide { for_good: false });
        let (form, away_ms, seed) = (self.tabs[tab].form, self.rng.u64(..8 * SECOND), self.rng.u32(..));
        self.after(away_ms, move |world| {
            world.in_form(tab, form, move |world| {
                if !std::mem::take(&mut world.tabs[tab].cached) {
                    return;
                }
                let previous = world.tabs[tab].bequest.take();
                world.note(tab, "show");
                world.edit(tab, |editor, now| {
                    editor.handle_show(now, format!("tab{tab}-{seed:x}"), seed);
                    if let Some(previous) = previous {
                        editor.inherit(previous);
                    }
                });
            });
        });
    }

    fn fault_strikes(&mut self, tab: usize) {
        let socket = self.tabs[tab].socket;
        match (self.rng.u8(..6), socket) {
            (0, _) => self.restart(),
            (1, Some(socket)) => self.break_wire(socket),
            (2, Some(socket)) => self.silence_wire(socket),
            (3, _) => self.crash(tab),
            (4, _) => self.tabs[tab].jump_clock(self.rng.u64(..HOUR)),
            _ => {
                let ms = self.rng.u64(..20 * SECOND);
                self.sleep(tab, ms);
            }
        }
    }

    fn crash(&mut self, tab: usize) {
        self.note(tab, "crash");
        self.tabs[tab].reloaded_with = None;
        if let Some(socket) = self.tabs[tab].vanish() {
            if self.rng.bool() { self.break_wire(socket) } else { self.silence_wire(socket) }
        }
    }

    fn backend_acts(&mut self, tab: usize) {
        let (resource, sid) = (self.tabs[tab].resource, self.tabs[tab].sid.clone());
        match self.rng.u8(..12) {
            0..4 => self.spawn(|sim| sim.wizard(resource)),
            4..7 => self.spawn(|sim| sim.script(resource)),
            7 => self.spawn(|sim| sim.batch_job(resource)),
            8 => self.spawn(|sim| sim.delete(resource)),
            9 => self.spawn(|sim| sim.stranger(resource)),
            10 => self.spawn(|sim| sim.administer("end-session", json!({ "sid": sid }))),
            _ => {
                let request = json!({ "resource": RESOURCES[resource], "reason": "Stuck" });
                self.spawn(|sim| sim.administer("force-unlock", request));
            }
        }
    }

    fn something_happens(&mut self, editors: usize) {
        let tab = self.rng.usize(..editors);
        match self.rng.u8(..100) {
            0..12 => self.backend_acts(tab),
            _ if self.tabs[tab].is_asleep() => {}
            _ if self.tabs[tab].machine.is_none() => self.load(tab),
            12..27 if !self.calm => self.fault_strikes(tab),
            _ => self.user_acts(tab),
        }
    }
}

impl Sim {
    async fn play(self) {
        let (editors, list, steps) = self.with(|world| {
            let editors = world.rng.usize(2..=USERS.len());
            for (tab, user) in USERS.iter().enumerate().take(editors) {
                let resource = usize::from(tab > 1 && world.chance(20));
                world.add_tab(user, resource);
            }
            let list = world.chance(25).then(|| world.add_tab("dan", 0));
            if let Some(list) = list {
                world.load_list(list);
            }
            (editors, list, if world.chance(3) { 150 } else { world.rng.u32(6..30) })
        });
        for _ in 0..steps {
            let pause = self.with(|world| {
                world.something_happens(editors);
                [0, 30, 300, 2 * SECOND, 5 * SECOND].map(|most| world.rng.u64(..=most))[world.rng.usize(..5)]
            });
            self.sleep(pause).await;
        }
        self.with(|world| {
            world.note("all", "the storm ends");
            world.weather = Weather::default();
            (1..editors).for_each(|tab| world.crash(tab));
        });
        self.survivor_gets_the_lock(list).await;
        self.with(|world| (0..world.tabs.len()).for_each(|tab| world.crash(tab)));
    }

    /// The first tab's user is alone now. Only the service's alarm stands between them and the lock.
    async fn survivor_gets_the_lock(&self, list: Option<usize>) {
        for _ in 0..200 {
            self.sleep(3 * SECOND).await;
            let done = self.with(|world| {
                let page = &world.tabs[0];
                let state = page.editor().map(Editor::state);
                match state {
                    _ if page.is_asleep() => {}
                    _ if page.role == Role::Viewer => {
                        world.tabs[0].role = Role::Editor;
                        world.reload(0);
                    }
                    None | Some(State::Stale) => world.reload(0),
                    Some(State::Lost | State::Watching) => world.command(0, Command::Acquire),
                    Some(State::Held | State::Expiring | State::Lapsed) => world.command(0, Command::Typing),
                    Some(State::Blocked | State::Connecting | State::Error) => {}
                }
                let listed = |list: usize| {
                    world.tabs[list].listed.as_ref()?.holder.as_ref().map(|user| user.id == USERS[0])
                };
                state == Some(State::Held) && list.is_none_or(|list| listed(list) == Some(true))
            });
            if done {
                return;
            }
        }
        self.with(|world| {
            world.check(false, "promise 4: the last user never got the lock, or the list never showed it");
        });
    }
}
