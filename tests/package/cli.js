import { execFile, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { cleanEnv } from "../support/service.js";
import { until } from "../support/wait.js";

const scratch = mkdtempSync(join(tmpdir(), "editlock-package-"));
const groups = [];
after(() => {
  for (const group of groups.filter(isRunning)) process.kill(-group, "SIGKILL");
  rmSync(scratch, { recursive: true, maxRetries: 5 });
});

/** A new folder outside the checkout. */
export const newFolder = (name = "folder") => mkdtempSync(join(scratch, name));

/** The environment of a user's shell: no settings, and no trace of the `make` or `npm` that runs the tests. */
export const userEnv = (more) => ({
  ...Object.fromEntries(
    Object.entries(cleanEnv()).filter(([name]) => !/^(npm_(?!config)|MAKE|NODE_TEST)/.test(name)),
  ),
  WRANGLER_SEND_METRICS: "false",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  ...more,
});

/** Runs a program to its end. */
export const exec = ([program, ...args], { cwd, env } = {}) =>
  new Promise((resolve) =>
    execFile(program, args, { cwd, env: userEnv(env), timeout: 240_000 }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    ),
  );

/** Runs a program that must succeed, and returns what it printed. */
export async function succeed(words, options) {
  const { code, stdout, stderr } = await exec(words, options);
  if (code !== 0) throw new Error(`${words.join(" ")} ended with ${code}:\n${stdout}${stderr}`);
  return stdout.trim();
}

function isRunning(group) {
  try {
    return process.kill(-group, 0);
  } catch {
    return false;
  }
}

/** Starts a server in a process group of its own, as a shell does, and waits for the first URL that it prints. */
export async function startCommand([program, ...args], { cwd, env }) {
  const child = spawn(program, args, {
    cwd,
    env: userEnv(env),
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  groups.push(child.pid);
  const printed = { stdout: "", stderr: "" };
  for (const name in printed) child[name].on("data", (chunk) => (printed[name] += chunk));
  const exited = new Promise((resolve) => child.on("exit", (code, signal) => resolve(code ?? signal)));
  const findUrl = () => /http:\/\/[\d.]+:\d+/.exec(printed.stdout + printed.stderr)?.[0];
  await until(() => findUrl() || child.exitCode !== null, { timeout: 240_000 });
  if (!findUrl()) throw new Error(`${program} printed no URL:\n${printed.stderr}`);

  /** The command lines of the group's processes. A zombie, which a container may never reap, has ended. */
  async function processes() {
    const rows = (await succeed(["ps", "-A", "-ww", "-o", "pgid=,stat=,args="])).split("\n");
    return rows.filter((row) => new RegExp(`^\\s*${child.pid}\\s+[^Z\\s]`).test(row));
  }
  return {
    url: findUrl(),
    child,
    printed,
    exited,
    processes,
    ctrlC: () => process.kill(-child.pid, "SIGINT"),
    allGone: () => until(async () => (await processes()).length === 0, { what: "every process to end" }),
  };
}
