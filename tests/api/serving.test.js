import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { describe, it } from "node:test";
import { gunzipSync } from "node:zlib";
import { assertProblem, newSpace, serve } from "./client.js";

const service = await serve();
const resource = "orders/42";
const PUBLIC = new URL("../../dist/public/", import.meta.url);
const origin = "https://app.example";

/** A GET whose body is not decoded. */
async function download(path, headers) {
  const [response] = await once(get(service.url + path, { headers }), "response");
  return {
    status: response.statusCode,
    headers: response.headers,
    body: Buffer.concat(await response.toArray()),
  };
}

const preflight = (user, origin) =>
  fetch(`${user.endpoint}/acquire`, {
    method: "OPTIONS",
    headers: {
      origin,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization,content-type,idempotency-key",
    },
  });

describe("files", { concurrency: true }, () => {
  const hashed = readdirSync(new URL("assets/", PUBLIC)).map((name) => `assets/${name}`);
  const TYPES = { js: /javascript/, json: /json/, wasm: /^application\/wasm$/, css: /css/, html: /html/ };

  it("that a page downloads for the widget are at most 32 KiB gzipped, and a language adds at most 2 KiB", async (t) => {
    const size = async (file) => (await download(`/${file}`, { "accept-encoding": "gzip" })).body.length;
    const widget = hashed.filter((file) => file.startsWith("assets/widget."));
    const languages = widget.filter((file) => /widget\.[a-z]{2}\./.test(file));
    const always = ["editlock.js", ...widget.filter((file) => !languages.includes(file))];
    assert.ok(always.some((file) => file.endsWith(".wasm")));
    const english = (await Promise.all(always.map(size))).reduce((sum, bytes) => sum + bytes);
    const most = english + Math.max(0, ...(await Promise.all(languages.map(size))));
    t.diagnostic(`${english} bytes in English, ${most} at most`);
    // The benchmark holds it to 32,000 bytes. This leaves room for another version of Rust.
    assert.ok(english <= 32 * 1024 && most - english <= 2048, `${english} and ${most} bytes`);
  });

  for (const file of ["editlock.js", "openapi.json", "console/index.html", ...hashed]) {
    it(`${file} is served whole, gzipped on request, and cached as its name allows`, async () => {
      const path = `/${file.replace("/index.html", "")}`;
      const content = readFileSync(new URL(file, PUBLIC));
      const plain = await download(path, { origin });
      assert.ok(plain.body.equals(content));
      assert.match(plain.headers["content-type"], TYPES[file.split(".").at(-1)] ?? /\//);
      assert.ok(["*", origin].includes(plain.headers["access-control-allow-origin"]));
      const caching = hashed.includes(file) ? /^(?=.*immutable).*max-age=\d{8}/ : /no-cache|max-age=0\b/;
      assert.match(plain.headers["cache-control"], caching);

      const packed = await download(path, { "accept-encoding": "gzip, deflate" });
      assert.equal(packed.headers["content-encoding"], "gzip");
      assert.match(packed.headers.vary, /accept-encoding/i);
      assert.ok(gunzipSync(packed.body).equals(content));

      if (hashed.includes(file)) return;
      const { etag } = packed.headers;
      // Proxies weaken tags, and caches send several.
      for (const known of [etag, etag.replace(/^(W\/)?/, "W/"), `"old", ${etag}`]) {
        const again = await download(path, { "accept-encoding": "gzip", "if-none-match": known });
        assert.deepEqual([again.status, again.body.length], [304, 0]);
      }
      assert.equal((await download(path, { "if-none-match": '"old"' })).status, 200);
    });
  }

  it("that do not exist are not found, and that is not cached", async () => {
    for (const path of ["/assets/gone-0123abcd.js", "/constructor", "/__proto__", "/assets/"]) {
      const { status, headers } = await download(path);
      assert.equal(status, 404, path);
      assert.doesNotMatch(headers["cache-control"] ?? "", /immutable/);
    }
  });

  it("answer HEAD, a query string and a trailing slash, as /health does", async () => {
    for (const path of ["/health", "/health/", "/editlock.js?v=2", "/console/"]) {
      for (const method of ["GET", "HEAD"]) {
        assert.equal((await fetch(service.url + path, { method })).status, 200, `${method} ${path}`);
      }
    }
  });
});

describe("by default any origin", () => {
  it("may preflight a call without a ticket", async () => {
    const { ok, headers } = await preflight(newSpace(service).alice, origin);
    assert.ok(ok && ["*", origin].includes(headers.get("access-control-allow-origin")));
    for (const name of [/authorization/i, /content-type/i, /idempotency-key/i]) {
      assert.match(headers.get("access-control-allow-headers"), name);
    }
    assert.equal(headers.get("access-control-allow-credentials"), null);
  });

  it("may see that an answer was replayed", async () => {
    const { alice } = newSpace(service);
    const acquire = () => alice.call("acquire", { resource }, { key: "twice", headers: { origin } });
    await acquire();
    assert.match((await acquire()).headers.get("access-control-expose-headers"), /idempotent-replayed/i);
  });

  it("may read answers and refusals, which no cache keeps", async () => {
    const { alice } = newSpace(service);
    for (const [status, options] of [[200], [423], [400, { key: null }], [401, { ticket: null }]]) {
      const answer = await alice.call("acquire", { resource }, { headers: { origin }, ...options });
      assert.equal(answer.status, status);
      assert.ok(["*", origin].includes(answer.headers.get("access-control-allow-origin")));

      assert.match(answer.headers.get("cache-control"), /no-store/);
    }
  });
});

describe("EDITLOCK_ORIGINS", () => {
  it("admits the listed origins and backends, and no other page", async () => {
    const narrow = await serve({ EDITLOCK_ORIGINS: `${origin}, https://Admin.example:8443/` });
    const { alice } = newSpace(narrow);
    for (const origin of ["https://app.example", "https://admin.example:8443"]) {
      const { status, headers } = await alice.call("acquire", { resource: origin }, { headers: { origin } });
      assert.equal(status, 200);
      assert.ok(["*", origin].includes(headers.get("access-control-allow-origin")));
      assert.ok((await preflight(alice, origin)).ok);
      await (await alice.socket({ ws: { origin } })).send("watch_all");
    }
    await alice.ok("locks", {}, { headers: { origin: narrow.url } });

    for (const origin of ["https://other.example", "http://app.example", "https://app.example.org", "null"]) {
      assertProblem(await alice.call("acquire", { resource }, { headers: { origin } }), "origin_not_allowed");
      await (await alice.socket({ ws: { origin } })).refusedWith("origin_not_allowed");
      const page = { id: "p", resource, ttl_ms: 60_000 };
      const message = { seq: 1, ticket: await alice.ticket(), body: { edit: { page, act: "wait" } } };
      const beacon = await alice.call("page?protocol=editlock.v1.json", message, { headers: { origin } });
      assert.equal(beacon.status, 403);
    }
    await alice.hold(resource);
  });
});
