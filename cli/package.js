// What this package holds, whether it runs from a checkout or from node_modules.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");
export const WORKER_DIR = join(ROOT, "dist/worker");

/** @param {string} name */
const readJson = (name) => JSON.parse(readFileSync(join(ROOT, name), "utf8"));

/** @type {{version: string, devDependencies: Record<string, string>}} */
export const manifest = readJson("package.json");

/**
 * The one statement of the runtime that the Worker needs, on Cloudflare and on workerd.
 * @type {{main: string, compatibility_date: string, compatibility_flags: string[],
 *   durable_objects: {bindings: {name: string, class_name: string}[]}}}
 */
export const wranglerConfig = readJson("wrangler.json");
