//! Seeded properties. A failure prints its seed; `PROPERTY_SEED` runs other ones.

use fastrand::Rng;

use super::{support::*, tickets};
use crate::{
    api::{Method, Problem, ROUTES},
    encoding::Encoding,
    page::Message,
};

struct Announce(u64);

impl Drop for Announce {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("PROPERTY_SEED={}", self.0);
        }
    }
}

fn for_seeds(count: u64, property: impl Fn(&mut Rng)) {
    let first = std::env::var("PROPERTY_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in first..first + count {
        let _announce = Announce(seed);
        property(&mut Rng::with_seed(seed));
    }
}

/// A well-formed request with every field of the call.
pub fn sample(path: &str, token: &str, operation: &str) -> String {
    let fields = match path {
        "locks" => return "prefix=d&search=a&cursor=a&limit=5".into(),
        "audit" => return "resource=doc&user=a&event=lock.acquired&cursor=9&limit=5".into(),
        "stats" => return String::new(),
        "operations" => return "status=in_progress&cursor=op_z&limit=5".into(),
        "operations/status" => return "resource=doc".into(),
        "operations/log" => return format!("operation={operation}&cursor=0&limit=5"),
        "acquire" => "resource version policy ttl_ms handover_after_ms wait",
        "renew" | "release" => "resource token",
        "verify" => "resource token version hold_ms",
        "saved" => "resource token version release",
        "forget" | "leave-queue" => "resource",
        "force-unlock" => "resource reason",
        "end-session" => "sid",
        "ask" => "resource version message",
        "answer" => "resource token hand_over",
        "takeover" => "resource version policy ttl_ms reason",
        "retry-events" => "",
        "operations/start" => "resource token version name steps resume_ms",
        "operations/begin-step" => "resource token step version name data compensate hold_ms",
        "operations/finish-step" => "resource token marker version data failed",
        "operations/complete" => "resource token version",
        "operations/cancel" => "resource token version reason",
        "operations/reopen" => "resource version reason",
        "operations/retry" | "operations/resolve" => "operation reason",
        _ => panic!("add a sample for {path}"),
    };
    let value = |field: &str| match field {
        "token" => json!(token),
        "operation" => json!(operation),
        "marker" => json!(format!("{operation}.1")),
        "policy" => json!("heartbeat"),
        "version" | "step" | "steps" => json!(1),
        "wait" => json!(false),
        "release" | "hand_over" | "compensate" | "failed" => json!(true),
        _ if field.ends_with("_ms") => json!(5_000),
        _ => json!(DOC),
    };
    fields.split_whitespace().map(|field| (field, value(field))).collect::<Value>().to_string()
}

fn odd_value(rng: &mut Rng) -> Value {
    match rng.u8(..9) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!([0, 1, 999, DAY, 1 << 32, 1 << 63, u64::MAX][rng.usize(..7)]),
        3 => json!(rng.i64(..)),
        4 => json!(rng.f64() * 1e30),
        5 => json!(["", " ", "*", "\0", "\u{10ffff}", "-1", "session"][rng.usize(..7)]),
        6 => json!(rng.char(..).to_string().repeat(rng.usize(..600))),
        7 => json!([odd_value(rng)]),
        _ => json!({"resource": odd_value(rng)}),
    }
}

/// Drops one field, or gives it an odd value.
fn spoil_value(rng: &mut Rng, value: &mut Value) {
    match value.as_object_mut().filter(|fields| !fields.is_empty()) {
        Some(fields) => {
            let name = fields.keys().nth(rng.usize(..fields.len())).unwrap().clone();
            if rng.u8(..5) == 0 { drop(fields.remove(&name)) } else { spoil_value(rng, &mut fields[&name]) }
        }
        None => *value = odd_value(rng),
    }
}

