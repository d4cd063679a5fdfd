//! Pages and lists, on a socket or over HTTP.

use super::{Act, Body, Code, DOC, Frame, Lock, Millis, Outcome, Page, TTL, Ticket, World};
use crate::{
    encoding::{Encoding, Payload},
    memory::SocketId,
    page::{Message, Mine, Theirs, View},
    space::Opening,
};

pub const ACQUIRE: Act = Act::Acquire { fresh: true };
pub const REACQUIRE: Act = Act::Acquire { fresh: false };
pub const ASK: Act = Act::Ask { message: None };
pub const TAKE_OVER: Act = Act::TakeOver { reason: None };
pub const RELOAD: Act = Act::Leave { for_good: false };
pub const CLOSE: Act = Act::Leave { for_good: true };

#[derive(Clone, Copy)]
pub struct Tab(usize);

pub struct TabState {
    pub ticket: Ticket,
    pub page: Page,
    pub socket: Option<SocketId>,
    pub seq: u32,
}

impl std::ops::Index<Tab> for World {
    type Output = TabState;

    fn index(&self, tab: Tab) -> &TabState {
        &self.tabs[tab.0]
    }
}

impl std::ops::IndexMut<Tab> for World {
    fn index_mut(&mut self, tab: Tab) -> &mut TabState {
        &mut self.tabs[tab.0]
    }
}

impl View {
    #[track_caller]
    pub(in crate::tests) fn mine(&self) -> Mine {
        let Lock::Mine(mine) = &self.lock else { panic!("the page does not hold the lock: {self:?}") };
        mine.clone()
    }

    #[track_caller]
    pub(in crate::tests) fn theirs(&self) -> Theirs {
        let Lock::Theirs(theirs) = &self.lock else { panic!("the page is not blocked: {self:?}") };
        theirs.clone()
    }

    /// The code of the act's refusal, or "".
    pub(in crate::tests) fn refusal(&self) -> &str {
        self.refused.as_ref().map_or("", |refusal| &refusal.code)
    }
}

pub fn decode(payload: &Payload) -> Frame {
    match payload {
        Payload::Binary(bytes) => postcard::from_bytes(bytes).unwrap(),
        Payload::Text(text) => serde_json::from_str(text).unwrap(),
    }
}

#[track_caller]
fn view(frame: Frame) -> View {
    let Frame::View(view) = frame else { panic!("not a view: {frame:?}") };
    *view
}

impl World {
    /// A page with no socket, which has sent nothing yet.
    pub fn poller(&mut self, ticket: &Ticket) -> Tab {
        let id = format!("page{}", self.tabs.len());
        let page = Page { id, resource: DOC.into(), ttl_ms: TTL, ..Page::default() };
        self.tabs.push(TabState { ticket: ticket.clone(), page, socket: None, seq: 0 });
        Tab(self.tabs.len() - 1)
    }

    /// A page with a socket, which has sent nothing yet.
    pub fn tab(&mut self, ticket: &Ticket) -> Tab {
        let tab = self.poller(ticket);
        self.connect(tab).unwrap();
        tab
    }

    /// A page with a socket, which has sent one act.
    #[track_caller]
    pub fn open(&mut self, ticket: &Ticket, act: Act) -> Tab {
        let tab = self.tab(ticket);
        assert_eq!(self.act(tab, act).refusal(), "");
        tab
    }

    /// The page that the tab shows next.
    pub fn next_page(&mut self, tab: Tab) -> Tab {
        let next = self.tab(&self[tab].ticket.clone());
        let page = self[tab].page.clone();
        self[next].page = Page { id: self[next].page.id.clone(), previous: Some(page.id.clone()), ..page };
        next
    }

    pub fn list(&mut self, ticket: &Ticket) -> Tab {
        let tab = self.poller(ticket);
        self.open_socket(tab, Encoding::Postcard, None).unwrap();
        tab
    }

