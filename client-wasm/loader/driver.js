// The host of one editor: its promises and its events.
import { Core } from "editlock:glue";
import { Host } from "./host.js";
import { loadLanguage, write } from "./messages.js";
import { settingsOf, word } from "./options.js";
import { inBrowser } from "./wasm.js";

/** @typedef {import("../editlock.js").Status} Status */
/** @typedef {import("../editlock.js").Problem} Problem */
/** @typedef {import("../editlock.js").Saver} Saver */
/** @typedef {[form: EventTarget | null, submitter: HTMLElement | null]} Submit */

/** @type {Status} */
export const UNKNOWN = {
  state: "connecting",
  editable: false,
  token: null,
  version: null,
  expiresInMs: null,
  holder: null,
  own: false,
  place: null,
  waiting: 0,
  looking: null,
  asked: null,
  request: "none",
  displaced: null,
  savedBy: null,
  operation: null,
  error: null,
};

/** @param {Problem} problem */
const failure = ({ code, detail }) => Object.assign(new Error(detail || `editlock: ${code}`), { code });

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {unknown} detail
 */
export const fire = (target, type, detail) =>
  target.dispatchEvent(new CustomEvent(`editlock:${type}`, { detail, bubbles: true, composed: true }));

export class Driver extends Host {
  status = UNKNOWN;
  /** @type {[Status?, string?]} The last status, and all of it that a `change` event is for. */
  #told = [];
  /** @type {((refusal?: Problem) => void)[]} */
  #commands = [];
  /** @type {((status?: Status) => void)[]} */
  #saves = [];
  #ended = false;
  /** @type {MutationObserver | undefined} */
  #observer;
  /** @type {Promise<unknown> | undefined} */
  #unguardedSave;

  /**
   * @param {import("../editlock.js").Options} options
   * @param {EventTarget} target
   * @param {ShadowRoot} [root] The element's. The class has none.
   */
  constructor(options, target, root) {
    super(options, `${options.resource}`);
    this.target = target;
    this.root = root;
    if (!inBrowser) return;
    this.status = { ...UNKNOWN, version: word(options.version) || null };
    // The form is open while the wasm loads, so what happens in it meanwhile is told afterwards.
    /** @type {Set<EventTarget | null>} */
    const typed = new Set();
    /** @type {Submit | undefined} */
    let held;
    if (root) {
      loadLanguage(root.host).then(() => this.call("timeout"));
      this.listen(root.host.getRootNode(), "input submit formdata", (event) => {
        const { type, target, submitter, formData } = /** @type {SubmitEvent & FormDataEvent} */ (event);
        if (this.running || !event.composedPath().includes(this.scope)) return;
        if (Element.prototype.closest.call(submitter ?? target, "[data-editlock-ignore]")) return;
        if (type === "input") return void typed.add(target);
        if (type === "formdata") {
          formData.set("editlock_token", "");
          return formData.set("editlock_version", this.status.version ?? "");
        }
        if (this.unguarded) return;
        event.preventDefault();
        event.stopImmediatePropagation();
        held = [target, submitter];
      });
    }
    this.started = this.start(() => (this.#ended ? undefined : new Core(this, this.#settings))).then(() => {
      this.call("timeout");
      for (const target of typed) this.call("input", { target });
      if (held && (this.running || this.unguarded)) this.submit(held);
    });
    try {
      // A frame is not told when the page around it navigates, but that page is.
      if (top && top !== window) this.listen(top, "pageswap");
      this.seesNavigation = "onpageswap" in window;
    } catch {
      // The page around it has another origin, so closing looks like reloading.
    }
  }

  get #settings() {
    const settings = settingsOf(this.options);
    if (this.root && !this.#named) settings.problem ||= "`for` names no element.";
    return settings;
  }

  /** The wasm did not load, and the application leaves such saves to the row version. */
  get unguarded() {
    return this.status.error?.code === "not-loaded" && this.#settings.allow;
  }

  reconfigure() {
    this.call("settings", this.#settings);
  }

  get #named() {
    const element = /** @type {ShadowRoot} */ (this.root).host;
    const id = element.getAttribute("for");
    return id ? /** @type {Document} */ (element.getRootNode()).getElementById?.(id) : element;
  }

  get scope() {
    return this.#named ?? /** @type {ShadowRoot} */ (this.root).host;
  }