fn spoil_bytes(rng: &mut Rng, input: &[u8]) -> Vec<u8> {
    let (mut bytes, at) = (input.to_vec(), rng.usize(..=input.len()));
    match rng.u8(..6) {
        0 => bytes.truncate(at),
        1 => bytes = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect(),
        2 if at < bytes.len() => drop(bytes.remove(at)),
        3 | 4 if at < bytes.len() => bytes[at] ^= 1 << rng.u8(..8),
        _ => bytes.insert(at, rng.u8(..)),
    }
    bytes
}

fn spoil_json(rng: &mut Rng, text: &str) -> Vec<u8> {
    if rng.bool() {
        return spoil_bytes(rng, text.as_bytes());
    }
    let mut value = serde_json::from_str(text).unwrap();
    spoil_value(rng, &mut value);
    value.to_string().into_bytes()
}

fn spoil_query(rng: &mut Rng, query: &str) -> Vec<u8> {
    if rng.bool() {
        return spoil_bytes(rng, query.as_bytes());
    }
    let mut pairs: Vec<String> = query.split('&').map(Into::into).collect();
    let at = rng.usize(..pairs.len());
    let value = odd_value(rng);
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    pairs[at] = format!("{}={text}", pairs[at].split('=').next().unwrap());
    pairs.join("&").into_bytes()
}

#[track_caller]
fn names_a_cause(problem: &Problem) {
    assert!((400..500).contains(&problem.status) && problem.detail.len() > 10, "{problem}");
}

#[test]
fn any_request_is_carried_out_or_refused_with_a_cause_and_no_change() {
    for_seeds(3, |rng| {
        for route in ROUTES {
            let mut w = World::with_webhook(&["operation.*"]);
            let who = ann().role(Role::Admin).login("s1");
            let (token, operation) =
                if rng.bool() { w.start(&who, json!({})) } else { (w.lock(&who), "op_1".into()) };
            let sample = sample(route.path, &token, &operation);
            crate::api::Call::parse(route.path, sample.as_bytes()).unwrap();
            for key in 0..15 {
                let spoil = if route.method == Method::Get { spoil_query } else { spoil_json };
                let input = spoil(rng, &sample);
                let rows = w.service.memory.rows.clone();
                let Err(problem) = w.request(&who, route.path, &input, Some(&format!("k{key}"))) else {
                    continue;
                };
                names_a_cause(&problem);
                // Joining the line is the one refusal that is meant to be stored.
                if problem.facts.place.is_none() {
                    assert_eq!(w.service.memory.rows, rows, "{}", String::from_utf8_lossy(&input));
                }
            }
        }
    });
}

fn any_act(rng: &mut Rng) -> Act {
    let acts = [
        Act::Look,
        ACQUIRE,
        REACQUIRE,
        Act::Keep,
        Act::Release,
        Act::Wait,
        Act::StopWaiting,
        Act::Ask { message: Some("please".into()) },
        Act::Decline,
        Act::Typing,
        Act::HandOver,
        Act::TakeOver { reason: Some("urgent".into()) },
        RELOAD,
        CLOSE,
    ];
    rng.choice(acts).unwrap()
}

#[test]
fn any_frame_is_answered_or_refused_with_a_cause_and_no_change() {
    for_seeds(20, |rng| {
        let mut w = World::new();
        w.lock(&ann());
        for _ in 0..20 {
            let tab = w.poller(&boss());
            let page = w[tab].page.clone();
            let (editing, body) = match rng.u8(..4) {
                0 => (None, Body::Watch { resources: vec![DOC.into()], replace: true }),
                _ => (Some((DOC.into(), page.id.clone())), Body::Edit { page, act: any_act(rng) }),
            };
            let message = Message { seq: 1, ticket: None, body };
            let (encoding, bytes) = if rng.bool() {
                (Encoding::Json, spoil_json(rng, &json!(message).to_string()))
            } else {
                (Encoding::Postcard, spoil_bytes(rng, &postcard::to_allocvec(&message).unwrap()))
            };
            w.open_socket(tab, encoding, editing).unwrap();
            let rows = w.service.memory.rows.clone();
            w.send_bytes(tab, &bytes);
            match &w.frames(tab)[..] {
                [Frame::Refused(refusal)] => {
                    assert!((400..500).contains(&refusal.status) && refusal.detail.len() > 10, "{refusal:?}");
                    assert_eq!(w.closed(tab), Some((4000 + refusal.status, refusal.code.as_str())));
                    assert_eq!(w.service.memory.rows, rows);
                }
                [] => assert_eq!(w.closed(tab), Some((1000, "")), "only a goodbye goes unanswered"),
                frames => assert_eq!(frames.len(), 1),
            }
            w.disconnect(tab);
        }
    });
}

