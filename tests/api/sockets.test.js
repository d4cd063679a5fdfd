import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { newSpace, nowSeconds, serve, until } from "./client.js";
import { startServiceAt } from "./clock.js";

const service = await serve();
const resource = "orders/42";
const acquire = { acquire: { fresh: true } };

describe("a page on a socket", { concurrency: true }, () => {
  it("keeps its lock by pings alone while the space sleeps", async (t) => {
    const watched = await startServiceAt(Date.now());
    t.after(() => watched.stop());
    const { alice, bob } = newSpace(watched);
    const page = await alice.page(resource, { ttl_ms: 15_000 });
    const held = await page.hold();
    page.keepPinging(500);
    // workerd puts an object to sleep after 10 idle seconds.
    await sleep(18_000);
    await bob.refused("acquire", { resource }, "locked");
    assert.equal((await alice.ok("verify", held)).fence, held.fence);
    await until(() => watched.wakings() >= 2);
  });

  it("loses its lock one lease after its last ping", async () => {
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource, { ttl_ms: 5000 });
    await page.hold();
    await sleep(1500);
    const sent = Date.now();
    await page.ping();
    await bob.holdWhenFree(resource);
    assert.ok(Date.now() - sent >= 5000);
  });

  it("is pushed a change that wakes the space", async () => {
    const { alice, bob, carol } = newSpace(service);
    const held = await alice.hold(resource, { ttl_ms: 600_000 });
    const [page, list] = [await bob.page(resource), await carol.socket()];
    await page.acquire();
    await list.send({ watch: { resources: [resource], replace: false } });
    page.keepPinging(500);
    await sleep(16_000);
    await alice.ok("release", held);
    await page.untilView((view) => view.lock.mine);
    await until(() => list.rows.at(-1)?.holder?.id === "bob");
  });

  it("is not given back a lapsed lock by a late ping or keep", async () => {
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource, { ttl_ms: 1000 });
    await page.hold();
    await until(async () => (await bob.locks()).length === 0);
    await page.ping();
    assert.equal((await page.act("keep")).lock, "free");
  });

  it("is offered the lock when it expires, with no call to prompt it", async () => {
    const { alice, bob } = newSpace(service);
    await alice.hold(resource, { ttl_ms: 3000 });
    const page = await bob.page(resource);
    await page.acquire();
    await page.untilView((view) => view.lock.mine);
    const { mine } = (await page.act("keep")).lock;
    assert.ok(!mine.offered && mine.expires_in_ms > 15_000);
  });

  it("keeps its lock for the lease from its last ping when the socket closes with no goodbye", async () => {
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource, { ttl_ms: 5000 });
    await page.hold();
    await sleep(1500);
    const sent = Date.now();
    await page.ping();
    page.close();
    await bob.holdWhenFree(resource);
    assert.ok(Date.now() - sent >= 5000);
  });

  it("gets the same grant again when it repeats an acquire on a new socket", async () => {
    const { alice } = newSpace(service);
    const page = await alice.page(resource);
    const held = await page.hold();
    const again = await alice.socket({ ...page.page, seq: page.seq });
    assert.deepEqual(await again.hold(), held);
    await page.until(() => page.ended);
  });

  it("inherits its tab's lock, and the old page's late goodbye is dead", async () => {
    const { alice, bob } = newSpace(service);
    const old = await alice.page(resource);
    const before = await old.hold();
    const waiter = await bob.page(resource);
    waiter.keepPinging(500);
    await waiter.act("wait");
    const after = await (await alice.page(resource, { previous: old.page.id })).hold();
    assert.equal(after.fence, before.fence);
    for (const for_good of [false, true]) {
      await alice.message({ seq: 99, body: { edit: { page: old.page, act: { leave: { for_good } } } } });
    }
    await sleep(5500);
    await alice.refused("verify", before, "lock_lost");
    await alice.ok("verify", after);
    assert.ok(waiter.views.every((view) => view.lock.theirs));
  });

  it("gives a reload 5 s, and a closed tab none", async () => {
    const { alice, bob } = newSpace(service);
    const [closed, reloading] = [await alice.page("a"), await alice.page("b")];
    await Promise.all([closed.hold(), reloading.hold()]);
    await closed.leave({ for_good: true });
    await bob.hold("a");
    const sent = Date.now();
    await reloading.leave({ for_good: false });
    assert.ok((await bob.refused("acquire", { resource: "b" }, "locked")).expires_in_ms <= 5000);
    await bob.holdWhenFree("b");
    assert.ok(Date.now() - sent >= 5000);
  });

  it("cannot use another user's page id, nor see their token", async () => {
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource);
    const held = await page.hold();
    await alice.ok("saved", { ...held, version: 2 });
    for (const same of [{ id: page.page.id }, { previous: page.page.id }]) {
      const other = await bob.page(resource, same);
      for (const act of [acquire, "keep", "hand_over", "release"]) await other.act(act);
      await other.leave({ for_good: true });
      assert.ok(!JSON.stringify(other.views).includes(held.token.slice(0, 16)));
    }
    assert.equal((await page.act("keep")).lock.mine.token, held.token);
  });

  it("only watches with a viewer's ticket", async () => {
    const { alice, as } = newSpace(service);
    const page = await as("guest", { role: "viewer" }).page(resource);
    const view = await page.acquire();
    assert.deepEqual([view.lock, view.may_edit], ["free", false]);
    const held = await alice.hold(resource);
    await page.untilView((view) => view.lock.theirs?.holder.id === "alice");
    assert.equal((await page.act("wait")).refused.code, "forbidden");
    await alice.ok("release", held);
    await page.untilView((view) => view.lock === "free");
  });

  it("shows the holder who looks and who waits", async () => {
    const { alice, bob, as } = newSpace(service);
    const page = await alice.page(resource);
    await page.hold();
    const lookers = await Promise.all(Array.from({ length: 7 }, (_, n) => as(`user${n}`).page(resource)));
    for (const looker of lookers) await looker.act("look");
    await (await bob.page(resource)).act("wait");
    const { looking, waiting } = (await page.untilView((view) => view.lock.mine.waiting.count === 1)).lock
      .mine;
    assert.deepEqual([looking.count, looking.names.length, waiting.names], [7, 5, ["Bob"]]);
    for (const looker of lookers) looker.close();
    await page.untilView((view) => view.lock.mine.looking.count === 0);
  });
});

