//! The promises, checked against what the service says and what pages believe. It reads no stored row.

use std::collections::{BTreeMap, BTreeSet};

use lock_core::{
    Fence, Millis, Policy, Token,
    api::{AuditEntry, Call, EventType, Granted, HoldMs},
    limits,
    page::{Frame, Lock},
    space::Reply,
    ticket::Ticket,
};

use crate::world::{RESOURCES, World};

#[derive(Default)]
pub struct Oracle {
    records: [Record; RESOURCES.len()],
    last_seq: u64,
    /// Each operation's latest event.
    pub operations: BTreeMap<String, EventType>,
}

#[derive(Default)]
struct Record {
    holder: Option<(String, Fence)>,
    last_fence: u64,
    /// The newest token of each grant, and those that it replaced.
    tokens: BTreeMap<Fence, Token>,
    dead_tokens: BTreeSet<String>,
    endings: BTreeMap<Fence, EventType>,
    /// Saves that were verified and not reported: who, from which version, and until when they are waited for.
    saves: Vec<(String, u64, Millis)>,
    version: u64,
    deletions: u32,
    /// The tokens from before the last deletion, whose saves say nothing of the present record.
    forgotten: BTreeSet<String>,
}

fn index(resource: &str) -> usize {
    RESOURCES.iter().position(|name| *name == resource).expect("only these are used")
}

impl Oracle {
    /// The holder and the token, or made-up ones.
    pub fn holder(&self, resource: usize) -> (String, Token) {
        let record = &self.records[resource];
        let held = record
            .holder
            .as_ref()
            .and_then(|(user, fence)| Some((user.clone(), record.tokens.get(fence)?.clone())));
        held.unwrap_or_else(|| ("ann".into(), Token("0".repeat(48))))
    }

    pub fn has_ended(&self, resource: usize, fence: Fence) -> bool {
        self.records[resource].endings.contains_key(&fence)
    }

    pub fn deletions(&self, resource: usize) -> u32 {
        self.records[resource].deletions
    }
}

impl World {
    pub fn saw_event(&mut self, entry: &AuditEntry) {
        self.count(&format!("{:?}", entry.event));
        self.check(entry.seq > self.oracle.last_seq, "promise 5: the counter fell");
        self.oracle.last_seq = entry.seq;
        let resource = index(&entry.resource);
        let record = &self.oracle.records[resource];
        match (entry.event, entry.fence) {
            (EventType::Acquired, Some(fence)) => {
                self.check(record.holder.is_none(), "promise 1: a second holder");
                self.check(fence.0 > record.last_fence, "promise 1: a fence fell");
                let saving = record.saves.iter().any(|(.., until)| *until > self.now);
                self.check(!saving, "promise 2: a grant did not wait for a verified save");
                let record = &mut self.oracle.records[resource];
                (record.holder, record.last_fence) = (Some((entry.user.id.clone(), fence)), fence.0);
            }
            (ending, Some(fence)) => {
                self.check(
                    record.holder == Some((entry.user.id.clone(), fence)),
                    "promise 1: a lock ended twice",
                );
                let record = &mut self.oracle.records[resource];
                record.holder = None;
                record.endings.insert(fence, ending);
                (0..self.tabs.len()).for_each(|tab| self.saw_page(tab));
            }
            (EventType::Forgotten, None) => {
                let record = &mut self.oracle.records[resource];
                (record.version, record.deletions) = (0, record.deletions + 1);
                record.forgotten = record
                    .dead_tokens
                    .iter()
                    .chain(record.tokens.values().map(|token| &token.0))
                    .cloned()
                    .collect();
            }
            (event, None) => self.oracle.operations.extend(entry.operation.clone().map(|id| (id, event))),
        }
    }

    /// The service hands out, or accepts, a token.
    fn saw_token(&mut self, resource: usize, user: &str, fence: Fence, token: &Token) {
        let record = &self.oracle.records[resource];
        let holds = record.holder.as_ref().is_some_and(|holder| holder.0 == user && holder.1 == fence);
        self.check(holds, "promise 1: a token was honoured outside its grant");
        self.check(!record.dead_tokens.contains(&token.0), "promise 1: a replaced token was honoured");
        let record = &mut self.oracle.records[resource];
        let replaced = record.tokens.insert(fence, token.clone()).filter(|old| old != token);
        record.dead_tokens.extend(replaced.map(|old| old.0));
    }

