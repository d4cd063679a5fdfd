// Runs the built Worker unchanged, and counts from outside it what Cloudflare would bill.
import { acceptTrunk } from "./trunk-worker.js";
import worker, { Space as Product } from "./worker.js";

const counts = { rowsWritten: 0, rowsRead: 0, alarmWrites: 0, requests: 0, messages: 0, alarms: 0, wakes: 0 };

/** A cursor's counts are final only once it has been read, so they are added later. */
const cursors = [];
function settle() {
  for (const { rowsWritten, rowsRead } of cursors.splice(0)) {
    counts.rowsWritten += rowsWritten;
    counts.rowsRead += rowsRead;
  }
}

/** How far the benchmark has moved the Worker's clock, to pass a retention time. */
let aheadMs = 0;
const realNow = Date.now;
Date.now = () => realNow() + aheadMs;

function wrap(object, method, wrapper) {
  const original = object[method].bind(object);
  object[method] = (...args) => wrapper(original, ...args);
}

export class Space {
  constructor(state, env) {
    counts.wakes += 1;
    this.storage = state.storage;
    this.uncounted = this.storage.sql.exec.bind(this.storage.sql);
    wrap(this.storage.sql, "exec", (exec, ...args) => cursors[cursors.push(exec(...args)) - 1]);
    for (const method of ["setAlarm", "deleteAlarm"]) {
      wrap(this.storage, method, (original, ...args) => {
        counts.alarmWrites += 1;
        return original(...args);
      });
    }
    this.product = new Product(state, env);
  }

  async #event(count, handler, args) {
    counts[count] += 1;
    try {
      return await this.product[handler](...args);
    } finally {
      settle();
    }
  }

  fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/bench/pass-time") return this.#passTime(Number(searchParams.get("ms")));
    return this.#event("requests", "fetch", [request]);
  }

  /** Moves the clock on, runs each alarm that falls due, and reports the rows that remain. */
  async #passTime(ms) {
    aheadMs += ms;
    for (let due; (due = await this.storage.getAlarm()) !== null && due <= Date.now() + 60_000;) {
      aheadMs += Math.max(0, due - Date.now());
      await this.storage.deleteAlarm();
      await this.alarm();
    }
    const tables = this.uncounted(
      "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf_*'",
    );
    const sizes = tables
      .toArray()
      .map(({ name }) => this.uncounted(`SELECT count(*) AS n FROM "${name}"`).one().n);
    return Response.json({ rows: sizes.reduce((sum, size) => sum + size, 0) });
  }

  alarm() {
    return this.#event("alarms", "alarm", []);
  }

  webSocketMessage(...args) {
    return this.#event("messages", "webSocketMessage", args);
  }

  webSocketClose(...args) {
    return this.#event("messages", "webSocketClose", args);
  }

  webSocketError(...args) {
    return this.#event("messages", "webSocketError", args);
  }
}

export default {
  fetch(request, env, context) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/bench/counts") return Response.json(counts);
    if (pathname === "/bench/pass-time")
      return env.SPACES.getByName(searchParams.get("space")).fetch(request);
    const fetch = (request) => new worker(context, env).fetch(request);
    return pathname === "/bench/trunk" ? acceptTrunk(fetch) : fetch(request);
  },
};
