// Skips build steps whose inputs are unchanged.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ROOT } from "../cli/package.js";

/** @param {string | Uint8Array} content */
export const contentHash = (content) => createHash("sha256").update(content).digest("hex").slice(0, 10);

/**
 * The file itself, or every file below a folder, in a stable order.
 * @param {string} path
 * @returns {string[]}
 */
export function filesAt(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesAt(join(path, name)));
}

/**
 * Writes a file, making its folder.
 * @param {string} path
 * @param {string | Uint8Array} content
 */
export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** @param {string[]} paths */
function fingerprint(paths) {
  const files = paths.flatMap((path) => filesAt(resolve(ROOT, path)));
  return contentHash(files.map((file) => file + contentHash(readFileSync(file))).join());
}

/**
 * Runs `build` unless its inputs and outputs are as it last left them.
 * @param {string} name
 * @param {{inputs: string[], outputs: () => string[]}} paths Files or folders, from the checkout's root.
 * @param {() => void} build
 */
export function unlessFresh(name, { inputs, outputs }, build) {
  const stamp = join(ROOT, "target/stamps", name);
  // Read before the build, so that an edit made during it is not missed.
  const before = fingerprint(inputs);
  const state = () => before + fingerprint(outputs());
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === state()) return;
  rmSync(stamp, { force: true });
  build();
  write(stamp, state());
}
