//! A browser tab: the shell around the real state machines, with a clock and timers of its own.

use client_wasm::machine::{Clock, Command, Editor, Event, Io, List, ListOutput, Output, Settings};
use lock_core::{Fence, Millis, Version, api::Role, limits::SECOND, memory::SocketId, page::Row};

use crate::{
    app::Save,
    world::{RESOURCES, START, World},
};

pub enum Machine {
    Editor(Box<Editor>),
    List(Box<List>),
}

type Deferred = Box<dyn FnOnce(&mut World)>;

pub struct Tab {
    pub user: &'static str,
    pub sid: String,
    pub role: Role,
    pub resource: usize,
    pub settings: Settings,
    pub ticket_ms: Millis,
    pub sockets_blocked: bool,
    pub throttled: bool,
    /// Its clock's speed, in thousandths.
    pub speed: Millis,
    pub machine: Option<Machine>,
    /// The form that the page shows.
    pub form: usize,
    /// `sessionStorage`.
    pub bequest: Option<String>,
    /// The page is in the back/forward cache.
    pub cached: bool,
    /// The lock that it held as it reloaded, and how many deletions there had been.
    pub reloaded_with: Option<(Fence, u32)>,
    pub listed: Option<Row>,
    pub socket: Option<SocketId>,
    pub browser: Browser,
}

/// What a browser keeps for a tab.
#[derive(Default)]
pub struct Browser {
    clock: Clock,
    slept_ms: Millis,
    wall_jump_ms: Millis,
    /// Since when it sleeps, and what waits for it.
    asleep: Option<(Millis, Vec<Deferred>)>,
    timer_at: Option<Millis>,
    connections: u32,
    posts: u32,
}

impl Tab {
    pub fn editor(&self) -> Option<&Editor> {
        if let Some(Machine::Editor(editor)) = &self.machine { Some(editor) } else { None }
    }

    pub fn is_asleep(&self) -> bool {
        self.browser.asleep.is_some()
    }

    /// The page's own time. Its monotonic clock stands still in sleep.
    pub fn time(&mut self, now: Millis) -> Millis {
        let browser = &mut self.browser;
        let awake_until = browser.asleep.as_ref().map_or(now, |(since, _)| *since);
        let monotonic = (awake_until - browser.slept_ms - START) * self.speed / 1_000;
        browser.clock.now(monotonic, (now - START) * self.speed / 1_000 + browser.wall_jump_ms)
    }

    pub fn jump_clock(&mut self, ms: Millis) {
        self.browser.wall_jump_ms += ms;
    }

    pub fn begin_connection(&mut self) -> (u32, Option<(String, String)>) {
        self.browser.connections += 1;
        (
            self.browser.connections,
            self.editor().map(|editor| (RESOURCES[self.resource].into(), editor.id().into())),
        )
    }

    /// Whether the tab still wants the socket.
    pub fn connected(&mut self, serial: u32, socket: SocketId) -> bool {
        let wanted = serial == self.browser.connections;
        if wanted {
            self.socket = Some(socket);
        }
        wanted
    }

    /// The page ends with no goodbye. Returns its socket.
    pub fn vanish(&mut self) -> Option<SocketId> {
        (self.machine, self.cached) = (None, false);
        self.browser.connections += 1;
        self.browser.posts += 1;
        self.socket.take()
    }
}

impl World {
    /// Renders the form and starts its page.
    pub fn load(&mut self, tab: usize) {
        let (form, version) = self.app.render(self.tabs[tab].resource);
        let (id, seed) = (format!("tab{tab}-{:x}", self.rng.u32(..)), self.rng.u32(..));
        self.note(tab, ("load", &id, version));
        let page = &mut self.tabs[tab];
        let settings = Settings { version: Version::new(version), ..page.settings.clone() };
        let mut editor = Editor::new(page.time(self.now), settings, id, seed);
        if let Some(previous) = page.bequest.take() {
            editor.inherit(previous);
        }
        (page.form, page.machine) = (form, Some(Machine::Editor(Box::new(editor))));
        self.drive(tab, Machine::timeout);
    }

    pub fn load_list(&mut self, tab: usize) {
        let mut list = List::new(self.tabs[tab].time(self.now), self.rng.u32(..));
        for name in RESOURCES {
            list.add(name.into());
        }
        self.tabs[tab].machine = Some(Machine::List(Box::new(list)));
        self.drive(tab, Machine::timeout);
    }

    pub fn command(&mut self, tab: usize, command: Command) {
        self.note(tab, &command);
        if matches!(command, Command::Release | Command::HandOver | Command::Close) {
            self.tabs[tab].reloaded_with = None;
        }
        self.edit(tab, |editor, now| editor.handle_command(now, command));
    }

    pub fn edit(&mut self, tab: usize, input: impl FnOnce(&mut Editor, Millis)) {
        self.drive(tab, |machine, now| {
            if let Machine::Editor(editor) = machine {
                input(editor, now);
            }
        });
    }

    /// Runs now, or when the tab wakes.
    pub fn in_tab(&mut self, tab: usize, action: impl FnOnce(&mut Self) + 'static) {
        match &mut self.tabs[tab].browser.asleep {
            Some((_, waiting)) => waiting.push(Box::new(action)),
            None => action(self),
        }
    }

    pub fn sleep(&mut self, tab: usize, ms: Millis) {
        self.note(tab, ("sleep", ms));
        self.tabs[tab].browser.asleep = Some((self.now, Vec::new()));
        self.after(ms, move |world| {
            let browser = &mut world.tabs[tab].browser;
            let (since, waiting) = browser.asleep.take().expect("it was put to sleep");
            browser.slept_ms += world.now - since;
            for action in waiting {
                action(world);
            }
        });
    }

