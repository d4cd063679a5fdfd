import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { newSpace, serve, until } from "./client.js";
import { HANG, startReceiver } from "./receiver.js";
import { startWizard } from "./wizard.js";

const receiver = await startReceiver();
const service = await serve({
  ...receiver.env,
  EDITLOCK_WEBHOOK_EVENTS: "lock.*, operation.completed",
  EDITLOCK_WEBHOOK_BACKOFF_MS: "100",
  // Longer than any wait below, so that only true independence passes.
  EDITLOCK_WEBHOOK_TIMEOUT_MS: "60000",
});
const resource = "orders/42";
const types = (deliveries) => deliveries.map(({ type }) => type);
const drained = ({ admin }) => until(async () => (await admin.ok("stats")).deliveries_pending === 0);

describe("subscribed events", { concurrency: true }, () => {
  it("are sent, and no others, with what the audit log says", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space);
    const wizard = await startWizard(space.alice, resource);
    await wizard.step(1);
    await wizard.call("complete");
    await drained(space);
    assert.deepEqual(types(deliveries).sort(), ["lock.acquired", "lock.released", "operation.completed"]);
    const { entries } = await space.admin.ok("audit");
    for (const { type, timestamp, data } of deliveries) {
      const entry = entries.find(({ event }) => event === type);
      assert.deepEqual([timestamp, data], [entry.at, { space: space.name, ...entry }]);
    }
  });

  it("have ids that no other space shares", async () => {
    const spaces = [newSpace(service), newSpace(service)];
    const inboxes = spaces.map((space) => receiver.listen(space));
    for (const { alice } of spaces) await alice.hold(resource);
    await Promise.all(spaces.map(drained));
    assert.equal(new Set(inboxes.flat().map(({ id }) => id)).size, 2);
  });

  it("include an expiry that nobody came to see", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space);
    await space.alice.hold(resource, { ttl_ms: 1000 });
    await until(() => deliveries.length === 2);
    assert.deepEqual(types(deliveries), ["lock.acquired", "lock.expired"]);
  });

  it("tell of nothing that was refused or replayed", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space);
    for (let copy = 0; copy < 2; copy++) await space.alice.ok("acquire", { resource }, { key: "once" });
    await space.bob.refused("acquire", { resources: ["free", resource] }, "locked");
    await drained(space);
    assert.deepEqual(types(deliveries), ["lock.acquired"]);
  });

  it("keep their order for one resource through retries", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space, () => (deliveries.length % 2 ? 503 : 200));
    for (let round = 0; round < 3; round++) await space.alice.ok("release", await space.alice.hold(resource));
    await drained(space);
    const logged = (await space.admin.ok("audit")).entries.map(({ seq }) => seq).reverse();
    assert.deepEqual(
      deliveries.map(({ data }) => data.seq),
      logged.flatMap((seq) => [seq, seq]),
    );
  });

  it("that failed for good hold up no later one, and can be sent again", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space, () => (deliveries.length === 1 ? 400 : 200));
    await space.alice.ok("release", await space.alice.hold(resource));
    await drained(space);
    assert.equal((await space.admin.ok("stats")).events_failed, 1);
    assert.deepEqual(await space.admin.ok("retry-events"), { events: 1 });
    await drained(space);
    assert.deepEqual(types(deliveries), ["lock.acquired", "lock.released", "lock.acquired"]);
    assert.equal(deliveries[2].id, deliveries[0].id);
    assert.equal((await space.admin.ok("stats")).events_failed, 0);
  });
});

describe("a receiver that hangs on one resource", () => {
  it("or on twenty, still delays no other resource", async () => {
    const space = newSpace(service);
    const deliveries = receiver.listen(space, ({ data }) => (data.resource === resource ? 200 : HANG));
    await space.alice.ok("acquire", { resources: Array.from({ length: 20 }, (_, n) => `stuck/${n}`) });
    await until(() => deliveries.length > 0);
    const wizard = await startWizard(space.alice, resource);
    await wizard.step(1, { compensate: true });
    await wizard.call("cancel");
    await until(() => types(deliveries).includes("step.compensate"));
  });

  it("delays no lock call, no expiry and no other resource's compensation", async () => {
    const space = newSpace(service);
    const { alice, bob } = space;
    const deliveries = receiver.listen(space, ({ data }) => (data.resource === "stuck" ? HANG : 200));
    const held = await alice.hold("stuck");
    await until(() => deliveries.length === 1);
    await alice.ok("release", held);
    await bob.hold("stuck");

    await alice.hold("brief", { ttl_ms: 1000 });
    const wizard = await startWizard(alice, resource);
    await wizard.step(1, { compensate: true });
    await wizard.call("cancel");
    await until(() => ["step.compensate", "lock.expired"].every((type) => types(deliveries).includes(type)));
    await wizard.reaches("compensated");
    assert.equal(deliveries.filter(({ data }) => data.resource === "stuck").length, 1);
  });
});
