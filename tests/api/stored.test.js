import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, it } from "node:test";
import { assertProblem, newSpace, until } from "./client.js";
import { startServiceAt } from "./clock.js";
import { startReceiver } from "./receiver.js";

const read = (name) => readFileSync(new URL(`stored/${name}`, import.meta.url), "utf8");
const stored = JSON.parse(read("version-1.json"));
const { operation } = stored;
const receiver = await startReceiver();
const resource = "orders/1";

/** Opens the stored space `laterMs` after it was stored, whatever today's date. */
async function open(t, laterMs) {
  const folder = mkdtempSync(join(tmpdir(), "editlock-stored-"));
  const file = join(folder, stored.file);
  mkdirSync(dirname(file));
  const db = new DatabaseSync(file);
  db.exec(read("version-1.sql"));
  db.close();
  const service = await startServiceAt(stored.storedAt, { ...receiver.env, EDITLOCK_DATA: folder });
  t.after(() => service.stop().then(() => rmSync(folder, { recursive: true })));
  // This also fires the alarm, which workerd keeps outside the dump.
  await service.jump(laterMs);
  return newSpace(service, "acme");
}

describe("a stored space of version 1", () => {
  it("has its locks, line, versions, keys, logins, operations and log", async (t) => {
    const { alice, bob, admin, as } = await open(t, 0);
    const [first] = await bob.locks({ prefix: resource });
    assert.deepEqual([first.holder.id, ...first.queue.map(({ id }) => id)], ["alice", "bob", "carol"]);
    assert.deepEqual(await admin.all("audit", "entries"), stored.audit);

    const held = { resource, token: stored.token };
    assert.equal((await alice.ok("verify", { ...held, hold_ms: 0 })).fence, stored.fence);
    const stale = await alice.refused("verify", { ...held, version: 1 }, "stale_version");
    assert.deepEqual([stale.version, stale.saved_by.id], ["9007199254740993", "bob"]);
    assert.equal(
      (await alice.ok("acquire", { resource, ttl_ms: 3_600_000 }, { key: "first" })).token,
      stored.token,
    );
    assertProblem(
      await alice.call("acquire", { resource: "other" }, { key: "first" }),
      "idempotency_key_reused",
    );
    await as("alice", { sid: "ended", iat: stored.storedAt / 1000 }).refused("locks", {}, "session_ended");
    assert.equal((await bob.ok("operations/status", { resource: "orders/3" })).status, "completed");

    const begun = await as("lei", { sid: "login" }).ok("operations/begin-step", {
      ...operation.held,
      step: 2,
    });
    assert.deepEqual([begun.operation.id, begun.operation.owner.name], [operation.id, "李雷"]);
    await alice.ok("release", held);
    assert.ok((await bob.hold(resource)).fence > operation.fence);
  });

  it("opened a week later, has let its locks go and undoes its operation", async (t) => {
    const deliveries = receiver.listen({ name: "acme" });
    const { bob } = await open(t, 7 * 86_400_000);
    await bob.refused("acquire", { resource, version: 1 }, "stale_version");
    assert.ok((await bob.hold(resource)).fence > operation.fence);
    await until(() => deliveries.length > 0);
    const { marker, data } = deliveries[0].data.step;
    assert.deepEqual([marker, data], [operation.marker, { sku: "tea" }]);
    await bob.holdWhenFree(operation.held.resource);
  });
});
