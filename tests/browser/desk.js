// A desk is one test's world: a space, an application, and a browser profile for each user.

import assert from "node:assert/strict";
import { after } from "node:test";
import { newSpace, serve } from "../api/client.js";
import { launchBrowser } from "../support/browser.js";
import { startProxy } from "../support/proxy.js";
import { startApp } from "./app.js";
import { Tab } from "./tab.js";

export const resource = "orders/42";

/** Starts the service and the browser that a file's tests share. */
export async function startDesks(name = "chromium", options = {}) {
  const [service, browser] = await Promise.all([serve(), launchBrowser(name, options)]);
  after(() => browser.close());
  return { service, browser, newDesk: (more) => newDesk({ service, browser, ...more }) };
}

async function newDesk({ service, browser }) {
  const space = newSpace(service);
  const app = await startApp(space);
  const [profiles, proxies, tabs] = [new Map(), [], []];
  after(async () => {
    for (const profile of profiles.values()) if (profile.browser().connected) await profile.close();
    await Promise.all(proxies.map((proxy) => proxy.stop()));
    app.stop();
    assert.deepEqual(
      tabs.flatMap((tab) => tab.uncaught),
      [],
    );
  });

  const desk = {
    space,
    app,
    script: `${service.url}/editlock.js`,
    endpoint: service.endpoint(space.name),
    /** A proxy in front of the service, to give to `open` as `via`. */
    async proxy(target = service.url) {
      proxies.push(await startProxy(target));
      return proxies.at(-1);
    },
    /** Opens the order's form in a new tab of the user's profile. `prepare(page)` runs before it loads. */
    async open(user, { via, prepare, browser: own = browser, ...options } = {}) {
      if (!profiles.has(user)) profiles.set(user, await own.createBrowserContext());
      const tab = desk.adopt(await profiles.get(user).newPage());
      await tab.page.evaluateOnNewDocument(recordEvents);
      await prepare?.(tab.page);
      const endpoint = desk.endpoint.replace(service.url, via?.url ?? service.url);
      const attrs = { endpoint, resource, ...options.attrs };
      await tab.page.goto(app.addPage(user, { script: desk.script, ...options, attrs }));
      return tab;
    },
    /** Opens the form, and waits for it to be in this state. */
    async openIn(state, user, options) {
      const tab = await desk.open(user, options);
      await tab.is(state);
      return tab;
    },
    /** Alice holding the lock, and Bob blocked. */
    async pair(forAlice, forBob) {
      return [await desk.openIn("held", "alice", forAlice), await desk.openIn("blocked", "bob", forBob)];
    },
    adopt(page) {
      tabs.push(new Tab(page));
      return tabs.at(-1);
    },
    /** Stalls the application at one of its `before` points until `open()`. */
    gate(point) {
      const opened = Promise.withResolvers();
      const gate = { reached: false, open: () => opened.resolve() };
      app.before[point] = () => {
        delete app.before[point];
        gate.reached = true;
        return opened.promise;
      };
      return gate;
    },
    events: async () => (await space.admin.all("audit", "entries")).map(({ event }) => event).reverse(),
  };
  return desk;
}

/** Options for `open` that hold the page's matching requests back until `open()` or `fail()`. */
export function holdBack(pattern) {
  const { promise, resolve } = Promise.withResolvers();
  async function prepare(page) {
    await page.setRequestInterception(true);
    page.on("request", async (request) =>
      request[pattern.test(request.url()) ? await promise : "continue"](),
    );
  }
  return { prepare, open: () => resolve("continue"), fail: () => resolve("abort") };
}

/** Runs in each page before its scripts. */
function recordEvents() {
  window.states = [];
  document.addEventListener("editlock:state", (event) => window.states.push(event.detail.state));
  window.addEventListener("pageshow", (event) => (window.restored = event.persisted));
  window.saveByFetch = async ({ token, version }) => {
    const note = document.querySelector("[name=note]").value;
    const body = new URLSearchParams({ editlock_token: token, editlock_version: version, note });
    const response = await fetch(location.href, {
      method: "POST",
      body,
      headers: { accept: "application/json" },
    });
    const outcome = await response.json();
    if (outcome.refused) throw new Error(outcome.refused);
    return outcome.version;
  };
}
