import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { CALLS } from "./calls.js";
import { assertProblem, newSpace, serve } from "./client.js";

const service = await serve();
const resource = "orders/42";
const MIB = 1024 * 1024;
const names = (count, prefix = "r") => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

/** Runs `abuse` beside a held lock, and checks that neither it nor the audit log changed. */
async function leavesUntouched(abuse) {
  const { admin } = newSpace(service);
  const held = await admin.hold(resource);
  await abuse(admin, held);
  assert.equal((await admin.ok("verify", { ...held, version: 0 })).fence, held.fence);
  assert.equal((await admin.ok("audit")).entries.length, 1);
}

describe("every call", { concurrency: true }, () => {
  for (const { kind, path, input } of CALLS) {
    it(`${path} refuses an unknown field and a wrong method`, () =>
      leavesUntouched(async (user, held) => {
        const problem = await user.refused(path, { ...input(held), colour: "red" }, "invalid_request");
        assert.match(problem.detail, /colour/);
        for (const method of [kind === "get" ? "POST" : "GET", "PUT", "DELETE"]) {
          const answer = await user.fetch(path, { method });
          assertProblem(answer, "method_not_allowed");
          assert.match(answer.headers.get("allow"), kind === "get" ? /GET/ : /POST/);
        }
      }));

    if (kind === "get") continue;
    it(`${path} refuses malformed JSON, and names a field of the wrong type`, () =>
      leavesUntouched(async (user, held) => {
        const good = JSON.stringify(input(held));
        const bodies = [good.slice(0, -1), `${good}x`, "null", '"text"', "7", "a=1", "[".repeat(100_000)];
        for (const body of [...bodies, Buffer.from([0x7b, 0xff, 0xfe])]) {
          await user.refused(path, body, "invalid_request");
        }
        for (const field of Object.keys(input(held))) {
          const problem = await user.refused(path, { ...input(held), [field]: { a: 1 } }, "invalid_request");
          assert.match(problem.detail, new RegExp(field));
        }
      }));
  }
});

describe("a value out of range", { concurrency: true }, () => {
  const free = { resource: "free" };
  const note = "字".repeat(501);
  const cases = [
    ["acquire", {}, /resource/],
    ["acquire", { resource: "" }, /resource.*empty/],
    ["acquire", { resource: "x".repeat(513) }, /resource.*512/],
    ["acquire", { resource: "锁".repeat(171) }, /resource.*512/],
    ["acquire", { resource: "\ud800" }, /resource/],
    ["acquire", { resource: "a", resources: ["b"] }, /resources/],
    ["acquire", { resources: [] }, /resources/],
    ["acquire", { resources: ["a", ""] }, /resources.*empty/],
    ["acquire", { resources: names(1001) }, /1,?000/],
    ["acquire", { resources: ["a", "b"], version: 1 }, /version/],
    ["acquire", { resources: ["a", "b"], wait: true }, /wait/],
    ...[0, 999, 86_400_001, -1, 1500.5, "soon", 1e30].map((ttl_ms) => [
      "acquire",
      { ...free, ttl_ms },
      /ttl_ms/,
    ]),
    ...[-1, 1.5, "", "v1", "9223372036854775809", true].map((version) => [
      "saved",
      { resource, version },
      /version/,
    ]),
    ["saved", { resource }, /version/],
    ["acquire", { ...free, policy: "forever" }, /policy/],
    ["acquire", { ...free, policy: "session" }, /sid/],
    ["acquire", { ...free, handover_after_ms: 0 }, /handover_after_ms/],
    ["renew", { resource }, /token/],
    ["release", { token: "t" }, /resource/],
    ["release", { resources: names(1001), token: "t" }, /1,?000/],
    ["verify", { resource, token: "t", hold_ms: 60_001 }, /hold_ms.*60000/],
    ["force-unlock", { resource }, /reason/],
    ["force-unlock", { resource, reason: " " }, /reason/],
    ["force-unlock", { resource, reason: note }, /reason.*500/],
    ["takeover", { resource, reason: note }, /reason.*500/],
    ["ask", { resource, message: note }, /message.*500/],
    ["end-session", { sid: "" }, /sid/],
    ["end-session", { sid: "s".repeat(256) }, /sid.*255/],
    ...[0, 1001, "many"].map((limit) => ["locks", { limit }, /limit/]),
    ["audit", { cursor: "nonsense" }, /cursor/],
    ["audit", { event: "lock.eaten" }, /event/],
    ["operations", {}, /status/],
    ["operations", { status: "in_progress", cursor: "nonsense" }, /cursor/],
    ["operations/status", {}, /resource/],
  ];
  for (const [path, input, cause] of cases) {
    it(`is named: ${path} ${JSON.stringify(input).slice(0, 70)}`, () =>
      leavesUntouched(async (user) => {
        assert.match((await user.refused(path, input, "invalid_request")).detail, cause);
      }));
  }

  it("is accepted at each limit", async () => {
    const { alice, admin } = newSpace(service);
    await alice.hold("a", { ttl_ms: 1000, version: 0 });
    const held = await alice.hold("b", { ttl_ms: 86_400_000 });
    await alice.ok("verify", { ...held, hold_ms: 60_000 });
    await admin.ok("force-unlock", { resource: "b", reason: "🔒".repeat(500) });
    await alice.ok("locks", { limit: 1000 });
    await alice.ok("acquire", JSON.stringify({ resource: "c" }).padEnd(MIB));
  });
});

