import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { until } from "../support/wait.js";
import { signIn } from "./clerk.js";
import { NOTHING, paidFor, startDesk } from "./desk.js";

let desk, alice, totals;
before(async () => {
  desk = await startDesk();
  alice = await signIn(desk, "alice");
  totals = desk.totals();
});
afterEach(() => {
  desk.calls.restore();
  desk.deliveries.restore();
  assert.deepEqual(desk.totals(), totals);
});
after(() => desk?.stop());

const checkout = (id) => alice.open(`orders/${id}/checkout`);
const stepsOf = async (id) =>
  (await desk.admin.get("operations/log", { operation: (await desk.status(id)).operation.id })).body.steps;
const markerState = ({ marker }) => desk.row("SELECT state FROM markers WHERE marker = ?", marker).state;

/** A new order, with its payment page open. */
async function reserved() {
  const id = desk.addOrder();
  assert.equal((await (await checkout(id)).submit({ quantity: 2 })).status, 303);
  return { id, payment: await checkout(id) };
}

/** Posts the payment, and kills the demo when its `call` reaches the proxy, which then loses `lost`. */
async function dieAt(call, lost, payment) {
  desk.calls.decide = async ({ url }) => {
    if (!url.endsWith(call)) return;
    await desk.kill();
    return { drop: lost };
  };
  await assert.rejects(payment.submit({ card: 1 }));
  desk.calls.restore();
  await desk.restart();
}

test("a step that committed before the backend died is compensated, once", async () => {
  const { id, payment } = await reserved();
  await dieAt("finish-step", "request", payment);
  assert.deepEqual(desk.taken(id), paidFor(2));
  assert.deepEqual(
    (await stepsOf(id)).map((step) => step.state),
    ["done", "begun"],
  );

  desk.deliveries.decide = () => ({ repeat: 2 });
  assert.equal((await payment.submit({ intent: "cancel" })).status, 303);
  await desk.undone(id);
  assert.deepEqual(desk.taken(id), NOTHING);
  // Two steps and two compensations.
  assert.equal(desk.order(id).version, 5);
  assert.equal((await desk.status(id)).version, "5");
});

for (const [call, lost, fate] of [
  ["finish-step", "request", "done"],
  ["begin-step", "answer", "failed"],
]) {
  test(`a step left open by a crash at ${call} is settled as ${fate}, and the checkout goes on`, async () => {
    const { id, payment } = await reserved();
    await dieAt(call, lost, payment);
    await until(async () => (await desk.status(id)).operation.open_marker);
    assert.equal((await (await checkout(id)).submit({ card: 1 })).status, 303);
    assert.equal((await (await checkout(id)).submit({})).status, 303);
    assert.deepEqual(
      (await stepsOf(id)).map((step) => step.state),
      ["done", fate, "done", "done"],
    );
    assert.deepEqual(desk.taken(id), paidFor(2, 1));
  });
}

test("a step that stalls until after its compensation aborts", async () => {
  const id = desk.addOrder();
  const page = await checkout(id);
  // The link goes dark just after `begin-step` has passed, so the backend waits for an answer that is on its way.
  desk.calls.decide = ({ url }) => {
    if (url.endsWith("begin-step")) setImmediate(desk.calls.blackHole);
  };
  const stalled = page.submit({ quantity: 2 });
  await until(async () => (await desk.status(id)).operation.open_marker);
  await desk.admin.post("force-unlock", { resource: `orders/${id}`, reason: "Stalled" });
  await desk.undone(id);
  desk.calls.restore();

  // No compensation changed the order's version, so only the marker can have stopped it.
  assert.match((await stalled).text, /took too long and was given up/);
  assert.deepEqual((await stepsOf(id)).map(markerState), ["void"]);
  assert.deepEqual(desk.taken(id), NOTHING);
  assert.equal(desk.order(id).version, 1);
});

test("when every first answer is lost, each step still happens once", async () => {
  const seen = new Set();
  desk.calls.decide = ({ headers: { "idempotency-key": key } }) =>
    key && !seen.has(key) && seen.add(key) ? { drop: "answer" } : {};
  const { id, payment } = await reserved();
  assert.equal((await payment.submit({ card: 1 })).status, 303);
  assert.equal((await (await checkout(id)).submit({})).status, 303);
  assert.equal(seen.size, 8);
  assert.deepEqual(
    (await stepsOf(id)).map((step) => step.step),
    [1, 2, 3],
  );
  assert.deepEqual(desk.taken(id), paidFor(2, 1));
});

test("a step cannot be skipped", async () => {
  const { id, payment } = await reserved();
  assert.equal((await alice.open(`orders/${id}/checkout/3`)).step, 2);
  const page = await checkout(id);
  const claim = { editlock_token: page.lock.body.token, editlock_version: desk.order(id).version };
  assert.equal((await alice.post(`orders/${id}/checkout/3`, claim)).status, 409);
  // Each load of the page replaced the token.
  assert.equal((await payment.submit({ card: 1 })).status, 409);
  assert.deepEqual(desk.taken(id), { ...NOTHING, quantity: 2 });
});

test("a compensation with a wrong signature or space undoes nothing", async () => {
  const { id } = await reserved();
  const [step] = await stepsOf(id);
  const at = new Date();
  const [event, user] = ["step.compensate", { id: "alice", name: "Alice" }];
  const data = { space: desk.space, seq: 1, at, event, resource: `orders/${id}`, user, step };
  const deliver = async (secret, space = desk.space) => {
    const body = JSON.stringify({ type: event, timestamp: at, data: { ...data, space } });
    const headers = {
      "webhook-id": "one",
      "webhook-timestamp": Math.floor(at / 1000),
      "webhook-signature": new Webhook(secret).sign("one", at, body),
    };
    return (await fetch(`${desk.url}/webhooks/editlock`, { method: "POST", headers, body })).status;
  };
  assert.equal(await deliver(`whsec_${btoa("another secret, just as long")}`), 400);
  assert.equal(await deliver(desk.webhookSecret, "another"), 404);
  assert.equal(markerState(step), "done");
  assert.equal(await deliver(desk.webhookSecret), 204);
  assert.equal(markerState(step), "undone");
});

test("a save with no lock, from another site or with the service down changes nothing and keeps the text", async () => {
  const id = desk.addOrder();
  const page = await alice.open(`orders/${id}`);
  const fields = { customer: "Typed text", address: "" };
  const refused = async (changes, status) => {
    const answer = await page.submit({ ...fields, ...changes });
    assert.equal(answer.status, status);
    assert.match(answer.text, /value="Typed text"/);
  };
  await refused({ editlock_token: "" }, 400);
  await refused({ editlock_token: "0".repeat(48) }, 409);
  await refused({ editlock_version: "one" }, 400);
  assert.equal((await page.submit(fields, { headers: { "sec-fetch-site": "same-site" } })).status, 403);
  desk.calls.down = true;
  await refused({}, 503);
  assert.equal(desk.order(id).version, 1);
});

test("only a signed-in user gets a ticket, and signing out ends it", async () => {
  assert.equal((await alice.request("/bob/ticket")).status, 401);
  const bob = await signIn(desk, "bob");
  assert.equal((await bob.editlock.get("locks")).status, 200);
  await bob.post("sign-out");
  assert.equal((await bob.request("ticket")).status, 401);
  assert.equal((await bob.editlock.get("locks")).body.code, "session_ended");
});
