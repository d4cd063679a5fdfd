import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertLease, newSpace, serve, until } from "./client.js";
import { startWizard } from "./wizard.js";

const service = await serve();
const resource = "orders/42";
const statusOf = (user) => user.ok("operations/status", { resource });

/** Checks that a call is refused and that the operation's log is as it was. */
async function refusedUnchanged(wizard, user, path, input, code) {
  const before = await wizard.log();
  const problem = await user.refused(`operations/${path}`, { ...wizard.held, ...input }, code);
  assert.deepEqual(await wizard.log(), before);
  return problem;
}

describe("an operation", { concurrency: true }, () => {
  it("logs each step twice, completes, and frees the lock", async () => {
    const { alice, bob } = newSpace(service);
    assert.deepEqual(await statusOf(alice), { status: "idle", operation: null, version: null });
    const wizard = await startWizard(alice, resource, { name: "checkout", steps: 2, version: 1 });
    const data = { sku: "茶\0", count: 2, price: 1.5, tags: [null, true] };
    const begun = await wizard.call("begin-step", { step: 1, name: "reserve", version: 1, data });
    assert.deepEqual([begun.fence, begun.operation.open_marker], [wizard.held.fence, begun.marker]);
    assertLease(begun.expires_in_ms, 60_000);
    const [open] = (await wizard.log()).steps;
    assert.deepEqual([open.state, open.name, open.data, open.finished_at], ["begun", "reserve", data, null]);

    const { operation } = await wizard.call("finish-step", {
      marker: begun.marker,
      version: 2,
      data: { id: 9 },
    });
    assert.deepEqual([operation.step, operation.open_marker, operation.owner.id], [2, null, "alice"]);
    await wizard.step(2, { version: 2 }, { version: 3 });
    assert.equal((await wizard.call("complete", { version: 3 })).operation.status, "completed");

    const { steps } = await wizard.log();
    assert.deepEqual(
      steps.map(({ step, state, result }) => [step, state, result]),
      [
        [1, "done", { id: 9 }],
        [2, "done", null],
      ],
    );
    const { status, version } = await statusOf(bob);
    assert.deepEqual([status, version], ["completed", "3"]);
    await bob.hold(resource, { version: 3 });
  });

  it("gives back the application's 64-bit numbers exactly", async () => {
    const { alice } = newSpace(service);
    const wizard = await startWizard(alice, resource);
    await wizard.begin(1, { data: { id: JSON.rawJSON("9007199254740993") } });
    const headers = { authorization: `Bearer ${await alice.ticket()}` };
    const query = new URLSearchParams({ operation: wizard.id });
    const response = await fetch(`${alice.endpoint}/operations/log?${query}`, { headers });
    assert.match(await response.text(), /"id":9007199254740993\b/);
  });

  it("is refused on a completed resource until `reopen`", async () => {
    const { alice, bob } = newSpace(service);
    await alice.refused("operations/reopen", { resource }, "no_operation");
    const first = await startWizard(alice, resource);
    const marker = await first.step(1);
    await first.call("complete");
    const held = await bob.hold(resource);
    await bob.refused("operations/start", held, "operation_completed");
    await refusedUnchanged(first, bob, "begin-step", { ...held, step: 2 }, "operation_completed");
    await refusedUnchanged(first, bob, "cancel", held, "operation_completed");
    await bob.ok("operations/reopen", { resource, reason: "Returned" });
    assert.equal((await statusOf(bob)).status, "idle");
    assert.notEqual((await bob.ok("operations/start", held)).operation.id, first.id);
    assert.notEqual((await bob.ok("operations/begin-step", { ...held, step: 1 })).marker, marker);
  });

  it("repeats a failed step, or an earlier one, under a new marker", async () => {
    const wizard = await startWizard(newSpace(service).alice, resource, { steps: 3 });
    const markers = [await wizard.step(1, {}, { failed: true })];
    assert.equal((await wizard.log()).operation.step, 1);
    for (const step of [1, 2, 1]) markers.push(await wizard.step(step));
    assert.equal(new Set(markers).size, 4);
    assert.deepEqual(
      (await wizard.log()).steps.map(({ state }) => state),
      ["failed", "done", "done", "done"],
    );
  });

  it("shows others the owner's step, and refuses them even once the lock has ended", async () => {
    const { alice, bob, admin } = newSpace(service);
    const wizard = await startWizard(alice, resource, { steps: 3 });
    await wizard.step(1);
    const progress = { status: "in_progress", step: 2, steps: 3 };
    assert.deepEqual((await bob.locks())[0].operation, progress);
    const page = await bob.page(resource);
    assert.deepEqual((await page.acquire()).operation, progress);

    const refusesOthers = async () => {
      for (const [user, path] of [
        [bob, "acquire"],
        [admin, "takeover"],
        [bob, "ask"],
      ]) {
        const { status, body } = await user.call(path, { resource });
        assert.ok([409, 423].includes(status), `${path} answered ${status}`);
        assert.deepEqual(body.progress, progress, path);
      }
    };
    await refusesOthers();
    await alice.ok("release", wizard.held);
    await refusesOthers();
    await page.acquire();
    assert.ok(page.views.every((view) => !view.lock.mine));
  });

  it("is resumed by its owner on another device, at the step where they stopped", async () => {
    const { as, bob } = newSpace(service);
    const [laptop, phone] = [as("alice", { sid: "laptop" }), as("alice", { sid: "phone" })];
    const wizard = await startWizard(laptop, resource, { steps: 2, lock: { policy: "session" } });
    await wizard.step(1);
    await bob.call("acquire", { resource, wait: true });
    await laptop.ok("end-session", { sid: "laptop" });

    const held = await phone.hold(resource, { policy: "session" });
    const { operation } = await statusOf(phone);
    assert.deepEqual([operation.id, operation.step], [wizard.id, 2]);
    await phone.refused("operations/begin-step", { ...wizard.held, step: 2 }, "lock_lost");
    const { marker } = await phone.ok("operations/begin-step", { ...held, step: 2 });
    await phone.ok("operations/finish-step", { ...held, marker });
    await phone.ok("operations/complete", held);
    await bob.hold(resource);
  });

  it("with nothing to undo is over as soon as it is cancelled or abandoned", async () => {
    const { alice, bob } = newSpace(service);
    const cancelled = await startWizard(alice, resource);
    await cancelled.step(1);
    await cancelled.call("cancel", { reason: "Changed my mind" });
    const { status, operation } = await statusOf(bob);
    assert.deepEqual(
      [status, operation.status, operation.reason],
      ["idle", "compensated", "Changed my mind"],
    );

    const abandoned = await startWizard(bob, resource, { resume_ms: 1000 });
    await bob.ok("release", abandoned.held);
    await until(async () => (await statusOf(alice)).status === "idle");
    await alice.hold(resource);
  });

  it("is listed under its status, newest first", async () => {
    const { alice } = newSpace(service);
    const wizards = [];
    for (const name of "abcde") wizards.push(await startWizard(alice, name));
    await wizards[1].step(1);
    await wizards[1].call("complete");
    await wizards[3].call("cancel");
    const listed = async (status) =>
      (await alice.all("operations", "operations", { status, limit: 2 })).map((row) => row.resource).join("");
    const lists = await Promise.all(["in_progress", "completed", "compensated", "compensating"].map(listed));
    assert.deepEqual(lists, ["eca", "b", "d", ""]);
    await alice.refused("operations/log", { operation: "unknown" }, "not_found");
  });
});

