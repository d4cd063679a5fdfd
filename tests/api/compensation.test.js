import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { describe, it } from "node:test";
import { Webhook } from "standardwebhooks";
import { newWebhookSecret } from "../support/service.js";
import { newSpace, serve, until } from "./client.js";
import { HANG, startReceiver } from "./receiver.js";
import { startWizard } from "./wizard.js";

const receiver = await startReceiver();
const service = await serve({
  ...receiver.env,
  EDITLOCK_WEBHOOK_ATTEMPTS: "3",
  EDITLOCK_WEBHOOK_BACKOFF_MS: "200",
  EDITLOCK_WEBHOOK_TIMEOUT_MS: "4000",
});
const resource = "orders/42";
const compensate = true;
const markersOf = (deliveries) => deliveries.map(({ data }) => data.step.marker);

/** Cancels an operation of `steps` steps that all ask for compensation. */
async function cancelled(space, steps = 1) {
  const wizard = await startWizard(space.alice, resource);
  wizard.markers = [];
  for (let step = 1; step <= steps; step++) wizard.markers.push(await wizard.step(step, { compensate }));
  await wizard.call("cancel");
  return wizard;
}

/** An application's stock, kept by the marker recipe. */
function stockroom() {
  const db = new DatabaseSync(":memory:");
  db.exec(
    "CREATE TABLE markers (marker TEXT PRIMARY KEY, state TEXT); CREATE TABLE stock AS SELECT 10 AS count",
  );
  const changed = (sql, ...values) => db.prepare(sql).run(...values).changes > 0;
  return {
    count: () => db.prepare("SELECT count FROM stock").get().count,
    reserve: (marker) =>
      changed("INSERT OR IGNORE INTO markers VALUES (?, 'done')", marker) &&
      changed("UPDATE stock SET count = count - 1"),
    undo(marker) {
      changed("INSERT OR IGNORE INTO markers VALUES (?, 'undone')", marker);
      if (changed("UPDATE markers SET state = 'undone' WHERE marker = ? AND state = 'done'", marker)) {
        changed("UPDATE stock SET count = count + 1");
      }
    },
  };
}

describe("compensation", { concurrency: true }, () => {
  it("undoes the steps that asked, last first, each after the one before is answered", async () => {
    const space = newSpace(service);
    const gate = Promise.withResolvers();
    const deliveries = receiver.listen(space, () => gate.promise);
    const wizard = await startWizard(space.alice, resource);
    const first = await wizard.step(1, { compensate, data: { sku: "茶" } }, { data: { reservation: 9 } });
    await wizard.step(2);
    const failed = await wizard.step(3, { compensate }, { failed: true });
    const last = await wizard.step(3, { compensate });
    assert.equal((await wizard.call("cancel")).operation.status, "compensating");

    await until(() => deliveries.length > 0);
    for (const user of [space.alice, space.bob]) {
      assert.equal((await user.call("acquire", { resource })).body.progress.status, "compensating");
    }
    assert.deepEqual([...new Set(markersOf(deliveries))], [last]);
    gate.resolve(200);

    const { steps } = await wizard.reaches("compensated");
    assert.deepEqual([...new Set(markersOf(deliveries))], [last, failed, first]);
    assert.deepEqual(
      steps.map(({ state }) => state),
      ["compensated", "done", "compensated", "compensated"],
    );
    const { type, data, id } = deliveries.at(-1);
    assert.deepEqual([type, data.resource, data.operation], ["step.compensate", resource, wizard.id]);
    assert.deepEqual([data.step.data, data.step.result], [{ sku: "茶" }, { reservation: 9 }]);
    assert.deepEqual([steps[0].delivery.id, steps[0].delivery.state], [id, "delivered"]);
    await space.bob.hold(resource);
  });

  it("is signed so that the standardwebhooks library accepts it", async () => {
    const space = newSpace(service, "茶 room");
    const deliveries = receiver.listen(space);
    const wizard = await cancelled(space);
    await wizard.reaches("compensated");
    const [{ raw, headers }] = deliveries;
    const library = new Webhook(receiver.env.EDITLOCK_WEBHOOK_SECRET);
    assert.equal(library.verify(raw, headers).type, "step.compensate");
    assert.throws(() => library.verify(`${raw} `, headers), /signature/);
    assert.throws(() => new Webhook(newWebhookSecret()).verify(raw, headers), /signature/);
    assert.match(headers["content-type"], /^application\/json/);
    assert.ok(!raw.includes(wizard.held.token));
  });

  it("follows an owner's walking away, with no call to prompt it", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space);
    const wizard = await startWizard(space.alice, resource, {
      steps: 3,
      resume_ms: 2000,
      lock: { ttl_ms: 4000 },
    });
    const marker = await wizard.begin(1, { compensate });
    const sent = Date.now();
    await wizard.call("finish-step", { marker });
    await until(() => deliveries.length > 0);
    assert.ok(deliveries[0].at - sent >= 6000, "the lease and the wait for the owner come first");
    assert.deepEqual(markersOf(deliveries), [marker]);
    await space.bob.holdWhenFree(resource);
    assert.equal((await space.bob.ok("operations/status", { resource })).status, "idle");
  });

  for (const [path, input] of Object.entries({ "force-unlock": { reason: "Stuck" }, forget: {} })) {
    it(`follows ${path}, and then a waiting page gets the record`, async () => {
      const space = newSpace(service);
      const deliveries = receiver.listen(space);
      const wizard = await startWizard(space.alice, resource);
      const marker = await wizard.step(1, { compensate });
      await space.admin.ok(path, { resource, ...input });
      const page = await space.bob.page(resource);
      page.keepPinging(500);
      await page.acquire();
      await page.untilView((view) => view.lock.mine);
      assert.deepEqual(markersOf(deliveries), [marker]);
    });
  }

  it("never follows a completed operation", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space);
    const done = await startWizard(space.alice, resource);
    await done.step(1, { compensate });
    await done.call("complete");
    await space.alice.ok("operations/reopen", { resource });
    const later = await cancelled(space);
    await later.reaches("compensated");
    assert.deepEqual(markersOf(deliveries), later.markers);
  });

  it("undoes a step that committed and was never marked done, once", async () => {
    const space = newSpace(service);
    const stock = stockroom();
    const deliveries = receiver.listen(space, ({ data }) => {
      stock.undo(data.step.marker);
      return deliveries.length === 1 ? "reset" : 200;
    });
    const wizard = await startWizard(space.alice, resource, { resume_ms: 1000, lock: { ttl_ms: 4000 } });
    const marker = await wizard.begin(1, { compensate, hold_ms: 1000 });
    assert.ok(stock.reserve(marker));
    await wizard.reaches("compensated");
    assert.deepEqual(markersOf(deliveries), [marker, marker]);
    assert.equal(stock.count(), 10);
  });

  it("overtakes a stalled step, which then aborts", async () => {
    const space = newSpace(service);
    const stock = stockroom();
    receiver.listen(space, ({ data }) => stock.undo(data.step.marker));
    const wizard = await startWizard(space.alice, resource);
    const marker = await wizard.begin(1, { compensate, hold_ms: 1000 });
    await wizard.call("cancel");
    const log = await wizard.reaches("compensated");

    assert.equal(stock.reserve(marker), false);
    assert.equal((await space.alice.call("operations/finish-step", { ...wizard.held, marker })).status, 409);
    assert.deepEqual([stock.count(), await wizard.log()], [10, log]);
    await space.bob.holdWhenFree(resource);
  });
});

