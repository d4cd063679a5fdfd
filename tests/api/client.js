// What the acceptance suites share: a service per file, a space per test, and callers that assert.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after } from "node:test";
import { httpCaller } from "../support/http.js";
import { startService } from "../support/service.js";
import { PageSocket } from "../support/socket.js";
import { sleep } from "../support/wait.js";
import { CALLS, STATUS } from "./calls.js";

export { until } from "../support/wait.js";

const PROTOCOL = "editlock.v1.json";
export const nowSeconds = ({ offsetMs = 0 } = {}) => Math.floor((Date.now() + offsetMs) / 1000);

/** Starts a service that stops with the enclosing file or test. */
export async function serve(env) {
  const service = await startService({ env });
  after(() => service.stop());
  return service;
}

/** Checks that an answer is a problem document with this code, and returns it. */
export function assertProblem({ status, headers, body }, code) {
  assert.deepEqual([status, body.code], [STATUS[code], code], JSON.stringify({ code, status, body }));
  assert.match(headers.get("content-type"), /^application\/problem\+json/);
  assert.deepEqual([body.type, body.status], [`urn:editlock:${code}`, status]);
  assert.ok(body.title && body.detail);
  return body;
}

/** Checks that most of a lease is left, and no more than all of it. */
export function assertLease(left, lease) {
  assert.ok(left <= lease && left > lease / 2, `${left} ms are left of ${lease}`);
}

/** A space that no other test uses. Its users are backends, unless `claims` say otherwise. */
export function newSpace(service, name = randomUUID()) {
  const as = (id, claims) =>
    new User(service, name, {
      aud: "editlock",
      iat: nowSeconds(service),
      exp: nowSeconds(service) + 3600,
      sub: id,
      name: id[0].toUpperCase() + id.slice(1),
      space: name,
      scope: ["*"],
      role: "server",
      ...claims,
    });
  const [alice, bob, carol] = ["alice", "bob", "carol"].map((id) => as(id));
  return { name, as, alice, bob, carol, admin: as("admin", { role: "admin" }) };
}

class User {
  constructor(service, space, claims) {
    Object.assign(this, { service, space, claims });
  }

  get endpoint() {
    return this.service.endpoint(this.space);
  }

  ticket() {
    return (this.signed ??= this.service.ticket(this.claims));
  }

  async call(path, input = {}, { ticket = this.ticket(), ...options } = {}) {
    const caller = httpCaller(this.endpoint, await ticket);
    if (!CALLS.some((call) => call.path === path && call.kind === "get"))
      return caller.post(path, input, options);
    const query = Object.entries(input).filter(([, value]) => value != null);
    return caller.get(path, query, options);
  }

  /** A request that `call` cannot make. */
  async fetch(path, init) {
    const headers = { authorization: `Bearer ${await this.ticket()}`, "idempotency-key": randomUUID() };
    const response = await fetch(`${this.endpoint}/${path}`, { headers, ...init });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  async ok(path, input, options) {
    const { status, body } = await this.call(path, input, options);
    assert.equal(status, 200, `${path} answered ${status} ${JSON.stringify(body)}`);
    return body;
  }

  async refused(path, input, code) {
    return assertProblem(await this.call(path, input), code);
  }

  async hold(resource, more) {
    return held(resource, await this.ok("acquire", { resource, ...more }));
  }

  /** Repeats `acquire` while the resource is locked. */
  async holdWhenFree(resource, more) {
    for (const end = Date.now() + 40_000; ; await sleep(100)) {
      const { status, body } = await this.call("acquire", { resource, ...more });
      if (status === 200) return held(resource, body);
      assert.ok([423, 429].includes(status) && Date.now() < end, JSON.stringify(body));
    }
  }

  /** Every row of a paged call. */
  async all(path, field, query = {}) {
    const rows = [];
    let { cursor } = query;
    do {
      const page = await this.ok(path, { ...query, cursor });
      assert.ok(!page.cursor || page.cursor !== cursor, "the cursor stands still");
      rows.push(...page[field]);
      cursor = page.cursor;
    } while (cursor);
    return rows;
  }

  locks(query) {
    return this.all("locks", "locks", query);
  }

  async holders() {
    return Object.fromEntries((await this.locks()).map((lock) => [lock.resource, lock.holder.id]));
  }

  /** One message of the page protocol, over HTTP. */
  async message(message, protocol = PROTOCOL) {
    const body = { seq: 1, ticket: await this.ticket(), ...message };
    const options = { key: null, headers: { "content-type": "text/plain" } };
    return httpCaller(this.endpoint).post(`page?protocol=${protocol}`, body, options);
  }

  async socket(page, ticket = this.ticket()) {
    const socket = await PageSocket.open(this.endpoint, await ticket, page);
    return Object.defineProperties(socket, Object.getOwnPropertyDescriptors(checks));
  }

  page(resource, page) {
    return this.socket({ resource, ...page });
  }
}

/** The body of `renew`, `release` and `verify`. Its `fence` stays out of JSON. */
function held(resource, { token, fence }) {
  return Object.defineProperty({ resource, token }, "fence", { value: fence });
}

/** What these suites add to a `PageSocket`. */
const checks = {
  get views() {
    return this.frames.flatMap((frame) => frame.view ?? []);
  },
  get rows() {
    return this.frames.flatMap((frame) => frame.rows?.rows ?? []);
  },
  get refusal() {
    return this.frames.find((frame) => frame.refused)?.refused;
  },
  /** Sends a message without waiting for its answer. */
  post(body, ticket) {
    this.ws.send(JSON.stringify({ seq: ++this.seq, ticket, body }), () => {});
  },
  async hold() {
    const view = await this.acquire();
    assert.ok(view.lock.mine, JSON.stringify(view));
    return held(this.page.resource, view.lock.mine);
  },
  /** Says goodbye, which the service acknowledges by closing the socket. */
  async leave(leave) {
    this.post({ edit: { page: this.page, act: { leave } } });
    await this.until(() => this.ended);
  },
  async refusedWith(code) {
    await this.until(() => this.ended);
    assert.deepEqual(this.ended, { code: 4000 + STATUS[code], reason: code });
    assert.deepEqual([this.refusal.code, this.refusal.status], [code, STATUS[code]]);
    return this.refusal;
  },
};