describe("a request", { concurrency: true }, () => {
  it("over 1 MiB is refused, whether or not it states its length", () =>
    leavesUntouched(async (user, held) => {
      const body = JSON.stringify(held).padEnd(MIB + 1);
      await user.refused("release", body, "too_large");
      const streamed = { method: "POST", body: new Blob([body]).stream(), duplex: "half" };
      assertProblem(await user.fetch("release", streamed), "too_large");
    }));

  it("for an unknown path is not found", () =>
    leavesUntouched(async (user, held) => {
      for (const path of ["unlock", "", "operations/undo", "release/now", "../../../v2/spaces/a/release"]) {
        await user.refused(path, held, "not_found");
      }
    }));

  it("for a space whose name is too long or not UTF-8 is refused", async () => {
    const ticket = await newSpace(service).alice.ticket();
    for (const name of ["s".repeat(256), "%ff"]) {
      const headers = { authorization: `Bearer ${ticket}` };
      const response = await fetch(`${service.url}/v1/spaces/${name}/locks`, { headers });
      assert.ok([400, 403].includes(response.status), `answered ${response.status}`);
      assert.match((await response.json()).detail, /space/);
    }
  });

  it("works as people really write it", async () => {
    const { alice } = newSpace(service);
    await alice.ok("acquire/", { resource: "a" });
    await alice.ok("acquire", { resource: "b", version: " 17\n", ttl_ms: null, policy: null });
    for (const [resource, type] of [
      ["c", "Application/JSON; charset=UTF-8"],
      ["d", "application/x-www-form-urlencoded"],
    ]) {
      await alice.ok("acquire", { resource }, { headers: { "content-type": type } });
    }
    assert.equal((await alice.ok("locks", { prefix: "", cursor: "" })).locks.length, 4);
  });
});

describe("one user", () => {
  it("holds at most 10,000 locks, and gets room back as they end", async () => {
    const { alice, bob, admin } = newSpace(service);
    const take = (resources) => alice.ok("acquire", { resources, ttl_ms: 3_600_000 });
    for (let batch = 0; batch < 9; batch++) await take(names(1000, `${batch}/`));
    const { token } = await take(names(999, "9/"));
    await alice.refused("acquire", { resources: ["x", "y"] }, "too_many_locks");
    await take(["x"]);
    assert.match((await alice.refused("acquire", { resource: "y" }, "too_many_locks")).detail, /10,?000/);
    const page = await alice.page("y");
    assert.equal((await page.acquire()).refused.code, "too_many_locks");
    page.close();
    await bob.hold("y");

    await admin.ok("force-unlock", { resource: "x", reason: "Room" });
    await alice.hold("brief", { ttl_ms: 1000 });
    await alice.holdWhenFree("after the brief one");
    await alice.ok("release", { resources: names(999, "9/"), token });
    await take(names(999, "10/"));
    await alice.refused("acquire", { resource: "z" }, "too_many_locks");
    assert.equal((await admin.locks({ limit: 1000 })).length, 10_001);
  });
});
