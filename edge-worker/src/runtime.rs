//! The rules' [`Host`], on a Durable Object's storage and sockets.

use std::cell::RefCell;

use js_sys::Uint8Array;
use lock_core::{
    Millis,
    space::{Effects, Host, Peer, Range, Usage},
};
use wasm_bindgen::{JsCast, JsValue};

use crate::{
    js::{self, Fallible, Socket, State},
    outgoing::to_js,
    storage::Database,
};

const RANDOM_BYTES: usize = 24;
/// One call into the runtime serves many tokens.
const RANDOM_POOL_BYTES: usize = 32 * RANDOM_BYTES;

pub struct Runtime {
    pub state: State,
    pub database: Database,
    /// A read that threw. The rules saw nothing there, so their effects must be dropped.
    failed_read: RefCell<Option<JsValue>>,
    random: RefCell<Vec<u8>>,
}

pub fn attach(socket: &Socket, peer: &Peer) -> Fallible<()> {
    let bytes = postcard::to_allocvec(peer).map_err(|cause| cause.to_string())?;
    socket.attach(&Uint8Array::from(&bytes[..]))
}

impl Runtime {
    pub fn new(state: State) -> Self {
        let database = Database::new(state.storage());
        Self { state, database, failed_read: RefCell::default(), random: RefCell::default() }
    }

    fn read<T: Default>(&self, result: Fallible<T>) -> T {
        result.unwrap_or_else(|thrown| {
            self.failed_read.replace(Some(thrown));
            T::default()
        })
    }

    pub fn check_reads(&self) -> Fallible<()> {
        self.failed_read.take().map_or(Ok(()), Err)
    }

    /// Stores, then tells. The runtime holds back all that is sent until the writes are on disk.
    pub fn apply(&self, effects: &Effects<Socket>) -> Fallible<()> {
        self.database.write(&effects.writes)?;
        if let Some(at) = effects.alarm {
            // It joins the same transaction, and a failure resets the object.
            drop(self.state.storage().set_alarm(js::number(at))?);
        }
        // A socket that has just ended throws, and its close event follows.
        for (socket, peer) in &effects.peers {
            attach(socket, peer).ok();
        }
        for (payload, sockets) in &effects.sends {
            let data = to_js(payload);
            for socket in sockets {
                socket.send(&data).ok();
            }
        }
        for (socket, code, reason) in &effects.closes {
            socket.close(*code, reason).ok();
        }
        Ok(())
    }
}

impl Host for Runtime {
    type Socket = Socket;

    fn get(&self, keys: &[&str]) -> Vec<(String, String)> {
        self.read(self.database.get(keys))
    }

    fn scan(&self, range: &Range, backwards: bool, limit: usize) -> Vec<(String, String)> {
        self.read(self.database.scan(range, backwards, limit))
    }

    fn count(&self, range: &Range) -> u64 {
        self.read(self.database.count(range))
    }

    fn sockets(&self, tag: &str) -> Vec<Socket> {
        self.state.sockets(tag).iter().map(JsCast::unchecked_into).collect()
    }

    fn peer(&self, socket: &Socket) -> Option<Peer> {
        postcard::from_bytes(&socket.attachment().ok()??).ok()
    }

    fn last_ping(&self, socket: &Socket) -> Option<Millis> {
        Some(js::whole(self.read(self.state.last_auto_response(socket))?.get_time()))
    }

    fn random(&self) -> [u8; RANDOM_BYTES] {
        let mut pool = self.random.borrow_mut();
        if pool.is_empty() {
            pool.resize(RANDOM_POOL_BYTES, 0);
            js::fill_random(&mut pool);
        }
        std::array::from_fn(|_| pool.pop().unwrap_or_default())
    }

    fn usage(&self) -> Usage {
        let memory: js_sys::WebAssembly::Memory = wasm_bindgen::memory().unchecked_into();
        Usage {
            sockets: self.state.all_sockets().length().into(),
            storage_bytes: self.database.bytes(),
            memory_bytes: memory.buffer().unchecked_into::<js_sys::ArrayBuffer>().byte_length().into(),
        }
    }
}
