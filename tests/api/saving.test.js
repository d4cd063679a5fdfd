import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { newSpace, serve } from "./client.js";

const service = await serve();
const resource = "orders/42";
const versionOf = async (user) => (await user.ok("operations/status", { resource })).version;

describe("versions", { concurrency: true }, () => {
  it("refuse a lower one, naming the newest and who saved it", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource, { version: 17 });
    await alice.ok("verify", { ...held, version: 17 });
    await alice.ok("saved", { ...held, version: 18 });
    const problem = await alice.refused("verify", { ...held, version: 17 }, "stale_version");
    assert.deepEqual([problem.version, problem.saved_by], ["18", { id: "alice", name: "Alice" }]);
    await bob.refused("acquire", { resource, version: 18 }, "locked");

    await alice.ok("release", held);
    assert.equal((await bob.refused("acquire", { resource, version: 17 }, "stale_version")).version, "18");
    assert.deepEqual(await bob.locks(), []);
    await bob.hold(resource, { version: "18" });
  });

  it("are raised by `saved` alone, and never lowered", async () => {
    const { alice, bob } = newSpace(service);
    await alice.ok("saved", { resource, version: 5 });
    const held = await alice.hold(resource, { version: 900 });
    await alice.ok("verify", { ...held, version: 900 });
    await bob.ok("saved", { resource, version: 4 });
    assert.equal(await versionOf(alice), "5");
    await alice.ok("verify", { ...held, version: 5 });
    assert.equal(
      (await alice.refused("verify", { ...held, version: 4 }, "stale_version")).saved_by.id,
      "alice",
    );
  });

  it("compare as numbers, exactly, up to 2^63", async () => {
    const { alice } = newSpace(service);
    const held = await alice.hold(resource);
    for (const version of [1n, 10n, 2n ** 53n + 1n, 2n ** 63n - 1n, 2n ** 63n]) {
      await alice.ok("saved", { resource, version: JSON.rawJSON(String(version)) });
      const problem = await alice.refused(
        "verify",
        { ...held, version: String(version - 1n) },
        "stale_version",
      );
      assert.equal(problem.version, String(version));
      await alice.ok("verify", { ...held, version: String(version) });
    }
  });

  it("count a save whose lock has ended, and leave the new holder's lock alone", async () => {
    const { alice, bob } = newSpace(service);
    const late = await alice.hold(resource, { ttl_ms: 1000 });
    const held = await bob.holdWhenFree(resource);
    await alice.ok("saved", { ...late, version: 2, release: true });
    await bob.refused("verify", { ...held, version: 1 }, "stale_version");
    await bob.ok("verify", { ...held, version: 2 });
  });

  it("free the lock with the save when asked to", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    await alice.ok("verify", { ...held, hold_ms: 60_000 });
    await alice.ok("saved", { ...held, version: 2, release: true });
    await bob.hold(resource, { version: 2 });
  });

  it("a batch job's save refuses the open form, and a fresh one works", async () => {
    const { alice, as } = newSpace(service);
    const held = await alice.hold(resource, { version: 1 });
    await as("nightly").ok("saved", { resource, version: 2 });
    const problem = await alice.refused("verify", { ...held, version: 1 }, "stale_version");
    assert.deepEqual([problem.version, problem.saved_by.id], ["2", "nightly"]);
    await alice.ok("release", held);
    // The job ran again and told nobody.
    await alice.ok("verify", { ...(await alice.hold(resource, { version: 3 })), version: 3 });
  });

  it("a deleted record's waiter is told, and its name can start again", async () => {
    const { alice, bob, carol } = newSpace(service);
    const held = await alice.hold(resource);
    await alice.ok("saved", { ...held, version: 7 });
    const waiter = await bob.page(resource, { basis: { version: "7" } });
    const { epoch } = await waiter.act("wait");
    waiter.page.basis.epoch = epoch;

    await alice.ok("forget", { resource });
    assert.equal((await waiter.untilView((view) => view.epoch > epoch)).lock, "free");
    assert.equal((await waiter.acquire(false)).lock, "free");
    await alice.refused("verify", held, "lock_lost");
    assert.equal(await versionOf(alice), null);

    const fresh = await carol.hold(resource, { version: 1 });
    assert.ok(fresh.fence > held.fence);
    await carol.ok("verify", { ...fresh, version: 1 });
    await carol.ok("saved", { ...fresh, version: 2 });
    assert.equal(await versionOf(alice), "2");
  });
});