    /// A call succeeded. What it caused is not yet flushed.
    pub fn saw_call(&mut self, ticket: &Ticket, call: &Call, reply: &Reply) {
        let user = &ticket.user.id;
        if reply.replayed {
            self.count("answers replayed");
        } else if let Call::Saved(saved) = call {
            let record = &mut self.oracle.records[index(&saved.resource)];
            if saved.token.as_ref().is_none_or(|token| !record.forgotten.contains(&token.0)) {
                record.version = record.version.max(saved.version.get());
            }
            record.saves.retain(|(by, from, _)| by != user || *from >= saved.version.get());
        } else if let Call::FinishStep(step) = call {
            let record = &mut self.oracle.records[index(&step.resource)];
            record.version = record.version.max(step.version.map_or(0, lock_core::Version::get));
            record.saves.clear();
        }
        self.flush();
        let names = match call {
            Call::Acquire(it) => it.resource.iter().chain(it.resources.iter().flatten()).collect(),
            Call::TakeOver(it) => vec![&it.resource],
            Call::Verify(verify) => {
                let (resource, version) =
                    (index(&verify.resource), verify.version.map_or(0, lock_core::Version::get));
                let verified: lock_core::api::Verified =
                    serde_json::from_str(&reply.json).expect("its answer");
                self.saw_token(resource, user, verified.fence, &verify.token);
                self.check(
                    version >= self.oracle.records[resource].version,
                    "promise 5: a reported version was lost",
                );
                let until = self.now + verify.hold_ms.map_or(limits::HOLD_MS, HoldMs::get);
                return self.oracle.records[resource].saves.push((user.clone(), version, until));
            }
            _ => return,
        };
        let granted: Granted = serde_json::from_str(&reply.json).expect("its answer");
        for name in names {
            self.saw_token(index(name), user, granted.fence, &granted.token);
        }
    }

    /// The service sends a frame to a page with this ticket.
    pub fn saw_frame(&mut self, ticket: &Ticket, frame: &Frame) {
        match frame {
            Frame::Refused(_) => return,
            Frame::Rows { rows, .. } => {
                self.check(
                    rows.iter().all(|row| ticket.covers(&row.resource)),
                    "promise 6: a row out of scope",
                );
            }
            Frame::View(view) => match &view.lock {
                Lock::Mine(mine) => {
                    self.check(view.may_edit, "promise 6: a viewer holds a lock");
                    let record = &mut self.oracle.records[index(&ticket.scope[0])];
                    // One event may grant, tell and end; its log has been read whole.
                    if !record.endings.contains_key(&mine.fence) {
                        self.saw_token(index(&ticket.scope[0]), &ticket.user.id, mine.fence, &mine.token);
                    }
                }
                Lock::Theirs(theirs) => {
                    self.check(
                        theirs.own == (theirs.holder == ticket.user),
                        "promise 3: a user is their own rival",
                    );
                }
                Lock::Free => {}
            },
        }
        self.check(
            self.now < ticket.expires_at,
            "promise 6: a page was told something after its ticket ended",
        );
    }

    /// Checks what a page believes.
    pub fn saw_page(&mut self, tab: usize) {
        let page_now = self.tabs[tab].time(self.now);
        let page = &self.tabs[tab];
        let (Some(editor), record) = (page.editor(), &self.oracle.records[page.resource]) else { return };
        if let Some(mine) = editor.mine().filter(|mine| record.tokens.get(&mine.fence) == Some(&mine.token)) {
            let expired = record.endings.get(&mine.fence) == Some(&EventType::Expired);
            let sure = editor.token().is_some() && page_now < editor.deadline();
            self.check(
                !(expired && sure),
                &format!("promise 1: tab {tab} is sure of a lock that has run out"),
            );
            let at_work = mine.policy == Policy::Heartbeat && page.settings.idle_ms >= limits::HOUR;
            self.check(
                !(expired && at_work && self.calm),
                &format!("promise 3: tab {tab} lost its lock for nothing"),
            );
        }
        if editor.view_at() == Millis::MAX {
            return;
        }
        let Some((fence, deletions)) = page.reloaded_with else { return };
        let ending = record.endings.get(&fence);
        let excused = editor.staleness().is_some() || deletions != record.deletions || !self.calm;
        self.check(
            excused || !matches!(ending, Some(EventType::Expired | EventType::Released)),
            &format!("promise 3: tab {tab} lost its lock by reloading"),
        );
        if editor.mine().is_some_and(|mine| mine.fence == fence) {
            self.count("reloads kept");
        }
        self.tabs[tab].reloaded_with = None;
    }
}
