import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { spawnTethered, startService } from "../support/service.js";

test("schemathesis finds no server error and no answer that differs from the OpenAPI document", async (t) => {
  const service = await startService();
  t.after(() => service.stop());
  const cwd = mkdtempSync(join(tmpdir(), "editlock-contract-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const env = {
    ...process.env,
    SCHEMATHESIS_HOOKS: join(import.meta.dirname, "hooks.py"),
    PYTHONDONTWRITEBYTECODE: "1",
    TICKET: await service.ticket({ role: "admin", sid: "login" }),
  };
  const config = join(import.meta.dirname, "schemathesis.toml");
  // CONTRACT_SEED tries other inputs; a fixed one keeps a run repeatable.
  const args = [
    "--config-file",
    config,
    "run",
    `${service.url}/openapi.json`,
    `--url=${service.url}`,
    `--seed=${process.env.CONTRACT_SEED ?? 1}`,
  ];
  const { exited } = spawnTethered("schemathesis", args, {
    cwd,
    env,
    stdio: ["ignore", "inherit", "inherit"],
  });
  assert.equal(await exited, "exit code 0");

  const { body } = await (
    await service.caller({ sub: "auditor", role: "admin" })
  ).get("audit", { event: "lock.acquired" });
  assert.ok(body.entries.length > 0, "the calls got past the ticket check");
});
