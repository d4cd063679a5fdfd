import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { SignJWT, UnsecuredJWT } from "jose";
import { assertProblem, newSpace, nowSeconds, serve } from "./client.js";
import { CALLS, ROLES } from "./calls.js";

const previous = "the secret that is being retired, 旧";
const service = await serve({ EDITLOCK_SECRET_PREVIOUS: previous });
const resource = "orders/42";
const signed = (claims, alg, secret) =>
  new SignJWT(claims).setProtectedHeader({ alg }).sign(Buffer.from(secret));

const BAD = {
  "no ticket": ["ticket_missing", /Bearer/, () => null],
  "text that is no JWT": ["ticket_invalid", /JWT/, () => "hello"],
  "an unsigned ticket": ["ticket_invalid", /HS256|JWT/, (claims) => new UnsecuredJWT(claims).encode()],
  "another secret": ["ticket_invalid", /signature/, (claims) => signed(claims, "HS256", "x".repeat(32))],
  "another algorithm": ["ticket_invalid", /HS256/, (claims) => signed(claims, "HS512", service.secret)],
  "an expired ticket": ["ticket_expired", /expired/, { exp: nowSeconds() - 5 }],
  "no exp": ["ticket_invalid", /exp/, { exp: undefined }],
  "a future nbf": ["ticket_invalid", /nbf/, { nbf: nowSeconds() + 3600 }],
  "no audience": ["ticket_invalid", /aud/, { aud: undefined }],
  "another audience": ["ticket_invalid", /aud/, { aud: "billing" }],
  "no sub": ["ticket_invalid", /sub/, { sub: undefined }],
  "an empty sub": ["ticket_invalid", /sub/, { sub: "" }],
  "an oversized sub": ["ticket_invalid", /sub.*255/, { sub: "u".repeat(256) }],
  "no scope": ["ticket_invalid", /scope/, { scope: undefined }],
  "an unknown role": ["ticket_invalid", /role/, { role: "owner" }],
  "a ticket over 8 KiB": ["ticket_invalid", /8192/, { scope: ["*", "x".repeat(6500)] }],
  "another space": ["wrong_space", /elsewhere/, { space: "elsewhere" }],
};

describe("a bad ticket", { concurrency: true }, () => {
  for (const [what, [code, cause, make]] of Object.entries(BAD)) {
    it(`is refused on every call and socket: ${what}`, async () => {
      const { alice, admin, as } = newSpace(service);
      const held = await alice.hold(resource);
      const claims = as("alice", { role: "admin" }).claims;
      const ticket = await (typeof make === "function"
        ? make(claims)
        : signed({ ...claims, ...make }, "HS256", service.secret));

      for (const { path, input } of CALLS) {
        assert.match(assertProblem(await alice.call(path, input(held), { ticket }), code).detail, cause);
      }
      const socket = await alice.socket({ resource }, ticket);
      await socket.refusedWith(code);
      const overHttp = await alice.message({ ticket, body: "watch_all" });
      assert.equal(overHttp.body.refused.code, code);

      await alice.ok("verify", held);
      assert.equal((await admin.ok("audit")).entries.length, 1);
    });
  }

  it("is not read from the URL", async () => {
    const { alice } = newSpace(service);
    const ticket = await alice.ticket();
    assertProblem(await alice.call("locks", { ticket }, { ticket: null }), "ticket_missing");
  });
});

describe("roles", { concurrency: true }, () => {
  for (const { path, role, input } of CALLS) {
    it(`${path} needs ${role}`, async () => {
      const { alice, as } = newSpace(service);
      const held = await alice.hold(resource);
      for (const lesser of ROLES.slice(0, ROLES.indexOf(role))) {
        await as("alice", { role: lesser, takeover: true }).refused(path, input(held), "forbidden");
      }
      await alice.ok("renew", held);
      const { status } = await as("alice", { role, takeover: true }).call(path, input(held));
      assert.ok([200, 404, 409, 423].includes(status), `answered ${status}`);
    });
  }

  it("the table of calls is the one that the service documents", async () => {
    const { paths } = await (await fetch(`${service.url}/openapi.json`)).json();
    const documented = Object.keys(paths)
      .map((path) => path.match(/^\/v1\/spaces\/\{space\}\/(.+)/)?.[1])
      .filter((path) => path && !["socket", "page"].includes(path));
    assert.deepEqual(documented.sort(), CALLS.map(({ path }) => path).sort());
  });
});