describe("a failed delivery", { concurrency: true }, () => {
  for (const failure of [408, 425, 429, 500, 502, 503, "reset", HANG]) {
    it(`is retried with the same id and body after ${failure === HANG ? "a timeout" : failure}`, async () => {
      const space = newSpace(service);
      const deliveries = receiver.listen(space, () => (deliveries.length < 3 ? failure : 200));
      const [{ delivery }] = (await (await cancelled(space)).reaches("compensated")).steps;
      assert.deepEqual([delivery.attempts, deliveries.length], [3, 3]);
      for (const { id, raw } of deliveries) assert.deepEqual([id, raw], [delivery.id, deliveries[0].raw]);
      const [first, second, third] = deliveries.map(({ at }) => at);
      assert.ok(second - first >= 100 && third - second >= 200, "each wait is at least half its backoff");
    });
  }

  for (const [status, attempts] of [
    ...[301, 302, 307, 308, 400, 401, 404, 410].map((n) => [n, 1]),
    [500, 3],
  ]) {
    it(`needs attention after ${attempts} of ${status}, and earlier steps wait`, async () => {
      const space = newSpace(service);
      const deliveries = receiver.listen(space, () => status);
      const wizard = await cancelled(space, 2);
      const { delivery } = (await wizard.reaches("needs_attention")).steps[1];
      assert.deepEqual([delivery.state, delivery.attempts], ["failed", attempts]);
      assert.match(delivery.last_error, new RegExp(status));
      assert.deepEqual(markersOf(deliveries), Array(attempts).fill(wizard.markers[1]));
      assert.deepEqual(receiver.strays, []);
      assert.equal((await space.bob.call("acquire", { resource })).body.progress.status, "needs_attention");
      assert.equal((await space.admin.ok("stats")).operations_needing_attention, 1);
    });
  }

  it("is sent again, under its id, when an administrator retries", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space, () => (deliveries.length === 1 ? 400 : 200));
    const wizard = await cancelled(space, 2);
    await wizard.reaches("needs_attention");
    await space.admin.ok("operations/retry", { operation: wizard.id });
    await wizard.reaches("compensated");
    const [first, second] = wizard.markers;
    assert.deepEqual(markersOf(deliveries), [second, second, first]);
    assert.equal(deliveries[1].id, deliveries[0].id);
    assert.notEqual(deliveries[2].id, deliveries[0].id);
    await space.admin.refused("operations/retry", { operation: wizard.id }, "no_operation");
    await space.bob.hold(resource);
  });

  it("is given up when an administrator resolves the operation", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space, () => 400);
    const wizard = await cancelled(space, 2);
    await wizard.reaches("needs_attention");
    const resolved = await space.admin.ok("operations/resolve", { operation: wizard.id, reason: "Refunded" });
    assert.equal(resolved.operation.status, "compensated");
    const [entry] = (await space.admin.ok("audit", { event: "operation.resolved" })).entries;
    assert.deepEqual([entry.by.id, entry.reason, entry.operation], ["admin", "Refunded", wizard.id]);

    const next = await startWizard(space.bob, resource);
    await space.admin.refused("operations/resolve", { operation: next.id }, "no_operation");
    await space.admin.refused("operations/resolve", { operation: wizard.id }, "no_operation");
    assert.deepEqual([deliveries.length, (await space.admin.ok("stats")).deliveries_pending], [1, 0]);
  });
});
