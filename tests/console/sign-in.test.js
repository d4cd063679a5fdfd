import assert from "node:assert/strict";
import { test } from "node:test";
import { startProxy } from "../support/proxy.js";
import { newSecret, signTicket } from "../support/service.js";
import { becomes, useConsole } from "./harness.js";

const setUp = useConsole();
const kept = (tab) => tab.page.evaluate(() => Object.values(sessionStorage));
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

test("a link's ticket leaves the address before the wasm arrives, and lasts for this tab", async (t) => {
  const { service, tab, ticket, lock } = await setUp(t, { space: "租户 a/b" });
  await lock("Ann", "orders/1");
  const proxy = await startProxy(service.url);
  t.after(() => proxy.stop());
  const wasm = Promise.withResolvers();
  proxy.decide = ({ url }) => (url.endsWith(".wasm") ? wasm.promise : {});
  const jwt = await ticket();
  await tab.page.goto(`${proxy.url}/console#ticket=${jwt}`, { waitUntil: "domcontentloaded" });
  await becomes(() => tab.page.evaluate(() => location.href), `${proxy.url}/console`);
  wasm.resolve({});
  await tab.lists("Record", ["orders/1"]);
  await tab.shows("header", /租户 a\/b.*Rita/);
  const { entries } = await (await tab.page.createCDPSession()).send("Page.getNavigationHistory");
  assert.ok(![...entries, ...proxy.requests].some(({ url }) => url.includes(jwt)));
  assert.deepEqual(await kept(tab), [jwt]);

  await tab.page.reload();
  await tab.lists("Record", ["orders/1"]);
  await tab.click("#sign-out");
  await tab.page.waitForSelector("#ticket");
  assert.deepEqual(await kept(tab), []);
});

test("each unusable ticket gets its own message, and a pasted one opens the console", async (t) => {
  const { service, space, tab, ticket } = await setUp(t);
  await tab.page.goto(`${service.url}/console/`);
  for (const [text, message] of [
    ["hello", /not a whole ticket/],
    [await ticket({ exp: inSeconds(-60) }), /has expired/],
    [await signTicket(newSecret(), { space, role: "admin" }), /wrong signature/],
    [await ticket({ space: undefined }), /missing field `space`/],
    [await ticket({ role: "server" }), /needs the role “admin”; this ticket has “server”/],
  ]) {
    await tab.paste("#ticket", text);
    await tab.page.keyboard.press("Enter");
    await tab.shows("[role=alert]", message);
    assert.deepEqual(await kept(tab), []);
  }
  await tab.inspect("sign-in");
  await tab.paste("#ticket", ` Bearer ${await ticket()}\n`);
  await tab.page.keyboard.press("Enter");
  await tab.shows(".empty", /Nothing is locked/);
  await tab.inspect("locks-empty");
});

test("a link to another space replaces the open one", async (t) => {
  const { service, tab, lock, signIn } = await setUp(t);
  await lock("Ann", "orders/1");
  await signIn();
  await tab.lists("Record", ["orders/1"]);
  await signIn({ claims: { space: "another" } });
  await tab.shows("#space", /^another$/);
  await tab.shows(".empty", /Nothing is locked/);
  assert.equal(await tab.page.evaluate(() => location.href), `${service.url}/console`);
});

test("a ticket that runs out closes the console, with nothing happening in the space", async (t) => {
  const { tab, signIn } = await setUp(t);
  await signIn({ claims: { exp: inSeconds(8) } });
  await tab.shows(".gate [role=alert]", /has expired/);
  assert.deepEqual(await kept(tab), []);
});

test("a reload while the service is unreachable keeps the ticket for another try", async (t) => {
  const { service, tab, signIn } = await setUp(t);
  const proxy = await startProxy(service.url);
  t.after(() => proxy.stop());
  await signIn({ url: proxy.url });
  proxy.decide = ({ url }) => (url.startsWith("/v1/") ? { status: 502 } : {});
  await tab.page.reload();
  await tab.shows(".gate [role=alert]", /cannot be reached/);
  proxy.restore();
  await tab.page.keyboard.press("Enter");
  await tab.shows(".empty", /Nothing is locked/);
});
