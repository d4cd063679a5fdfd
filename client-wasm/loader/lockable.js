// The members that the class and the element share.
import { UNKNOWN } from "./driver.js";
import { word } from "./options.js";

/** @typedef {import("./driver.js").Driver} Driver */

/**
 * @template {new (...args: any[]) => EventTarget} T
 * @param {T} Base
 * @param {(self: any) => Driver | undefined} driverOf
 */
export function lockable(Base, driverOf) {
  /** @param {object} self */
  const driver = (self) => {
    const found = driverOf(self);
    if (!found) throw new Error("editlock: the element is not in a page.");
    return found;
  };
  return class extends Base {
    get status() {
      return driverOf(this)?.status ?? UNKNOWN;
    }
    get state() {
      return this.status.state;
    }
    get holder() {
      return this.status.holder;
    }
    get token() {
      // The device may have slept since the last timer.
      driverOf(this)?.call("timeout");
      return this.status.token;
    }
    get version() {
      return this.status.version;
    }
    set version(version) {
      driver(this).command("version", word(version));
    }
    async acquire() {
      await driver(this).command("edit");
      return !!this.token;
    }
    async release() {
      await driver(this).command("release");
    }
    /** @param {import("../editlock.js").Saver} saver */
    async save(saver) {
      return driver(this).save(saver);
    }
    activity() {
      driverOf(this)?.call("keep");
    }
    async wait() {
      await driver(this).demand("wait");
    }
    async stopWaiting() {
      await driver(this).demand("leave");
    }
    /** @param {string} [message] */
    async ask(message) {
      await driver(this).demand("ask", message);
    }
    /** @param {string} [reason] */
    async takeOver(reason) {
      await driver(this).demand("take-over", reason);
    }
    async handOver() {
      await driver(this).demand("hand-over");
    }
    async decline() {
      await driver(this).demand("decline");
    }
  };
}
