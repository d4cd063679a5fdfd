import assert from "node:assert/strict";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { newWebhookSecret } from "../support/service.js";
import { useExample, webhookSecret } from "./harness.js";

const setUp = useExample();
const UNTOUCHED = { Stock: 20, Takings: 0, Reserved: 0, Paid: 0, Confirmed: false };
const sold = (lamps) => ({
  Stock: 20 - lamps,
  Takings: 25 * lamps,
  Reserved: lamps,
  Paid: 25 * lamps,
  Confirmed: true,
});

async function startOrder(signIn, lamps) {
  const ann = await signIn("Ann");
  await ann.go("/orders/1");
  await ann.submit({ Quantity: String(lamps) });
  return ann;
}

test("the wizard completes through failed validation, a declined card and Back", async (t) => {
  const { signIn, books, reaches, attempts } = await setUp(t);
  const ann = await startOrder(signIn, 0);
  await ann.sees("[role=alert]", /one lamp or more/);
  await ann.submit({ Quantity: "21" });
  await ann.sees("[role=alert]", /Only 20 lamps/);
  assert.equal(await ann.field("Quantity"), "21");
  await ann.submit({ Quantity: "2" });

  await ann.go("/orders/1/3");
  await ann.sees("h1", /take payment/);
  await ann.submit({ Payment: "expired" });
  await ann.sees("[role=alert]", /declined/);
  await ann.submit({ Payment: "card" });
  await ann.sees("main form", /2 lamps are reserved, and €50 is paid/);

  await ann.press("#back");
  await ann.press("#back");
  assert.equal(await ann.field("Quantity"), "2");
  await ann.submit({ Quantity: "5" });
  await ann.submit();
  await ann.submit();
  await ann.sees("h1", /confirmed/);
  await reaches("completed");
  assert.deepEqual(books(), sold(5));
  assert.deepEqual(await attempts(), [
    "1 failed",
    "1 done",
    "2 failed",
    "2 done",
    "1 done",
    "2 done",
    "3 done",
  ]);
});

test("another user sees step 2 of 3; cancelling undoes each attempt once and frees the order", async (t) => {
  const { signIn, books, reaches, webhooks } = await setUp(t);
  const ann = await startOrder(signIn, 3);
  const bob = await signIn("Bob");
  await bob.sees("edit-lock-badge", /Ann.*step 2 of 3/is);
  await bob.go("/orders/1");
  await bob.state("blocked");
  await bob.sees("edit-lock", /Ann.*step 2 of 3/is);
  assert.ok(await bob.page.$("#next:disabled"));

  await ann.submit();
  await ann.press("#back");
  await ann.press("#back");
  await ann.submit({ Quantity: "1" });
  webhooks.decide = () => ({ repeat: 1 });
  await ann.submit({}, "#cancel");
  await reaches("idle");
  assert.deepEqual(books(), UNTOUCHED);
  await bob.state("stale");
  await bob.go("/orders/1");
  await bob.submit({ Quantity: "4" });
  await bob.sees("main form", /Pay €100/);
});

test("an abandoned order is undone", async (t) => {
  const settings = { WIZARD_LEASE_SECONDS: "6", WIZARD_RESUME_SECONDS: "1" };
  const { signIn, books, reaches, attempts } = await setUp(t, settings);
  const ann = await startOrder(signIn, 3);
  await ann.leave();
  await reaches("idle");
  assert.deepEqual(await attempts(), ["1 compensated"]);
  assert.deepEqual(books(), UNTOUCHED);
});

test("signing out frees the lock, and the owner resumes on another device", async (t) => {
  const { signIn, books, admin } = await setUp(t);
  await (await startOrder(signIn, 3)).press("#sign-out");
  assert.equal((await admin.get("audit", { event: "lock.session_ended" })).body.entries.length, 1);
  const ann = await signIn("Ann");
  await ann.go("/orders/1");
  await ann.sees("h1", /take payment/);
  await ann.submit();
  await ann.submit();
  assert.deepEqual(books(), sold(3));
});

