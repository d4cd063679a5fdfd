import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { newWebhookSecret } from "../support/service.js";
import { NAMES, becomes, ok, useConsole } from "./harness.js";

/** For each space, the status with which its webhooks are answered. */
const receivers = new Map();
const server = createServer(async (request, response) => {
  const event = await json(request);
  response.writeHead(receivers.get(event.data.space)?.(event) ?? 204).end();
});
after(() => server.close());

const setUp = useConsole(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    EDITLOCK_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/`,
    EDITLOCK_WEBHOOK_SECRET: newWebhookSecret(),
    EDITLOCK_WEBHOOK_EVENTS: "lock.expired,lock.released",
  };
});

const STEPS = ["Reserve stock", "Take payment", "Book courier"];

/** Starts an operation and does its first `done` steps. Returns a function for further calls under its lock. */
async function operate(as, resource, done, steps = STEPS) {
  const backend = await as("Ann", { role: "server" });
  const { token } = await ok(backend.post("acquire", { resource, ttl_ms: 3_600_000 }));
  const call = (name, body) => ok(backend.post(`operations/${name}`, { resource, token, ...body }));
  await call("start", { name: "Checkout", steps: steps.length });
  for (const [at, name] of steps.slice(0, done).entries()) {
    const data = at === 2 ? { address: "Long Road ".repeat(20) } : { note: NAMES[at % 4] };
    const { marker } = await call("begin-step", { step: at + 1, name, data, compensate: true });
    await call("finish-step", { marker, data: at === 1 ? { receipt: 4711 } : undefined });
  }
  return call;
}

/** Opens an operation whose third step was undone, and whose second could not be. */
async function setUpStuck(t) {
  const context = await setUp(t);
  const { space, tab, as, signIn } = context;
  receivers.set(space, ({ data }) => (data.step?.step === 2 ? 409 : 204));
  await signIn();
  await (
    await operate(as, "orders/1", 3)
  )("cancel", { reason: "The customer rang" });
  await tab.shows("header nav", /Operations 1 needing attention/);
  await tab.lists("Record", ["orders/1 Needs attention"]);
  await tab.click('[data-label="Action"] a');
  await tab.lists("Record", ["orders/1 Checkout"]);
  await tab.click("a.resource");
  await tab.lists("State", ["Done Not undone", "Done Not undone", "Undone"]);
  return context;
}

test("operations are listed by status, and an open one follows its steps", async (t) => {
  const { tab, as, signIn } = await setUp(t);
  const open = await operate(as, "orders/1", 1);
  await (
    await operate(as, "orders/2", 3)
  )("complete");
  await (
    await operate(as, "orders/3", 1)
  )("cancel", { reason: "Ordered twice" });
  await signIn();
  await tab.lists("Record", ["orders/1 Step 2 of 3"]);
  await tab.click("[data-unlock]");
  await tab.shows("dialog", /operation will be undone/);
  await tab.click("[data-cancel]");

  await tab.click('header a[href="#operations"]');
  await tab.lists("Reached", ["Step 2 of 3"]);
  await tab.shows(".chips [aria-current]", /^In progress 1$/);
  await tab.inspect("operations");
  await tab.click('.chips a[href$="completed"]');
  await tab.lists("Record", ["orders/2 Checkout"]);
  await tab.click('.chips a[href$="compensated"]');
  await tab.lists("Reason", ["Ordered twice"]);
  await tab.click('.chips a[href$="compensating"]');
  await tab.shows(".empty", /No operation is being undone/);

  await tab.click('.chips a[href$="in_progress"]');
  await tab.lists("Record", ["orders/1 Checkout"]);
  await tab.click("a.resource");
  await tab.lists("Data", [`Begun with {"note":"${NAMES[0]}"}`]);
  const { marker } = await open("begin-step", { step: 2 });
  await open("finish-step", { marker });
  await tab.lists("State", ["Done", "Done"]);
  assert.deepEqual(await tab.texts("[data-attend]"), []);
});

test("a log longer than one answer is shown whole, and an unknown operation is named", async (t) => {
  const { tab, as, signIn } = await setUp(t);
  await operate(as, "orders/1", 105, Array(105).fill("Line"));
  await signIn({ view: "operations" });
  await tab.lists("Reached", ["All steps done"]);
  await tab.click("a.resource");
  await tab.lists("State", Array(105).fill("Done"));
  await tab.page.evaluate(() => (location.hash = "#operation?operation=nothing"));
  await tab.shows("main [role=alert]", /operation/);
  assert.deepEqual(await tab.column("State"), []);
});

test("a failed compensation shows its delivery, and retry finishes the undoing", async (t) => {
  const { space, tab } = await setUpStuck(t);
  await tab.shows('[data-label="Compensation"]', /^Not sent\nFailed 1 attempt .*409.*\nDelivered 1 attempt/);
  await tab.inspect("operation");
  receivers.delete(space);
  await tab.click("[data-attend=retry]");
  await tab.page.waitForSelector("dialog[open]");
  await tab.inspect("retry");
  await tab.click("dialog [type=submit]");
  await tab.lists("State", ["Undone", "Undone", "Undone"]);
  await tab.shows("[data-fact=status]", /^Undone$/);
  await tab.shows("header nav", /Operations Audit/);
});

test("resolve lists the steps that were not undone, and frees the record", async (t) => {
  const { tab, lock } = await setUpStuck(t);
  await tab.click("[data-attend=resolve]");
  await becomes(() => tab.texts("dialog li > span"), ["Step 2: Take payment", "Step 1: Reserve stock"]);
  await tab.paste("#reason", "Refunded by bank transfer");
  await tab.inspect("resolve");
  await tab.click("dialog [type=submit]");
  await tab.shows("[data-fact=status]", /^Undone$/);
  assert.deepEqual(await tab.column("State"), ["Done Not undone", "Done Not undone", "Undone"]);
  await lock("Bob", "orders/1");
  await tab.click("[data-fact=resource] a");
  await tab.shows("tbody tr", /Operation resolved .*Rita.* Refunded by bank transfer/);
  await tab.inspect("audit-operations");
});

test("failed events are counted, and sent again", async (t) => {
  const { space, tab, as, lock, signIn } = await setUp(t);
  receivers.set(space, () => 400);
  for (const resource of ["orders/1", "orders/2"]) await (await lock("Ann", resource)).release();
  const admin = await as("Rita", { role: "admin" });
  await becomes(async () => (await ok(admin.get("stats"))).events_failed, 2);
  await signIn({ view: "webhooks" });
  await tab.shows("main", /Failed events 2/);
  await tab.shows("header nav", /Webhooks 2 failed/);
  await tab.inspect("webhooks");

  const taken = [];
  receivers.set(space, ({ data }) => void taken.push(data.resource));
  await tab.click("#retry-events");
  await tab.shows(".toast", /Sending 2 events again/);
  await becomes(() => taken.toSorted(), ["orders/1", "orders/2"]);
  await tab.shows("main", /Waiting to be sent 0 .*Failed events 0/);
});
