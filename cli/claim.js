// Makes sure that the port and the data folder are this service's alone.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  accessSync,
  constants,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Refusal, codeOf } from "./refusal.js";
import { authority } from "./settings.js";

const CLAIM = /^in-use-\w+\.sock$/;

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
  } catch (error) {
    return !["ECONNREFUSED", "ENOENT"].includes(codeOf(error) ?? "");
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
    // By default it is made inside the user's project, and it holds names and tokens.
    const made = mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    if (made) writeFileSync(join(dataDir, ".gitignore"), "*\n");
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new Refusal(`Cannot write to the folder ${dataDir} (${codeOf(error)}). Set EDITLOCK_DATA.`);
  }
  const inUse = new Refusal(`Another editlock service is using ${dataDir}. Stop it, or set EDITLOCK_DATA.`);
  /** @param {string} path */
  const hold = (path) =>
    listen({ path }).catch((error) => {
      throw codeOf(error) === "EADDRINUSE"
        ? inUse
        : new Refusal(`Cannot lock ${dataDir} (${codeOf(error)}).`);
    });
  if (process.platform === "win32") {
    const { dev, ino } = statSync(dataDir, { bigint: true });
    const pipe = await hold(`\\\\.\\pipe\\editlock-${dev}-${ino}`);
    return () => void pipe.close();
  }

  // Each start makes a claim of its own before it looks for others, so of two at once at least one sees the other.
  const shortDir = join(scratch, "data");
  symlinkSync(dataDir, shortDir);
  const own = `in-use-${randomBytes(4).toString("hex")}.sock`;
  const server = await hold(join(shortDir, own));
  function giveUp() {
    rmSync(join(dataDir, own), { force: true });
    server.close();
  }
  for (const other of readdirSync(dataDir).filter((name) => CLAIM.test(name) && name !== own)) {
    if (await answers(join(shortDir, other))) {
      giveUp();
      throw inUse;
    }
    rmSync(join(dataDir, other), { force: true });
  }
  return giveUp;
}
