import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertLease, newSpace, serve, until } from "./client.js";

const service = await serve();
const names = (count) => Array.from({ length: count }, (_, n) => `orders/${n}`);

describe("locks", { concurrency: true }, () => {
  it("shows holder, time and line, and never a token", async () => {
    const { alice, bob, as } = newSpace(service);
    const { token } = await alice.hold("a");
    await bob.call("acquire", { resource: "a", wait: true });
    const answer = await as("guest", { role: "viewer" }).ok("locks");
    const [{ resource, holder, queue, locked_at, expires_in_ms }] = answer.locks;
    assert.deepEqual(
      [resource, holder, queue],
      ["a", { id: "alice", name: "Alice" }, [{ id: "bob", name: "Bob" }]],
    );
    assert.equal(new Date(locked_at).toISOString(), locked_at);
    assertLease(expires_in_ms, 60_000);
    assert.equal(answer.cursor, null);
    assert.ok(!JSON.stringify(answer).includes(token.slice(0, 16)));
  });

  it("pages through every lock once, while earlier ones end", async () => {
    const { alice } = newSpace(service);
    const { token } = await alice.ok("acquire", { resources: names(250) });
    const first = await alice.ok("locks");
    const seen = first.locks.map((lock) => lock.resource);
    assert.equal(seen.length, 100);
    await alice.ok("release", { resources: seen, token });
    seen.push(...(await alice.locks({ cursor: first.cursor })).map((lock) => lock.resource));
    assert.deepEqual(seen.sort(), names(250).sort());
  });

  it("searches resources, holders and waiters in any case", async () => {
    const { alice, bob, as } = newSpace(service);
    await alice.hold("Invoices/1");
    await as("u7", { name: "Émile" }).hold("orders/1");
    await bob.call("acquire", { resource: "orders/1", wait: true });
    const found = async (search) => (await alice.locks({ search })).map((lock) => lock.resource);
    for (const search of ["invoices", "ALICE"]) assert.deepEqual(await found(search), ["Invoices/1"]);
    for (const search of ["émile", "U7", "bob"]) assert.deepEqual(await found(search), ["orders/1"]);
    for (const search of ["%", "_", "holder"]) assert.deepEqual(await found(search), []);
  });
});

describe("the audit log", { concurrency: true }, () => {
  it("says who took, lost or broke what, newest first, and can be filtered", async () => {
    const { alice, bob, admin } = newSpace(service);
    await alice.ok("release", await alice.hold("a"));
    await alice.hold("a", { ttl_ms: 1000 });
    const held = await bob.holdWhenFree("a");
    await admin.ok("force-unlock", { resource: "a", reason: "=1+1" });
    await bob.ok("release", await bob.hold("b"));
    await bob.ok("forget", { resource: "b" });

    const read = async (query) =>
      (await admin.all("audit", "entries", query)).map(
        (entry) => `${entry.resource} ${entry.user.id} ${entry.event}`,
      );
    const whole = [
      "b bob lock.forgotten",
      "b bob lock.released",
      "b bob lock.acquired",
      "a bob lock.forced",
      "a bob lock.acquired",
      "a alice lock.expired",
      "a alice lock.acquired",
      "a alice lock.released",
      "a alice lock.acquired",
    ];
    assert.deepEqual(await read({ limit: 3 }), whole);
    assert.deepEqual(await read({ resource: "a", limit: 1 }), whole.slice(3));
    assert.deepEqual(await read({ user: "ALI" }), whole.slice(5));
    assert.deepEqual(await read({ user: "admin" }), [whole[3]]);
    assert.deepEqual(await read({ event: "lock.acquired", resource: "b" }), [whole[2]]);
    assert.ok(!JSON.stringify(await admin.ok("audit")).includes(held.token));
  });

  it("records an expiry that nobody came to see", async () => {
    const { alice, admin } = newSpace(service);
    await alice.hold("a", { ttl_ms: 1000 });
    await until(async () => (await admin.locks()).length === 0);
    await until(async () => (await admin.ok("audit")).entries[0].event === "lock.expired");
  });
});

describe("stats", () => {
  it("count what a space holds", async () => {
    const { alice, bob, admin } = newSpace(service);
    const empty = await admin.ok("stats");
    assert.deepEqual([empty.active_records, empty.sockets, empty.last_seq], [0, 0, 0]);
    await alice.ok("operations/start", await alice.hold("a"));
    await (await bob.page("b")).hold();
    const stats = await admin.ok("stats");
    assert.deepEqual([stats.active_records, stats.sockets, stats.operations_in_progress], [2, 1, 1]);
    assert.equal(stats.last_seq, (await admin.ok("audit")).entries[0].seq);
    assert.ok(stats.storage_bytes > 0 && stats.memory_bytes > 0);
  });
});

describe("a live list", { concurrency: true }, () => {
  const watch = (resources, replace = false) => ({ watch: { resources, replace } });
  const brief = (rows) => rows.map((row) => [row.resource, row.holder?.id]);

  it("gets 500 records in one answer, and writes nothing to the log", async () => {
    const { alice, admin, as } = newSpace(service);
    await alice.ok("acquire", { resources: names(250) });
    const before = await admin.ok("stats");
    const list = await as("guest", { role: "viewer" }).socket();
    const { rows } = await list.send(watch(names(500)));
    assert.deepEqual(rows.rows.map((row) => row.resource).sort(), names(250).sort());
    const after = await admin.ok("stats");
    assert.deepEqual([after.last_seq, after.active_records], [before.last_seq, before.active_records]);
  });

  it("is pushed locks, lines, steps and releases", async () => {
    const { alice, bob, carol } = newSpace(service);
    const list = await carol.socket();
    await list.send(watch(["a"]));
    await list.send(watch(["b"]));
    const pushed = (check) => until(() => list.rows.length > 0 && check(list.rows.at(-1)));
    const held = await alice.hold("a");
    await pushed((row) => row.holder?.id === "alice");
    await bob.call("acquire", { resource: "a", wait: true });
    await pushed((row) => row.waiting === 1);
    await bob.ok("leave-queue", { resource: "a" });
    await alice.ok("operations/start", { ...held, steps: 3 });
    await pushed((row) => row.operation?.steps === 3);
    await alice.ok("operations/cancel", held);
    await pushed((row) => !row.holder && !row.operation);
  });

  it("is pushed an expiry with no call to prompt it", async () => {
    const { alice, bob } = newSpace(service);
    const list = await bob.socket();
    await list.send("watch_all");
    await alice.hold("a", { ttl_ms: 1000 });
    await until(() => list.rows.length === 2);
    assert.deepEqual(brief(list.rows), [
      ["a", "alice"],
      ["a", undefined],
    ]);
  });

  for (const body of ["watch_all", watch(["payroll/1", "payroll/2", "orders/1"])]) {
    it(`shows only what is in scope: ${JSON.stringify(body)}`, async () => {
      const { alice, as } = newSpace(service);
      await alice.hold("payroll/1");
      const list = await as("clerk", { role: "viewer", scope: ["orders/*"] }).socket();
      await list.send(body);
      await alice.hold("payroll/2");
      await alice.hold("orders/1");
      await until(() => list.rows.length > 0);
      assert.deepEqual(brief(list.rows), [["orders/1", "alice"]]);
    });
  }

  it("is answered over HTTP too", async () => {
    const { alice, bob } = newSpace(service);
    await alice.hold("a");
    const { body } = await bob.message({ body: watch(["a", "b"]) });
    assert.deepEqual(brief(body.rows.rows), [["a", "alice"]]);
  });
});
