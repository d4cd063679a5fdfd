import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { httpCaller } from "../support/http.js";
import { startService } from "../support/service.js";

test("the manual's Node snippet signs tickets and follows the save recipe", async (t) => {
  const service = await startService();
  t.after(() => service.stop());
  Object.assign(process.env, { EDITLOCK_URL: service.url, EDITLOCK_SECRET: service.secret });
  const manual = readFileSync(new URL("../../docs/integrating.md", import.meta.url), "utf8");
  const code = /```js\n(.*?)```/s.exec(manual)[1].replace('"jose"', `"${import.meta.resolve("jose")}"`);
  const { ticket, save } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

  const [user, resource] = [{ id: 7, name: "李雷" }, "orders/42"];
  const page = httpCaller(service.endpoint("acme"), await ticket(user, "editor", resource));
  const { token } = (await page.post("acquire", { resource })).body;
  assert.equal(await save(user, resource, token, "17", () => 18), "saved");
  assert.equal(await save(user, resource, token, "17", assert.fail), "stale_version");
  assert.equal(await save(user, resource, token, "18", () => undefined), "conflict");
  await page.post("release", { resource, token });
  assert.equal(await save(user, resource, token, "18", assert.fail), "lock_lost");
});
