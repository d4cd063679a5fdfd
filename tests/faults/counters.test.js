import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { it } from "node:test";
import { newSpace, serve, until } from "../api/client.js";
import { sleep } from "../support/wait.js";
import { violations } from "./history.js";

const [CLIENTS, KILLS, TTL_MS, HOLD_MS] = [50, 20, 3000, 4000];
const COUNTERS = Array.from({ length: 10 }, (_, n) => `counters/${n}`);
const now = () => performance.now();

/** Repeats a call whose connection was lost, with the same key. */
async function persist(user, path, input, tally) {
  const key = randomUUID();
  for (const end = now() + 60_000; ; await sleep(50 + Math.random() * 200)) {
    const outcome = await user.call(path, input, { key }).catch((error) => error);
    if (outcome.status && outcome.status !== 503) return outcome;
    if (now() > end) throw new Error(`${path} failed for a minute`, { cause: outcome });
    tally.retries += 1;
  }
}

/** Tries once to raise a counter by the save recipe. */
async function raise({ user, db, turns, tally }, resource) {
  const call = async (path, input, ...expected) => {
    const answer = await persist(user, path, { resource, ...input }, tally);
    assert.ok([200, ...expected].includes(answer.status), `${path}: ${JSON.stringify(answer.body)}`);
    return answer.status === 200 && answer.body;
  };
  const { value, version } = db.prepare("SELECT * FROM counters WHERE id = ?").get(resource);
  const asked = now();
  const grant = await call("acquire", { version, ttl_ms: TTL_MS }, 409, 412, 423);
  if (!grant) return sleep(50 + Math.random() * 150);
  const { token, fence } = grant;
  const turn = { counter: resource, fence, asked, granted: now(), heldUntil: 0 };
  turns.push(turn);

  // Now and then a request stalls past its lease before `verify`, or past its hold after it.
  if (turns.length % 150 === 20) await sleep(TTL_MS + 500);
  const verified = now();
  if (!(await call("verify", { token, version, hold_ms: HOLD_MS }, 409, 412))) {
    tally.refused += 1;
    return call("release", { token }, 409);
  }
  await sleep(turn.fence % 150 === 90 ? HOLD_MS + 1500 : Math.random() * 20);
  turn.heldUntil = Math.min(now(), verified + HOLD_MS - 10);
  const update = db.prepare(
    "UPDATE counters SET value = ?, version = version + 1 WHERE id = ? AND version = ?",
  );
  if (update.run(value + 1, resource, version).changes === 0) {
    tally.conflicts += 1;
    return call("release", { token }, 409);
  }
  turn.wrote = value + 1;
  tally.writes += 1;
  await call("saved", { token, version: version + 1, release: true });
}

it("50 clients raise counters through 20 kill -9s", async (t) => {
  const service = await serve();
  const { as, admin } = newSpace(service);
  const folder = mkdtempSync(join(tmpdir(), "editlock-counters-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const db = new DatabaseSync(join(folder, "counters.db"));
  db.exec("PRAGMA journal_mode = WAL; CREATE TABLE counters (id TEXT PRIMARY KEY, value INT, version INT)");
  for (const id of COUNTERS) db.prepare("INSERT INTO counters VALUES (?, 0, 1)").run(id);

  const turns = [];
  const tally = { writes: 0, retries: 0, refused: 0, conflicts: 0 };
  let running = true;
  const client = async (n) => {
    const world = { user: as(`client${n}`), db, turns, tally };
    for (let round = n; running; round++) await raise(world, COUNTERS[round % COUNTERS.length]);
  };
  const killer = async () => {
    for (let kills = 0; running; kills++) {
      const goal = tally.writes + 30;
      await until(() => !running || tally.writes >= goal, { timeout: 60_000, what: "progress" });
      if (kills === KILLS) return;
      await service.restart();
    }
  };
  const tasks = [killer(), ...Array.from({ length: CLIENTS }, (_, n) => client(n))];
  await Promise.race(tasks).catch(() => {});
  running = false;
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
  t.diagnostic(JSON.stringify({ grants: turns.length, ...tally }));

  const rows = db.prepare("SELECT * FROM counters").all();
  const finals = Object.fromEntries(rows.map(({ id, value }) => [id, value]));
  db.close();

  await t.test("with no two holders, no falling fence and no lost update", async () => {
    assert.deepEqual(violations(turns, finals), []);
    assert.ok(tally.retries >= KILLS && tally.refused > 0, "calls were cut off, and stalled saves refused");
    for (const { id, version } of rows) {
      assert.equal((await admin.ok("operations/status", { resource: id })).version, String(version));
    }
    const logged = await admin.all("audit", "entries", { event: "lock.acquired", limit: 1000 });
    const fences = new Set(logged.map(({ fence }) => fence));
    assert.ok(turns.every(({ fence }) => fences.has(fence)));
  });

  await t.test("and the checker rejects a doctored history", () => {
    const doctored = (change) => {
      const copy = structuredClone(turns);
      const writers = copy.filter((turn) => turn.counter === COUNTERS[0] && turn.wrote);
      change(writers[0], writers.at(-1));
      return violations(copy, finals).join();
    };
    const cases = [
      [/two holders/, (first, last) => (first.heldUntil = last.heldUntil)],
      [/falling fence/, (_, last) => (last.fence = -1)],
      [/repeated fence/, (first, last) => (last.fence = first.fence)],
      [/lost update/, (first, last) => (last.wrote = first.wrote)],
    ];
    for (const [finding, change] of cases) assert.match(doctored(change), finding);
    assert.match(violations(turns, { [COUNTERS[0]]: finals[COUNTERS[0]] - 1 }).join(), /lost update/);
  });
});
