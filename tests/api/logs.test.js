import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { newSpace, serve, until } from "./client.js";
import { startReceiver } from "./receiver.js";
import { startWizard } from "./wizard.js";

const receiver = await startReceiver();

/** Uses every way that a ticket or token travels, well and badly. Returns the log and what must not be in it. */
async function exercise(level) {
  const service = await serve({ ...receiver.env, EDITLOCK_LOG: level });
  const space = newSpace(service, "acme");
  const { alice, bob, admin } = space;
  receiver.listen(space, () => 400);
  const ticket = await alice.ticket();
  const page = await alice.page('line\n"break"');
  const held = await page.hold();
  await page.act("keep", { ticket });
  await alice.message({ body: "watch_all" });
  await alice.ok("verify", held);
  await alice.ok("saved", { ...held, version: 2, release: true });
  await bob.refused("renew", held, "lock_lost");
  await alice.refused("renew", { ...held, resources: held.token }, "invalid_request");
  await alice.refused("locks", { ticket }, "invalid_request");
  await alice.call("locks", {}, { ticket: `${ticket}x` });
  await (await alice.socket({}, `${ticket}x`)).refusedWith("ticket_invalid");
  page.post(ticket);
  await page.refusedWith("invalid_request");
  const wizard = await startWizard(alice, "orders/42");
  await wizard.step(1, { compensate: true });
  await admin.ok("force-unlock", { resource: "orders/42", reason: "Stuck" });
  await wizard.reaches("needs_attention");
  if (level !== "error") await until(() => service.logs.join().includes("operation.needs_attention"));

  const secrets = [...ticket.split(".").slice(1), held.token.slice(16), wizard.held.token.slice(16)];
  secrets.push(service.secret, receiver.env.EDITLOCK_WEBHOOK_SECRET.slice(6));
  for (const secret of secrets) {
    assert.deepEqual(
      service.logs.filter((line) => line.includes(secret)),
      [],
    );
  }
  for (const line of service.logs) assert.equal(JSON.parse(line).constructor, Object);
  return service.logs;
}

describe("the log is lines of JSON, with no ticket, token or secret", { concurrency: true }, () => {
  it("at debug, where it has every call", async () => {
    const lines = await exercise("debug");
    for (const path of ["verify", "saved", "renew", "operations/begin-step"]) {
      assert.ok(lines.join().includes(path), path);
    }
  });

  it("by default, where it has the audit events", async () => {
    const lines = await exercise(undefined);
    const forced = lines.find((line) => line.includes("lock.forced"));
    for (const fact of ["acme", "orders/42", "alice", "admin"]) assert.ok(forced.includes(fact), fact);
    assert.ok(!lines.join().includes("verify"));
  });

  it("at error, where it has neither", async () => {
    assert.doesNotMatch((await exercise("error")).join(), /lock\.acquired|verify/);
  });
});
