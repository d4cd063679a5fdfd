import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { sleep, until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();
const free = (desk) => until(async () => (await desk.space.admin.locks()).length === 0);

describe("an idle user", { concurrency: true }, () => {
  it("is warned with a countdown, and keeps the lock by the button or by typing", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { attrs: { ttl: 18, idle: 2 } });
    const held = await alice.held();
    await alice.page.focus("[name=note]");
    await alice.is("expiring");
    await alice.says("This is about to time out. Keep working to hold the lock.");
    assert.equal(await alice.page.evaluate(() => document.activeElement.name), "note");
    const first = await alice.says(/\d/, "countdown");
    await until(async () => (await alice.text("countdown")) !== first);
    await alice.says("Keep editing", "keep");
    await alice.press("keep");
    await alice.is("held");
    await alice.is("expiring");
    await alice.type("x");
    await alice.is("held");
    assert.deepEqual([await alice.held(), await desk.events()], [held, ["lock.acquired"]]);
  });

  it("lapses, and the next input or submit takes the lock again", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { attrs: { ttl: 4, idle: 1 } });
    await alice.is("lapsed");
    await free(desk);
    assert.deepEqual([await alice.state(), (await alice.posted()).editlock_token], ["lapsed", ""]);
    await alice.type("back again");
    await alice.is("held");
    await alice.is("lapsed");
    await free(desk);
    await alice.submit();
    await until(() => desk.app.saves.length > 0);
    assert.deepEqual([desk.app.saves[0].token, desk.app.row().note], [true, "back again"]);
  });

  it("does not take back a lapsed lock that another user now holds", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { attrs: { ttl: 4, idle: 1 } });
    await alice.type("mine");
    await alice.is("lapsed");
    const held = await desk.space.bob.holdWhenFree(resource);
    await alice.is(["blocked", "lost"]);
    await alice.says("Bob");
    await alice.type("!");
    assert.equal(await alice.note(), "mine");
    await desk.space.bob.ok("verify", held);
  });

  it("is not idle while `activity()` reports work", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { attrs: { ttl: 6, idle: 3 } });
    await alice.element((lock) => void setInterval(() => lock.activity(), 300));
    await sleep(14_000);
    assert.deepEqual(await desk.events(), ["lock.acquired"]);
    await alice.is("held");
  });
});

describe("the network", { concurrency: true }, () => {
  it("going silent runs the lease down, and the page gives up before the service does", async () => {
    const desk = await newDesk();
    const via = await desk.proxy();
    const alice = await desk.openIn("held", "alice", { via, attrs: { ttl: 8 } });
    await alice.type("offline");
    via.blackHole();
    await alice.is("expiring");
    const held = await desk.space.bob.holdWhenFree(resource);
    assert.equal(await alice.element((lock) => lock.token), null);
    via.restore();
    await alice.says("Bob");
    await desk.space.bob.ok("verify", held);
    assert.equal(await alice.note(), "offline");
  });

  it("dropping for a moment goes unnoticed", async () => {
    const desk = await newDesk();
    const via = await desk.proxy();
    const [alice, bob] = await desk.pair({ via }, { via });
    const sockets = () => via.requests.filter(({ upgrade }) => upgrade).length;
    via.cut();
    await until(() => sockets() >= 4);
    assert.equal(await alice.autosave(), "saved");
    await bob.is("stale");
    assert.deepEqual([await alice.states(), await desk.events()], [["held"], ["lock.acquired"]]);
  });

  it("being slow makes a submit wait for the lock, and then go once with its button", async () => {
    const desk = await newDesk();
    const via = await desk.proxy();
    via.blackHole();
    const fields = '<button id="approve" name="verdict" value="yes">Approve</button>';
    const alice = await desk.openIn("connecting", "alice", { via, fields });
    const posts = [];
    alice.page.on(
      "request",
      (request) => request.url().startsWith(desk.app.url) && posts.push(request.postData()),
    );
    await alice.type("early");
    await alice.page.click("#approve", { count: 2 });
    await sleep(500);
    assert.deepEqual(desk.app.saves, []);
    via.restore();
    await alice.until(() => location.pathname === "/saved");
    assert.deepEqual(desk.app.saves, [{ user: "alice", token: true, version: 2 }]);
    assert.match(posts.join(), /verdict=yes/);
  });

  it("being down refuses a save, until the service is back", async () => {
    const desk = await newDesk();
    const via = Object.assign(await desk.proxy(), { down: true });
    const alice = await desk.open("alice", { via });
    await alice.type("kept");
    await alice.is("error");
    await alice.assertSubmitStopped();
    assert.equal(await alice.autosave(), "error");
    assert.deepEqual([desk.app.saves, await alice.note()], [[], "kept"]);
    via.restore();
    await alice.is("held");
    assert.deepEqual(desk.app.saves, []);
  });

  it('being down lets on-unavailable="allow" save by the row version alone', async () => {
    const desk = await newDesk();
    const via = Object.assign(await desk.proxy(), { down: true });
    const alice = await desk.open("alice", { via, attrs: { "on-unavailable": "allow" } });
    await alice.is(["connecting", "error"]);
    await alice.save("regardless");
    assert.deepEqual(desk.app.saves, [{ user: "alice", token: false, version: 2 }]);
  });

  it('being up gives on-unavailable="allow" no way round a lock or a refused ticket', async () => {
    const desk = await newDesk();
    await desk.space.carol.hold(resource);
    desk.app.claims.bob = { scope: [] };
    for (const [user, state] of Object.entries({ alice: "blocked", bob: "error" })) {
      const tab = await desk.openIn(state, user, { attrs: { "on-unavailable": "allow" } });
      await tab.assertSubmitStopped();
      assert.equal(await tab.autosave(), state);
    }
    assert.deepEqual(desk.app.saves, []);
  });
});

describe("the session policy", { concurrency: true }, () => {
  const attrs = { policy: "session" };

  it("keeps the lock across pages, shows others the step, and ends with the login", async () => {
    const desk = await newDesk();
    desk.app.claims.alice = { sid: "login" };
    const [alice, bob] = await desk.pair({ attrs });
    const backend = desk.space.as("alice", { sid: "login" });
    const held = await alice.held();
    await backend.ok("operations/start", { ...held, steps: 3 });
    const { marker } = await backend.ok("operations/begin-step", { ...held, step: 1 });
    await backend.ok("operations/finish-step", { ...held, marker });
    await bob.says("Alice is at step 2 of 3");
    await alice.close();
    await sleep(5500);

    const next = await desk.openIn("held", "alice", { attrs });
    await backend.ok("operations/cancel", await next.held());
    await bob.is("held");
    assert.deepEqual(await bob.states(), ["blocked", "held"]);
    const other = await desk.openIn("held", "alice", { attrs: { ...attrs, resource: "orders/43" } });
    await backend.ok("end-session", { sid: "login" });
    await other.is(["lost", "error"]);
    await other.assertEditable(false);
  });

  it("warns before its end, and is extended on request", async () => {
    const desk = await newDesk();
    desk.app.claims.alice = { sid: "login" };
    const alice = await desk.openIn("held", "alice", { attrs: { ...attrs, ttl: 15 } });
    await alice.is("expiring");
    await alice.press("keep");
    await alice.is("held");
    assert.deepEqual(await desk.events(), ["lock.acquired"]);
  });
});
