// Stores a small space with the built service, and dumps it: `node tests/api/stored/generate.js version-2`.
// Run it once for each new schema version. Older dumps never change: they stand for users' data.

import { globSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { newWebhookSecret } from "../../support/service.js";
import { newSpace } from "../client.js";
import { startServiceAt } from "../clock.js";
import { startWizard } from "../wizard.js";

const [name] = process.argv.slice(2);
if (!name) throw new Error("Name the dump, as in `version-2`.");
const storedAt = Date.UTC(2027, 0, 1);
// No compensation is due here, so this is never called.
const webhook = { EDITLOCK_WEBHOOK_URL: "http://127.0.0.1/", EDITLOCK_WEBHOOK_SECRET: newWebhookSecret() };
const service = await startServiceAt(storedAt, webhook);

async function fill({ alice, bob, carol, admin, as }) {
  const ttl_ms = 3_600_000;
  await admin.ok("end-session", { sid: "ended" });
  await bob.ok("saved", { resource: "orders/1", version: "9007199254740993" });
  const done = await startWizard(bob, "orders/3");
  await done.step(1);
  await done.call("complete");
  const { token, fence } = await alice.ok("acquire", { resource: "orders/1", ttl_ms }, { key: "first" });
  const lock = { policy: "session" };
  const open = await startWizard(as("lei", { name: "李雷", sid: "login" }), "订单/2", { steps: 3, lock });
  const marker = await open.step(1, { name: "reserve", compensate: true, data: { sku: "tea" } });
  for (const user of [bob, carol]) await user.call("acquire", { resource: "orders/1", wait: true });
  const operation = { id: open.id, held: open.held, fence: open.held.fence, marker };
  return { token, fence, operation, audit: await admin.all("audit", "entries") };
}

function dump(file) {
  const db = new DatabaseSync(file);
  const entries = db
    .prepare("SELECT * FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB '_cf_*'")
    .all();
  return entries.flatMap(({ type, name, sql }) => {
    if (type !== "table") return `${sql};`;
    const columns = db.prepare("SELECT name FROM pragma_table_info(?)").all(name);
    const values = columns.map((column) => `quote("${column.name}")`).join(" || ', ' || ");
    const rows = db.prepare(`SELECT ${values} AS row FROM "${name}"`).all();
    return [`${sql};`, ...rows.map(({ row }) => `INSERT INTO "${name}" VALUES (${row});`)];
  });
}

try {
  const facts = await fill(newSpace(service, "acme"));
  await service.kill();
  const [file] = globSync("*/*.sqlite", { cwd: service.dataDir }).filter((path) => /[0-9a-f]{64}/.test(path));
  const write = (type, text) => writeFileSync(new URL(`${name}.${type}`, import.meta.url), `${text}\n`);
  write("sql", dump(join(service.dataDir, file)).join("\n"));
  write("json", JSON.stringify({ storedAt, file, ...facts }, null, 2));
} finally {
  await service.stop();
}
