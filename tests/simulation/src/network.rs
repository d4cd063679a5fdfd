//! Sockets and HTTP, with delay, loss, repetition and silent death.

use client_wasm::machine::Event;
use lock_core::{
    Millis,
    api::{Call, Outcome, Problem},
    encoding::{Encoding, Payload},
    limits::SECOND,
    memory::SocketId,
    page::{Frame, Message},
    space::Opening,
    ticket::Ticket,
};
use serde_json::Value;

use crate::{time::Sim, world::World};

/// How long a frame may wait for storage, while a pong can pass it. A page allows a twentieth of its lease.
const STORAGE_MS: Millis = 150;

/// One socket. Each direction keeps its order, but a pong does not wait for storage as a frame does.
pub struct Wire {
    tab: usize,
    /// The tab's count of connections when it opened this one.
    serial: u32,
    up_at: Millis,
    pong_at: Millis,
    frame_at: Millis,
    /// When the last frame was made, and when the one before it arrives.
    last_frame: (Millis, Millis),
    /// Nothing gets through, and neither end is told.
    silent: bool,
    ticket: Ticket,
}

fn refused(problem: &Problem) -> Frame {
    Frame::Refused(problem.refusal())
}

impl World {
    pub fn connect(&mut self, tab: usize, ticket: String) {
        let (serial, editing) = self.tabs[tab].begin_connection();
        let delay = self.delay();
        self.after(delay, move |world| {
            if world.tabs[tab].sockets_blocked || !world.is_up() || world.chance(world.weather.loss_percent) {
                return world.after(delay, move |world| world.hear(tab, serial, Event::Closed));
            }
            let opened = Self::read_ticket(&world.tickets, &ticket, world.now).and_then(|ticket| {
                let opening = Opening { ticket: ticket.clone(), encoding: Encoding::Postcard, editing };
                Ok((world.service.connect(world.now, opening)?, ticket))
            });
            world.flush();
            let at = world.now + delay;
            world.at(at, move |world| world.hear(tab, serial, Event::Opened));
            match opened {
                Ok((socket, ticket)) => {
                    let wire = Wire {
                        tab,
                        serial,
                        up_at: 0,
                        pong_at: at,
                        frame_at: at,
                        last_frame: (0, 0),
                        silent: false,
                        ticket,
                    };
                    world.wires.insert(socket, wire);
                    if !world.tabs[tab].connected(serial, socket) {
                        world.close_wire(socket);
                    }
                }
                Err(problem) => {
                    for event in [Event::Frame(refused(&problem)), Event::Closed] {
                        world.at(at, move |world| world.hear(tab, serial, event));
                    }
                }
            }
        });
    }

    /// Something goes up the wire, behind all that went before.
    fn upstream(&mut self, socket: SocketId, arrive: impl FnOnce(&mut Self) + 'static) {
        let at = self.now + self.delay();
        let Some(wire) = self.wires.get_mut(&socket) else { return };
        wire.up_at = wire.up_at.max(at);
        let at = wire.up_at;
        self.at(at, move |world| {
            if world.wires.get(&socket).is_some_and(|wire| !wire.silent) {
                arrive(world);
            }
        });
    }

    fn downstream(&mut self, socket: SocketId, event: Event) {
        let (now, at) = (self.now, self.now + self.delay());
        let Some(wire) = self.wires.get_mut(&socket).filter(|wire| !wire.silent) else { return };
        let at = if event == Event::Pong {
            let (made_at, behind) = wire.last_frame;
            wire.pong_at =
                wire.pong_at.max(at).max(if now < made_at + STORAGE_MS { behind } else { wire.frame_at });
            wire.pong_at
        } else {
            wire.last_frame = (now, wire.frame_at);
            wire.frame_at = wire.frame_at.max(wire.pong_at).max(at);
            wire.frame_at
        };
        let (tab, serial) = (wire.tab, wire.serial);
        self.at(at, move |world| world.hear(tab, serial, event));
    }

    pub fn ping(&mut self, socket: SocketId) {
        self.upstream(socket, move |world| {
            world.service.ping(world.now, socket);
            world.downstream(socket, Event::Pong);
        });
    }

