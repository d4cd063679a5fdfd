import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

describe("no update is lost", { concurrency: 3 }, () => {
  it("a blocked page is stale, not editable, once the holder has saved", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair();
    await alice.save("Alice's note");
    await bob.is("stale");
    await bob.says("Alice");
    assert.deepEqual(await bob.states(), ["blocked", "stale"]);
    await bob.press("reload");
    await bob.is("held");
    assert.equal(await bob.note(), "Alice's note");
  });

  it("a page adopts the versions that it saves", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    for (const text of "abc") {
      await alice.type(text);
      assert.equal(await alice.autosave(), "saved");
    }
    // An application's own fetch, which the element hears of only from the service.
    await alice.element((lock) => window.saveByFetch(lock));
    await until(async () => (await alice.posted()).editlock_version === "5");
    assert.deepEqual(await alice.states(), ["held"]);
    await alice.save("d");
    assert.equal(desk.app.row().version, 6);
  });

  it("a laptop that slept through another's save is refused, and keeps its text", async () => {
    const desk = await newDesk();
    const via = await desk.proxy();
    const [alice, bob] = await desk.pair({ via, attrs: { ttl: 8 } });
    await alice.type("Alice's note");
    const held = await alice.held();
    const laptop = await alice.page.createCDPSession();
    await laptop.send("Debugger.enable");
    via.blackHole();
    await laptop.send("Debugger.pause");
    await bob.is("held");
    await bob.save("Bob's note");
    await laptop.send("Debugger.disable");
    await alice.submit();
    via.cut();
    via.restore();

    await alice.is("stale");
    await alice.says("Bob");
    assert.equal(await alice.note(), "Alice's note");
    assert.deepEqual(desk.app.row(), { note: "Bob's note", version: 2 });
    await desk.space.alice.refused("verify", held, "lock_lost");
  });

  it("a save under way lands before the taker's form could open", async () => {
    const desk = await newDesk();
    desk.app.claims.bob = { takeover: true };
    const [alice, bob] = await desk.pair();
    const write = desk.gate("write");
    await alice.type("Alice's note");
    const saving = alice.autosave();
    await until(() => write.reached);
    await bob.request("take-over", "Urgent");
    await until(async () => (await desk.events()).includes("lock.taken_over"));
    await bob.assertEditable(false);
    write.open();
    assert.equal(await saving, "saved");
    await bob.is("stale");
    assert.deepEqual([desk.app.row().note, await bob.states()], ["Alice's note", ["blocked", "stale"]]);
  });

  it("a save that comes just too late is refused, and its text kept", async () => {
    const desk = await newDesk();
    desk.app.claims.bob = { takeover: true };
    const [alice, bob] = await desk.pair();
    const verify = desk.gate("verify");
    await alice.type("Alice's note");
    const saving = alice.autosave();
    await until(() => verify.reached);
    await bob.request("take-over", "Urgent");
    await bob.is("held");
    verify.open();
    assert.equal(await saving, "lock_lost");
    await bob.save("Bob's note");
    assert.deepEqual(
      [desk.app.row(), await alice.note()],
      [{ note: "Bob's note", version: 2 }, "Alice's note"],
    );
  });

  it("a page rendered before a save, and connecting after it, is stale", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    const ticket = desk.gate("ticket");
    const bob = await desk.open("bob");
    await until(() => ticket.reached);
    await bob.type("Bob's note");
    await bob.assertSubmitStopped();
    await alice.save("Alice's note");
    ticket.open();
    await bob.is("stale");
    await bob.assertEditable(false);
    assert.equal(await bob.autosave(), "stale");
    assert.deepEqual([await bob.note(), await bob.states()], ["Bob's note", ["stale"]]);
    assert.deepEqual(desk.app.saves, [{ user: "alice", token: true, version: 2 }]);
  });

  it("a batch job's silent change refuses the open form, and a fresh page works", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    desk.app.db.exec("UPDATE orders SET note = '', version = 7");
    await alice.save("too late");
    assert.deepEqual([desk.app.saves[0].refused, await alice.note()], ["conflict", "too late"]);
    await alice.page.goto(alice.page.url());
    await alice.is("held");
    await alice.save("fresh");
    assert.deepEqual(desk.app.row(), { note: "fresh", version: 8 });
  });

  it("a batch job's reported change makes the open form stale, and frees the lock", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await alice.type("typed");
    await desk.space.as("nightly").ok("saved", { resource, version: 2 });
    await alice.is("stale");
    await alice.says("Nightly");
    assert.equal(await alice.note(), "typed");
    await desk.space.bob.holdWhenFree(resource, { version: 2 });
  });

  it("a deleted record's waiter is told, and its name can be used again", async () => {
    const desk = await newDesk();
    desk.app.db.exec("UPDATE orders SET version = 7");
    await desk.space.alice.ok("saved", { resource, version: 7 });
    const [alice, bob] = await desk.pair();
    await bob.press("wait");
    await desk.space.alice.ok("forget", { resource });
    for (const tab of [alice, bob]) {
      await tab.is("stale");
      await tab.says(/deleted/i);
    }
    desk.app.db.exec("UPDATE orders SET version = 1");
    await (await desk.openIn("held", "carol")).save("a new order");
    assert.deepEqual(
      [desk.app.row(), await bob.states()],
      [{ note: "a new order", version: 2 }, ["blocked", "stale"]],
    );
  });
});
