import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { httpCaller } from "../support/http.js";
import { startService } from "../support/service.js";

const snippet = (file) =>
  /```js\n(.*?)```/s.exec(readFileSync(new URL(`../../${file}`, import.meta.url), "utf8"))[1];
const run = (code) =>
  import(
    `data:text/javascript,${encodeURIComponent(code.replace('"jose"', `"${import.meta.resolve("jose")}"`))}`
  );

test("the manual's Node snippet signs tickets and follows the save recipe", async (t) => {
  const service = await startService();
  t.after(() => service.stop());
  Object.assign(process.env, { EDITLOCK_URL: service.url, EDITLOCK_SECRET: service.secret });
  const { ticket, save } = await run(snippet("docs/integrating.md"));

  const [user, resource] = [{ id: 7, name: "李雷" }, "orders/42"];
  const page = httpCaller(service.endpoint("acme"), await ticket(user, "editor", resource));
  const { token } = (await page.post("acquire", { resource })).body;
  assert.equal(await save(user, resource, token, "17", () => 18), "saved");
  assert.equal(await save(user, resource, token, "17", assert.fail), "stale_version");
  assert.equal(await save(user, resource, token, "18", () => undefined), "conflict");
  await page.post("release", { resource, token });
  assert.equal(await save(user, resource, token, "18", assert.fail), "lock_lost");
});

test("the README's routes save for the holder, and show anyone else their own text again", async (t) => {
  const service = await startService();
  t.after(() => service.stop());
  process.env.EDITLOCK_SECRET = service.secret;
  const db = new DatabaseSync(":memory:");
  db.exec("CREATE TABLE orders (id, customer, version INTEGER); INSERT INTO orders VALUES (42, 'Old', 17)");
  const routes = {};
  const route = (method) => (path, mayEdit, handler) => (routes[method] = handler);
  Object.assign(globalThis, {
    app: { get: route("get"), post: route("post") },
    db,
    mayEdit: null,
    orderForm: (order) => order,
  });
  await run(snippet("README.md").replace("http://127.0.0.1:8787", service.url));
  const request = (method, body) =>
    new Promise((end, fail) => {
      const res = {
        json: end,
        redirect: (status) => end([status]),
        status: (status) => ({ send: (form) => end([status, form]) }),
      };
      routes[method]({ user: { id: 7, name: "Ann" }, order: { id: 42 }, body }, res).catch(fail);
    });
  const post = (token, version, customer) =>
    request("post", { editlock_token: token, editlock_version: version, customer });

  const page = httpCaller(service.endpoint("acme"), (await request("get")).ticket);
  const { token } = (await page.post("acquire", { resource: "orders/42" })).body;
  const logged = t.mock.method(console, "error", () => {});
  assert.deepEqual(await post("", "17", "No lock"), [
    409,
    { id: 42, customer: "No lock", version: "17", error: "Not saved." },
  ]);
  assert.deepEqual(await post(token, "17", "New"), [303]);
  assert.deepEqual(await post(token, "17", "Stale"), [
    409,
    { id: 42, customer: "Stale", version: "17", error: "Not saved." },
  ]);
  assert.match(logged.mock.calls.at(-1).arguments[0], /stale_version/);
  assert.deepEqual({ ...db.prepare("SELECT * FROM orders").get() }, { id: 42, customer: "New", version: 18 });
});
