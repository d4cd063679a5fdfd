// Child processes that never outlive this one.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Open sockets keep workerd draining for ever, and all that it acknowledged is on disk already. */
const DRAIN_MS = 1000;

/**
 * Spawns a program that is killed even if this process gets `kill -9`.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} options
 */
export function spawnTethered(program, args, options) {
  const child = spawn(program, args, options);
  /** @type {Promise<string>} How it ended. */
  const exited = new Promise((resolve) => {
    child.once("close", (code, signal) => resolve(signal ?? `exit code ${code}`));
    child.once("error", (error) => resolve(error.message));
  });
  if (child.pid) {
    const watchdog = spawn(process.execPath, [join(import.meta.dirname, "watchdog.js"), String(child.pid)], {
      stdio: ["pipe", "ignore", "ignore"],
    });
    child.once("exit", () => watchdog.kill("SIGKILL"));
  }
  /** @param {NodeJS.Signals} signal */
  async function stop(signal = "SIGTERM") {
    child.kill(signal);
    const force = setTimeout(() => child.kill("SIGKILL"), DRAIN_MS);
    await exited;
    clearTimeout(force);
  }
  return { child, exited, stop };
}

/** The id of the process that started this one. On Linux, npm leaves a shell in between. */
function starter() {
  try {
    const shell = /^\d+ \(sh\) \S (\d+)/.exec(readFileSync(`/proc/${process.ppid}/stat`, "utf8"));
    return shell ? Number(shell[1]) : process.ppid;
  } catch {
    return process.ppid;
  }
}

/**
 * Resolves on Ctrl-C, SIGTERM or a closed terminal, or when the `make` or `npm` that started us is gone.
 * Any other parent may leave, as a shell does after `nohup`.
 * @returns {Promise<void>}
 */
export function interruption() {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
    if (!process.env.MAKELEVEL && !process.env.npm_command) return;
    const first = starter();
    setInterval(() => starter() === first || resolve(), 250).unref();
  });
}
