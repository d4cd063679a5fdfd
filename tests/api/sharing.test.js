import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { newSpace, serve, until } from "./client.js";

const service = await serve();
const resource = "orders/42";
const wait = async (user, more) =>
  (await user.refused("acquire", { resource, wait: true, ...more }, "locked")).place;
const line = async (user) => (await user.locks())[0].queue.map(({ id }) => id);
const events = async (admin, event) => (await admin.ok("audit", { event })).entries;

describe("the line", { concurrency: true }, () => {
  it("is first come, first served, and nobody jumps it", async () => {
    const { alice, bob, carol, admin } = newSpace(service);
    const held = await alice.hold(resource);
    assert.deepEqual([await wait(bob), await wait(carol), await wait(bob)], [1, 2, 1]);
    assert.deepEqual(await line(admin), ["bob", "carol"]);

    await alice.ok("release", held);
    for (const jumper of [alice, carol, admin]) await jumper.refused("acquire", { resource }, "locked");
    await admin.refused("acquire", { resources: ["other", resource] }, "locked");
    assert.ok((await (await admin.page(resource)).acquire()).lock.theirs);
    assert.equal(await wait(carol), 1);

    const second = await bob.hold(resource, { wait: true });
    assert.ok(second.fence > held.fence);
    await bob.ok("release", second);
    await carol.hold(resource);
  });

  it("is not joined by a plain acquire, and not needed for a free lock", async () => {
    const { alice, bob } = newSpace(service);
    await alice.hold(resource, { wait: true });
    assert.equal((await bob.refused("acquire", { resource }, "locked")).place, undefined);
    assert.deepEqual(await line(alice), []);
  });

  it("closes up behind one who leaves, even after their turn came", async () => {
    const { alice, bob, carol, admin } = newSpace(service);
    const held = await alice.hold(resource);
    for (const user of [bob, carol, admin]) await wait(user);
    await bob.ok("leave-queue", { resource });
    assert.deepEqual(await line(alice), ["carol", "admin"]);
    await alice.ok("release", held);
    await carol.ok("leave-queue", { resource });
    await admin.hold(resource);
  });

  it("is not held up by one who went silent", async () => {
    const { alice, bob, carol } = newSpace(service);
    const held = await alice.hold(resource);
    await wait(bob);
    await wait(carol);
    await alice.ok("release", held);
    await carol.holdWhenFree(resource, { wait: true });
  });

  it("is not held up by one whose version is stale", async () => {
    const { alice, bob, carol } = newSpace(service);
    const held = await alice.hold(resource);
    await wait(bob, { version: 1 });
    await wait(carol);
    await alice.ok("saved", { ...held, version: 2, release: true });
    await carol.hold(resource);
    await bob.refused("acquire", { resource, version: 1, wait: true }, "stale_version");
  });

  it("mixes pages and HTTP callers in one order, and keeps a reloading page's place", async () => {
    const { alice, bob, carol } = newSpace(service);
    const held = await alice.hold(resource);
    const first = await bob.page(resource);
    assert.equal((await first.act("wait")).lock.theirs.place, 1);
    assert.equal(await wait(carol), 2);
    await first.leave({ for_good: false });

    const reloaded = await bob.page(resource, { previous: first.page.id });
    assert.equal((await reloaded.acquire()).lock.theirs.place, 1);
    await alice.ok("release", held);
    assert.ok((await reloaded.untilView((view) => view.lock.mine)).lock.mine.offered);
    await reloaded.act("release");
    await carol.hold(resource);
  });

  it("holds at most 100", async () => {
    const { alice, bob, as } = newSpace(service);
    await alice.hold(resource);
    const places = await Promise.all(Array.from({ length: 100 }, (_, n) => wait(as(`user${n}`))));
    assert.equal(new Set(places).size, 100);
    await bob.refused("acquire", { resource, wait: true }, "queue_full");
    await bob.refused("ask", { resource }, "queue_full");
    assert.equal((await line(alice)).length, 100);
  });
});

