import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WORKER_DIR } from "../../cli/package.js";
import { startService } from "../support/service.js";

/** Starts the built Worker behind `modules["wrapper.js"]`. Its `write(name, source)` counts from the next restart. */
export async function startWrapped(modules, env) {
  const workerDir = mkdtempSync(join(tmpdir(), "editlock-wrapped-"));
  cpSync(WORKER_DIR, workerDir, { recursive: true });
  const write = (name, source) => writeFileSync(join(workerDir, name), source);
  for (const [name, source] of Object.entries(modules)) write(name, source);
  const service = await startService({ env, workerDir, entry: "wrapper.js" });
  const { stop } = service;
  return Object.assign(service, {
    write,
    stop: () => stop().then(() => rmSync(workerDir, { recursive: true })),
  });
}