test("a step that was left open is settled: void if it never ran, done if it committed", async (t) => {
  const { signIn, books, proxy, attempts } = await setUp(t);
  const ann = await startOrder(signIn, 2);
  for (const [call, drop] of [
    ["begin-step", "answer"],
    ["finish-step", "request"],
  ]) {
    // Only this attempt's own calls are lost, not the one that settles the attempt before.
    proxy.decide = ({ url, body }) => (url.endsWith(call) && !body.includes('"failed":true') ? { drop } : {});
    await ann.submit();
    await ann.sees("[role=alert]", /cannot be reached/);
  }
  proxy.restore();
  assert.deepEqual(await attempts(), ["1 done", "2 failed", "2 begun"]);
  await ann.go("/orders/1");
  await ann.submit();
  await ann.submit();
  assert.deepEqual(await attempts(), ["1 done", "2 failed", "2 done", "2 done", "3 done"]);
  assert.deepEqual(books(), sold(2));
});

test("only a recent, signed webhook is obeyed, and a step behind its compensation aborts", async (t) => {
  const { url, space: ownSpace, signIn, books, proxy, admin } = await setUp(t);
  async function compensate(
    marker,
    { secret = webhookSecret, space = ownSpace, at = new Date(), change = (body) => body } = {},
  ) {
    const body = JSON.stringify({
      type: "step.compensate",
      data: { space, resource: "orders/1", step: { marker } },
    });
    const headers = {
      "webhook-id": "msg_1",
      "webhook-timestamp": String(Math.floor(at / 1000)),
      "webhook-signature": `v1,b3RoZXI= ${new Webhook(secret).sign("msg_1", at, body)}`,
    };
    return (await fetch(`${url}/webhooks/editlock`, { method: "POST", headers, body: change(body) })).status;
  }
  const ann = await startOrder(signIn, 2);
  const { operation } = (await admin.get("operations/status", { resource: "orders/1" })).body;
  const log = async () => (await admin.get("operations/log", { operation: operation.id })).body.steps;
  const [{ marker }] = await log();
  assert.equal(await compensate(marker, { secret: newWebhookSecret() }), 401);
  assert.equal(await compensate(marker, { at: new Date(Date.now() - 600_000) }), 401);
  assert.equal(await compensate(marker, { change: (body) => `${body} ` }), 401);
  assert.equal(await compensate(marker, { space: "another" }), 404);
  assert.equal((await fetch(`${url}/webhooks/editlock`, { method: "POST" })).status, 401);

  // The first answer to begin-step is lost; before the retry gets it, the compensation arrives.
  let tries = 0;
  let answered;
  proxy.decide = async ({ url: path }) => {
    if (!path.endsWith("begin-step")) return {};
    if (++tries === 1) return { drop: "answer" };
    answered = await compensate((await log()).at(-1).marker);
  };
  await ann.submit();
  await ann.sees("[role=alert]", /called off/);
  assert.equal(answered, 204);
  assert.deepEqual(books(), { ...UNTOUCHED, Stock: 18, Reserved: 2 });
});

test("the plain form verifies its lock, and tickets need a login", async (t) => {
  const { url, signIn, admin } = await setUp(t);
  assert.equal((await fetch(`${url}/lock-ticket?resource=orders/1`)).status, 401);
  const [ann, li] = [await signIn("Ann"), await signIn("李雷")];
  assert.equal((await li.go("/lock-ticket?resource=*")).status(), 404);
  await li.go("/orders/1/address");
  await li.state("held");
  await ann.go("/orders/1/address");
  await ann.sees("edit-lock", /李雷/);
  await li.submit({ Address: "<b>1 Long Road</b>" });
  await li.sees("table", /<b>1 Long Road<\/b>/);
  await ann.state("stale");

  // A form that was sent just as its lock was broken.
  await ann.page.reload();
  await ann.state("held");
  const fields = await ann.page.$eval("main form", (form) => Object.fromEntries(new FormData(form)));
  await admin.post("force-unlock", { resource: "orders/1", reason: "Test" });
  const answer = await ann.page.evaluate(
    async (fields) =>
      (await fetch(location.href, { method: "POST", body: new URLSearchParams(fields) })).text(),
    { ...fields, Address: "Too late" },
  );
  assert.match(answer, /validation-summary-errors.*value="Too late"/s);
  await li.page.reload();
  await li.sees("table", /1 Long Road/);
});
