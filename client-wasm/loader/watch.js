// Shares one connection among all who watch records, and hands each its own rows.
import { ListCore } from "editlock:glue";
import { Host } from "./host.js";
import { problemOf } from "./options.js";
import { inBrowser } from "./wasm.js";

/** @typedef {import("../editlock.js").RecordStatus} RecordStatus */
/** @typedef {(status: RecordStatus) => void} Watcher */
/** @typedef {{watchers: Set<Watcher>, row?: object, told?: string, added?: boolean}} Entry */

/** @type {RecordStatus} */
export const UNSEEN = {
  state: "connecting",
  message: "",
  holder: null,
  waiting: 0,
  operation: null,
  error: null,
};

/** @type {Map<string, List>} */
const lists = new Map();

class List extends Host {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  /** @type {Set<string>} */
  #changed = new Set();
  #watchers = 0;
  /** @type {import("../editlock.js").Problem | undefined} */
  #error;

  /**
   * @param {import("../editlock.js").WatchOptions} options
   * @param {string} key
   */
  constructor(options, key) {
    super(options);
    this.key = key;
    lists.set(key, this);
    this.start(() => (lists.get(key) === this ? new ListCore(this, this.seed) : undefined)).then(() =>
      this.#touchAll(),
    );
  }

  /**
   * @param {string} resource
   * @param {Watcher} watcher
   */
  add(resource, watcher) {
    const entry = this.#entries.get(resource) ?? { watchers: new Set() };
    this.#entries.set(resource, entry);
    entry.watchers.add(watcher);
    entry.told = "";
    this.#watchers++;
    this.#touch(resource);
    return () => {
      if (entry.watchers.delete(watcher)) this.#watchers--;
      this.#touch(resource);
    };
  }

  /** @param {{resource?: string, error?: import("../editlock.js").Problem}} status */
  report(status) {
    const entry = status.resource && this.#entries.get(status.resource);
    if (entry) {
      entry.row = status;
      this.#touch(`${status.resource}`);
    } else if (!status.resource && status.error?.code !== this.#error?.code) {
      this.#error = status.error;
      super.report(status);
      this.#touchAll();
    }
  }

  #touchAll() {
    for (const resource of this.#entries.keys()) this.#touch(resource);
  }

  /** @param {string} resource */
  #touch(resource) {
    if (!this.#changed.size) this.later("flush");
    this.#changed.add(resource);
  }

  flush() {
    if (!this.#watchers) {
      if (lists.get(this.key) === this) lists.delete(this.key);
      return this.stop();
    }
    // Dropping names means sending all the rest again, so it waits until most are unwanted.
    if (this.#entries.size > 2 * this.#watchers) {
      this.call("clear");
      for (const [resource, entry] of this.#entries) {
        entry.added = false;
        if (entry.watchers.size) this.#changed.add(resource);
        else this.#entries.delete(resource);
      }
    }
    const changed = this.#changed;
    this.#changed = new Set();
    for (const resource of changed) {
      const entry = this.#entries.get(resource);
      if (!entry) continue;
      if (!entry.added) this.call("add", resource);
      entry.added = this.running;
      const error = this.#error;
      const status = { ...UNSEEN, ...(error ? { state: "error", message: "unknown", error } : entry.row) };
      if (entry.told === (entry.told = JSON.stringify(status))) continue;
      for (const watcher of [...entry.watchers]) {
        try {
          if (entry.watchers.has(watcher)) watcher(/** @type {RecordStatus} */ (status));
        } catch (cause) {
          reportError(cause);
        }
      }
    }
    this.call("timeout");
  }
}

/**
 * @param {import("../editlock.js").WatchOptions} options
 * @param {Watcher} watcher
 * @returns {() => void} Stops watching.
 */
export function watch(options, watcher) {
  if (!inBrowser) return () => {};
  const detail = problemOf(options);
  if (detail) {
    console.error("editlock:", detail);
    watcher({ ...UNSEEN, state: "error", message: "failed", error: { code: "misconfigured", detail } });
    return () => {};
  }
  const key = JSON.stringify([options.endpoint, options.ticketUrl, options.ticket]);
  const list = lists.get(key) ?? new List(options, key);
  // The newest `getTicket` is the one least likely to be out of date.
  list.options = options;
  return list.add(`${options.resource}`, (status) => watcher(status));
}