describe("a socket's rights", { concurrency: true }, () => {
  const brief = (space) => space.as("alice", { exp: nowSeconds() + 5 });

  it("end with its ticket, pings included", async () => {
    const space = newSpace(service);
    const page = await brief(space).page(resource, { ttl_ms: 3000 });
    await page.hold();
    page.keepPinging(500);
    await space.bob.holdWhenFree(resource);
    page.post({ edit: { page: page.page, act: "look" } });
    await page.refusedWith("ticket_expired");
  });

  it("to pushes and offers end with its ticket", async () => {
    const space = newSpace(service);
    const alice = brief(space);
    const held = await space.bob.hold(resource);
    const [list, page] = [await alice.socket(), await alice.page(resource)];
    await Promise.all([list.send("watch_all"), page.acquire()]);
    page.keepPinging(500);
    await until(() => nowSeconds() > alice.claims.exp);
    await space.bob.ok("release", held);
    await space.carol.hold(resource);
    list.post("watch_all");
    await list.refusedWith("ticket_expired");
    assert.doesNotMatch(JSON.stringify([list.rows, page.views]), /carol/);
  });

  it("that have ended are not backdated by a new ticket", async () => {
    const space = newSpace(service);
    const page = await brief(space).page(resource, { ttl_ms: 2000 });
    await page.hold();
    page.keepPinging(500);
    await sleep(8000);
    const again = await space.alice.socket({ ...page.page, seq: page.seq });
    assert.equal((await again.act("keep")).lock, "free");
  });

  it("carry on with a new ticket", async () => {
    const space = newSpace(service);
    const page = await brief(space).page(resource, { ttl_ms: 4000 });
    const held = await page.hold();
    page.keepPinging(500);
    assert.ok((await page.act("look", { ticket: await space.alice.ticket() })).ticket_ms > 60_000);
    await sleep(10_000);
    await space.alice.ok("verify", held);
  });

  it("do not pass to another user's ticket", async () => {
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource);
    const held = await page.hold();
    page.post({ edit: { page: page.page, act: "release" } }, await bob.ticket());
    assert.match(String((await page.until(() => page.ended)).code), /^440[013]$/);
    await alice.ok("verify", held);
  });

  it("do not reach outside the ticket's scope", async () => {
    const { as, admin } = newSpace(service);
    const clerk = as("clerk", { scope: ["invoices/*"] });
    const outside = await clerk.page(resource);
    outside.post({ edit: { page: outside.page, act: "look" } });
    await outside.refusedWith("out_of_scope");
    const inside = await clerk.page("invoices/1");
    inside.post({ edit: { page: { ...inside.page, resource }, act: acquire } });
    assert.match(String((await inside.until(() => inside.ended)).code), /^440[03]$/);
    const { status, body } = await clerk.message({ body: { edit: { page: outside.page, act: acquire } } });
    assert.deepEqual([status, body.refused.code], [403, "out_of_scope"]);
    assert.deepEqual(await admin.locks(), []);
  });
});

