import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { startProxy } from "../support/proxy.js";
import { until } from "../support/wait.js";
import { NAMES, becomes, ok, useConsole } from "./harness.js";

const setUp = useConsole();

async function setUpDownloads(t) {
  const downloadPath = mkdtempSync(join(tmpdir(), "editlock-downloads-"));
  t.after(() => rmSync(downloadPath, { recursive: true, force: true }));
  const context = await setUp(t, { downloadPath });
  const files = () => readdirSync(downloadPath).filter((name) => name.endsWith(".csv"));

  /** Exports, and returns the file's records as objects. */
  async function download() {
    await context.tab.click("#export");
    const text = readFileSync(join(downloadPath, await until(() => files()[0])), "utf8");
    assert.equal(text[0], "\ufeff", "Excel needs the byte order mark");
    const [columns, ...records] = [...text.matchAll(/(?:"(?:[^"]|"")*",?)+\r\n/g)].map(([line]) =>
      [...line.matchAll(/"((?:[^"]|"")*)"/g)].map(([, field]) => field.replaceAll('""', '"')),
    );
    return records.map((fields) => Object.fromEntries(fields.map((field, at) => [columns[at], field])));
  }
  return { ...context, files, download };
}

test("the log states its retention, is live, and filters by record, person and event", async (t) => {
  const { tab, as, lock, signIn } = await setUp(t);
  await (await lock("Ann", "orders/1")).release();
  await lock("Bob", "orders/2 & more");
  await signIn({ view: "audit" });
  await tab.shows("main", /kept for 30 days/);
  await tab.lists("Event", ["Locked", "Released", "Locked"]);
  const admin = await as("Rita", { role: "admin" });
  await ok(admin.post("force-unlock", { resource: "orders/2 & more", reason: "Bob is on leave until May" }));
  await tab.lists("Reason", ["Bob is on leave until May", "", "", ""]);
  await tab.inspect("audit");

  await tab.paste("[name=user]", "RIT");
  await tab.lists("Event", ["Forced open"]);
  await tab.paste("[name=user]", "");
  await tab.page.select("[name=event]", "lock.acquired");
  await tab.lists("Whose", ["Bob bob", "Ann ann"]);
  await tab.paste("[name=resource]", "orders/1 ");
  await tab.lists("Whose", ["Ann ann"]);
  await tab.paste("[name=resource]", "x".repeat(600));
  await tab.shows("main [role=alert]", /600 bytes long; the limit is 512/);
  assert.deepEqual(await tab.column("Event"), []);

  await tab.click('header a[href="#audit"]');
  await becomes(async () => (await tab.column("Event")).length, 4);
  await tab.click("a.resource");
  await tab.lists("Event", ["Forced open", "Locked"]);
  assert.equal(await tab.page.$eval("[name=resource]", (field) => field.value), "orders/2 & more");
});

test("names and reasons stay text in the log and its export", async (t) => {
  const { tab, as, lock, signIn, download } = await setUpDownloads(t);
  for (const name of NAMES.toReversed()) await lock(name, name);
  const reason = '@SUM(A1), "quoted"\nsecond line';
  await ok((await as("-Rita", { role: "admin" })).post("force-unlock", { resource: NAMES[0], reason }));
  await signIn({ view: "audit" });
  await becomes(() => tab.texts('[data-label="Whose"] > div > bdi'), [NAMES[0], ...NAMES]);
  assert.equal(await tab.page.$("main img"), null);

  const [forced, ...taken] = await download();
  assert.deepEqual([forced.event, forced.by_name, forced.reason], ["lock.forced", "'-Rita", `'${reason}`]);
  const written = [NAMES[0], "'=1+1", "李雷", "محمد"];
  assert.deepEqual(
    taken.map((entry) => entry.user_name),
    written,
  );
  assert.deepEqual(
    taken.map((entry) => entry.resource),
    written,
  );
});

test("the export has every matching entry, or there is no file", async (t) => {
  const { service, tab, lock, signIn, files, download } = await setUpDownloads(t);
  const anns = Array.from({ length: 1200 }, (_, n) => `orders/${n}`);
  await lock("Ann", anns.slice(0, 600));
  await lock("Bob", "other");
  await lock("Ann", anns.slice(600));
  const proxy = await startProxy(service.url);
  t.after(() => proxy.stop());
  await signIn({ view: "audit", url: proxy.url });
  await tab.paste("[name=user]", "ann");

  proxy.decide = ({ url }) => (url.includes("cursor=") ? { status: 503 } : {});
  await tab.click("#export");
  await tab.shows(".toast", /Nothing was exported. The service cannot be reached/);
  assert.deepEqual(files(), []);

  proxy.restore();
  assert.deepEqual((await download()).map((entry) => entry.resource).sort(), anns.sort());
  await tab.shows(".toast", /Exported 1,200 entries/);
});