    /// Gives the page a new socket, and leaves any old one as it is.
    pub fn connect(&mut self, tab: Tab) -> Outcome<()> {
        let page = &self[tab].page;
        self.open_socket(tab, Encoding::Postcard, Some((page.resource.clone(), page.id.clone())))
    }

    pub fn open_socket(
        &mut self,
        tab: Tab,
        encoding: Encoding,
        editing: Option<(String, String)>,
    ) -> Outcome<()> {
        let opening = Opening { ticket: self[tab].ticket.clone(), encoding, editing };
        self[tab].socket = Some(self.service.connect(self.now, opening)?);
        Ok(())
    }

    pub fn ping(&mut self, tab: Tab) {
        self.service.ping(self.now, self[tab].socket.unwrap());
    }

    /// Lets time pass while the pages ping at the end of every `beat`.
    pub fn pass_pinging(&mut self, tabs: &[Tab], beat: Millis, beats: u32) {
        for _ in 0..beats {
            self.pass(beat);
            for tab in tabs {
                self.ping(*tab);
            }
        }
    }

    pub fn disconnect(&mut self, tab: Tab) {
        self.service.disconnect(self.now, self[tab].socket.unwrap());
    }

    /// Sends bytes on the socket. Any ticket in them stands for the tab's present one.
    pub fn send_bytes(&mut self, tab: Tab, bytes: &[u8]) {
        let (socket, ticket) = (self[tab].socket.unwrap(), self[tab].ticket.clone());
        let check = |_: &str, space: &str| {
            if space == ticket.space { Ok(ticket) } else { Err(Code::WrongSpace.because("Another space.")) }
        };
        self.service.run(self.now, |tx| tx.socket_message(&socket, bytes, check));
    }

    /// Sends the next message, and returns the last frame since, if there is one.
    pub fn send(&mut self, tab: Tab, body: Body, with_ticket: bool) -> Option<Frame> {
        self[tab].seq += 1;
        let message = Message { seq: self[tab].seq, ticket: with_ticket.then(String::new), body };
        if self[tab].socket.is_some() {
            self.frames(tab);
            self.send_bytes(tab, &postcard::to_allocvec(&message).unwrap());
            return self.frames(tab).pop();
        }
        let ticket = self[tab].ticket.clone();
        let answer = self.service.run(self.now, |tx| tx.http_message(&ticket, message));
        Some(answer.unwrap_or_else(|problem| Frame::Refused(problem.refusal())))
    }

    pub fn try_act(&mut self, tab: Tab, act: Act) -> Option<Frame> {
        self.send(tab, Body::Edit { page: self[tab].page.clone(), act }, false)
    }

    #[track_caller]
    pub fn act(&mut self, tab: Tab, act: Act) -> View {
        let view = view(self.try_act(tab, act).expect("an answer"));
        assert_eq!(view.seq, self[tab].seq);
        view
    }

    #[track_caller]
    pub fn look(&mut self, tab: Tab) -> View {
        self.act(tab, Act::Look)
    }

    /// Sends `look` with another ticket.
    pub fn swap_ticket(&mut self, tab: Tab, ticket: Ticket) -> Option<Frame> {
        self[tab].ticket = ticket;
        self.send(tab, Body::Edit { page: self[tab].page.clone(), act: Act::Look }, true)
    }

    /// What the socket was sent since the last look.
    pub fn frames(&mut self, tab: Tab) -> Vec<Frame> {
        let socket = self[tab].socket;
        let own = self.service.said.frames.extract_if(.., |(to, _)| Some(*to) == socket);
        own.map(|(_, payload)| decode(&payload)).collect()
    }

    /// The newest push.
    #[track_caller]
    pub fn pushed(&mut self, tab: Tab) -> View {
        let view = view(self.frames(tab).pop().expect("a push"));
        assert_eq!(view.seq, 0);
        view
    }

    /// The code and reason with which the service closed the socket.
    pub fn closed(&self, tab: Tab) -> Option<(u16, &'static str)> {
        let close = self.service.said.closes.iter().find(|close| Some(close.0) == self[tab].socket);
        close.map(|close| (close.1, close.2))
    }
}