describe("a bad frame", { concurrency: true }, () => {
  const edit = (page, act = "release") => JSON.stringify({ seq: 2, body: { edit: { page, act } } });
  const frames = {
    "malformed JSON": ["invalid_request", /./, () => '{"seq": 2,'],
    "an empty frame": ["invalid_request", /./, () => ""],
    "stray bytes": ["invalid_request", /./, () => Buffer.from([0xff, 0, 0xfe])],
    "an unknown act": ["invalid_request", /dance/, (page) => edit(page, "dance")],
    "an unknown field": ["invalid_request", /colour/, (page) => edit({ ...page, colour: "red" })],
    "a wrong type": ["invalid_request", /ttl_ms/, (page) => edit({ ...page, ttl_ms: "long" })],
    "too short a lease": ["invalid_request", /ttl/, (page) => edit({ ...page, ttl_ms: 999 })],
    "too long a lease": ["invalid_request", /ttl/, (page) => edit({ ...page, ttl_ms: 86_400_001 })],
    "an empty name": ["invalid_request", /resource/, (page) => edit({ ...page, resource: "" })],
    "an oversized name": [
      "invalid_request",
      /resource/,
      (page) => edit({ ...page, resource: "x".repeat(513) }),
    ],
    "an oversized page id": ["invalid_request", /page/, (page) => edit({ ...page, id: "x".repeat(65) })],
    "over 128 KiB": ["too_large", /131072|128/, (page) => edit(page).padEnd(128 * 1024 + 1)],
  };
  for (const [what, [code, cause, make]] of Object.entries(frames)) {
    it(`closes the socket, names the cause and leaves the lock: ${what}`, async () => {
      const { alice } = newSpace(service);
      const page = await alice.page(resource);
      const held = await page.hold();
      page.ws.send(make(page.page));
      assert.match((await page.refusedWith(code)).detail, cause);
      await alice.ok("verify", held);
    });
  }

  it("with too long a message is refused, and the socket stays", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    const page = await bob.page(resource);
    assert.match((await page.act({ ask: { message: "x".repeat(501) } })).refused.detail, /500/);
    assert.equal((await page.act("look")).lock.theirs.waiting, 0);
    assert.equal((await alice.ok("renew", held)).asked, undefined);
  });

  it("gets a refusal over HTTP too", async () => {
    const { status, body } = await newSpace(service).alice.message({ body: "dance" });
    assert.deepEqual([status, body.refused.code], [400, "invalid_request"]);
  });

  it("in another protocol is told so, on either transport", async () => {
    const { alice } = newSpace(service);
    const socket = await alice.socket({ protocol: "editlock.v0" });
    assert.deepEqual(await socket.until(() => socket.ended), { code: 4426, reason: "unknown_protocol" });
    assert.equal((await alice.message({ body: "watch_all" }, "editlock.v0")).status, 426);
  });
});

describe("limits on sockets", () => {
  it("300 messages in 10 s, however many pings", async () => {
    const { alice } = newSpace(service);
    const page = await alice.page(resource);
    const held = await page.hold();
    for (let n = 0; n < 400; n++) page.ws.send("ping");
    for (let n = 0; n < 1000; n++) page.post({ edit: { page: page.page, act: "look" } });
    await page.refusedWith("too_many_messages");
    assert.ok(page.views.length >= 300 && page.views.length <= 600, `${page.views.length} were answered`);
    await alice.ok("verify", held);
  });

  it("256 for one user, with room again when one closes", async () => {
    const { alice, bob, admin } = newSpace(service);
    const sockets = [];
    for (let n = 0; n < 256; n++) sockets.push(await alice.socket());
    await sockets[255].send("watch_all");
    await (await alice.socket()).refusedWith("too_many_sockets");
    await (await bob.socket()).send("watch_all");
    await sockets[0].close();
    await until(async () => (await admin.ok("stats")).sockets === 256);
    await (await alice.socket()).send("watch_all");
  });
});
