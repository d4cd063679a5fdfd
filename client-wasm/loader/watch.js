// Shares one connection among all who watch records, and hands each its own rows.
import { Core, covers } from "editlock:glue";
import { Host } from "./host.js";
import { problemOf } from "./options.js";
import { inBrowser } from "./wasm.js";

/** @typedef {import("../editlock.js").RecordStatus} RecordStatus */
/** @typedef {import("../editlock.js").WatchOptions} WatchOptions */
/** @typedef {{options: WatchOptions, tell: (status: RecordStatus) => void, leave?: () => void}} Watcher */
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

const OUT_OF_SCOPE = { code: "out_of_scope", detail: "The ticket's `scope` does not cover this record." };

/** @type {Map<string, List>} */
const lists = new Map();

class List extends Host {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  /** @type {Set<string>} */
  #changed = new Set();
  /** @type {Set<Watcher>} */
  #watchers = new Set();
  /** @type {import("../editlock.js").Problem | undefined} */
  #error;

  /**
   * @param {WatchOptions} options
   * @param {string} key
   */
  constructor(options, key) {
    super(options);
    this.key = key;
    lists.set(key, this);
    this.start(() => (lists.get(key) === this ? new Core(this) : undefined)).then(() => this.#touchAll());
  }

  async fetchTicket() {
    // The oldest watcher's, so that the scope changes as seldom as it can.
    const [oldest] = this.#watchers;
    this.options = oldest?.options ?? this.options;
    await super.fetchTicket();
    this.#touchAll();
  }

  /** @param {Watcher} watcher */
  add(watcher) {
    const resource = `${watcher.options.resource}`;
    const entry = this.#entries.get(resource) ?? { watchers: new Set() };
    this.#entries.set(resource, entry);
    entry.watchers.add(watcher);
    entry.told = "";
    this.#watchers.add(watcher);
    this.#touch(resource);
    watcher.leave = () => {
      entry.watchers.delete(watcher);
      this.#watchers.delete(watcher);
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

  /**
   * Moves a watcher whose own callback may give a ticket that does cover its record.
   * @param {Watcher} watcher
   */
  #passOn(watcher) {
    if (watcher.options.getTicket === this.options.getTicket) return;
    watcher.leave?.();
    join(watcher, `${this.key}+`);
  }

  flush() {
    if (!this.#watchers.size) {
      if (lists.get(this.key) === this) lists.delete(this.key);
      return this.stop();
    }
    // Dropping names means sending all the rest again, so it waits until most are unwanted.
    if (this.#entries.size > 2 * this.#watchers.size) {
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
      const outside = this.covered?.every((part) => !covers(`${part}`, resource));
      if (outside) {
        entry.row = undefined;
        for (const watcher of entry.watchers) this.#passOn(watcher);
      }
      const error = this.#error ?? (outside && OUT_OF_SCOPE);
      const status = { ...UNSEEN, ...(error ? { state: "error", message: "unknown", error } : entry.row) };
      if (entry.told === (entry.told = JSON.stringify(status))) continue;
      for (const watcher of [...entry.watchers]) {
        try {
          if (entry.watchers.has(watcher)) watcher.tell(/** @type {RecordStatus} */ (status));
        } catch (cause) {
          reportError(cause);
        }
      }
    }
    this.call("timeout");
  }
}

/**
 * @param {Watcher} watcher
 * @param {string} key
 */
const join = (watcher, key) => (lists.get(key) ?? new List(watcher.options, key)).add(watcher);

/**
 * @param {WatchOptions} options
 * @param {Watcher["tell"]} tell
 * @returns {() => void} Stops watching.
 */
export function watch(options, tell) {
  if (!inBrowser) return () => {};
  const detail = problemOf(options);
  if (detail) {
    console.error("editlock:", detail);
    tell({ ...UNSEEN, state: "error", message: "failed", error: { code: "misconfigured", detail } });
    return () => {};
  }
  /** @type {Watcher} */
  const watcher = { options, tell };
  join(watcher, JSON.stringify([options.endpoint, options.ticketUrl, options.ticket]));
  return () => watcher.leave?.();
}
