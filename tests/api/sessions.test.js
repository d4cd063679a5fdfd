import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertLease, newSpace, nowSeconds, serve, until } from "./client.js";

const service = await serve();
const resource = "orders/42";
const policy = "session";

describe("the session policy", { concurrency: true }, () => {
  it("leases for an hour", async () => {
    const alice = newSpace(service).as("alice", { sid: "one" });
    assertLease((await alice.ok("acquire", { resource, policy })).expires_in_ms, 3_600_000);
  });

  it("of several logins, even one user's, exactly one gets the lock", async () => {
    const { as } = newSpace(service);
    const logins = [as("alice", { sid: "one" }), as("alice", { sid: "two" }), as("bob", { sid: "one" })];
    const answers = await Promise.all(logins.map((login) => login.call("acquire", { resource, policy })));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 423, 423]);
    for (const loser of logins.filter((_, n) => answers[n].status === 423)) {
      const page = await loser.page(resource, { policy });
      assert.ok((await page.acquire()).lock.theirs);
    }
  });

  it("lets the same login take the lock up again, which replaces the token", async () => {
    const alice = newSpace(service).as("alice", { sid: "one" });
    const first = await alice.hold(resource, { policy });
    const second = await alice.hold(resource, { policy });
    await alice.refused("verify", first, "lock_lost");
    await alice.ok("renew", second);
    const third = await (await alice.page(resource, { policy })).hold();
    await alice.refused("verify", second, "lock_lost");
    await alice.ok("verify", third);
  });

  it("keeps the lock when its page leaves", async () => {
    const { as, bob } = newSpace(service);
    const page = await as("alice", { sid: "one" }).page(resource, { policy });
    await page.hold();
    await page.leave({ for_good: true });
    await sleep(6000);
    await bob.refused("acquire", { resource }, "locked");
  });

  it("is renewed by a save and by each step", async () => {
    const alice = newSpace(service).as("alice", { sid: "one" });
    const held = await alice.hold(resource, { policy });
    await alice.ok("operations/start", held);
    const renews = async (path, input) => {
      await sleep(500);
      const sent = Date.now();
      const answer = await alice.ok(path, { ...held, ...input });
      const [{ expires_in_ms }] = await alice.locks();
      assert.ok(expires_in_ms >= 3_600_000 - (Date.now() - sent) - 5, path);
      return answer;
    };
    await renews("saved", { version: 2 });
    const { marker } = await renews("operations/begin-step", { step: 1 });
    await renews("operations/finish-step", { marker });
  });

  it("is not renewed by pings", async () => {
    const { as, bob } = newSpace(service);
    const page = await as("alice", { sid: "one" }).page(resource, { policy, ttl_ms: 3000 });
    await page.hold();
    page.keepPinging(500);
    await bob.holdWhenFree(resource);
  });
});

describe("end-session", { concurrency: true }, () => {
  it("frees that login's locks, under either policy, and no others", async () => {
    const { as, admin } = newSpace(service);
    const [one, two] = [as("alice", { sid: "one" }), as("alice", { sid: "two" })];
    await one.hold("a", { policy });
    await one.hold("b");
    await two.hold("c", { policy });
    assert.deepEqual(await one.ok("end-session", { sid: "one" }), { released: 2 });
    assert.deepEqual(await two.holders(), { c: "alice" });
    assert.equal((await admin.ok("audit", { event: "lock.session_ended" })).entries.length, 2);
  });

  it("refuses that login's earlier tickets, and accepts a later one", async () => {
    const { as, admin } = newSpace(service);
    const earlier = [as("alice", { sid: "one" }), as("alice", { sid: "one", iat: undefined })];
    await admin.ok("end-session", { sid: "one" });
    const ended = nowSeconds();
    for (const login of earlier) {
      await login.refused("acquire", { resource }, "session_ended");
      await login.refused("locks", {}, "session_ended");
      const socket = await login.socket();
      socket.post("watch_all");
      await socket.refusedWith("session_ended");
    }
    await until(() => nowSeconds() > ended);
    await as("alice", { sid: "one" }).hold(resource);
  });

  it("tells the login's open page, and hands its lock to a waiter", async () => {
    const { as, bob, admin } = newSpace(service);
    const page = await as("alice", { sid: "one" }).page(resource, { policy });
    await page.hold();
    const waiter = await bob.page(resource);
    await waiter.act("wait");
    await admin.ok("end-session", { sid: "one" });
    await waiter.untilView((view) => view.lock.mine);
    await until(() => page.view.displaced?.cause === "logged_out" || page.refusal?.code === "session_ended");
  });

  it("stops pushes to the login's lists", async () => {
    const { as, bob, admin } = newSpace(service);
    const [ended, living] = [await as("alice", { sid: "one" }).socket(), await bob.socket()];
    for (const list of [ended, living]) await list.send("watch_all");
    await admin.ok("end-session", { sid: "one" });
    await bob.hold(resource);
    await until(() => living.rows.length > 0);
    ended.post("watch_all");
    await ended.refusedWith("session_ended");
    assert.deepEqual(ended.rows, []);
  });

  it("does not offer a lock to the ended login's waiting page", async () => {
    const { as, bob, carol, admin } = newSpace(service);
    const held = await bob.hold(resource);
    const page = await as("alice", { sid: "one" }).page(resource);
    await page.act("wait");
    await admin.ok("end-session", { sid: "one" });
    await bob.ok("release", held);
    await carol.hold(resource);
  });
});
