import assert from "node:assert/strict";
import { inParallel, openFilesLimit } from "./measure.js";
import { openTrunk } from "./trunk.js";

/** workerd takes two descriptors for each connection, and needs some for itself. Any more editors share one. */
export const CONNECTIONS = Math.floor(openFilesLimit() / 2) - 100;

/** Connects `count` users, who each hold a record of their own. With `steady` they send heartbeats as a page does. */
export async function connectEditors(
  service,
  count,
  { ttl = 60_000, steady = false, prefix = "orders" } = {},
) {
  const trunk = count > CONNECTIONS ? await openTrunk(service) : undefined;
  return inParallel(count, async (index) => {
    const claims = { sub: `editor-${index}`, name: `Editor ${index}` };
    const connect = index < CONNECTIONS ? undefined : trunk;
    const socket = await service.socket(claims, { resource: `${prefix}/${index}`, ttl_ms: ttl, connect });
    const { fence } = (await socket.acquire()).lock.mine ?? assert.fail("an editor got no lock");
    if (steady) socket.keepPinging(ttl / 2);
    return Object.assign(socket, { claims, fence });
  });
}

/** How many of them no longer hold the grant that they began with. */
export async function lostLocks(editors) {
  const kept = await inParallel(editors.length, async (index) => {
    const editor = editors[index];
    return !editor.ended && (await editor.act("look")).lock.mine?.fence === editor.fence;
  });
  return kept.filter((holds) => !holds).length;
}
