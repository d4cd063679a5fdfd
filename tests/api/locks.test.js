import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertLease, newSpace, serve, until } from "./client.js";

const service = await serve();
const resource = "orders/42";

describe("one lock", { concurrency: true }, () => {
  it("is granted to one user and names them to the next", async () => {
    const { alice, bob } = newSpace(service);
    const before = Date.now();
    const grant = await alice.ok("acquire", { resource });
    assert.ok(grant.token.length >= 32);
    assert.ok(Number.isInteger(grant.fence));
    assertLease(grant.expires_in_ms, 60_000);

    const problem = await bob.refused("acquire", { resource }, "locked");
    assert.deepEqual(problem.holder, { id: "alice", name: "Alice" });
    assert.match(problem.locked_at, /^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
    assert.ok(Date.parse(problem.locked_at) >= before - 1000 && Date.parse(problem.locked_at) <= Date.now());
    assertLease(problem.expires_in_ms, 60_000);
    assert.ok(!JSON.stringify(problem).includes(grant.token));
  });

  it("is refused to its own holder's second caller", async () => {
    const { alice } = newSpace(service);
    const held = await alice.hold(resource);
    await alice.refused("acquire", { resource }, "locked");
    await alice.ok("renew", held);
  });

  it("is free after release, with a new token and a higher fence", async () => {
    const { alice, bob } = newSpace(service);
    const first = await alice.hold(resource);
    await alice.ok("release", first);
    for (const path of ["renew", "verify", "release"]) await alice.refused(path, first, "lock_lost");
    const second = await bob.hold(resource);
    assert.notEqual(second.token, first.token);
    assert.ok(second.fence > first.fence);
  });

  it("takes its fence from one counter for the whole space", async () => {
    const { alice } = newSpace(service);
    let last = -1;
    for (const name of ["a", "b", "a", "c", "b"]) {
      const held = await alice.hold(name);
      assert.ok(held.fence > last);
      last = held.fence;
      await alice.ok("forget", { resource: name });
    }
  });

  it("ends when its lease does, and no sooner", async () => {
    const { alice, bob } = newSpace(service);
    const sent = Date.now();
    const held = await alice.hold(resource, { ttl_ms: 2000 });
    await bob.holdWhenFree(resource);
    assert.ok(Date.now() - sent >= 2000);
    await alice.refused("renew", held, "lock_lost");
    await alice.refused("verify", held, "lock_lost");
  });

  it("is not revived by a renewal after its lease, though nobody else came", async () => {
    const { alice } = newSpace(service);
    const held = await alice.hold(resource, { ttl_ms: 1000 });
    await sleep(1100);
    await alice.refused("renew", held, "lock_lost");
    assert.deepEqual(await alice.locks(), []);
  });

  it("outlives its first lease by renewal", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource, { ttl_ms: 4000 });
    for (const end = Date.now() + 6000; Date.now() < end; await sleep(400)) {
      assertLease((await alice.ok("renew", held)).expires_in_ms, 4000);
    }
    await bob.refused("acquire", { resource }, "locked");
  });

  it("answers only to its own token, from its own user, on its own resource", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    const other = await alice.hold("orders/43");
    for (const path of ["renew", "verify", "release"]) {
      await bob.refused(path, held, "lock_lost");
      for (const token of [other.token, held.token.slice(0, 16), `${held.token}0`, ""]) {
        await alice.refused(path, { resource, token }, "lock_lost");
      }
    }
    assert.equal((await alice.ok("verify", held)).fence, held.fence);
  });

  it("is separate from the same name in another space", async () => {
    const [one, two] = [newSpace(service), newSpace(service)];
    const held = await one.alice.hold(resource);
    await two.alice.refused("renew", held, "lock_lost");
    await two.bob.hold(resource);
    await one.alice.ok("renew", held);
  });

  it("a late release leaves the next holder alone", async () => {
    const { alice, bob, carol } = newSpace(service);
    const late = await alice.hold(resource, { ttl_ms: 1000 });
    const held = await bob.holdWhenFree(resource);
    await alice.refused("release", late, "lock_lost");
    await bob.ok("renew", held);
    assert.equal((await carol.refused("acquire", { resource }, "locked")).holder.id, "bob");
  });

  it("is broken by an administrator, whose reason is logged", async () => {
    const { alice, bob, admin } = newSpace(service);
    const held = await alice.hold(resource);
    await admin.ok("force-unlock", { resource, reason: "On holiday" });
    await alice.refused("verify", held, "lock_lost");
    await bob.hold(resource);
    const { entries } = await admin.ok("audit", { event: "lock.forced" });
    assert.deepEqual(
      entries.map(({ user, by, reason, fence }) => [user.id, by.id, reason, fence]),
      [["alice", "admin", "On holiday", held.fence]],
    );
  });
});

describe("a race", () => {
  it("of 200 simultaneous acquires has exactly one winner", async () => {
    const { as, admin } = newSpace(service);
    const users = Array.from({ length: 200 }, (_, n) => as(`user${n}`));
    for (const name of ["a", "b", "c"]) {
      const answers = await Promise.all(users.map((user) => user.call("acquire", { resource: name })));
      const winners = users.filter((_, n) => answers[n].status === 200);
      assert.equal(winners.length, 1);
      const told = answers.filter(
        ({ status, body }) => status === 423 && body.holder.id === winners[0].claims.sub,
      );
      assert.equal(told.length, 199);
      assert.equal((await admin.ok("audit", { resource: name })).entries.length, 1);
    }
  });
});