#[test]
fn a_changed_ticket_never_passes() {
    let ticket = tickets::signed(&tickets::claims());
    for_seeds(300, |rng| {
        let changed = spoil_bytes(rng, ticket.as_bytes());
        let changed = String::from_utf8_lossy(&changed);
        if changed.trim() != ticket {
            names_a_cause(&tickets::check(&changed).unwrap_err());
        }
    });
}

#[test]
fn any_signed_claims_make_a_ticket_that_works_or_are_refused_with_a_cause() {
    for_seeds(150, |rng| {
        let mut claims = tickets::claims();
        let names = ["aud", "exp", "nbf", "iat", "sub", "name", "space", "scope", "role", "takeover", "sid"];
        claims[rng.choice(names).unwrap()] = odd_value(rng);
        let used = tickets::check(&tickets::signed(&claims)).and_then(|ticket| World::new().acquire(&ticket));
        if let Err(problem) = used {
            names_a_cause(&problem);
        }
    });
}

#[test]
fn the_line_is_served_in_order_whoever_leaves_and_through_restarts() {
    for_seeds(6, |rng| {
        let mut w = World::new();
        let mut line = vec![w.open(&ann(), ACQUIRE)];
        for number in 0..25 {
            match rng.u8(..8) {
                0 if line.len() > 1 => drop(w.try_act(line.remove(rng.usize(1..line.len())), CLOSE)),
                1 | 2 if line.len() > 1 => drop(w.try_act(line.remove(0), CLOSE)),
                3 => {
                    let at = rng.usize(..line.len());
                    w.try_act(line[at], RELOAD);
                    line[at] = w.next_page(line[at]);
                    w.act(line[at], ACQUIRE);
                }
                4 => {
                    w.service.restart();
                    for tab in line.iter().rev() {
                        w.connect(*tab).unwrap();
                        w.act(*tab, REACQUIRE);
                    }
                }
                _ => line.push(w.open(&ticket(&format!("user{number}")), Act::Wait)),
            }
            w.pass_pinging(&line, 5 * SECOND, 1);
            let ids: Vec<String> = line.iter().map(|tab| w[*tab].ticket.user.id.clone()).collect();
            assert_eq!(w.holder(), ids[0]);
            assert_eq!(w.line(), ids[1..]);
        }
    });
}

#[test]
fn whatever_pages_do_fences_rise_and_in_the_end_no_row_is_left() {
    for_seeds(8, |rng| {
        let mut w = World::new();
        let mut tabs = [w.tab(&ann()), w.poller(&ann()), w.tab(&bob().login("s1")), w.poller(&boss())];
        for _ in 0..50 {
            let at = rng.usize(..tabs.len());
            w[tabs[at]].page.handover_after_ms = Some(2 * SECOND);
            if w.closed(tabs[at]).is_some() {
                w.disconnect(tabs[at]);
                tabs[at] = w.next_page(tabs[at]);
            }
            w.try_act(tabs[at], any_act(rng));
            w.pass(rng.u64(..4 * SECOND));
            if rng.bool() {
                w.service.hibernate();
            }
        }
        w.pass(2 * RETENTION_MS);
        let fences: Vec<_> = w.service.said.log.iter().map(|entry| entry.fence.unwrap()).collect();
        // Each grant ends before the next begins.
        assert!(fences.chunks(2).all(|grant| grant[0] == grant[1]) && fences.is_sorted(), "{fences:?}");
        assert_eq!((w.keys(""), w.alarm_in()), (vec!["meta"], None));
    });
}
