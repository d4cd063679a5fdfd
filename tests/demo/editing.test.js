import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { until } from "../support/wait.js";
import { startDesk } from "./desk.js";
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

let desk, browser;
before(async () => {
  desk = await startDesk();
  browser = await launchBrowser();
});
after(() => Promise.all([browser?.close(), desk?.stop()]));

const open = async (t, path) => (await newDevice(t, browser, desk))(path);
const side = (page, user) => until(async () => (await page.$(`#${user} iframe`)).contentFrame());
const badge = (id) => `edit-lock-badge[resource="orders/${id}"]`;

/** Alice holds a new order, and Bob is blocked. */
async function meet(t, tab = "") {
  const id = desk.addOrder();
  const alice = await open(t, `/alice/orders/${id}${tab}`);
  await stateIs(alice, "held");
  const bob = await open(t, `/bob/orders/${id}${tab}`);
  await stateIs(bob, "blocked");
  return { id, alice, bob };
}

test("side by side: Alice edits and Bob waits, until she closes her tab", async (t) => {
  const page = await open(t, "/");
  const [alice, bob] = [await side(page, "alice"), await side(page, "bob")];
  await stateIs(alice, "held");
  await shows(bob, "edit-lock", /being edited by \W?Alice/);
  assert.equal(await bob.$eval("[name=customer]", (field) => field.readOnly), true);

  // The frames share one sessionStorage: Alice's lock and draft must stay hers.
  await fill(alice, "address", "Alice's draft");
  await Promise.all([bob.waitForNavigation(), bob.evaluate(() => location.reload())]);
  await stateIs(bob, "blocked");
  assert.equal((await (await bob.$('edit-lock >>> [part~="copy"]'))?.isVisible()) ?? false, false);
  assert.equal(await submit(alice, "save"), 200);
  await stateIs(alice, "held");
  await stateIs(bob, "stale");
  await Promise.all([bob.waitForNavigation(), press(bob, "reload")]);
  await stateIs(bob, "blocked");

  await page.click("#alice .close");
  await stateIs(bob, "held");
  await page.click("#alice .reopen");
  await shows(await side(page, "alice"), "edit-lock", /being edited by \W?Bob/);

  await follow(page, "#language");
  await shows(page, "h1", /两个人/);
  await until(async () => {
    const frames = [await side(page, "alice"), await side(page, "bob")];
    const banners = frames.map((frame) => frame.$eval("edit-lock", (lock) => lock.shadowRoot.textContent));
    return /该对象正在被.+处理，请稍后再试/.test(await Promise.all(banners));
  });
});

test("a form post saves, keeps the lock, and makes the other form stale", async (t) => {
  const { id, alice, bob } = await meet(t);
  const name = `"><img src=x onerror=alert(1)> 李雷`;
  await fill(alice, "customer", name);
  assert.equal(await submit(alice, "save"), 200);
  assert.deepEqual([desk.order(id).customer, desk.order(id).version], [name, 2]);
  await stateIs(alice, "held");
  assert.equal(await valueOf(alice, "customer"), name);
  await stateIs(bob, "stale");

  await submit(alice, "close");
  await shows(alice, "table", new RegExp(RegExp.escape(name)));
  await bob.reload();
  await stateIs(bob, "held");
});

test("failed validation shows the form again with its text, and the next post saves", async (t) => {
  const id = desk.addOrder();
  const alice = await open(t, `/alice/orders/${id}`);
  await fill(alice, "customer", " ");
  await fill(alice, "address", "1 New Road");
  assert.equal(await submit(alice, "save"), 422);
  await shows(alice, "form [role=alert]", /Enter the customer/);
  await fill(alice, "customer", "Named");
  assert.equal(await submit(alice, "save"), 200);
  assert.equal(desk.order(id).address, "1 New Road");
});

