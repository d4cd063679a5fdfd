import assert from "node:assert/strict";
import { test } from "node:test";
import { startProxy } from "../support/proxy.js";
import { until } from "../support/wait.js";
import { NAMES, becomes, ok, useConsole } from "./harness.js";

const setUp = useConsole();
const names = (prefix, count) => Array.from({ length: count }, (_, n) => prefix + String(n).padStart(4, "0"));

test("locks and lines come and go live, and names stay text", async (t) => {
  const { service, space, tab, lock, signIn } = await setUp(t);
  await signIn();
  await tab.shows("#live", /^Live$/);
  const held = [];
  for (const [n, name] of NAMES.entries()) held.push(await lock(name, `orders/${n}`));
  await lock("Ann", `${NAMES[0]}/${"long".repeat(40)}`);
  await becomes(() => tab.texts('[data-label="Held by"] > div > bdi'), ["Ann", ...NAMES]);

  const wait = async (name, resource) => {
    const page = await service.socket({ space, sub: `waiter ${name}`, name }, { resource });
    t.after(() => page.terminate());
    await page.act("wait");
    page.keepPinging(2000);
  };
  for (const name of NAMES) await wait(name, "orders/1");
  for (const name of names("Clerk ", 7)) await wait(name, "orders/2");
  await becomes(() => tab.texts("td li"), NAMES);
  await tab.shows("summary", /7 waiting/);
  assert.equal(await tab.page.$("main img"), null);
  await tab.inspect("locks");

  await tab.click("summary");
  await held[0].release();
  await becomes(async () => (await tab.column("Record")).slice(1), ["orders/1", "orders/2", "orders/3"]);
  assert.deepEqual(await tab.texts("details li"), names("Clerk ", 7));
});

test("a lock that nobody touches leaves the table when it expires", async (t) => {
  const { tab, lock, signIn } = await setUp(t);
  await signIn();
  await tab.shows("#live", /^Live$/);
  await lock("Ann", "orders/1", { ttl_ms: 4000 });
  await tab.lists("Ends unless renewed", ["Within a minute"]);
  await tab.shows(".empty", /Nothing is locked/);
});

test("pages turn both ways, and a search fills its page from far apart", async (t) => {
  const { tab, as, lock, signIn } = await setUp(t);
  const all = names("a/", 120);
  await lock("Ann", all);
  await signIn();
  for (const [turn, from] of [
    [null, 0],
    ["next", 50],
    ["next", 100],
    ["previous", 50],
    ["next", 100],
  ]) {
    if (turn) await tab.click(`[data-turn=${turn}]`);
    await tab.lists("Record", all.slice(from, from + 50));
  }
  await tab.shows(".pager", /Page 3/);
  assert.deepEqual(await tab.texts(".pager [aria-disabled]"), ["Next"]);
  await tab.inspect("locks-paged");

  for (const prefix of "bcdefg") await lock("Ann", names(`${prefix}/`, 1000));
  await lock("Zoë", ["a/first", "z/last"]);
  const firstAnswer = await ok((await as("Ann")).get("locks", { search: "zoë" }));
  assert.equal(firstAnswer.locks.length, 1, "one call must not be enough for this test");
  await tab.paste("[name=search]", " ZOË ");
  await tab.lists("Record", ["a/first", "z/last"]);
  await tab.page.reload();
  await tab.lists("Record", ["a/first", "z/last"]);
  await tab.paste("[name=search]", "nobody");
  await tab.shows(".empty", /No lock matches/);
});

test("the first page waits for no count, and a new search abandons a slow one", async (t) => {
  const { service, tab, lock, signIn } = await setUp(t);
  await lock("Ann", ["apple", "pear"]);
  const proxy = await startProxy(service.url);
  t.after(() => proxy.stop());
  const abandoned = [];
  tab.page.on("requestfailed", (request) => abandoned.push(request.url()));
  proxy.decide = ({ url }) => (/stats|search=apple/.test(url) ? new Promise(() => {}) : {});
  await signIn({ url: proxy.url });
  await tab.lists("Record", ["apple", "pear"]);
  await tab.paste("[name=search]", "apple");
  await until(() => tab.calls.some((call) => call.includes("search=apple")));
  await tab.paste("[name=search]", "pear");
  await tab.lists("Record", ["pear"]);
  await until(() => abandoned.some((url) => url.includes("search=apple")));
});

