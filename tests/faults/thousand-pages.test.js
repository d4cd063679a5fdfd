import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../api/client.js";
import { startDesks } from "../browser/desk.js";

// Chromium allows one profile 255 sockets to a host.
const [PROFILES, EACH] = [5, 200];
const PATIENT = { timeout: 150_000, every: 500 };
const { service, newDesk } = await startDesks();

/** Runs in a tab: one `EditLock` for each ticket, and how long each waits between losing a socket and calling again. */
async function openLocks(script, endpoint, tickets) {
  window.waits = new Map();
  window.left = [];
  const closedAt = new Map();
  window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
      super(url, protocols);
      const resource = new URL(url).searchParams.get("resource");
      if (closedAt.has(resource) && !window.waits.has(resource)) {
        window.waits.set(resource, performance.now() - closedAt.get(resource));
      }
      this.addEventListener("close", () => window.armed && closedAt.set(resource, performance.now()));
    }
  };
  const { EditLock } = await import(script);
  window.locks = new Map();
  // In small batches, because Chromium slows a tab that has many handshakes pending.
  for (const batch of Map.groupBy(tickets, (_, n) => Math.floor(n / 5)).values()) {
    const opened = batch.map(([resource, ticket]) => {
      const lock = new EditLock({ endpoint, resource, ticket, ttl: 180 });
      window.locks.set(resource, lock);
      lock.addEventListener(
        "editlock:state",
        () => window.armed && window.left.push(`${resource} ${lock.state}`),
      );
      return lock.acquire();
    });
    await Promise.all(opened);
  }
}

it("1,000 pages resume with their fences after kill -9, spread out", async (t) => {
  const desk = await newDesk();
  const { admin, as } = desk.space;
  const userOf = (resource) => as(`user of ${resource}`);
  const tabs = await Promise.all(
    Array.from({ length: PROFILES }, async (_, profile) => {
      const tab = await desk.open(`profile${profile}`, { html: () => "" });
      const resources = Array.from({ length: EACH }, (_, n) => `orders/${profile * EACH + n}`);
      const tickets = await Promise.all(resources.map(async (name) => [name, await userOf(name).ticket()]));
      await tab.page.evaluate(openLocks, desk.script, desk.endpoint, tickets);
      return tab;
    }),
  );
  const gather = async (read) => (await Promise.all(tabs.map((tab) => tab.page.evaluate(read)))).flat();
  const tokens = () => gather(() => [...window.locks].map(([resource, { token }]) => ({ resource, token })));
  const connected = async () => (await admin.ok("stats")).sockets === PROFILES * EACH;
  await until(async () => (await connected()) && (await tokens()).every(({ token }) => token), PATIENT);
  const before = await tokens();
  const log = await admin.all("audit", "entries", { limit: 1000 });
  assert.equal(log.length, 1000);

  await gather(() => (window.armed = true));
  await service.restart();
  const restarted = performance.now();
  await until(connected, PATIENT);
  t.diagnostic(`all were back after ${Math.round(performance.now() - restarted)} ms`);

  assert.deepEqual(await tokens(), before);
  const fences = new Map(log.map(({ resource, fence }) => [resource, fence]));
  for (const held of before) {
    assert.equal((await userOf(held.resource).ok("verify", held)).fence, fences.get(held.resource));
  }
  assert.deepEqual(await admin.all("audit", "entries", { limit: 1000 }), log);
  assert.deepEqual(await gather(() => window.left), [], "no page left `held`");

  const waits = await gather(() => [...window.waits.values()]);
  assert.equal(waits.length, 1000);
  const busiest = Math.max(
    ...waits.map((from) => waits.filter((wait) => wait >= from && wait < from + 100).length),
  );
  t.diagnostic(
    `first attempts came within ${Math.round(Math.max(...waits))} ms, at most ${busiest} in 100 ms`,
  );
  assert.ok(busiest <= 333, `${busiest} pages chose the same 100 ms`);
});
