// Runs the build's programs.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../cli/package.js";
import { Refusal } from "../cli/refusal.js";

/**
 * Runs a program in the checkout, and refuses to go on if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} options
 */
export function run(program, args, options = {}) {
  const result = spawnSync(program, args, { cwd: ROOT, stdio: "inherit", maxBuffer: Infinity, ...options });
  if (result.status === 0) return result;
  const cause = result.error?.message ?? result.signal ?? `exit code ${result.status}`;
  throw new Refusal(`\`${program} ${args.join(" ")}\` failed: ${cause}`);
}

/**
 * Runs a program and returns what it prints.
 * @param {string} program
 * @param {string[]} args
 */
export const output = (program, args) =>
  String(run(program, args, { stdio: ["ignore", "pipe", "inherit"] }).stdout);

/**
 * Runs `cargo build`, and returns the files that it made for the last target, wherever the target folder is.
 * @param {string[]} args
 * @returns {string[]}
 */
export function cargoBuild(args) {
  const messages = output("cargo", ["build", "--message-format=json-render-diagnostics", ...args]);
  return messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.reason === "compiler-artifact").filenames;
}

/** @param {string} name A program of a package in node_modules. */
export const npmBin = (name) => join(ROOT, "node_modules/.bin", name);
