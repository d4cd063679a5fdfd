import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { newWebhookSecret, startService } from "../support/service.js";
import { newSpace } from "./client.js";
import { startWrapped } from "./wrapped.js";

/** Gives the Worker settings that no launcher has checked, as Cloudflare does. Null removes one. */
const withSettings = (settings) => `import Real from "./worker.js";
export { Space } from "./worker.js";
const changed = (env) => Object.fromEntries(
  Object.entries({ ...env, ...${JSON.stringify(settings)} }).filter(([, value]) => value !== null));
export default new Proxy(Real, { construct: (_, [context, env]) => new Real(context, changed(env)) });`;

const webhook = { EDITLOCK_WEBHOOK_URL: "http://127.0.0.1/", EDITLOCK_WEBHOOK_SECRET: newWebhookSecret() };

describe("with a wrong setting, the service refuses to work and names it", { concurrency: 2 }, () => {
  for (const [name, value, others] of [
    ["EDITLOCK_SECRET", null],
    ["EDITLOCK_SECRET", "x".repeat(31)],
    ["EDITLOCK_SECRET_PREVIOUS", "too short"],
    ["EDITLOCK_WEBHOOK_SECRET", null, webhook],
    ["EDITLOCK_WEBHOOK_URL", "not a URL", webhook],
    ["EDITLOCK_WEBHOOK_ATTEMPTS", "many", webhook],
    ["EDITLOCK_WEBHOOK_EVENTS", "lock.eaten", webhook],
    ["EDITLOCK_LOG", "loud"],
  ]) {
    it(`${name} is ${value ?? "missing"}`, async (t) => {
      const service = await startWrapped({ "wrapper.js": withSettings({ ...others, [name]: value }) });
      t.after(() => service.stop());
      if (name === "EDITLOCK_SECRET" && value) service.secret = value;
      const { alice } = newSpace(service);
      const { detail } = await alice.refused("acquire", { resource: "orders/42" }, "not_configured");
      assert.ok(detail.includes(name), detail);
      if (name.includes("SECRET")) assert.ok(!detail.includes(value), "a secret is not repeated");
      await (await alice.socket()).refusedWith("not_configured");
      assert.equal((await fetch(`${service.url}/health`)).ok, false);
    });
  }

  it("the launcher does not start it without a secret", async () => {
    const started = startService({ env: { EDITLOCK_SECRET: undefined } });
    await assert.rejects(
      started.then((service) => service.stop()),
      /EDITLOCK_SECRET/,
    );
  });
});
