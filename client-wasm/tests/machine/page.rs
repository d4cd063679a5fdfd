//! An editor, with a service that says whatever the test puts in `view`.

use client_wasm::machine::{Command, Editor, Event, Io, Output, Settings, State};
use lock_core::{
    Fence, Millis, Policy, Saved, Token, User, Version,
    page::{Act, Body, Cause, Displaced, Frame, Lock, Message, Mine, People, Refusal, Request, Theirs, View},
};

pub const TOKEN: &str = "0123456789abcdef-and-the-secret-part";
pub const TTL: Millis = 60_000;

pub fn user(name: &str) -> User {
    User { id: name.to_lowercase(), name: name.into() }
}

pub fn version(number: u64) -> Version {
    Version::new(number).unwrap()
}

pub fn mine() -> Mine {
    Mine {
        token: Token(TOKEN.into()),
        fence: Fence(1),
        policy: Policy::Heartbeat,
        ttl_ms: TTL,
        expires_in_ms: TTL,
        offered: false,
        looking: People::default(),
        waiting: People::default(),
        asked: None,
        handover: None,
    }
}

pub fn bobs() -> Theirs {
    Theirs {
        holder: user("Bob"),
        own: false,
        held_for_ms: 0,
        waiting: 0,
        place: None,
        request: Request::None,
    }
}

pub fn by_bob(cause: Cause) -> Displaced {
    Displaced { cause, by: user("Bob"), reason: None }
}

pub fn saved(number: u64, mark: Option<&str>) -> Saved {
    Saved { version: version(number), by: user("Bob"), mark: mark.map(Into::into) }
}

pub fn refusal(status: u16, code: &str) -> Refusal {
    Refusal { status, code: code.into(), detail: format!("Because of {code}.") }
}

pub fn settings() -> Settings {
    Settings { version: Some(version(17)), ..Settings::new("orders/42".into(), Policy::Heartbeat) }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Network {
    Up,
    NoSockets,
    /// Refuses connections.
    Down,
    /// Swallows everything.
    Silent,
}

pub struct Page {
    pub editor: Editor,
    pub now: Millis,
    pub view: View,
    pub network: Network,
    pub ticket: Event,
    /// What the service answers instead of a view.
    pub refusal: Option<Refusal>,
    /// All that the editor did, and when.
    pub log: Vec<(Millis, Output)>,
    /// When the service's lease ends.
    pub lease_ends_at: Millis,
}

impl Page {
    /// A page that has not started.
    pub fn new(settings: Settings, lock: Lock) -> Self {
        Self {
            editor: Editor::new(0, settings, "first".into(), 7),
            now: 0,
            view: View { ticket_ms: 36_000_000, may_edit: true, lock, ..View::default() },
            network: Network::Up,
            ticket: Event::Ticket("ticket".into()),
            refusal: None,
            log: Vec::new(),
            lease_ends_at: TTL,
        }
    }

    pub fn started(settings: Settings, lock: Lock) -> Self {
        let mut page = Self::new(settings, lock);
        page.run(0);
        page.log.clear();
        page
    }

    pub fn holding() -> Self {
        Self::started(settings(), Lock::Mine(mine()))
    }

    pub fn blocked() -> Self {
        Self::started(settings(), Lock::Theirs(bobs()))
    }

    pub fn state(&self) -> State {
        self.editor.state()
    }

    pub fn command(&mut self, command: Command) {
        self.editor.handle_command(self.now, command);
        self.serve();
    }

    pub fn event(&mut self, event: Event) {
        self.editor.handle_event(self.now, event);
        self.serve();
    }

    pub fn submit(&mut self) -> bool {
        let go = self.editor.handle_submit(self.now);
        self.serve();
        go
    }

    pub fn push(&mut self, lock: Lock) {
        self.view.lock = lock;
        self.push_view();
    }

    pub fn push_view(&mut self) {
        self.event(Event::Frame(Frame::View(Box::new(self.view.clone()))));
    }

    /// Lets time pass, firing each timer when it is due.
    pub fn run(&mut self, millis: Millis) {
        let end = self.now + millis;
        loop {
            self.editor.handle_timeout(self.now);
            self.serve();
            if self.now == end {
                return;
            }
            let next = self.editor.poll_timeout().unwrap_or(end);
            assert!(next > self.now, "the timer would spin");
            self.now = next.min(end);
        }
    }

    /// The acts sent since the last call, by any transport.
    pub fn acts(&mut self) -> Vec<Act> {
        let acts = self.log.drain(..).filter_map(|(_, output)| match output {
            Output::Io(Io::Send(message) | Io::Post(message) | Io::Beacon(message)) => match message.body {
                Body::Edit { act, .. } => Some(act),
                _ => None,
            },
            _ => None,
        });
        acts.collect()
    }

    pub fn times(&self, wanted: &Output) -> Vec<Millis> {
        self.log.iter().filter(|(_, output)| output == wanted).map(|(at, _)| *at).collect()
    }

    pub fn count(&self, wanted: &Output) -> usize {
        self.times(wanted).len()
    }

    fn serve(&mut self) {
        while let Some(output) = self.editor.poll_output() {
            self.log.push((self.now, output.clone()));
            let event = match (output, self.network) {
                (Output::Io(Io::FetchTicket), _) => self.ticket.clone(),
                (_, Network::Silent) => continue,
                (Output::Io(Io::Connect(_)), Network::Up) => Event::Opened,
                (Output::Io(Io::Ping), Network::Up) => {
                    self.renew(Policy::Heartbeat);
                    Event::Pong
                }
                (Output::Io(Io::Send(message)), Network::Up) => Event::Frame(self.answer(&message)),
                (Output::Io(Io::Connect(_) | Io::Ping | Io::Send(_)), _) => Event::Closed,
                (Output::Io(Io::Post(_)), Network::Down) => Event::PostFailed,
                (Output::Io(Io::Post(message)), _) => Event::Answer(self.answer(&message)),
                _ => continue,
            };
            self.editor.handle_event(self.now, event);
        }
    }

    fn renew(&mut self, policy: Policy) {
        if matches!(&self.view.lock, Lock::Mine(mine) if mine.policy == policy)
            && self.now < self.lease_ends_at
        {
            self.lease_ends_at = self.now + TTL;
        }
    }

    fn answer(&mut self, message: &Message) -> Frame {
        if let Some(refusal) = &self.refusal {
            return Frame::Refused(refusal.clone());
        }
        let Body::Edit { act, .. } = &message.body else { panic!("an editor only edits") };
        match (act, &mut self.view.lock) {
            (Act::Acquire { .. }, Lock::Free | Lock::Mine(_))
                if self.view.may_edit && self.view.refused.is_none() =>
            {
                if self.view.lock == Lock::Free {
                    self.view.lock = Lock::Mine(mine());
                }
                self.lease_ends_at = self.now + TTL;
            }
            (Act::Keep, Lock::Mine(mine)) if self.now < self.lease_ends_at => {
                mine.offered = false;
                self.lease_ends_at = self.now + TTL;
            }
            (Act::Release, Lock::Mine(_)) => self.view.lock = Lock::Free,
            (Act::HandOver, Lock::Mine(_)) => self.view.lock = Lock::Theirs(bobs()),
            _ => {}
        }
        if let Lock::Mine(mine) = &mut self.view.lock {
            mine.expires_in_ms = self.lease_ends_at.saturating_sub(self.now);
            if mine.expires_in_ms == 0 {
                self.view.lock = Lock::Free;
            }
        }
        Frame::View(Box::new(View { seq: message.seq, ..self.view.clone() }))
    }
}