describe("several resources at once", { concurrency: true }, () => {
  const resources = ["a", "b", "c"];

  it("share one token and one fence", async () => {
    const { alice, bob } = newSpace(service);
    const { token, fence } = await alice.ok("acquire", { resources });
    for (const resource of resources) {
      await bob.refused("acquire", { resource }, "locked");
      assert.equal((await alice.ok("verify", { resource, token, hold_ms: 0 })).fence, fence);
    }
    assertLease((await alice.ok("renew", { resources, token })).expires_in_ms, 60_000);
    await alice.ok("release", { resources, token });
    assert.deepEqual(await bob.locks(), []);
  });

  it("are none granted if one is taken, and the refusal names it", async () => {
    const { alice, bob, admin } = newSpace(service);
    await bob.hold("c");
    const problem = await alice.refused("acquire", { resources }, "locked");
    assert.deepEqual([problem.resource, problem.holder.id], ["c", "bob"]);
    assert.deepEqual(await bob.holders(), { c: "bob" });
    assert.equal((await admin.ok("audit")).entries.length, 1);
  });

  it("are none granted if one is out of scope", async () => {
    const { as, admin } = newSpace(service);
    await as("alice", { scope: ["a", "b"] }).refused("acquire", { resources }, "out_of_scope");
    assert.deepEqual(await admin.locks(), []);
  });

  it("are none renewed or released if one is lost", async () => {
    const { alice, admin } = newSpace(service);
    const { token } = await alice.ok("acquire", { resources });
    await admin.ok("force-unlock", { resource: "c", reason: "Needed" });
    await sleep(500);
    assert.equal((await alice.refused("renew", { resources, token }, "lock_lost")).resource, "c");
    await alice.refused("release", { resources, token }, "lock_lost");
    assert.deepEqual(await admin.holders(), { a: "alice", b: "alice" });
    for (const lock of await admin.locks()) assert.ok(lock.expires_in_ms <= 59_500);
  });

  it("count a repeated name once", async () => {
    const { alice, admin } = newSpace(service);
    const { token } = await alice.ok("acquire", { resources: ["a", "b", "a"] });
    assert.equal((await admin.ok("audit")).entries.length, 2);
    await alice.ok("release", { resources: ["a", "b", "a"], token });
    assert.deepEqual(await admin.locks(), []);
  });

  it("go wholly to one of two callers who name them in opposite orders", async () => {
    const { alice, bob } = newSpace(service);
    const answers = await Promise.all([
      alice.call("acquire", { resources }),
      bob.call("acquire", { resources: resources.toReversed() }),
    ]);
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 423]);
    const winner = answers[0].status === 200 ? "alice" : "bob";
    assert.deepEqual(await alice.holders(), { a: winner, b: winner, c: winner });
  });

  it("expire together", async () => {
    const { alice, bob } = newSpace(service);
    await alice.ok("acquire", { resources, ttl_ms: 1000 });
    await until(async () => (await bob.locks()).length === 0);
    await bob.ok("acquire", { resources });
  });
});

describe("resource names", { concurrency: true }, () => {
  const names = [
    ...[
      "orders/1",
      "Orders/1",
      "orders/1 ",
      " orders/1",
      "orders/1/",
      "orders//1",
      "orders/../1",
      "orders/1\n",
    ],
    ...["\u00e9", "e\u0301", "李雷", "محمد", "🔒", "\u{10ffff}", "\uffff", "\ufeffa", "a", "\u202eabc"],
    ...["\0", "a\0", "a\0b", "a\0c", "%", "_", "%41", "A", "a+b", "a b", "a&b=c#d", "*", "'; --", '"', "\\"],
    ...["1", "01", "1.0", "1e0", "null", "__proto__", "x".repeat(512), "锁".repeat(170)],
  ];

  it("may be any Unicode, and are compared exactly", async () => {
    const { alice, bob, admin } = newSpace(service);
    const grants = [];
    for (const name of names) grants.push(await alice.hold(name));
    assert.deepEqual((await bob.locks()).map((lock) => lock.resource).sort(), names.toSorted());
    for (const held of grants) {
      await bob.refused("acquire", { resource: held.resource }, "locked");
      const { entries } = await admin.ok("audit", { resource: held.resource });
      assert.deepEqual(
        entries.map((entry) => entry.resource),
        [held.resource],
      );
      await alice.ok("release", held);
    }
    assert.deepEqual(await bob.locks(), []);
  });

  it("keep their versions apart", async () => {
    const { alice } = newSpace(service);
    for (const [n, resource] of names.entries()) await alice.ok("saved", { resource, version: n });
    for (const [n, resource] of names.entries()) {
      assert.equal((await alice.ok("operations/status", { resource })).version, String(n));
    }
  });

  it("are matched by a prefix as plain text, a page at a time", async () => {
    const { alice } = newSpace(service);
    await alice.ok("acquire", { resources: names });
    for (const prefix of [
      "",
      "%",
      "_",
      "a",
      "a\0",
      "orders/1",
      "\u{10ffff}",
      "\uffff",
      "x".repeat(100),
      "*",
    ]) {
      const found = (await alice.locks({ prefix, limit: 1 })).map((lock) => lock.resource);
      assert.deepEqual(found.sort(), names.filter((name) => name.startsWith(prefix)).sort());
    }
  });

  it("are the same over a socket as over HTTP", async () => {
    const { alice, bob } = newSpace(service);
    for (const name of names) {
      const page = await alice.page(name);
      const { token } = await page.hold();
      await alice.ok("renew", { resource: name, token });
    }
    assert.equal((await bob.locks()).length, names.length);
  });

  it("may be written as a JSON integer", async () => {
    const { alice, bob } = newSpace(service);
    await alice.hold(42);
    await bob.refused("acquire", { resource: "42" }, "locked");
  });
});