test("a burst of changes while a page is being read costs one more read", async (t) => {
  const { service, tab, lock, signIn } = await setUp(t);
  const proxy = await startProxy(service.url);
  t.after(() => proxy.stop());
  await signIn({ url: proxy.url });
  await tab.shows("#live", /^Live$/);
  const burst = Promise.withResolvers();
  proxy.decide = () => burst.promise;
  tab.calls.length = 0;
  const all = names("orders/", 40);
  for (const resource of all) await lock("Ann", resource);
  burst.resolve({});
  await tab.lists("Record", all);
  assert.ok(tab.calls.filter((call) => call.startsWith("locks")).length <= 2, tab.calls.join());
});

test("force unlock works by keyboard, and refreshes disturb neither focus nor dialog", async (t) => {
  const { tab, as, lock, signIn } = await setUp(t);
  const { keyboard } = tab.page;
  await lock("Ann", "orders/5");
  await signIn();
  await tab.lists("Record", ["orders/5"]);
  await tab.page.focus("[name=search]");
  await keyboard.press("Tab");
  await keyboard.press("Tab");
  await lock("Bob", "orders/1");
  await tab.lists("Record", ["orders/1", "orders/5"]);
  assert.equal(await tab.focused(), "Force unlock orders/5");

  await keyboard.press("Enter");
  await tab.page.waitForSelector("dialog[open]");
  await keyboard.press("Escape");
  await tab.page.waitForSelector("dialog", { hidden: true });
  assert.equal(await tab.focused(), "Force unlock orders/5");

  await keyboard.press("Enter");
  await tab.shows("dialog", /Ann has held orders\/5/);
  await keyboard.press("Enter");
  await tab.shows("dialog [role=alert]", /Give a reason/);
  await keyboard.type("Gone ");
  await lock("Bob", "orders/2");
  await tab.lists("Record", ["orders/1", "orders/2", "orders/5"]);
  await keyboard.type("home");
  await tab.shows("dialog [role=alert]", /^$/);
  await tab.inspect("force-unlock");
  await keyboard.press("Enter");
  await tab.shows(".toast", /Unlocked orders\/5/);
  await tab.lists("Record", ["orders/1", "orders/2"]);
  assert.equal(await tab.focused(), "heading");
  const { entries } = await ok((await as("Root", { role: "admin" })).get("audit", { event: "lock.forced" }));
  assert.deepEqual(
    entries.map(({ resource, user, by, reason }) => [resource, user.name, by.name, reason]),
    [["orders/5", "Ann", "Rita", "Gone home"]],
  );
});

test("a lock that changed hands behind the dialog is not broken unseen", async (t) => {
  const { tab, lock, signIn } = await setUp(t);
  const anns = await lock("Ann", "orders/1");
  await lock("Cy", "orders/10");
  await signIn();
  await tab.click("[data-unlock]");
  await tab.paste("#reason", "Stuck");
  await anns.release();
  await tab.page.keyboard.press("Enter");
  await tab.shows("dialog", /already ended/);
  await lock("Bob", "orders/1");
  await tab.page.keyboard.press("Enter");
  await tab.shows("dialog", /Bob has held.*changed meanwhile/);
  await tab.lists("Held by", ["Bob bob", "Cy cy"]);
  await tab.page.keyboard.press("Enter");
  await tab.lists("Record", ["orders/10"]);
});

test("without a socket the table polls, shows an outage, and goes live again", async (t) => {
  const { service, tab, lock, signIn } = await setUp(t);
  const proxy = await startProxy(service.url);
  t.after(() => proxy.stop());
  await signIn({ url: proxy.url });
  await tab.shows("#live", /^Live$/);
  proxy.refuseUpgrades = true;
  proxy.cut();
  await tab.shows("#live", /Not live/);
  await lock("Ann", "orders/1");
  await tab.lists("Record", ["orders/1"]);

  proxy.down = true;
  await tab.click("#refresh");
  await tab.shows("main [role=alert]", /cannot be reached/);
  assert.deepEqual(await tab.column("Record"), ["orders/1"]);
  proxy.restore();
  await tab.shows("#live", /^Live$/);
  await tab.shows("main [role=alert]", /^$/);

  proxy.down = true;
  proxy.cut();
  await tab.click("#refresh");
  await tab.shows("main [role=alert]", /cannot be reached/);
  await tab.inspect("locks-outage");
});
