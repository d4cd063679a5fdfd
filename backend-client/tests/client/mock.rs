use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use editlock_client::{Claim, Client, Login, Retry, api::Code};
use serde_json::{Value, json};

pub const SECRET: &str = "a secret of thirty-two bytes or more";

pub enum Reply {
    Raw(String),
    /// Says nothing, and keeps the connection open.
    Silence,
}

pub fn with_headers(status: u16, headers: &str, body: &str) -> Reply {
    let length = body.len();
    Reply::Raw(format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}content-length: {length}\r\n\r\n{body}"
    ))
}

pub fn ok(body: &Value) -> Reply {
    with_headers(200, "", &body.to_string())
}

pub fn done() -> Reply {
    ok(&json!({}))
}

pub fn refusal(code: Code) -> Reply {
    with_headers(code.parts().1, "", &json!(code.because("No.")).to_string())
}

pub struct Seen {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Mock {
    pub url: String,
    pub client: Client,
    seen: Receiver<Seen>,
}

impl Mock {
    /// Gives these replies in turn, and then one success, so that a retry too many shows.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies: Vec<_> = replies.into_iter().chain([done()]).collect();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, seen) = channel();
        thread::spawn(move || {
            let mut silent = Vec::new();
            for reply in replies {
                let (mut stream, _) = listener.accept().unwrap();
                sender.send(read(&stream)).unwrap();
                match reply {
                    Reply::Raw(text) => stream.write_all(text.as_bytes()).unwrap(),
                    Reply::Silence => silent.push(stream),
                }
            }
        });
        let retry = Retry { attempts: 3, pause: Duration::from_millis(1), ..Retry::default() };
        Self { client: Client::new(&url, "acme", SECRET).unwrap().with_retry(retry), url, seen }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.try_iter().collect()
    }
}

fn read(stream: &TcpStream) -> Seen {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let path = lines.next().unwrap().split(' ').nth(1).unwrap().replace("/v1/spaces/acme/", "");
    let headers: HashMap<_, _> = lines
        .map(|line| line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned())).unwrap())
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Seen { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() }
}

pub fn alice() -> Login {
    Login::new("7", "Alice").with_sid("login-1")
}

pub fn claim() -> Claim {
    Claim::new("orders/42", "token", "17").unwrap()
}