test("after a batch job's change the open form is refused, and a fresh page saves", async (t) => {
  const id = desk.addOrder();
  const alice = await open(t, `/alice/orders/${id}`);
  await fill(alice, "address", "Alice's address");
  desk.row("UPDATE orders SET address = 'From the batch', version = version + 1 WHERE id = ?", id);
  for (let post = 0; post < 2; post++) {
    assert.equal(await submit(alice, "save"), 409);
    assert.equal(await valueOf(alice, "address"), "Alice's address");
    assert.equal(desk.order(id).address, "From the batch");
  }
  await follow(alice, "form [role=alert] a");
  await fill(alice, "customer", "Fresh");
  assert.equal(await submit(alice, "save"), 200);
  assert.deepEqual([desk.order(id).customer, desk.order(id).address], ["Fresh", "From the batch"]);
});

test("notes save themselves, again and again", async (t) => {
  const id = desk.addOrder();
  const alice = await open(t, `/alice/orders/${id}/notes`);
  for (const notes of ["First", "\nSecond </textarea>"]) {
    await fill(alice, "notes", notes);
    await until(() => desk.order(id).notes === notes);
    await shows(alice, "#progress", /^Saved/);
  }
  await alice.reload();
  assert.equal(await valueOf(alice, "notes"), "\nSecond </textarea>");
});

test("unsaved notes are saved before a takeover", async (t) => {
  const { id, alice, bob } = await meet(t, "/notes");
  // With no input event there is no timer, so only the handover can save this.
  await alice.$eval("textarea", (field) => (field.value = "Last words"));
  await press(bob, "take-over");
  await press(bob, "send");
  await stateIs(bob, "stale");
  assert.equal(desk.order(id).notes, "Last words");
  await stateIs(alice, "lost");
  await Promise.all([bob.waitForNavigation(), press(bob, "reload")]);
  await stateIs(bob, "held");
  assert.equal(await valueOf(bob, "notes"), "Last words");
});

test("the list's badges follow who is editing", async (t) => {
  const [id, other] = [desk.addOrder(), desk.addOrder()];
  const bob = await open(t, "/bob/orders");
  await stateIs(bob, "free", badge(id));
  const alice = await open(t, `/alice/orders/${id}`);
  await shows(bob, badge(id), /Alice/);
  await stateIs(bob, "free", badge(other));
  await alice.close();
  await stateIs(bob, "free", badge(id));
});

test("deleting an order tells whoever waits for it", async (t) => {
  const { id, alice, bob } = await meet(t);
  await submit(alice, "delete");
  assert.deepEqual(desk.order(id), {});
  await stateIs(bob, "stale");
  await shows(bob, "edit-lock", /deleted/);
});

test("signing out in another tab frees the lock", async (t) => {
  const id = desk.addOrder();
  const openTab = await newDevice(t, browser, desk);
  await stateIs(await openTab(`/alice/orders/${id}/checkout`), "held");
  const bob = await open(t, `/bob/orders/${id}`);
  await stateIs(bob, "blocked");
  const list = await openTab("/alice/orders");
  await follow(list, "#sign-out");
  await shows(list, "h1", /signed out/);
  await stateIs(bob, "held");
});

test("the console's link opens it on the desk's locks", async (t) => {
  const id = desk.addOrder();
  const openTab = await newDevice(t, browser, desk);
  await stateIs(await openTab(`/alice/orders/${id}`), "held");
  await shows(await openTab("/alice/console"), "body", new RegExp(`orders/${id}`));
});

test("every page is accessible in light and dark, and fits a phone", async (t) => {
  const page = await open(t, "/alice/orders");
  await page.setViewport({ width: 360, height: 700 });
  const order = `/alice/orders/${desk.addOrder()}`;
  for (const path of ["/", "/alice/orders", order, `${order}/notes`, `${order}/checkout`, "/nowhere"]) {
    await page.goto(desk.url + path);
    for (const value of ["light", "dark"]) {
      await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      assert.deepEqual(await accessibilityFaults(page), [], `${path}, ${value}`);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
  }
});
