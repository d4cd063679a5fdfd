// Taking and releasing records that were never locked before.
import { inParallel, medians, millis, residentBytes } from "../measure.js";
import { amount, ratio } from "../report.js";

const MB = 1e6;
const PAST_EVERY_RETENTION_MS = 31 * 86_400_000;

async function cycle(resource, acquirer, releaser = acquirer, prefix = "") {
  const { token } = await acquirer(`${prefix}acquire`, { resource });
  await releaser(`${prefix}release`, { resource, token });
}

const perSecond = async (count, job) => (count * 1000) / (await millis(() => inParallel(count, job)));

export async function records(servers) {
  const [service, baseline] = [await servers.product(), await servers.baseline()];
  const rate = await medians(
    {
      // Fewer, since each keeps its files open while it is awake.
      bare: (round) =>
        perSecond(300, (index) => cycle("it", baseline.call, baseline.call, `${round}-${index}/`)),
      async product(round) {
        // A new ticket for every call, signed before the clock starts.
        const [first, second] = await Promise.all([0, 1].map(() => service.users(1500, { people: 100 })));
        return perSecond(1500, (index) => cycle(`orders/${round}-${index}`, first[index], second[index]));
      },
    },
    { warmUp: 2 },
  );
  return [
    ratio(
      "acquire and release of new records",
      rate.product,
      ["one object per record", rate.bare],
      "a second",
      { atLeast: 3 },
    ),
  ];
}

/** Two halves, each followed by 31 days on the Worker's clock: the second must fit in the room of the first. */
export async function cycles(servers) {
  const HALF = 50_000;
  const service = await servers.counted();
  const lasting = { exp: Math.floor((Date.now() + 3 * PAST_EVERY_RETENTION_MS) / 1000) };
  const users = await service.users(32, lasting);
  const admin = await service.admin(lasting);
  async function half(name) {
    await inParallel(HALF, (index, client) => cycle(`orders/${name}-${index}`, users[client]));
    const stats = await admin("stats");
    const resident = residentBytes(service.pid);
    const { rows } = await service.call(`bench/pass-time?space=test&ms=${PAST_EVERY_RETENTION_MS}`);
    return {
      memory: stats.memory_bytes / MB,
      storage: stats.storage_bytes / MB,
      resident: resident / MB,
      rows,
    };
  }
  const [first, second] = [await half("a"), await half("b")];
  const row = (what, name, unit, target) =>
    ratio(what, second[name], ["after 50,000", first[name]], unit, target);
  return [
    row("wasm memory after 100,000 cycles", "memory", "MB", { atMost: 1.1 }),
    row("workerd's resident memory then", "resident", "MB"),
    row("storage then, the first 50,000 being past retention", "storage", "MB", { atMost: 1.1 }),
    amount("rows left once all are past retention", second.rows, "", { atMost: 10 }),
  ];
}
