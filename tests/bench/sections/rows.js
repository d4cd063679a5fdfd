// What Cloudflare bills: rows, alarms and requests, counted by counting-entry.js.
import assert from "node:assert/strict";
import { sleep } from "../../support/wait.js";
import { bill } from "../bill.js";
import { connectEditors, lostLocks } from "../editors.js";
import { inParallel, mapValues, range } from "../measure.js";
import { amount } from "../report.js";

const EDITORS = 1000;
/** The default lease is 60 s. With a twentieth of it, 45 s hold the heartbeats and alarms of 15 minutes. */
const SPEED = 20;
const WINDOW_MS = 45_000;

const divided = (counts, by) => mapValues(counts, (count) => count / by);

async function perEditorHour(servers) {
  const service = await servers.counted();
  const list = await service.socket({ sub: "supervisor", role: "viewer" });
  await list.watch(range(EDITORS).map((index) => `orders/${index}`));
  const ttl = 60_000 / SPEED;
  const editors = await connectEditors(service, EDITORS, { ttl, steady: true });
  await sleep(ttl);
  const counts = await service.count(() =>
    Promise.all([
      sleep(WINDOW_MS),
      // Each page replaces its ticket once, as it would with tickets that last 15 minutes.
      ...editors.map(async (editor, index) => {
        await sleep((index / EDITORS) * WINDOW_MS);
        await editor.act("keep", { ticket: await service.ticket(editor.claims) });
      }),
    ]),
  );
  assert.equal(await lostLocks(editors), 0, "steady editors lost their locks");
  assert.ok(!list.ended, "the list's socket closed");
  return divided(counts, (EDITORS * WINDOW_MS * SPEED) / 3_600_000);
}

/** Open a record, save it once by the recipe, and close the tab; then all that clean-up does after it. */
async function perEdit(servers) {
  const service = await servers.counted();
  const admin = await service.admin();
  const empty = (await admin("stats")).storage_bytes;
  let bytes;
  const counts = await service.count(async () => {
    await inParallel(EDITORS, async (index) => {
      const [claims, resource] = [{ sub: `editor-${index}`, name: `Editor ${index}` }, `orders/${index}`];
      const page = await service.socket(claims, { resource, basis: { version: "1" } });
      const { token } = (await page.acquire()).lock.mine;
      const [backend] = await service.users(1, claims);
      await backend("verify", { resource, token, version: 1 });
      await backend("saved", { resource, token, version: 2 });
      await page.leave();
    });
    bytes = (await admin("stats")).storage_bytes - empty;
    await service.call(`bench/pass-time?space=test&ms=${31 * 86_400_000}`);
  });
  assert.ok(counts.rowsWritten >= EDITORS, "the count misses the product's writes");
  return divided({ ...counts, bytes }, EDITORS);
}

export async function rows(servers, notes) {
  const edit = await perEdit(servers);
  const hour = await perEditorHour(servers);
  notes.push(bill({ edit, hour }));
  return [
    amount(
      "rows written per editor-hour, alarms included: 1,000 steady editors and a live list",
      hour.writes,
      "",
      { atMost: 2 },
    ),
    amount("rows written per edit: open, save, close and later clean-up", edit.writes, ""),
  ];
}
