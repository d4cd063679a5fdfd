import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { newSpace, serve, until } from "../api/client.js";
import { HANG, startReceiver } from "../api/receiver.js";
import { startWizard } from "../api/wizard.js";
import { sleep } from "../support/wait.js";

const receiver = await startReceiver();
const resource = "orders/42";

describe("after kill -9", { concurrency: 3 }, () => {
  it("locks, fences, versions, holds, keys and ended logins are as acknowledged", async () => {
    const service = await serve();
    const { alice, bob, admin, as } = newSpace(service);
    const login = as("carol", { sid: "ended" });
    const grant = await alice.ok("acquire", { resource }, { key: "once" });
    await alice.ok("saved", { resource, token: grant.token, version: "9007199254740993" });
    await admin.ok("end-session", { sid: "ended" });
    const saving = await alice.hold("saving");
    await alice.ok("verify", { ...saving, hold_ms: 60_000 });
    await alice.ok("release", saving);
    const released = await alice.hold("released");
    await alice.ok("release", released);
    const log = await admin.ok("audit");
    await service.restart();

    assert.deepEqual(await admin.ok("audit"), log);
    await bob.refused("acquire", { resource }, "locked");
    const held = { resource, token: grant.token };
    assert.equal((await alice.ok("verify", held)).fence, grant.fence);
    await alice.refused("verify", { ...held, version: "9007199254740992" }, "stale_version");
    assert.equal((await alice.ok("acquire", { resource }, { key: "once" })).token, grant.token);
    await login.refused("locks", {}, "session_ended");
    assert.equal((await bob.call("acquire", { resource: "saving" })).status, 423);
    assert.ok((await bob.hold("released")).fence > released.fence);
  });

  it("a lock that only pings kept alive is still its page's", async () => {
    const service = await serve();
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource, { ttl_ms: 5000 });
    const held = await page.hold();
    page.keepPinging(500);
    await sleep(6000);
    await service.restart();
    await bob.refused("acquire", { resource }, "locked");
    const again = await alice.socket({ ...page.page, seq: page.seq });
    const { token, fence } = (await again.act("keep")).lock.mine;
    assert.deepEqual([token, fence], [held.token, held.fence]);
  });

  it("a page that never returns gets one more lease, however many restarts follow", async () => {
    const service = await serve();
    const { alice, bob } = newSpace(service);
    await (await alice.page(resource, { ttl_ms: 3000 })).hold();
    await service.restart();
    await sleep(3000);
    await bob.refused("acquire", { resource }, "locked");
    await sleep(3100);
    await service.restart();
    await bob.hold(resource);
  });

  it("an expiry that was told is not taken back", async () => {
    const service = await serve();
    const { alice, bob } = newSpace(service);
    const page = await alice.page(resource, { ttl_ms: 1000 });
    const held = await page.hold();
    await until(async () => (await bob.locks()).length === 0);
    await service.restart();
    await alice.refused("verify", held, "lock_lost");
  });

  it("a delivery under way is sent again under its id, with no call to prompt it", async () => {
    const service = await serve({ ...receiver.env, EDITLOCK_WEBHOOK_TIMEOUT_MS: "3000" });
    const space = newSpace(service);
    let restarted = false;
    const deliveries = receiver.listen(space, () => (restarted ? 200 : HANG));
    const wizard = await startWizard(space.alice, resource);
    await wizard.step(1, { compensate: true });
    await wizard.call("cancel");
    await until(() => deliveries.length > 0);
    await service.kill();
    const before = deliveries.length;
    restarted = true;
    await service.restart();
    await until(() => deliveries.length > before, { timeout: 60_000 });
    assert.equal(deliveries.at(-1).id, deliveries[0].id);
    await wizard.reaches("compensated");
  });

  it("an operation whose page never returns is undone, with no call to prompt it", async () => {
    const service = await serve(receiver.env);
    const space = newSpace(service);
    const deliveries = receiver.listen(space);
    const page = await space.alice.page(resource, { ttl_ms: 4000 });
    const held = await page.hold();
    await space.alice.ok("operations/start", { ...held, resume_ms: 1000 });
    await space.alice.ok("operations/begin-step", { ...held, step: 1, compensate: true, hold_ms: 0 });
    await service.restart();
    await until(() => deliveries.length > 0, { timeout: 60_000 });
    await space.bob.holdWhenFree(resource);
  });
});
