// The promises and listeners behind one wasm object. `src/shell/host.rs` is the other side.
import { store, take } from "./storage.js";
import { ready } from "./wasm.js";

/** @typedef {{call(name: string, value?: unknown): void, free(): void}} Core */

/** @param {number} count */
const random = (count) => crypto.getRandomValues(new Uint32Array(count));

export class Host {
  /** @type {Core | undefined} */
  #core;
  #calling = false;
  #listening = new AbortController();
  /** @type {AbortController | undefined} */
  #posting;
  /** @type {string | undefined} */
  #inline;
  /** @type {[string, Uint8Array<ArrayBuffer>] | undefined} */
  #spare;
  /** @type {Record<string, ReturnType<typeof setTimeout>>} */
  #timers = {};
  /**
   * The ticket's `sub`, which only keeps one user's drafts from another.
   * @type {string | undefined}
   */
  #user;
  /**
   * The ticket's `scope`.
   * @type {unknown[] | undefined}
   */
  covered;
  window = globalThis;
  store = store;
  take = take;

  /**
   * @param {import("../editlock.js").WatchOptions} options
   * @param {string} [resource] A list has none.
   */
  constructor(options, resource) {
    this.options = options;
    this.resource = resource;
  }

  /**
   * Makes the wasm object, once its module has loaded.
   * @param {() => Core | undefined} make
   */
  async start(make) {
    try {
      await ready;
    } catch (cause) {
      const forbidden = /CSP|Content.Security/i.test(`${cause}`);
      const detail = forbidden ? "The Content Security Policy needs 'wasm-unsafe-eval'." : `${cause}`;
      return this.report({ state: "error", editable: true, error: { code: "not-loaded", detail } });
    }
    this.#core = make();
  }

