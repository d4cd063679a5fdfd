import assert from "node:assert/strict";
import { inParallel } from "./measure.js";

/** Connects `count` users, who each hold a record of their own. With `steady` they send heartbeats as a page does. */
export function connectEditors(service, count, { ttl = 60_000, steady = false, prefix = "orders" } = {}) {
  return inParallel(count, async (index) => {
    const claims = { sub: `editor-${index}`, name: `Editor ${index}` };
    const socket = await service.socket(claims, { resource: `${prefix}/${index}`, ttl_ms: ttl });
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
