// Many sockets in one space.
import assert from "node:assert/strict";
import { once } from "node:events";
import WebSocket from "ws";
import { sleep } from "../../support/wait.js";
import { CONNECTIONS, connectEditors, lostLocks } from "../editors.js";
import { inParallel, median, medians, millis, quantile, range } from "../measure.js";
import { amount, figure, ratio } from "../report.js";

/** workerd puts an object to sleep after 10 s without an event. */
const FALL_ASLEEP_MS = 11_000;

const bareSockets = (baseline, count) =>
  inParallel(count, async () => {
    const socket = new WebSocket(`ws://127.0.0.1:${baseline.port}/one/socket`);
    await once(socket, "open");
    return socket.on("error", () => {});
  });

export async function watchers(servers) {
  const COUNT = 1000;
  const [service, baseline] = [await servers.product(), await servers.baseline()];
  const [call] = await service.users(1);
  const names = range(45).map((round) => `orders/${round}`);
  const lists = await inParallel(COUNT, async (index) => {
    const list = await service.socket({ sub: `viewer-${index}`, role: "viewer" });
    await list.watch(names);
    return list.ws.removeAllListeners("message");
  });
  const bare = await bareSockets(baseline, COUNT);
  async function spread(sockets, resource, change) {
    const heard = Promise.all(sockets.map((socket) => once(socket, "message")));
    const time = await millis(() => Promise.all([change({ resource }), heard]));
    for (const [frame] of await heard) assert.equal(JSON.parse(frame).rows.rows[0].resource, resource);
    return time;
  }
  const time = await medians(
    {
      bare: (round) => spread(bare, names[round], (body) => baseline.call("one/broadcast", body)),
      product: (round) =>
        spread(lists, names[round], (body) => call("acquire", { ...body, ttl_ms: 3_600_000 })),
    },
    { warmUp: 10, rounds: 35 },
  );
  return [
    ratio("one change reaching 1,000 watchers", time.product, ["bare broadcast", time.bare], "ms", {
      atMost: 1.5,
    }),
  ];
}

/**
 * Opens a live list over the editors, which makes the alarm check their leases, and times `acquire`s meanwhile.
 * They are sent at a fixed pace, so a pause of the space counts against every call that it delays.
 */
async function underWatch({ service, acquire, editors }, durationMs) {
  const list = await service.socket({ sub: "supervisor", role: "viewer" });
  const names = editors.map(({ page }) => page.resource);
  while (names.length > 0) await list.watch(names.splice(0, 1000));
  await inParallel(1000, acquire, 1);
  const calls = [];
  const { alarms } = await service.count(async () => {
    const pace = setInterval(() => calls.push(acquire().catch((error) => error)), 10);
    await sleep(durationMs);
    clearInterval(pace);
    await Promise.all(calls);
  });
  assert.ok(alarms > 0 && !list.ended, "no alarm checked the leases");
  const times = await Promise.all(calls);
  assert.ifError(times.find((time) => time instanceof Error));
  return times;
}

export async function crowd(servers) {
  const TTL = 20_000;
  const SIZE = 10_000;
  const sharing =
    SIZE > CONNECTIONS ? ` (${figure(SIZE - CONNECTIONS)} of their sockets share a connection)` : "";
  const editors = `${figure(SIZE)} editors${sharing}`;
  async function space(count) {
    const service = await servers.counted();
    const users = await service.users(10);
    let serial = 0;
    const acquire = () =>
      millis(() =>
        users[serial % users.length]("acquire", { resource: `new/${serial++}`, ttl_ms: 3_600_000 }),
      );
    return { service, acquire, editors: await connectEditors(service, count, { ttl: TTL, steady: true }) };
  }
  const spaces = { few: await space(100), many: await space(SIZE) };

  // Before the list opens, since its alarms keep a space awake.
  const wakings = { few: [], many: [] };
  for (const round of range(5)) {
    await sleep(FALL_ASLEEP_MS);
    for (const name of round % 2 ? ["few", "many"] : ["many", "few"]) {
      const { service, acquire } = spaces[name];
      let time;
      const { wakes } = await service.count(async () => (time = await acquire()));
      if (wakes > 0) wakings[name].push(time);
    }
  }
  assert.ok(wakings.few.length && wakings.many.length, "a space never fell asleep");

  const [few, many] = await Promise.all([spaces.few, spaces.many].map((space) => underWatch(space, 3 * TTL)));
  const lost = await lostLocks(spaces.many.editors);
  const stats = await (await spaces.many.service.admin())("stats");
  return [
    amount(`false expiries in three lease times among ${editors}`, lost, "", { atMost: 0 }),
    ratio(
      "`acquire` p99 among them, with a live list",
      quantile(many, 0.99),
      ["100 editors", quantile(few, 0.99)],
      "ms",
      { atMost: 2 },
    ),
    ratio("the slowest", quantile(many, 1), ["100 editors", quantile(few, 1)], "ms"),
    ratio(
      "waking and answering among them",
      median(wakings.many),
      ["100 editors", median(wakings.few)],
      "ms",
      { atMost: 2 },
    ),
    amount("wasm memory with them", stats.memory_bytes / 1e6, "MB", { atMost: 32 }),
  ];
}