describe("a hold", { concurrency: true }, () => {
  const endings = {
    release: ({ alice }, held) => alice.ok("release", held),
    expiry: () => sleep(4100),
    "force-unlock": ({ admin }) => admin.ok("force-unlock", { resource, reason: "Stuck" }),
    "end-session": ({ admin }) => admin.ok("end-session", { sid: "login" }),
    takeover: ({ as }) => as("bob", { takeover: true }).refused("takeover", { resource }, "handover_pending"),
  };

  for (const [ending, end] of Object.entries(endings)) {
    it(`outlasts ${ending}: no more verifies, and no grant until the save is reported`, async () => {
      const space = newSpace(service);
      const { alice, bob, as } = space;
      const ttl_ms = ending === "expiry" ? 4000 : 60_000;
      const held = await as("alice", { sid: "login" }).hold(resource, { ttl_ms });
      await alice.ok("verify", { ...held, hold_ms: 60_000 });
      await end(space, held);

      await alice.refused("verify", held, "lock_lost");
      assert.equal((await bob.call("acquire", { resource, version: 1 })).status, 423);
      await alice.ok("saved", { ...held, version: 2 });
      await bob.refused("acquire", { resource, version: 1 }, "stale_version");
      await bob.hold(resource, { version: 2 });
    });
  }

  for (const [hold_ms, lasts] of [
    [2000, 2000],
    [undefined, 10_000],
  ]) {
    it(`runs out after ${lasts} ms when hold_ms is ${hold_ms} and no save is reported`, async () => {
      const { alice, bob } = newSpace(service);
      const held = await alice.hold(resource);
      const sent = Date.now();
      await alice.ok("verify", { ...held, hold_ms });
      await alice.ok("release", held);
      await bob.holdWhenFree(resource);
      assert.ok(Date.now() - sent >= lasts);
    });
  }

  it("is not ended by somebody else's save, nor cut short by a shorter one", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    await alice.ok("verify", { ...held, hold_ms: 60_000 });
    await alice.ok("verify", { ...held, hold_ms: 0 });
    await alice.ok("release", held);
    await bob.ok("saved", { resource, version: 2 });
    await bob.call("saved", { ...held, version: 3 });
    assert.equal((await bob.call("acquire", { resource })).status, 423);
  });

  it("is not ended by the late report of an earlier save", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    for (const version of [1, 2]) await alice.ok("verify", { ...held, version, hold_ms: 60_000 });
    await alice.ok("release", held);
    await alice.ok("saved", { ...held, version: 2 });
    assert.equal((await bob.call("acquire", { resource })).status, 423);
    await alice.ok("saved", { ...held, version: 3 });
    await bob.hold(resource);
  });

  it("outlasts a reload of its page, and ends with the old token's save", async () => {
    const { alice, bob } = newSpace(service);
    const old = await alice.page(resource);
    const held = await old.hold();
    await alice.ok("verify", { ...held, hold_ms: 60_000 });
    const reloaded = await alice.page(resource, { previous: old.page.id });
    await reloaded.acquire();
    await reloaded.leave({ for_good: true });
    assert.equal((await bob.call("acquire", { resource })).status, 423);
    await alice.ok("saved", { ...held, version: 2 });
    await bob.hold(resource);
  });

  it("is not placed by a refused verify", async () => {
    const { alice, bob } = newSpace(service);
    await alice.ok("saved", { resource, version: 2 });
    const held = await alice.hold(resource);
    await alice.refused("verify", { ...held, version: 1, hold_ms: 60_000 }, "stale_version");
    await bob.refused("verify", { ...held, hold_ms: 60_000 }, "lock_lost");
    await alice.ok("release", held);
    await bob.hold(resource);
  });

  it("keeps a waiting page closed, which then learns of the save instead of getting the lock", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    const waiter = await bob.page(resource, { basis: { version: "1" } });
    await waiter.act("wait");
    await alice.ok("verify", { ...held, hold_ms: 60_000 });
    await alice.ok("release", held);
    await alice.ok("saved", { ...held, version: 2 });
    await waiter.untilView((view) => view.saved?.version === "2");
    assert.ok(waiter.views.every((view) => !view.lock.mine));
  });
});
