import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertProblem, newSpace, until } from "./client.js";
import { startServiceAt } from "./clock.js";
import { startWizard } from "./wizard.js";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const resource = "orders/42";

/** Returns a space's users, and a function that lets time pass and returns them with new tickets. */
async function start(t) {
  const service = await startServiceAt(Date.now());
  t.after(() => service.stop());
  return [newSpace(service, "acme"), (ms) => service.jump(ms).then(() => newSpace(service, "acme"))];
}

describe("as time passes", { concurrency: true }, () => {
  it("an idempotency key is kept for 24 hours", async (t) => {
    const [{ alice }, after] = await start(t);
    const reuse = ({ alice }) => alice.call("saved", { resource, version: 3 }, { key: "daily" });
    await alice.ok("saved", { resource, version: 2 }, { key: "daily" });
    assertProblem(await reuse(await after(23 * HOUR)), "idempotency_key_reused");
    const later = await after(3 * HOUR);
    await until(async () => (await reuse(later)).status === 200);
  });

  it("an operation waits 5 minutes for its owner", async (t) => {
    const [{ alice }, after] = await start(t);
    await alice.ok("release", (await startWizard(alice, resource)).held);
    const status = async ({ bob }) => (await bob.ok("operations/status", { resource })).status;
    assert.equal(await status(await after(4 * MINUTE)), "in_progress");
    assert.equal(await status(await after(MINUTE)), "idle");
  });

  it("logs go after 30 days, while versions, completion and the fence stay", async (t) => {
    const [{ alice }, after] = await start(t);
    const wizard = await startWizard(alice, resource);
    await wizard.step(1, {}, { version: 9 });
    await wizard.call("complete");
    const kept = async ({ admin }) => [
      (await admin.all("audit", "entries")).length > 0,
      (await admin.call("operations/log", { operation: wizard.id })).status === 200,
    ];
    assert.deepEqual(await kept(await after(29 * DAY)), [true, true]);
    const later = await after(3 * DAY);
    await until(async () => !(await kept(later)).includes(true));

    await later.bob.refused("acquire", { resource, version: 8 }, "stale_version");
    const held = await later.bob.hold(resource);
    assert.ok(held.fence > wizard.held.fence);
    await later.bob.refused("operations/start", held, "operation_completed");
  });
});
