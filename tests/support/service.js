import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SignJWT } from "jose";
import { launch } from "../../cli/launch.js";
import { httpCaller } from "./http.js";
import { PageSocket } from "./socket.js";

export { freePort } from "../../cli/claim.js";
export { spawnTethered } from "../../cli/child.js";

export const newSecret = () => randomBytes(32).toString("hex");
export const newWebhookSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

/** This process's environment without the developer's own settings. */
export const cleanEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("EDITLOCK_")));

/** Signs a ticket: by default the editor "ann", for an hour, with all of the space "test". `undefined` drops a claim. */
export function signTicket(secret, claims = {}) {
  const now = Math.floor(Date.now() / 1000);
  const defaults = {
    aud: "editlock",
    iat: now,
    exp: now + 3600,
    sub: "ann",
    space: "test",
    scope: ["*"],
    role: "editor",
  };
  return new SignJWT({ ...defaults, ...claims })
    .setProtectedHeader({ alg: "HS256", typ: "JWT" })
    .sign(Buffer.from(secret));
}

/**
 * Starts the built service on a free port, with a new secret and data folder unless `env` gives them.
 * Other options (`workerDir`, `entry`, `args`) go to the launcher. Always `stop()` it.
 */
export async function startService({ env = {}, ...options } = {}) {
  const ownData = env.EDITLOCK_DATA ? undefined : mkdtempSync(join(tmpdir(), "editlock-data-"));
  const settings = {
    ...cleanEnv(),
    EDITLOCK_SECRET: newSecret(),
    EDITLOCK_PORT: "0",
    EDITLOCK_DATA: ownData,
    ...env,
  };
  const sockets = new Set();
  let running;

  const service = {
    /** Every line that workerd has printed, through restarts. */
    logs: [],
    /** The URL of a space's API. */
    endpoint: (space = "test") => `${service.url}/v1/spaces/${encodeURIComponent(space)}`,
    ticket: (claims) => signTicket(service.secret, claims),
    /** An HTTP caller with a ticket of these claims, in the ticket's space. */
    caller: async (claims = {}) => httpCaller(service.endpoint(claims.space), await service.ticket(claims)),
    /** An open page socket with a ticket of these claims; see `PageSocket.open` for `page`. */
    async socket(claims = {}, page = {}) {
      const socket = await PageSocket.open(
        service.endpoint(claims.space),
        await service.ticket(claims),
        page,
      );
      sockets.add(socket);
      socket.closed.then(() => sockets.delete(socket));
      return socket;
    },
    /** `kill -9`. */
    kill: () => running.stop("SIGKILL"),
    /** Kills it if it runs, and starts it on the same port and data, with any changed settings or launcher options. */
    async restart({ env: changed, ...changedOptions } = {}) {
      await running?.stop("SIGKILL");
      Object.assign(settings, changed);
      Object.assign(options, changedOptions);
      try {
        running = await launch({ onLog: (line) => service.logs.push(line), ...options, env: settings });
      } catch (error) {
        error.message += `\n${service.logs.slice(-20).join("\n")}`;
        throw error;
      }
      const { url, port, pid, dataDir } = running;
      settings.EDITLOCK_PORT = String(port);
      Object.assign(service, { url, port, pid, dataDir, secret: settings.EDITLOCK_SECRET });
    },
    async stop() {
      await running?.stop("SIGKILL");
      for (const socket of sockets) socket.terminate();
      if (ownData) rmSync(ownData, { recursive: true, force: true });
    },
  };
  await service.restart().catch(async (error) => {
    await service.stop();
    throw error;
  });
  return service;
}
