//! Calls of the HTTP API.

use super::{DOC, Outcome, Ticket, Value, World, admin, json};
use crate::{api::Call, space::Reply};

impl World {
    pub fn request(&mut self, who: &Ticket, path: &str, input: &[u8], key: Option<&str>) -> Outcome<Reply> {
        let call = Call::parse(path, input)?;
        self.service.run(self.now, |tx| tx.call(who, &call, key))
    }

    fn answer(&mut self, who: &Ticket, path: &str, input: &str) -> Outcome<Value> {
        self.keys_used += 1;
        let reply = self.request(who, path, input.as_bytes(), Some(&self.keys_used.to_string()))?;
        Ok(serde_json::from_str(&reply.json).unwrap())
    }

    /// A POST with a new idempotency key.
    #[expect(clippy::needless_pass_by_value, reason = "callers write the body in place")]
    pub fn call(&mut self, who: &Ticket, path: &str, body: Value) -> Outcome<Value> {
        self.answer(who, path, &body.to_string())
    }

    /// A POST whose `resource` is [`DOC`].
    pub fn on_doc(&mut self, who: &Ticket, path: &str, mut body: Value) -> Outcome<Value> {
        body["resource"] = DOC.into();
        self.call(who, path, body)
    }

    /// A POST on [`DOC`] that needs only the token.
    pub fn with_token(&mut self, who: &Ticket, path: &str, token: &str) -> Outcome<Value> {
        self.on_doc(who, path, json!({"token": token}))
    }

    pub fn get(&mut self, who: &Ticket, target: &str) -> Outcome<Value> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        self.answer(who, path, query)
    }

    pub fn acquire(&mut self, who: &Ticket) -> Outcome<Value> {
        self.on_doc(who, "acquire", json!({}))
    }

    /// Takes the lock on [`DOC`], and returns the token.
    #[track_caller]
    pub fn lock(&mut self, who: &Ticket) -> String {
        self.lock_with(who, json!({}))
    }

    #[track_caller]
    pub fn lock_with(&mut self, who: &Ticket, mut body: Value) -> String {
        if body["resource"].is_null() && body["resources"].is_null() {
            body["resource"] = DOC.into();
        }
        self.call(who, "acquire", body).unwrap()["token"].as_str().unwrap().into()
    }

    /// Joins the line, and returns the place.
    #[track_caller]
    pub fn wait(&mut self, who: &Ticket) -> u32 {
        self.on_doc(who, "acquire", json!({"wait": true})).unwrap_err().facts.place.expect("a place")
    }

    /// Puts this many in an empty line, without the cost of a call for each.
    pub fn fill_line(&mut self, length: usize) {
        self.wait(&super::ticket("crowd"));
        let mut record: Value = serde_json::from_str(&self.service.memory.rows["record/doc"]).unwrap();
        record["queue"] = vec![record["queue"][0].clone(); length].into();
        self.plant("record/doc", &record.to_string());
    }

    #[track_caller]
    pub fn release(&mut self, who: &Ticket, token: &str) {
        self.with_token(who, "release", token).unwrap();
    }

    /// A batch job reports a version.
    #[track_caller]
    pub fn save(&mut self, who: &Ticket, version: u64) {
        self.on_doc(who, "saved", json!({"version": version})).unwrap();
    }

    #[track_caller]
    pub fn force_unlock(&mut self) {
        self.on_doc(&admin(), "force-unlock", json!({"reason": "stuck"})).unwrap();
    }

    /// [`DOC`]'s entry in the list of locks, or null.
    pub fn info(&mut self) -> Value {
        self.get(&admin().scope(&[DOC]), "locks").unwrap()["locks"][0].clone()
    }

    /// The holder's id, or "" if there is none.
    pub fn holder(&mut self) -> String {
        self.info()["holder"]["id"].as_str().unwrap_or_default().into()
    }

    pub fn line(&mut self) -> Vec<Value> {
        super::each(&self.info()["queue"], "id")
    }

    /// Takes the lock and starts an operation. Returns the token and the operation's id.
    #[track_caller]
    pub fn start(&mut self, who: &Ticket, mut body: Value) -> (String, String) {
        let token = self.lock(who);
        body["token"] = token.as_str().into();
        let started = self.on_doc(who, "operations/start", body).unwrap();
        (token, started["operation"]["id"].as_str().unwrap().into())
    }

    /// Begins and finishes a step, and returns the operation.
    #[track_caller]
    pub fn step(&mut self, who: &Ticket, token: &str, step: u32, compensate: bool) -> Value {
        let request = json!({"token": token, "step": step, "compensate": compensate});
        let begun = self.on_doc(who, "operations/begin-step", request).unwrap();
        let finish = json!({"token": token, "marker": begun["marker"]});
        self.on_doc(who, "operations/finish-step", finish).unwrap()["operation"].clone()
    }

    pub fn status(&mut self) -> Value {
        self.get(&admin(), "operations/status?resource=doc").unwrap()
    }

    pub fn steps(&mut self, operation: &str) -> Value {
        self.get(&admin(), &format!("operations/log?operation={operation}")).unwrap()["steps"].clone()
    }

    pub fn stats(&mut self) -> Value {
        self.get(&admin(), "stats").unwrap()
    }
}