describe("asking", { concurrency: true }, () => {
  it("shows the holder who asks and why, and agreeing hands over", async () => {
    const { alice, bob, carol, admin } = newSpace(service);
    const held = await alice.hold(resource);
    assert.equal((await bob.ok("ask", { resource, message: "Customer on the phone" })).place, 1);
    const { asked } = await alice.ok("renew", held);
    assert.deepEqual([asked.by.id, asked.message], ["bob", "Customer on the phone"]);
    await bob.refused("answer", { ...held, hand_over: true }, "lock_lost");
    await alice.ok("answer", { ...held, hand_over: true });
    await alice.refused("verify", held, "lock_lost");
    await carol.refused("acquire", { resource }, "locked");
    await bob.hold(resource);
    assert.equal((await events(admin, "lock.handed_over"))[0].user.id, "alice");
  });

  it("tells the asker of a refusal, and limits asking again", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    await bob.ok("ask", { resource });
    await alice.ok("answer", { ...held, hand_over: false });
    assert.equal((await alice.ok("renew", held)).asked, undefined);
    assert.equal((await bob.refused("acquire", { resource, wait: true }, "locked")).declined, true);
    const again = await bob.call("ask", { resource });
    assert.equal(again.body.code, "asked_too_soon");
    assert.ok(again.body.retry_after_ms > 0 && again.body.retry_after_ms <= 60_000);
    assert.ok(Number(again.headers.get("retry-after")) > 0);
    await bob.ok("leave-queue", { resource });
    await bob.refused("ask", { resource }, "asked_too_soon");
  });

  it("needs a holder, and an answer needs a request", async () => {
    const { alice, bob, carol } = newSpace(service);
    await bob.refused("ask", { resource }, "not_locked");
    const held = await alice.hold(resource);
    await alice.refused("answer", { ...held, hand_over: true }, "not_asked");
    await bob.ok("ask", { resource });
    await carol.refused("ask", { resource }, "already_asked");
    await bob.ok("leave-queue", { resource });
    await alice.refused("answer", { ...held, hand_over: true }, "not_asked");
    await alice.ok("verify", held);
  });

  it("does not jump the line", async () => {
    const { alice, bob, carol } = newSpace(service);
    const held = await alice.hold(resource);
    await wait(bob);
    assert.equal((await carol.ok("ask", { resource })).place, 2);
    await alice.ok("answer", { ...held, hand_over: true });
    await carol.refused("acquire", { resource }, "locked");
    await bob.hold(resource);
  });

  it("never takes an HTTP caller's lock by silence, unless it allowed that", async () => {
    const { alice, bob } = newSpace(service);
    const kept = await alice.hold("kept");
    const given = await alice.hold(resource, { handover_after_ms: 2000 });
    assert.equal((await bob.ok("ask", { resource: "kept" })).handover_in_ms, null);
    const sent = Date.now();
    assert.ok((await bob.ok("ask", { resource })).handover_in_ms <= 2000);
    await bob.holdWhenFree(resource);
    assert.ok(Date.now() - sent >= 2000);
    await alice.refused("verify", given, "lock_lost");
    await alice.ok("verify", kept);
  });

  it("never hands over while the holder's page is typing", async () => {
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource, { handover_after_ms: 4000 });
    await page.hold();
    const asker = await bob.page(resource);
    asker.keepPinging(500);
    await asker.act({ ask: { message: null } });
    for (const end = Date.now() + 6000; Date.now() < end; await sleep(300)) await page.act("typing");
    assert.ok(page.views.every((view) => view.lock.mine && !view.lock.mine.handover));
    await page.untilView((view) => view.lock.mine?.handover?.why.cause === "unanswered");
    await page.act("hand_over");
    await asker.untilView((view) => view.lock.mine);
  });
});

describe("takeover", { concurrency: true }, () => {
  const boss = ({ as }) => as("boss", { role: "editor", takeover: true });

  it("needs a ticket that allows it", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    assert.match((await bob.refused("takeover", { resource }, "forbidden")).detail, /takeover/);
    const view = await (await bob.page(resource)).act({ take_over: { reason: null } });
    assert.deepEqual([view.may_take_over, view.refused.code], [false, "forbidden"]);
    await alice.ok("verify", held);
  });

  it("takes an HTTP caller's lock at once, and logs who and why", async () => {
    const space = newSpace(service);
    const held = await space.alice.hold(resource);
    assert.ok((await boss(space).ok("takeover", { resource, reason: "Urgent" })).fence > held.fence);
    await space.alice.refused("verify", held, "lock_lost");
    const [{ user, by, reason }] = await events(space.admin, "lock.taken_over");
    assert.deepEqual([user.id, by.id, reason], ["alice", "boss", "Urgent"]);
  });

  it("gives a live page its chance to save", async () => {
    const space = newSpace(service);
    const { alice, bob } = space;
    const page = await alice.page(resource);
    const held = await page.hold();
    await boss(space).refused("takeover", { resource, reason: "Urgent" }, "handover_pending");
    const { why } = (await page.untilView((view) => view.lock.mine?.handover)).lock.mine.handover;
    assert.deepEqual([why.cause, why.by.id, why.reason], ["taken_over", "boss", "Urgent"]);
    await alice.ok("verify", held);
    await alice.ok("saved", { ...held, version: 2 });
    assert.deepEqual((await page.act("hand_over")).displaced, why);
    await bob.refused("acquire", { resource }, "locked");
    await boss(space).ok("takeover", { resource, version: 2, reason: "Urgent" });
  });

  it("waits only so long for a page that does not answer", async () => {
    const space = newSpace(service);
    const page = await space.alice.page(resource);
    const held = await page.hold();
    const sent = Date.now();
    const refusals = new Set();
    await until(
      async () => {
        const { status, body } = await boss(space).call("takeover", { resource });
        if (status !== 200) refusals.add(body.code);
        return status === 200;
      },
      { every: 200 },
    );
    assert.deepEqual([...refusals], ["handover_pending"]);
    assert.ok(Date.now() - sent >= 5000);
    await page.untilView((view) => view.displaced?.by.id === "boss");
    await space.alice.refused("verify", held, "lock_lost");
  });

  it("is not undone by the save that it prompts", async () => {
    const space = newSpace(service);
    const page = await space.alice.page(resource);
    const held = await page.hold();
    const taker = await boss(space).page(resource, { basis: { version: "1" } });
    await taker.act({ take_over: { reason: null } });
    await space.alice.ok("saved", { ...held, version: 2 });
    await taker.untilView((view) => view.saved);
    assert.equal((await page.act("hand_over")).displaced?.by.id, "boss");
    await boss(space).hold(resource, { version: 2 });
  });

  it("displaces nobody for a stale form", async () => {
    const space = newSpace(service);
    const held = await space.alice.hold(resource);
    await space.alice.ok("saved", { ...held, version: 2 });
    await boss(space).refused("takeover", { resource, version: 1 }, "stale_version");
    await space.alice.ok("verify", held);
  });
});
