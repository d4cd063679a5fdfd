// Reads and checks the EDITLOCK_* settings that the launcher itself needs.
import { resolve } from "node:path";
import { Refusal } from "./refusal.js";

const SECRET_MIN_BYTES = 32;
const LAUNCHER_ONLY = ["EDITLOCK_PORT", "EDITLOCK_HOST", "EDITLOCK_DATA"];

/** @typedef {Record<string, string | undefined>} Env */

/**
 * @param {Env} env
 * @param {string} name
 */
export function readSecret(env, name = "EDITLOCK_SECRET") {
  const secret = env[name] ?? "";
  const bytes = Buffer.byteLength(secret);
  if (bytes >= SECRET_MIN_BYTES) return secret;
  throw new Refusal(
    `${name} ${bytes ? `is ${bytes} bytes long` : "is not set"}; it needs ${SECRET_MIN_BYTES} bytes or more. ` +
      `Set the one that your service already has, or make its first with: export ${name}=$(openssl rand -hex 32)`,
  );
}

/**
 * @param {Env} env
 * @param {string} name
 * @param {number} fallback
 */
export function readPort(env, name, fallback) {
  const text = env[name]?.trim() || String(fallback);
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new Refusal(`${name} must be a port from 0 (any free one) to 65535, not ${JSON.stringify(text)}.`);
}

/** @param {Env} env */
export function readAddress(env) {
  const host = (env.EDITLOCK_HOST?.trim() || "127.0.0.1").replace(/^\[(.*)\]$/, "$1");
  return { host, port: readPort(env, "EDITLOCK_PORT", 8787) };
}

/** @param {{host: string, port: number}} address */
export const authority = ({ host, port }) => `${host.includes(":") ? `[${host}]` : host}:${port}`;

/**
 * Where a program on this machine reaches a listener.
 * @param {{host: string, port: number}} address
 */
export const localUrl = ({ host, port }) =>
  `http://${authority({ host: { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host, port })}`;

/** @param {Env} env */
export function readSettings(env) {
  readSecret(env);
  if (env.EDITLOCK_SECRET_PREVIOUS) readSecret(env, "EDITLOCK_SECRET_PREVIOUS");
  return {
    address: readAddress(env),
    dataDir: resolve(env.EDITLOCK_DATA || ".editlock/data"),
    /** The names of the settings that the Worker gets. An empty one counts as not set. */
    bindings: Object.keys(env).filter(
      (name) => /^EDITLOCK_\w+$/.test(name) && env[name] && !LAUNCHER_ONLY.includes(name),
    ),
  };
}
