// The two custom elements: attributes, properties and life cycle.
import css from "editlock:style";
import { Driver, fire } from "./driver.js";
import { lockable } from "./lockable.js";
import { loadLanguage, write } from "./messages.js";
import { word } from "./options.js";
import { UNSEEN, watch } from "./watch.js";

const SHARED = ["endpoint", "resource", "ticketUrl", "ticket"];
const OPTIONS = [...SHARED, "ttl", "idle", "policy", "handoverAfter", "onUnavailable"];

/** @param {string} property */
const attributeOf = (property) => property.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`);

/**
 * @param {Element} element
 * @param {string} name
 * @param {unknown} value
 */
function reflect(element, name, value) {
  if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, `${value}`);
}

export function defineElements() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);

  /** Settles once after any burst of changes, so that moving it or setting ten attributes costs nothing. */
  class Configured extends HTMLElement {
    static observedAttributes = [...OPTIONS.map(attributeOf), "version", "manual", "for", "lang"];
    #due = false;
    /** @type {Record<string, any>} */
    #given = {};

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
    }

    static {
      for (const name of [...OPTIONS, "getTicket", "messages"]) {
        const attribute = OPTIONS.includes(name) && attributeOf(name);
        Object.defineProperty(this.prototype, name, {
          get() {
            return attribute ? this.getAttribute(attribute) : this.#given[name];
          },
          set(value) {
            this.#given[name] = value;
            if (attribute) reflect(this, attribute, value);
            else this.attributeChangedCallback();
          },
        });
      }
    }

    connectedCallback() {
      // A property set before the element was defined hides its setter.
      const self = /** @type {Record<string, any>} */ (this);
      for (const name of Object.keys(this).filter((name) => name in Object.getPrototypeOf(this))) {
        const value = self[name];
        delete self[name];
        self[name] = value;
      }
      this.attributeChangedCallback();
    }

    disconnectedCallback() {
      this.attributeChangedCallback();
    }

    attributeChangedCallback() {
      this.#due = true;
      queueMicrotask(() => this.settle());
    }

    settle() {
      if (!this.#due) return;
      this.#due = false;
      const self = /** @type {any} */ (this);
      self.configure(Object.fromEntries([...OPTIONS, "getTicket"].map((name) => [name, self[name]])));
    }
  }

  class LockElement extends lockable(Configured, (self) => self.driver) {
    /** @type {Driver | undefined} */
    #driver;
    /** @type {Record<string, string | null>} */
    #last = {};

    constructor() {
      super();
      this.shadowRoot?.append(document.createElement("slot"));
      this.addEventListener("editlock:state", () => this.#showNotLoaded());
    }

    get driver() {
      this.settle();
      return this.#driver;
    }

    get manual() {
      return (this.getAttribute("manual") ?? "false") !== "false";
    }
    set manual(value) {
      reflect(this, "manual", value);
    }

    get version() {
      return this.#driver?.status.version ?? this.getAttribute("version");
    }
    set version(value) {
      reflect(this, "version", value);
    }

    /** @param {import("../editlock.js").Options} options */
    configure(options) {
      const { ticket, getTicket, endpoint, resource, policy, ...tunable } = options;
      options.manual = this.manual;
      const [version, id] = [this.getAttribute("version"), this.getAttribute("for")];
      const named = /** @type {Document} */ (this.getRootNode()).getElementById?.(`${id}`);
      const [old, last] = [this.#driver, this.#last];
      const next = (this.#last = {
        version,
        record: JSON.stringify([endpoint, resource]),
        // A change here needs a new editor.
        fixed: this.isConnected ? JSON.stringify([endpoint, resource, policy, id]) : "",
        tunable: JSON.stringify([tunable, this.manual]),
        // A change here needs one only if the old one was misconfigured.
        mendable: JSON.stringify([tunable, version, !ticket, !getTicket, !named]),
      });
      const mended = next.mendable !== last.mendable && old?.status.error?.code === "misconfigured";
      if (next.fixed !== last.fixed || mended) {
        old?.end();
        reflect(this, "state", this.isConnected && "connecting");
        if (!this.isConnected) return;
        // The attribute does not follow the page's own saves.
        const unchanged = next.record === last.record && version === last.version;
        options.version = (unchanged && old?.status.version) || version;
        this.#driver = new Driver(options, this, /** @type {ShadowRoot} */ (this.shadowRoot));
      } else if (old && this.isConnected) {
        if (ticket !== old.options.ticket) old.command("retry");
        if (version !== last.version) old.command("version", word(version));
        options.version = old.status.version;
        old.options = options;
        if (next.tunable !== last.tunable) old.reconfigure();
        loadLanguage(this).then(() => old.call("timeout"));
      }
    }

    /** With no wasm there is no banner, so this is the one thing that the loader shows itself. */
    #showNotLoaded() {
      const { error } = this.status;
      if (error?.code !== "not-loaded" || this.shadowRoot?.querySelector("p")) return;
      const banner = document.createElement("p");
      banner.part.add("banner", "message");
      banner.role = "alert";
      write(this, banner, "failed", error.detail, [], 0, 0);
      if (this.#driver?.unguarded) {
        banner.append(" ");
        write(this, banner, "unguarded", "", [], 0, 0);
      }
      this.setAttribute("state", "error");
      this.shadowRoot?.prepend(banner);
    }
  }

  class BadgeElement extends Configured {
    status = UNSEEN;
    #key = "";
    #stop = () => {};
    #options = {};

    get state() {
      return this.status.state;
    }

    get holder() {
      return this.status.holder;
    }

    /** @param {import("../editlock.js").WatchOptions} options */
    configure(options) {
      const key = this.isConnected ? JSON.stringify([options, !options.getTicket]) : "";
      if (key !== this.#key) {
        this.#key = key;
        this.#stop();
        if (key) this.#stop = watch((this.#options = options), (status) => this.#show(status));
      }
      // A framework may give a new callback at every render.
      Object.assign(this.#options, options);
      if (key) loadLanguage(this).then(() => this.status.message && this.#show(this.status));
    }

    /** @param {import("../editlock.js").RecordStatus} status */
    #show(status) {
      const { state, message, holder, operation, error } = (this.status = status);
      this.shadowRoot?.replaceChildren();
      if (message) {
        const badge = document.createElement("span");
        const text = badge.appendChild(document.createElement("span"));
        badge.part.add("badge");
        write(
          this,
          text,
          message,
          holder?.name ?? error?.detail ?? "",
          [],
          operation?.step ?? 0,
          operation?.steps ?? 0,
        );
        this.shadowRoot?.append(badge);
      }
      if (this.getAttribute("state") === state) return;
      this.setAttribute("state", state);
      fire(this, "state", status);
    }
  }

  customElements.define("edit-lock", LockElement);
  customElements.define("edit-lock-badge", BadgeElement);
}
