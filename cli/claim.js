// Makes sure that the port and the data folder are this service's alone.
import { once } from "node:events";
import { accessSync, constants, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Refusal, codeOf } from "./refusal.js";
import { authority } from "./settings.js";

const LOCK_FILE = "in-use.sock";

/** @param {import("node:net").ListenOptions} where */
async function listen(where) {
  const server = createServer((socket) => socket.destroy()).listen(where);
  await once(server, "listening");
  return server.unref();
}

/**
 * Checks that an address can be listened on, and returns its port: a free one for port 0.
 * @param {{host: string, port: number}} address
 * @param {string} setting The setting that chooses another port.
 */
export async function freePort(address = { host: "127.0.0.1", port: 0 }, setting = "EDITLOCK_PORT") {
  const server = await listen(address).catch((error) => {
    throw new Refusal(
      codeOf(error) === "EADDRINUSE"
        ? `${authority(address)} is already in use. Stop what listens there, or set ${setting}.`
        : `Cannot listen on ${authority(address)} (${codeOf(error)}). Check EDITLOCK_HOST and ${setting}.`,
    );
  });
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** @param {string} path */
async function answers(path) {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/**
 * Two services on one folder would each grant the same lock. The claim is a listening socket:
 * unlike a pid file it dies with its owner, and is seen from another container.
 * @param {string} dataDir
 * @param {string} scratch A folder with a short path, since a socket's path is limited to about 100 bytes.
 * @returns {Promise<() => void>} Gives the claim up.
 */
export async function claimFolder(dataDir, scratch) {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new Refusal(`Cannot write to the folder ${dataDir} (${codeOf(error)}). Set EDITLOCK_DATA.`);
  }
  const { dev, ino } = statSync(dataDir, { bigint: true });
  let path = `\\\\.\\pipe\\editlock-${dev}-${ino}`;
  if (process.platform !== "win32") {
    symlinkSync(dataDir, join(scratch, "data"));
    path = join(scratch, "data", LOCK_FILE);
  }
  const inUse = new Refusal(`Another editlock service is using ${dataDir}. Stop it, or set EDITLOCK_DATA.`);
  const removeFile = () => rmSync(join(dataDir, LOCK_FILE), { force: true });
  const server = await listen({ path }).catch(async (error) => {
    if (codeOf(error) !== "EADDRINUSE") throw new Refusal(`Cannot lock ${dataDir} (${codeOf(error)}).`);
    if (await answers(path)) throw inUse;
    removeFile();
    return listen({ path }).catch(() => Promise.reject(inUse));
  });
  return () => {
    removeFile();
    server.close();
  };
}