describe("scope", { concurrency: true }, () => {
  for (const { path, input } of CALLS.filter((call) => call.input({}).resource)) {
    it(`binds even an administrator's ${path}`, async () => {
      const { alice, as } = newSpace(service);
      const held = await alice.hold(resource);
      await as("alice", { role: "admin", scope: ["invoices/*"] }).refused(path, input(held), "out_of_scope");
      await alice.ok("renew", held);
    });
  }

  it("is exact names, and prefixes that end in a star", async () => {
    const alice = newSpace(service).as("alice", { scope: ["orders/4", "invoices/*", "a*b", "x_%*"] });
    for (const name of ["orders/4", "invoices/", "invoices/1/lines", "a*b", "x_%1"]) await alice.hold(name);
    for (const name of ["orders/42", "orders/", "Orders/4", "invoices", "axb", "xyz1"]) {
      await alice.refused("acquire", { resource: name }, "out_of_scope");
    }
  });

  it("filters locks, the audit log and operations", async () => {
    const { alice, as } = newSpace(service);
    await alice.ok("operations/start", await alice.hold("orders/1"));
    const { operation } = await alice.ok("operations/start", await alice.hold("payroll/1"));
    const narrow = as("clerk", { role: "admin", scope: ["orders/*"] });
    const names = (rows) => [...new Set(rows.map((row) => row.resource))];
    assert.deepEqual(names(await narrow.locks()), ["orders/1"]);
    assert.deepEqual(names(await narrow.all("audit", "entries")), ["orders/1"]);
    assert.deepEqual(names(await narrow.all("operations", "operations", { status: "in_progress" })), [
      "orders/1",
    ]);
    for (const path of ["operations/log", "operations/retry", "operations/resolve"]) {
      const { status, body } = await narrow.call(path, { operation: operation.id });
      assert.ok([403, 404].includes(status), `${path} answered ${status}`);
      assert.equal(body.operation, undefined);
    }
    assert.deepEqual(await as("nobody", { scope: [] }).locks(), []);
  });

  it("keeps names outside it out of cursors too", async () => {
    const { alice, as } = newSpace(service);
    await alice.ok("acquire", { resources: ["a-secret", "b-secret", "orders/1", "orders/2", "z-secret"] });
    const narrow = as("clerk", { scope: ["orders/*"] });
    let cursor;
    do {
      ({ cursor } = await narrow.ok("locks", { limit: 1, cursor }));
      for (const encoding of ["utf8", "hex", "base64url"]) {
        assert.doesNotMatch(Buffer.from(cursor ?? "", encoding).toString(), /secret/);
      }
    } while (cursor);
  });
});

describe("a good ticket", { concurrency: true }, () => {
  it('treats sub 7 and "7" as one user, and returns a string', async () => {
    const { as, bob } = newSpace(service);
    const held = await as("seven", { sub: 7 }).hold(resource);
    await as("seven", { sub: "7" }).ok("renew", held);
    assert.equal((await bob.refused("acquire", { resource }, "locked")).holder.id, "7");
  });

  it("may be written as JWT libraries write them", async () => {
    const { as } = newSpace(service);
    const forms = [
      { aud: ["billing", "editlock"] },
      { scope: "*" },
      { name: undefined, iat: undefined },
      { name: null, sid: null, takeover: null },
      { name: "李".repeat(200) },
      { exp: nowSeconds() + 600.25, iat: nowSeconds() - 0.5 },
      { iss: "https://app.example", jti: "1", nbf: nowSeconds() + 2 },
    ];
    for (const [n, claims] of forms.entries()) await as("alice", claims).hold(`r${n}`);
  });

  it("may follow `bearer` in any letter case", async () => {
    const { alice } = newSpace(service);
    for (const scheme of ["bearer ", "BEARER ", "Bearer  "]) {
      await alice.ok("locks", {}, { headers: { authorization: scheme + (await alice.ticket()) } });
    }
  });

  it("may name its space in any Unicode", async () => {
    for (const name of ["公司 一", "a/b", "50%", "a+b"]) {
      const { alice, bob } = newSpace(service, name);
      await (await alice.page(resource)).hold();
      await bob.refused("acquire", { resource }, "locked");
    }
  });
});

describe("secrets", () => {
  it("rotate: either is valid, and a lock passes from one to the other", async () => {
    const { alice } = newSpace(service);
    const ticket = await signed(alice.claims, "HS256", previous);
    const { token } = await alice.ok("acquire", { resource }, { ticket });
    await alice.ok("renew", { resource, token });
  });

  it("stop working once retired", async () => {
    const { alice } = newSpace(await serve());
    const ticket = await signed(alice.claims, "HS256", previous);
    assertProblem(await alice.call("acquire", { resource }, { ticket }), "ticket_invalid");
  });
});