  /** @param {string} attributes */
  observe(attributes) {
    const element = /** @type {ShadowRoot} */ (this.root).host;
    this.#observer = new MutationObserver((records) => {
      this.call("mutation", records);
      // The form that `for` names may only now have come.
      if (this.status.error?.code === "misconfigured")
        /** @type {any} */ (element).attributeChangedCallback();
    });
    // A form named by `for` may be replaced anywhere in the page.
    this.#observer.observe(element.hasAttribute("for") ? element.getRootNode() : element, {
      subtree: true,
      childList: true,
      attributeFilter: attributes.split(" "),
    });
  }

  takeRecords() {
    return this.#observer?.takeRecords();
  }

  /** @param {[Element, string, string, string[], number, number]} message */
  write(...message) {
    write(/** @type {ShadowRoot} */ (this.root).host, ...message);
  }

  /** @param {Partial<Status> & {busy?: boolean, refusal?: Problem}} report */
  report({ busy, refusal, ...known }) {
    const version = this.running ? null : this.status.version;
    const status = (this.status = { ...UNKNOWN, version, ...known });
    const settled = busy ? [] : this.#commands.splice(0);
    queueMicrotask(() => {
      const [told, last] = this.#told;
      const [, next] = (this.#told = [status, JSON.stringify({ ...status, expiresInMs: 0 })]);
      if (!this.#ended && next !== last) {
        if (told?.error?.code !== status.error?.code) super.report(status);
        if (told?.state !== status.state) fire(this.target, "state", status);
        fire(this.target, "change", status);
      }
      for (const settle of settled) settle(refusal ?? status.error ?? undefined);
    });
  }

  /**
   * Resolves, with any refusal, when the service has answered.
   * @param {string} name
   * @param {unknown} [value]
   * @returns {Promise<Problem | undefined>}
   */
  async command(name, value) {
    await this.started;
    if (!this.running && name === "version") this.#adopt(value);
    if (!this.running) return this.status.error ?? { code: "closed", detail: "" };
    return new Promise((resolve) => {
      this.#commands.push(resolve);
      this.call(name, value);
    });
  }

  /**
   * @param {string} name
   * @param {unknown} [note]
   */
  async demand(name, note) {
    const refusal = await this.command(name, `${note ?? ""}`);
    if (refusal) throw failure(refusal);
  }

  /** @param {unknown} version */
  #adopt(version) {
    this.status.version = word(version) || this.status.version;
  }

  /** @param {Saver} saver */
  async save(saver) {
    await this.started;
    if (this.unguarded) {
      const run = async () => {
        const version = await saver({ token: "", version: this.status.version });
        this.#adopt(version);
        return version;
      };
      return (this.#unguardedSave = Promise.resolve(this.#unguardedSave).then(run, run));
    }
    /** @type {Status | undefined} */
    const status = await new Promise((resolve) => {
      if (!this.running) return resolve(undefined);
      this.#saves.push(resolve);
      this.call("save");
    });
    const { state, error } = this.status;
    if (!status)
      throw failure({ code: state, detail: `Not saved: the lock is ${state}. ${error?.code ?? ""}` });
    let version;
    try {
      return (version = await saver({ token: status.token ?? "", version: status.version ?? null }));
    } finally {
      this.call("saved", word(version));
    }
  }

  /** @param {Status} status */
  startSave(status) {
    this.#saves.shift()?.(status);
  }

  refuseSave() {
    this.#saves.shift()?.();
  }

  /** @param {object} why */
  async handover(why) {
    /** @type {unknown[]} */
    const promises = [];
    fire(this.target, "handover", {
      ...why,
      waitUntil: (/** @type {unknown} */ work) => void promises.push(work),
    });
    if (promises.length) this.call("timeout");
    await Promise.allSettled(promises);
    this.call("ready");
  }

  /** @param {Submit} submit */
  submit([target, submitter]) {
    const kept = /** @type {HTMLButtonElement | null} */ (submitter)?.form === target ? submitter : null;
    // A field named "requestSubmit" would hide the form's own method.
    HTMLFormElement.prototype.requestSubmit.call(target, kept);
  }

  reload() {
    // A form shown in answer to a POST must be fetched anew, not posted again with its old version.
    history.replaceState(history.state, "");
    location.reload();
  }

  /** @param {string} text */
  async copy(text) {
    try {
      await navigator.clipboard.writeText(text);
      this.call("copied");
    } catch {
      this.call("copy-failed");
    }
  }

  /**
   * Changes a field as its user would, so that frameworks notice.
   * @param {[HTMLInputElement & HTMLSelectElement, string]} change
   */
  enter([field, value]) {
    if (field.matches("[type=checkbox],[type=radio]"))
      return field.checked === (value === "☑") || field.click();
    if (field.matches("select[multiple]")) {
      for (const option of field.options) option.selected = value.split("\n").includes(option.value);
    } else {
      // React takes a value set on the field itself for its own.
      Reflect.set(Object.getPrototypeOf(field), "value", value, field);
    }
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }

  /** Frees the lock once running saves have ended. */
  async end() {
    this.#ended = true;
    // As a command, it comes after a `save` that was called just before.
    if (this.running) await this.command("end");
    else this.stop();
  }

  stop() {
    this.#observer?.disconnect();
    super.stop();
  }
}