describe("a refused call leaves the log unchanged", { concurrency: true }, () => {
  it("when there is no operation, or one already", async () => {
    const { alice } = newSpace(service);
    const held = await alice.hold("other");
    await alice.refused("operations/begin-step", { ...held, step: 1 }, "no_operation");
    for (const path of ["complete", "cancel"])
      await alice.refused(`operations/${path}`, held, "no_operation");
    await refusedUnchanged(await startWizard(alice, resource), alice, "start", {}, "operation_in_progress");
  });

  it("out of turn", async () => {
    const { alice } = newSpace(service);
    const wizard = await startWizard(alice, resource, { steps: 2 });
    const refused = (...call) => refusedUnchanged(wizard, alice, ...call);
    await refused("begin-step", { step: 2 }, "step_out_of_turn");
    await refused("finish-step", { marker: "unknown" }, "step_out_of_turn");
    const marker = await wizard.begin(1);
    await refused("complete", {}, "step_open");
    await refused("finish-step", { marker: "unknown" }, "step_out_of_turn");
    await wizard.call("finish-step", { marker });
    await refused("finish-step", { marker, failed: true }, "step_out_of_turn");
    await refused("complete", {}, "steps_missing");
    await wizard.step(2);
    await refused("begin-step", { step: 3 }, "step_out_of_turn");
  });

  it("from anyone but the holder", async () => {
    const { alice, bob } = newSpace(service);
    const wizard = await startWizard(alice, resource);
    const marker = await wizard.begin(1);
    const calls = { "begin-step": { step: 1 }, "finish-step": { marker }, complete: {}, cancel: {} };
    for (const [path, input] of Object.entries(calls)) {
      await refusedUnchanged(wizard, bob, path, input, "lock_lost");
      await refusedUnchanged(wizard, alice, path, { ...input, token: "0".repeat(48) }, "lock_lost");
    }
    await wizard.call("finish-step", { marker });
    await alice.ok("release", wizard.held);
    await refusedUnchanged(wizard, alice, "begin-step", { step: 2 }, "lock_lost");
    await refusedUnchanged(wizard, alice, "complete", {}, "lock_lost");
  });

  it("on a stale version, saying which is newest and whose", async () => {
    const { alice, bob } = newSpace(service);
    await bob.ok("saved", { resource: "other", version: 2 });
    await alice.refused("operations/start", { ...(await alice.hold("other")), version: 1 }, "stale_version");
    const wizard = await startWizard(alice, resource, { version: 1 });
    await wizard.step(1);
    await bob.ok("saved", { resource, version: 2 });
    for (const [path, input] of Object.entries({ "begin-step": { step: 2 }, complete: {}, cancel: {} })) {
      const problem = await refusedUnchanged(wizard, alice, path, { ...input, version: 1 }, "stale_version");
      assert.deepEqual([problem.version, problem.saved_by.id], ["2", "bob"]);
    }
    await wizard.step(2, { version: 2 });
  });

  it("when a step asks for compensation and no webhook is configured", async () => {
    const { alice } = newSpace(service);
    const wizard = await startWizard(alice, resource);
    const problem = await refusedUnchanged(
      wizard,
      alice,
      "begin-step",
      { step: 1, compensate: true },
      "no_webhook",
    );
    assert.match(problem.detail, /EDITLOCK_WEBHOOK_URL/);
  });

  it("past the limits of data", async () => {
    const { alice } = newSpace(service);
    const wizard = await startWizard(alice, resource);
    const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
    for (const [input, cause] of [
      [{ data: "x".repeat(16_383) }, /data.*16384/],
      [{ data: nested(33) }, /data.*32/],
      [{ name: "n".repeat(256) }, /name.*255/],
      [{ step: 0 }, /step/],
      [{ step: 1001 }, /step.*1000/],
    ]) {
      const problem = await refusedUnchanged(
        wizard,
        alice,
        "begin-step",
        { step: 1, ...input },
        "invalid_request",
      );
      assert.match(problem.detail, cause);
    }
    await wizard.step(1, { data: "x".repeat(16_382) }, { data: nested(32) });
  });
});

describe("a long operation", () => {
  it("stops at 1,000 attempts, and can still be read and completed", async () => {
    const { alice } = newSpace(service);
    const wizard = await startWizard(alice, resource);
    const markers = [];
    for (let step = 1; step <= 1000; step++) markers.push(await wizard.step(step));
    await refusedUnchanged(wizard, alice, "begin-step", { step: 1000 }, "too_many_steps");
    const steps = await alice.all("operations/log", "steps", { operation: wizard.id });
    assert.deepEqual(
      steps.map(({ marker }) => marker),
      markers,
    );
    await wizard.call("complete");
  });
});
