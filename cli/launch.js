// Runs the built Worker on workerd, with its spaces on disk.
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { spawnTethered } from "./child.js";
import { claimFolder, freePort } from "./claim.js";
import { WORKER_DIR } from "./package.js";
import { Refusal } from "./refusal.js";
import { authority, localUrl, readSettings } from "./settings.js";
import { workerdConfig } from "./workerd-config.js";

/**
 * @typedef {object} Running
 * @property {string} url
 * @property {number} port
 * @property {number} pid workerd's.
 * @property {string} dataDir
 * @property {Promise<string>} exited Says how workerd ended.
 * @property {(signal?: NodeJS.Signals) => Promise<void>} stop
 */

/**
 * Resolves once the service listens.
 * @param {object} options
 * @param {import("./settings.js").Env} options.env workerd's whole environment, settings included.
 * @param {string} [options.workerDir] A flat folder of modules.
 * @param {string} [options.entry] The main one.
 * @param {(line: string) => void} [options.onLog] Takes the output, which otherwise is this process's.
 * @param {string[]} [options.args] More arguments for `workerd serve`.
 * @returns {Promise<Running>}
 */
export async function launch({ env, workerDir = WORKER_DIR, entry = "worker.js", onLog, args = [] }) {
  const { address, dataDir, bindings } = readSettings(env);
  if (!existsSync(join(workerDir, entry))) {
    throw new Refusal(`${join(workerDir, entry)} is missing. Run \`make build\`.`);
  }
  const program = createRequire(import.meta.url)("workerd").default;
  await freePort(address);
  const scratch = mkdtempSync(join(tmpdir(), "editlock-"));
  try {
    const config = join(scratch, "config.capnp");
    writeFileSync(config, workerdConfig({ workerDir, entry, bindings }));
    const unclaim = await claimFolder(dataDir, scratch);
    const output = onLog ? "pipe" : "inherit";
    const places = [`--socket-addr=http=${authority(address)}`, `--directory-path=data=${dataDir}`];
    const { child, exited, stop } = spawnTethered(
      program,
      ["serve", config, `--import-path=${workerDir}`, "--control-fd=3", ...places, ...args],
      { env, stdio: ["ignore", output, output, "pipe"] },
    );
    exited.then(unclaim);
    /** @param {number} fd */
    const lines = (fd) => createInterface(/** @type {import("node:stream").Readable} */ (child.stdio[fd]));
    if (onLog) for (const fd of [1, 2]) lines(fd).on("line", onLog);
    const first = await Promise.race([once(lines(3), "line"), exited]);
    if (typeof first === "string") throw new Refusal(`workerd did not start (${first}).`);
    const { port } = JSON.parse(first[0]);
    return { url: localUrl({ ...address, port }), port, pid: Number(child.pid), dataDir, exited, stop };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