    pub fn send(&mut self, socket: SocketId, message: Message) {
        self.upstream(socket, move |world| {
            let bytes = postcard::to_allocvec(&message).expect("a message can be encoded");
            let renewed = message.ticket.map(|text| Self::read_ticket(&world.tickets, &text, world.now));
            if let (Some(Ok(ticket)), Some(wire)) = (&renewed, world.wires.get_mut(&socket)) {
                wire.ticket = ticket.clone();
            }
            world
                .serve(|tx| tx.socket_message(&socket, &bytes, |_, _| renewed.expect("it carried a ticket")));
            world.flush();
        });
    }

    pub fn push(&mut self, socket: SocketId, payload: &Payload) {
        let Payload::Binary(bytes) = payload else { panic!("pages speak postcard") };
        let frame: Frame = postcard::from_bytes(bytes).expect("a frame can be decoded");
        if let Some(ticket) = self.wires.get(&socket).map(|wire| wire.ticket.clone()) {
            self.saw_frame(&ticket, &frame);
        }
        self.downstream(socket, Event::Frame(frame));
    }

    /// The page closes its end.
    pub fn close_wire(&mut self, socket: SocketId) {
        self.upstream(socket, move |world| {
            world.service.disconnect(world.now, socket);
            world.wires.remove(&socket);
            world.flush();
        });
    }

    pub fn closed_by_service(&mut self, socket: SocketId) {
        self.downstream(socket, Event::Closed);
        self.close_wire(socket);
    }

    /// The connection is reset. Both ends learn of it, and what was under way is lost.
    pub fn break_wire(&mut self, socket: SocketId) {
        self.downstream(socket, Event::Closed);
        self.silence_wire(socket);
        let delay = self.delay();
        self.after(delay, move |world| {
            world.service.disconnect(world.now, socket);
            world.wires.remove(&socket);
            world.flush();
        });
    }

    pub fn silence_wire(&mut self, socket: SocketId) {
        if let Some(wire) = self.wires.get_mut(&socket) {
            wire.silent = true;
        }
    }

    /// A page's message over HTTP. `answer` gets the frame, or nothing if the connection failed.
    pub fn post(&mut self, message: Message, answer: impl FnOnce(&mut Self, Option<Frame>) + 'static) {
        if self.chance(self.weather.repeat_percent) {
            let (delay, message) = (self.delay() + self.delay(), message.clone());
            self.after(delay, move |world| drop(world.page_request(message)));
        }
        let (there, back) = (self.delay(), self.delay());
        self.after(there, move |world| {
            let frame = world.page_request(message).filter(|_| !world.chance(world.weather.loss_percent));
            // Half of the failures are silent.
            if frame.is_some() || world.chance(50) {
                world.after(back, |world| answer(world, frame));
            }
        });
    }

    fn page_request(&mut self, message: Message) -> Option<Frame> {
        if !self.is_up() || self.chance(self.weather.loss_percent) {
            return None;
        }
        self.note("http", (message.seq, &message.body));
        let ticket =
            Self::read_ticket(&self.tickets, message.ticket.as_deref().unwrap_or_default(), self.now);
        let frame = ticket.and_then(|ticket| {
            let frame = self.serve(|tx| tx.http_message(&ticket, message));
            self.flush();
            frame.inspect(|frame| self.saw_frame(&ticket, frame))
        });
        Some(frame.unwrap_or_else(|problem| refused(&problem)))
    }
}

impl Sim {
    /// A backend's call, retried with one key until it is answered.
    pub async fn call(&self, ticket: &Ticket, path: &str, body: Value) -> Outcome<Value> {
        let call = Call::parse(path, body.to_string().as_bytes()).expect("the simulation sends valid calls");
        let key = self.with(|world| world.rng.u64(..).to_string());
        loop {
            if self.with(|world| world.chance(world.weather.repeat_percent)) {
                let (ticket, call, key) = (ticket.clone(), call.clone(), key.clone());
                self.with(|world| {
                    let delay = world.delay() + world.delay();
                    world.after(delay, move |world| {
                        drop(world.is_up().then(|| world.call(&ticket, &call, &key)));
                    });
                });
            }
            self.sleep(self.with(World::delay)).await;
            let answer = self.with(|world| {
                let lost = world.weather.loss_percent;
                let answer = (world.is_up() && !world.chance(lost)).then(|| world.call(ticket, &call, &key));
                answer.filter(|_| !world.chance(lost))
            });
            self.sleep(self.with(World::delay)).await;
            match answer {
                Some(answer) => {
                    return answer.map(|reply| serde_json::from_str(&reply.json).expect("answers are JSON"));
                }
                None => self.sleep(SECOND).await,
            }
        }
    }
}
