import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import axe from "axe-core";
import { launchBrowser } from "../support/browser.js";
import { startService } from "../support/service.js";
import { until } from "../support/wait.js";

/** Names that must stay text. */
export const NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "李雷", "محمد"];

export async function ok(call) {
  const { status, body } = await call;
  assert.equal(status, 200, JSON.stringify(body));
  return body;
}

/** Waits until `read` gives `expected`; a failure shows the last difference. */
export const becomes = (read, expected) =>
  until(async () => (assert.deepEqual(await read(), expected), true), { what: JSON.stringify(expected) });

/** One service and one browser for a file. The result gives each test a space and a tab of its own. */
export function useConsole(env = async () => ({})) {
  let service, browser;
  before(async () => {
    service = await startService({ env: await env() });
    browser = await launchBrowser();
  });
  after(() => Promise.all([browser?.close(), service?.stop()]));

  return async (t, { space = randomUUID(), downloadPath } = {}) => {
    const downloadBehavior = downloadPath && { policy: "allow", downloadPath };
    const context = await browser.createBrowserContext({ downloadBehavior });
    const tab = await Tab.open(await context.newPage());
    t.after(async () => {
      await context.close();
      assert.deepEqual(tab.faults, []);
    });
    const as = (sub, claims) => service.caller({ space, sub: sub.toLowerCase(), name: sub, ...claims });
    const ticket = (claims) => service.ticket({ space, sub: "root", name: "Rita", role: "admin", ...claims });
    return {
      service,
      space,
      tab,
      as,
      ticket,
      async lock(name, resource, more) {
        const caller = await as(name);
        const named = Array.isArray(resource) ? { resources: resource } : { resource };
        const { token } = await ok(caller.post("acquire", { ...named, ttl_ms: 3_600_000, ...more }));
        return { release: () => ok(caller.post("release", { ...named, token })) };
      },
      /** Opens the console by link, and goes to a view. */
      async signIn({ view, url = service.url, claims } = {}) {
        await tab.page.goto(`${url}/console#ticket=${await ticket(claims)}`);
        await tab.page.waitForSelector("header");
        if (view) await tab.click(`header a[href="#${view}"]`);
      },
    };
  };
}

class Tab {
  /** Uncaught errors, alerts, and whatever the Content Security Policy blocked. */
  faults = [];
  /** The API calls made, as `locks?limit=50`. */
  calls = [];

  static async open(page) {
    const tab = Object.assign(new Tab(), { page });
    await page.setViewport({ width: 1280, height: 800 });
    page.on("pageerror", (error) => tab.faults.push(String(error)));
    page.on("dialog", (dialog) => tab.faults.push(dialog.message()) && dialog.dismiss());
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && tab.faults.push(line.text()));
    page.on("request", (request) =>
      tab.calls.push(
        ...request
          .url()
          .split(/\/v1\/spaces\/[^/]+\//)
          .slice(1),
      ),
    );
    return tab;
  }

  async click(selector) {
    await (await this.page.waitForSelector(selector, { visible: true })).click();
  }

  /** Replaces a field's text, as a paste does. */
  async paste(selector, text) {
    await this.page.waitForSelector(selector);
    await this.page.$eval(selector, (field) => (field.focus(), field.select()));
    await (text ? this.page.keyboard.sendCharacter(text) : this.page.keyboard.press("Delete"));
  }

  /** The visible text of each match, on one line. */
  texts(selector) {
    return this.page.$$eval(selector, (found) =>
      found.filter((it) => it.checkVisibility()).map((it) => it.innerText.replace(/\s+/g, " ").trim()),
    );
  }

  shows(selector, pattern) {
    return until(async () => (assert.match((await this.texts(selector)).join("\n"), pattern), true), {
      what: `${pattern} in ${selector}`,
    });
  }

  column(label) {
    return this.texts(`td[data-label="${label}"]`);
  }

  lists(label, expected) {
    return becomes(() => this.column(label), expected);
  }

  focused() {
    return this.page.evaluate(() => {
      const it = document.activeElement;
      return it.getAttribute("aria-label") ?? (it.id || it.innerText);
    });
  }

  /** Checks the page with axe-core: light, dark and narrow. SCREENSHOTS names a folder for pictures of each. */
  async inspect(name) {
    await this.page.evaluate(axe.source);
    // At 992 px the tables are as tight as they get.
    for (const [scheme, width] of [
      ["dark", 992],
      ["light", 320],
      ["light", 1280],
    ]) {
      await this.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
      await this.page.setViewport({ width, height: 800 });
      if (process.env.SCREENSHOTS) {
        mkdirSync(process.env.SCREENSHOTS, { recursive: true });
        await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${scheme}-${width}.png`) });
      }
      const found = await this.page.evaluate(async () => {
        const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
        const wide = [document.documentElement, ...document.querySelectorAll("dialog, .sheet")].filter(
          (it) => it.scrollWidth > it.clientWidth,
        );
        return [
          ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
          ...wide.map((it) => `${it.className || it.tagName} scrolls sideways`),
        ];
      });
      assert.deepEqual(found, [], `${name}, ${scheme}, ${width} px`);
    }
  }
}