  stop() {
    this.#listening.abort();
    this.#posting?.abort();
    this.#core?.free();
    this.#core = undefined;
    Object.values(this.#timers).forEach(clearTimeout);
  }

  /**
   * @param {string} name
   * @param {number} ms
   */
  wake(name, ms) {
    clearTimeout(this.#timers[name]);
    if (ms >= 0) this.#timers[name] = setTimeout(() => this.call(name), ms);
  }

  /**
   * @param {string} kind
   * @param {boolean} [named]
   */
  #prefix = (kind, named) => `editlock:${kind} ${JSON.stringify([this.endpoint, named ? this.#user : null])}`;

  /**
   * @param {string} kind
   * @param {boolean} named
   */
  keyOf(kind, named) {
    return this.#prefix(kind, named) + JSON.stringify(this.resource);
  }

  /** @param {string} user */
  #identify(user) {
    const key = this.#prefix("user");
    // What was typed with no ticket is only known to be a user's if the tab was theirs both before and after.
    if (take(key)[0] !== user) take(this.#prefix("draft"));
    store(key, user);
    if (this.#user !== (this.#user = user)) this.call("user");
  }

  get running() {
    return !!this.#core;
  }

  get id() {
    return random(4).join("-");
  }

  get seed() {
    return random(1)[0];
  }

  /** @param {any} status */
  report(status) {
    if (status.error) console.error("editlock:", status.error.code, status.error.detail);
  }

  /**
   * @param {string} name
   * @param {unknown} [value]
   */
  call(name, value) {
    // Moving the focus or setting an attribute can run the application's code, which may call back.
    if (this.#calling) return this.callLater(name, value);
    this.#calling = true;
    try {
      this.#core?.call(name, value);
    } finally {
      this.#calling = false;
    }
  }

  /**
   * @param {string} name
   * @param {unknown} [value]
   */
  callLater(name, value) {
    queueMicrotask(() => this.call(name, value));
  }

  /**
   * @param {string} method
   * @param {unknown} [value]
   */
  later(method, value) {
    queueMicrotask(() => /** @type {any} */ (this)[method](value));
  }

  /** @param {Event} event */
  #listener = (event) => this.call(event.type, event);

  /**
   * @param {EventTarget} target
   * @param {string} types
   */
  listen(target, types, listener = this.#listener) {
    for (const type of types.split(" ")) {
      target.addEventListener(type, listener, {
        capture: true,
        passive: type === "wheel",
        signal: this.#listening.signal,
      });
    }
  }

  /**
   * @param {string} base
   * @param {Record<string, string | undefined>} query
   */
  #url(base, query) {
    const url = new URL(base, document.baseURI);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    return url.href;
  }

  get endpoint() {
    return `${this.options.endpoint}`.trim().replace(/\/*$/, "/");
  }

  /**
   * @param {string} page
   * @param {string[]} protocols
   */
  connect(page, ...protocols) {
    try {
      const url = this.#url(`${this.endpoint}socket`, { resource: this.resource, page });
      const socket = new WebSocket(url.replace("http", "ws"), protocols);
      socket.binaryType = "arraybuffer";
      // A socket that a Content Security Policy forbids reports an error, and never closes.
      socket.onopen = socket.onmessage = socket.onclose = socket.onerror = this.#listener;
      return socket;
    } catch {
      this.callLater("no-socket");
    }
  }

  /** @param {string} protocol */
  #postUrl = (protocol) => this.#url(`${this.endpoint}page`, { protocol });

  /**
   * @param {string} protocol
   * @param {Uint8Array<ArrayBuffer>} body
   */
  beacon(protocol, body) {
    navigator.sendBeacon(this.#postUrl(protocol), body);
    this.#spare = undefined;
  }

  /**
   * Firefox may stop whichever script is running as a tab closes, but it runs the next listener.
   * @param {string} protocol
   * @param {Uint8Array<ArrayBuffer>} body
   */
  spare(protocol, body) {
    if (!this.#spare) this.listen(window, "pagehide", this.#sendSpare);
    this.#spare = [protocol, body.slice()];
  }

  #sendSpare = () => this.#spare && this.beacon(...this.#spare);

  /**
   * @param {string} protocol
   * @param {Uint8Array<ArrayBuffer>} body
   */
  async post(protocol, body) {
    this.#posting?.abort();
    const { signal } = (this.#posting = new AbortController());
    const answer = await fetch(this.#postUrl(protocol), { method: "POST", body, signal })
      .then(async (response) => ({ status: response.status, data: await response.arrayBuffer() }))
      .catch(() => ({}));
    if (!signal.aborted) this.call("answer", answer);
  }

  async fetchTicket() {
    const { ticketUrl } = this.options;
    const { ticket, status } = await this.#ticket().catch(() => ({ ticket: "", status: 0 }));
    // A changed `ticket-url` has started a fetch of its own.
    if (ticketUrl !== this.options.ticketUrl) return;
    const text = typeof ticket === "string" ? ticket.trim() : "";
    try {
      const base64 = text.split(".")[1].replace(/-/g, "+").replace(/_/g, "/");
      const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
      const { sub, scope } = JSON.parse(new TextDecoder().decode(bytes));
      this.covered = [scope].flat();
      if (this.running) this.#identify(`${sub}`);
    } catch {
      // The service will say what is wrong with it.
    }
    this.call("ticket", { ticket: text, status });
  }

  /** @returns {Promise<{ticket?: unknown, status: number}>} */
  async #ticket() {
    const { ticket, ticketUrl, getTicket } = this.options;
    if (ticket && ticket !== this.#inline) return { ticket: (this.#inline = ticket), status: 200 };
    if (getTicket) {
      const given = /** @type {any} */ (await getTicket(this.resource));
      return { ticket: given?.ticket ?? given, status: 401 };
    }
    if (!ticketUrl) return { ticket, status: 401 };
    /** @param {RequestRedirect} redirect */
    const get = (redirect) =>
      fetch(this.#url(ticketUrl, { resource: this.resource }), {
        redirect,
        cache: "no-store",
        credentials: "include",
        headers: { accept: "application/json" },
        signal: this.#listening.signal,
      });
    // A redirect to another origin's login page fails just as a dead network does.
    const response = await get("follow").catch(() => get("manual"));
    if (response.type === "opaqueredirect") return { status: 401 };
    const { ok, status } = response;
    const body = await response.text();
    try {
      return { ticket: ok && JSON.parse(body)?.ticket, status };
    } catch {
      // A login page comes as HTML, with a 200.
      return { status: ok && /^\s*</.test(body) ? 401 : status };
    }
  }
}
