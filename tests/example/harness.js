import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, before } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { startProxy } from "../support/proxy.js";
import { cleanEnv, freePort, newWebhookSecret, spawnTethered, startService } from "../support/service.js";
import { until } from "../support/wait.js";

const PROJECT = join(import.meta.dirname, "../../examples/aspnet-core");
const BUILD = join(import.meta.dirname, "../../target/example");
const DOTNET = {
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  DOTNET_NOLOGO: "1",
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
};

export const webhookSecret = newWebhookSecret();

/** Builds the example. The result starts it for one test, with a new shop and space, behind which is one service. */
export function useExample() {
  let service, browser, webhooks;
  before(async () => {
    const env = { ...cleanEnv(), ...DOTNET };
    execFileSync("dotnet", ["build", "--disable-build-servers", "-v", "quiet", "--artifacts-path", BUILD], {
      cwd: PROJECT,
      env,
      stdio: "inherit",
    });
    // The service knows one URL; this passes its webhooks to the example that runs now.
    webhooks = await startProxy();
    const EDITLOCK_WEBHOOK_URL = `${webhooks.url}/webhooks/editlock`;
    service = await startService({ env: { EDITLOCK_WEBHOOK_URL, EDITLOCK_WEBHOOK_SECRET: webhookSecret } });
    browser = await launchBrowser();
  });
  after(() => Promise.all([browser?.close(), service?.stop(), webhooks?.stop()]));

  return async (t, settings = {}) => {
    const home = mkdtempSync(join(tmpdir(), "editlock-example-"));
    const [space, file] = [basename(home), join(home, "shop.json")];
    const url = `http://127.0.0.1:${await freePort()}`;
    const proxy = await startProxy(service.url);
    webhooks.restore();
    webhooks.target = url;
    const app = spawnTethered(
      "dotnet",
      [join(BUILD, "bin/OrderWizard/debug/OrderWizard.dll"), "--urls", url],
      {
        stdio: ["ignore", "ignore", "inherit"],
        cwd: PROJECT,
        env: {
          ...cleanEnv(),
          HOME: home,
          SHOP_FILE: file,
          EDITLOCK_URL: `${proxy.url}/`,
          EDITLOCK_SPACE: space,
          EDITLOCK_SECRET: service.secret,
          EDITLOCK_WEBHOOK_SECRET: webhookSecret,
          ...settings,
        },
      },
    );
    const users = [];
    t.after(async () => {
      for (const user of users) await user.leave();
      await Promise.all([app.stop(), proxy.stop()]);
      rmSync(home, { recursive: true, force: true });
    });
    await until(async () => (await fetch(url)).ok, { timeout: 60_000 });
    const admin = await service.caller({ space, role: "admin" });
    const status = async () => (await admin.get("operations/status", { resource: "orders/1" })).body;

    return {
      url,
      space,
      proxy,
      webhooks,
      admin,
      async signIn(name) {
        const user = new User(url, await (await browser.createBrowserContext()).newPage());
        users.push(user);
        await user.go("/");
        await user.page.type("[name=name]", name);
        await user.press("main button");
        return user;
      },
      /** The shop's stock and takings, and order 1. */
      books() {
        const { Stock, Takings, Orders } = existsSync(file) && JSON.parse(readFileSync(file, "utf8"));
        const [{ Reserved, Paid, Confirmed }] = Orders;
        return { Stock, Takings, Reserved, Paid, Confirmed };
      },
      reaches: (wanted) => until(async () => (assert.equal((await status()).status, wanted), true)),
      /** Order 1's attempts, as "1 done". */
      async attempts() {
        const { body } = await admin.get("operations/log", { operation: (await status()).operation.id });
        return body.steps.map(({ step, state }) => `${step} ${state}`);
      },
    };
  };
}

class User {
  constructor(url, page) {
    Object.assign(this, { url, page });
  }

  go(path) {
    return this.page.goto(this.url + path);
  }

  state(state) {
    return this.page.waitForSelector(`edit-lock[state=${state}]`);
  }

  press(selector) {
    return Promise.all([this.page.waitForNavigation(), this.page.click(selector)]);
  }

  /** Waits for the lock, fills in fields by name, and presses a button. */
  async submit(fields = {}, button = "main .primary") {
    await this.state("held");
    for (const [name, value] of Object.entries(fields)) await this.page.locator(`[name=${name}]`).fill(value);
    await this.press(button);
  }

  field(name) {
    return this.page.$eval(`[name=${name}]`, (field) => field.value);
  }

  /** Waits for text in an element or its shadow root. */
  sees(selector, pattern) {
    const read = () => this.page.$eval(selector, (it) => (it.shadowRoot ?? it).textContent);
    return until(async () => (assert.match(await read(), pattern), true), {
      what: `${pattern} in ${selector}`,
    });
  }

  async leave() {
    if (!this.page.isClosed()) await this.page.browserContext().close();
  }
}
