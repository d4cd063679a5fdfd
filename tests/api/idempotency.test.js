import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { CALLS } from "./calls.js";
import { assertProblem, newSpace, nowSeconds, serve } from "./client.js";

const service = await serve();
const resource = "orders/42";
const key = "8e03978e-40d5-43e8";
const replayed = (answer) => answer.headers.get("idempotent-replayed") === "true";

describe("an Idempotency-Key", { concurrency: true }, () => {
  it("is required by every POST but renew and verify", async () => {
    const { admin } = newSpace(service);
    const held = await admin.hold(resource);
    for (const { path, input } of CALLS.filter(({ kind }) => kind === "keyed")) {
      assertProblem(await admin.call(path, input(held), { key: null }), "idempotency_key_missing");
    }
    await admin.ok("renew", held, { key: null });
    await admin.ok("verify", held, { key: null });
  });

  it("is 1 to 255 bytes", async () => {
    const { alice } = newSpace(service);
    for (const key of ["", '""', "k".repeat(256)]) {
      const { status, body } = await alice.call("acquire", { resource }, { key });
      assert.equal(status, 400);
      assert.match(body.title + body.detail, /Idempotency-Key/);
    }
    await alice.ok("acquire", { resource }, { key: "k".repeat(255) });
  });

  it("replays a grant, quoted or bare, with today's lease", async () => {
    const { alice, admin } = newSpace(service);
    const first = await alice.call("acquire", { resource, ttl_ms: 60_000 }, { key });
    await sleep(300);
    const body = `{ "ttl_ms": 60000, "resource": "${resource}" }\n`;
    const second = await alice.call("acquire", body, { key: `"${key}"` });
    assert.deepEqual([replayed(first), replayed(second), second.status], [false, true, 200]);
    assert.deepEqual([second.body.token, second.body.fence], [first.body.token, first.body.fence]);
    assert.ok(second.body.expires_in_ms <= 59_700);
    assert.equal((await admin.ok("audit")).entries.length, 1);
  });

  it("gives one grant to twenty copies that arrive together", async () => {
    const { alice } = newSpace(service);
    const answers = await Promise.all(
      Array.from({ length: 20 }, () => alice.call("acquire", { resource }, { key })),
    );
    assert.deepEqual([...new Set(answers.map(({ status }) => status))], [200]);
    assert.equal(new Set(answers.map(({ body }) => body.token)).size, 1);
    assert.equal(answers.filter(replayed).length, 19);
  });

  it("replays a start and a step, and logs each once", async () => {
    const { alice } = newSpace(service);
    const held = await alice.hold(resource);
    const twice = async (path, input) => {
      const first = await alice.ok(path, input, { key: path });
      const second = await alice.call(path, input, { key: path });
      assert.ok(replayed(second), path);
      assert.deepEqual({ ...second.body, expires_in_ms: 0 }, { ...first, expires_in_ms: 0 });
      return first;
    };
    const { operation } = await twice("operations/start", held);
    const { marker } = await twice("operations/begin-step", { ...held, step: 1 });
    await twice("operations/finish-step", { ...held, marker });
    await twice("operations/complete", held);
    const { steps } = await alice.ok("operations/log", { operation: operation.id });
    assert.deepEqual(
      steps.map((step) => [step.marker, step.state]),
      [[marker, "done"]],
    );
  });

  it("does not replay a grant that has ended", async () => {
    const { alice, bob } = newSpace(service);
    const request = { resource, ttl_ms: 1000 };
    await alice.ok("acquire", request, { key });
    const held = await bob.holdWhenFree(resource);
    assertProblem(await alice.call("acquire", request, { key }), "lock_lost");
    await bob.ok("release", held);
    assertProblem(await alice.call("acquire", request, { key }), "lock_lost");
    await alice.hold(resource);
    assertProblem(await alice.call("acquire", request, { key }), "lock_lost");
  });

  it("does not replay a start, a step, a takeover or a set whose lock has ended", async () => {
    const { alice, bob, admin } = newSpace(service);
    const held = await alice.hold(resource);
    await bob.hold("taken");
    const calls = [
      [alice, "operations/start", held],
      [alice, "operations/begin-step", { ...held, step: 1 }],
      [alice, "acquire", { resources: ["a", "b"] }],
      [admin, "takeover", { resource: "taken" }],
    ];
    for (const [user, path, input] of calls) await user.ok(path, input, { key: path });
    for (const name of [resource, "b", "taken"])
      await admin.ok("force-unlock", { resource: name, reason: "Stuck" });
    for (const [user, path, input] of calls)
      assert.equal((await user.call(path, input, { key: path })).status, 409);
  });

  it("replays a release, a forced unlock and a forget without doing them again", async () => {
    const { admin, bob } = newSpace(service);
    for (const { path, input } of CALLS.filter(({ path }) =>
      /^(release|force-unlock|forget|saved)$/.test(path),
    )) {
      const request = input(await admin.hold(path));
      await admin.ok(path, request, { key: path });
      const next = await bob.hold(path);
      const again = await admin.call(path, request, { key: path });
      assert.deepEqual([again.status, replayed(again)], [200, true]);
      await bob.ok("renew", next);
    }
  });

  it("is refused with another request or another call", async () => {
    const { alice } = newSpace(service);
    await alice.ok("acquire", { resource }, { key });
    for (const [path, input] of [
      ["acquire", { resource: "orders/43" }],
      ["acquire", { resource, ttl_ms: 5000 }],
      ["forget", { resource }],
    ]) {
      assertProblem(await alice.call(path, input, { key }), "idempotency_key_reused");
    }
    assert.deepEqual(await alice.holders(), { [resource]: "alice" });
  });

  it("belongs to one user", async () => {
    const { alice, bob, as } = newSpace(service);
    await alice.ok("acquire", { resource }, { key });
    assertProblem(await bob.call("acquire", { resource }, { key }), "locked");
    await bob.ok("acquire", { resource: "orders/43" }, { key });
    await as("a").ok("acquire", { resource: "x" }, { key: "bc" });
    assertProblem(await as("ab").call("acquire", { resource: "x" }, { key: "c" }), "locked");
  });

  it("stores no refusal", async () => {
    const { alice, bob } = newSpace(service);
    const held = await alice.hold(resource);
    assertProblem(await bob.call("acquire", { resource }, { key }), "locked");
    await alice.ok("release", held);
    const answer = await bob.call("acquire", { resource }, { key });
    assert.deepEqual([answer.status, replayed(answer)], [200, false]);
  });

  it("is looked up only after the ticket is checked", async () => {
    const { alice, admin, as } = newSpace(service);
    await alice.ok("acquire", { resource }, { key });
    await admin.ok("end-session", { sid: "old" });
    for (const [claims, code] of [
      [{ exp: nowSeconds() - 1 }, "ticket_expired"],
      [{ role: "viewer" }, "forbidden"],
      [{ scope: ["invoices/*"] }, "out_of_scope"],
      [{ sid: "old", iat: nowSeconds() - 60 }, "session_ended"],
    ]) {
      assertProblem(await as("alice", claims).call("acquire", { resource }, { key }), code);
    }
  });
});