    /// Something comes from the tab's socket, if that is still the one with this serial.
    pub fn hear(&mut self, tab: usize, serial: u32, event: Event) {
        self.in_tab(tab, move |world| {
            if world.tabs[tab].browser.connections == serial {
                world.event(tab, event);
            }
        });
    }

    fn event(&mut self, tab: usize, event: Event) {
        self.note(tab, &event);
        self.drive(tab, |machine, now| match machine {
            Machine::Editor(editor) => editor.handle_event(now, event),
            Machine::List(list) => list.handle_event(now, event),
        });
    }

    /// Gives the machine an input, and carries out what it asks.
    fn drive(&mut self, tab: usize, input: impl FnOnce(&mut Machine, Millis)) {
        let now = self.tabs[tab].time(self.now);
        let Some(machine) = &mut self.tabs[tab].machine else { return };
        input(machine, now);
        while let Some(machine) = &mut self.tabs[tab].machine {
            match machine {
                Machine::Editor(editor) => match editor.poll_output() {
                    Some(output) => self.carry_out(tab, output),
                    None => break,
                },
                Machine::List(list) => match list.poll_output() {
                    Some(ListOutput::Io(io)) => self.io(tab, io),
                    Some(ListOutput::Rows(rows)) => {
                        let page = &mut self.tabs[tab];
                        page.listed =
                            rows.into_iter().rfind(|row| row.resource == RESOURCES[0]).or(page.listed.take());
                    }
                    None => break,
                },
            }
        }
        self.saw_page(tab);
        self.set_timer(tab, now);
    }

    fn set_timer(&mut self, tab: usize, now: Millis) {
        let page = &mut self.tabs[tab];
        let due = page.machine.as_ref().and_then(|machine| match machine {
            Machine::Editor(editor) => editor.poll_timeout(),
            Machine::List(list) => list.poll_timeout(),
        });
        let at = due.map(|due| self.now + (due.saturating_sub(now) * 1_000).div_ceil(page.speed).max(1));
        let at = at.map(|at| if page.throttled { at.next_multiple_of(SECOND) } else { at });
        if let Some(at) = at.filter(|at| page.browser.timer_at.is_none_or(|set| *at < set)) {
            page.browser.timer_at = Some(at);
            self.at(at, move |world| {
                world.in_tab(tab, move |world| {
                    if world.tabs[tab].browser.timer_at.take_if(|set| *set == at).is_some() {
                        world.drive(tab, Machine::timeout);
                    }
                });
            });
        }
    }

    fn carry_out(&mut self, tab: usize, output: Output) {
        let page = &mut self.tabs[tab];
        match output {
            Output::Io(io) => self.io(tab, io),
            Output::StartSave => {
                let editor = page.editor().expect("an editor asked");
                let (token, version) =
                    editor.token().cloned().zip(editor.version()).expect("a save has both");
                let save = Save { tab, form: page.form, token, version: version.get() };
                self.spawn(|sim| sim.save(save));
            }
            Output::Handover(_) => {
                let (saves, form, delay) = (self.rng.bool(), page.form, self.delay());
                self.after(delay, move |world| {
                    world.in_form(tab, form, move |world| {
                        if saves {
                            world.command(tab, Command::Save);
                        }
                        world.command(tab, Command::ReadyToHandOver);
                    });
                });
            }
            Output::Bequeath(id) => page.bequest = Some(id),
            Output::Closed => drop(page.vanish()),
            Output::RefuseSave | Output::Submit | Output::Saved => {}
        }
    }

    /// Runs in the tab, if it still shows this form.
    pub fn in_form(&mut self, tab: usize, form: usize, action: impl FnOnce(&mut Self) + 'static) {
        self.in_tab(tab, move |world| {
            if world.tabs[tab].form == form {
                action(world);
            }
        });
    }

    fn io(&mut self, tab: usize, io: Io) {
        self.note(tab, &io);
        let page = &mut self.tabs[tab];
        match (io, page.socket) {
            (Io::FetchTicket, _) => self.fetch_ticket(tab),
            (Io::Connect(ticket), _) => self.connect(tab, ticket),
            (Io::Disconnect, socket) => {
                page.begin_connection();
                page.socket = None;
                if let Some(socket) = socket {
                    self.close_wire(socket);
                }
            }
            (Io::Ping, Some(socket)) => self.ping(socket),
            (Io::Send(message), Some(socket)) => self.send(socket, *message),
            (Io::Ping | Io::Send(_), None) => {}
            (Io::Post(message), _) => {
                page.browser.posts += 1;
                let serial = page.browser.posts;
                self.post(*message, move |world, frame| {
                    world.in_tab(tab, move |world| {
                        if world.tabs[tab].browser.posts == serial {
                            world.event(tab, frame.map_or(Event::PostFailed, Event::Answer));
                        }
                    });
                });
            }
            (Io::Beacon(message), _) => self.post(*message, |_, _| ()),
        }
    }

    fn fetch_ticket(&mut self, tab: usize) {
        let page = &self.tabs[tab];
        let (form, mut ticket) = (page.form, self.ticket(page.user, &page.sid, page.role, page.ticket_ms));
        ticket.scope = vec![RESOURCES[page.resource].into()];
        self.tickets.push(ticket);
        let failed = self.chance(self.weather.loss_percent);
        let event =
            if failed { Event::TicketFailed(0) } else { Event::Ticket((self.tickets.len() - 1).to_string()) };
        let delay = self.delay();
        self.after(delay, move |world| world.in_form(tab, form, move |world| world.event(tab, event)));
    }
}

impl Machine {
    fn timeout(&mut self, now: Millis) {
        match self {
            Self::Editor(editor) => editor.handle_timeout(now),
            Self::List(list) => list.handle_timeout(now),
        }
    }
}
