// The manual's recipe for backing up and restoring a self-hosted service.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { it } from "node:test";
import { newSpace, serve } from "./client.js";
import { startReceiver } from "./receiver.js";
import { startWizard } from "./wizard.js";

const receiver = await startReceiver();
const service = await serve(receiver.env);

it("a restored folder has its locks, and undoes only the operations that an administrator retries", async (t) => {
  const backup = mkdtempSync(join(tmpdir(), "editlock-backup-"));
  t.after(() => rmSync(backup, { recursive: true }));
  const copy = (from, to) => cpSync(from, to, { recursive: true, filter: (path) => !path.endsWith(".sock") });
  const { alice, bob, admin, ...space } = newSpace(service);
  const deliveries = receiver.listen(space);
  const held = await bob.hold("orders/1");
  const [finished, abandoned] = [await startWizard(alice, "orders/2"), await startWizard(alice, "orders/3")];
  await finished.step(1, { compensate: true });
  const marker = await abandoned.step(1, { compensate: true });

  await service.kill();
  copy(service.dataDir, backup);
  await service.restart();
  await finished.call("complete");
  await bob.ok("release", held);

  await service.kill();
  rmSync(service.dataDir, { recursive: true });
  copy(backup, service.dataDir);
  await service.restart({ env: { EDITLOCK_WEBHOOK_URL: "" } });
  await bob.ok("renew", held);
  for (const wizard of [finished, abandoned]) {
    await admin.ok("force-unlock", { resource: wizard.held.resource, reason: "Restored" });
    await wizard.reaches("needs_attention");
  }
  await admin.ok("operations/resolve", { operation: finished.id, reason: "It had finished" });

  await service.restart({ env: receiver.env });
  await admin.ok("operations/retry", { operation: abandoned.id });
  await abandoned.reaches("compensated");
  assert.deepEqual([...new Set(deliveries.map(({ data }) => data.step.marker))], [marker]);
});
