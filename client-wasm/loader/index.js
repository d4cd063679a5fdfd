// The widget's entry. `editlock.d.ts` documents it.
import { Driver } from "./driver.js";
import { defineElements } from "./elements.js";
import { lockable } from "./lockable.js";
import { inBrowser } from "./wasm.js";
import { watch } from "./watch.js";

export { setMessages } from "./messages.js";

/** @type {WeakMap<object, Driver>} */
const drivers = new WeakMap();

export class EditLock extends lockable(EventTarget, (self) => drivers.get(self)) {
  static watch = watch;

  /** @param {import("../editlock.js").Options} options */
  constructor(options) {
    super();
    drivers.set(this, new Driver({ ...options }, this));
  }

  async close() {
    await drivers.get(this)?.end();
  }
}

// The script may be on a page twice, from the service and from a bundle.
if (inBrowser && !customElements.get("edit-lock")) defineElements();
