use client_wasm::machine::{Event, Io, List, ListOutput};
use lock_core::{
    Millis, limits,
    page::{Body, Frame, Row},
};

use crate::page::user;

/// A list whose service has Bob editing `orders/1`.
struct Watching {
    list: List,
    now: Millis,
    sockets: bool,
    asked: Vec<(usize, bool)>,
    rows: Vec<Row>,
}

impl Watching {
    fn new(sockets: bool, names: impl Iterator<Item = String>) -> Self {
        let mut watching =
            Self { list: List::new(0, 1), now: 0, sockets, asked: Vec::new(), rows: Vec::new() };
        names.for_each(|name| watching.list.add(name));
        watching.run(1_000);
        watching
    }

    fn run(&mut self, millis: Millis) {
        let end = self.now + millis;
        while self.now < end {
            self.list.handle_timeout(self.now);
            while let Some(output) = self.list.poll_output() {
                if let Some(event) = self.serve(output) {
                    self.list.handle_event(self.now, event);
                }
            }
            self.now = self.list.poll_timeout().unwrap().min(end);
        }
    }

    fn serve(&mut self, output: ListOutput) -> Option<Event> {
        match output {
            ListOutput::Rows(rows) => self.rows.extend(rows),
            ListOutput::Io(Io::FetchTicket) => return Some(Event::Ticket("t".repeat(limits::TICKET_BYTES))),
            ListOutput::Io(Io::Connect(_)) => {
                return Some(if self.sockets { Event::Opened } else { Event::Closed });
            }
            ListOutput::Io(Io::Ping) => return Some(Event::Pong),
            ListOutput::Io(Io::Send(message) | Io::Post(message)) => {
                assert!(postcard::to_allocvec(&message).unwrap().len() <= limits::FRAME_BYTES);
                let Body::Watch { resources, replace } = message.body else { panic!("a list only watches") };
                self.asked.push((resources.len(), replace));
                let locked = resources.into_iter().filter(|name| name == "orders/1");
                let rows = locked.map(|resource| Row {
                    resource,
                    holder: Some(user("Bob")),
                    waiting: 0,
                    operation: None,
                });
                let frame = Frame::Rows { seq: message.seq, ticket_ms: limits::DAY, rows: rows.collect() };
                return Some(if self.sockets { Event::Frame(frame) } else { Event::Answer(frame) });
            }
            ListOutput::Io(_) => {}
        }
        None
    }
}

fn orders(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| format!("orders/{number}"))
}

#[test]
fn one_answer_fills_every_row() {
    let mut watching = Watching::new(true, orders(500));
    watching.run(limits::HOUR);
    assert_eq!(watching.asked, [(500, true)]);
    let locked =
        |name: &str| watching.rows.iter().rfind(|row| row.resource == name).map(|row| row.holder.is_some());
    assert_eq!((locked("orders/1"), locked("orders/499")), (Some(true), Some(false)));
}

#[test]
fn only_new_names_are_sent_until_the_list_is_cleared_or_reconnects() {
    let mut watching = Watching::new(true, orders(3));
    watching.list.add("new".into());
    watching.run(1_000);
    watching.list.handle_event(watching.now, Event::Closed);
    watching.run(3_000);
    watching.list.clear();
    watching.list.add("only".into());
    watching.run(1_000);
    assert_eq!(watching.asked, [(3, true), (1, false), (4, true), (1, true)]);
}

#[test]
fn a_long_list_is_split() {
    let watching = Watching::new(true, (0..600).map(|number| format!("{number:0>500}")));
    assert_eq!(watching.asked, [(228, true), (228, false), (144, false)]);
}

#[test]
fn without_a_socket_it_polls() {
    let mut watching = Watching::new(false, orders(3));
    watching.run(4_000);
    assert_eq!(watching.asked, [(3, true); 3]);
}

#[test]
fn a_name_too_long_to_lock_is_free_and_spoils_no_other() {
    let watching = Watching::new(true, orders(2).chain(["x".repeat(limits::RESOURCE_BYTES + 1)]));
    assert_eq!((watching.asked, watching.rows[0].holder.clone()), (vec![(2, true)], None));
}
