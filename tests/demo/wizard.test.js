import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { NOTHING, paidFor, startDesk } from "./desk.js";
import {
  accessibilityFaults,
  fill,
  follow,
  newDevice,
  press,
  shows,
  stateIs,
  submit,
  valueOf,
} from "./page.js";

let desk, browser, totals;
before(async () => {
  desk = await startDesk({ env: { DEMO_RESUME_MS: "1000" } });
  totals = desk.totals();
  browser = await launchBrowser();
});
after(() => Promise.all([browser?.close(), desk?.stop()]));

const atStep = (page, step) => assert.match(page.url(), new RegExp(`/checkout/${step}$`));

/** Alice has reserved two chairs, and is at the payment. */
async function reserve(t) {
  const id = desk.addOrder();
  const openTab = await newDevice(t, browser, desk);
  const alice = await openTab(`/alice/orders/${id}`);
  await stateIs(alice, "held");
  await follow(alice, '.tabs a[href$="/checkout"]');
  await submit(alice, "next");
  atStep(alice, 2);
  await stateIs(alice, "held");
  return { id, alice, openTab };
}

test("a checkout with failed validation, a declined card and Back takes stock and money once", async (t) => {
  const id = desk.addOrder();
  const alice = await (await newDevice(t, browser, desk))(`/alice/orders/${id}/checkout`);
  for (const [quantity, message] of [
    ["lots", /whole number/],
    ["9999", /not that many/],
  ]) {
    await fill(alice, "quantity", quantity);
    assert.equal(await submit(alice, "next"), 422);
    await shows(alice, "form [role=alert]", message);
    assert.equal(await valueOf(alice, "quantity"), quantity);
  }
  await fill(alice, "quantity", "3");
  await submit(alice, "next");

  await stateIs(alice, "held");
  await alice.click('[name=card][value="2"]');
  assert.equal(await submit(alice, "next"), 422);
  await shows(alice, "form [role=alert]", /declined/);
  assert.deepEqual(desk.taken(id), { ...NOTHING, quantity: 3 });
  await stateIs(alice, "held");
  assert.deepEqual(await accessibilityFaults(alice), []);
  await alice.click('[name=card][value="1"]');
  await submit(alice, "next");
  assert.deepEqual(desk.taken(id), paidFor(3));

  await follow(alice, "#back");
  await follow(alice, "#back");
  await fill(alice, "quantity", "5");
  for (const step of [1, 2, 3]) {
    atStep(alice, step);
    assert.equal(await submit(alice, "next"), 200);
  }
  await shows(alice, ".notice", /confirmed and paid/);
  assert.deepEqual(desk.taken(id), paidFor(5, 1));
  assert.deepEqual(desk.totals(), totals);
  assert.equal((await desk.status(id)).status, "completed");
});

test("others see the step; cancelling gives everything back and frees the order", async (t) => {
  const { id, alice } = await reserve(t);
  const openTab = await newDevice(t, browser, desk);
  await shows(await openTab("/bob/orders"), `edit-lock-badge[resource="orders/${id}"]`, /2 of 3/);
  const bob = await openTab(`/bob/orders/${id}`);
  await shows(bob, "edit-lock", /Alice\W? is at step 2 of 3/);

  await submit(alice, "next");
  await submit(alice, "cancel");
  await desk.undone(id);
  assert.deepEqual(desk.taken(id), NOTHING);
  assert.deepEqual(desk.totals(), totals);
  await stateIs(bob, "stale");
  await bob.reload();
  assert.equal(await submit(bob, "save"), 200);
});

test("cancelling before the first step frees the order", async (t) => {
  const id = desk.addOrder();
  const alice = await (await newDevice(t, browser, desk))(`/alice/orders/${id}/checkout`);
  assert.equal(await submit(alice, "cancel"), 200);
  await stateIs(alice, "free", `edit-lock-badge[resource="orders/${id}"]`);
});

test("the owner carries on in another tab, and then on another device", async (t) => {
  const { id, alice, openTab } = await reserve(t);
  await alice.close();
  const tab = await openTab(`/alice/orders/${id}`);
  atStep(tab, 2);
  await submit(tab, "next");
  await stateIs(tab, "held");

  const phone = await (await newDevice(t, browser, desk))(`/alice/orders/${id}/checkout`);
  atStep(phone, 3);
  await press(phone, "continue");
  assert.equal(await submit(phone, "next"), 200);
  assert.deepEqual(desk.taken(id), paidFor(2, 1));
  assert.equal(await tab.$eval("button[value=next]", (button) => button.disabled), true);
});

test("a checkout left at step 2 is undone, and the order can be edited", async (t) => {
  const { id, alice } = await reserve(t);
  assert.equal(desk.taken(id).quantity, 2);
  // The lease is shortened only now, so that a slow machine cannot run it out too early.
  await desk.restart({ DEMO_CHECKOUT_MS: "2000" });
  t.after(() => desk.restart());
  await alice.reload();
  await desk.undone(id);
  assert.deepEqual(desk.taken(id), NOTHING);
  assert.deepEqual(desk.totals(), totals);
  await stateIs(alice, "stale");
  const bob = await (await newDevice(t, browser, desk))(`/bob/orders/${id}`);
  assert.equal(await submit(bob, "save"), 200);
});
