// Server CPU for each kind of call.
import { connectEditors } from "../editors.js";
import { cpuEach, inParallel, interleave, mapValues, median, medians, range } from "../measure.js";
import { amount, ratio } from "../report.js";

const CALLS = 2000;
const PINGS = 10_000;
const WRITE = "one-row HTTP call";
const DAY = 86_400_000;

const bareWrite = (baseline) => () =>
  cpuEach(baseline, CALLS, (index) => baseline.call("one/write", { resource: `orders/${index}` }));

export async function heartbeat(servers) {
  const [service, baseline, counted] = [
    await servers.product(),
    await servers.baseline(),
    await servers.counted(),
  ];
  const editors = await connectEditors(service, 32);
  const cpu = await medians({
    bare: bareWrite(baseline),
    ping: () => cpuEach(service, PINGS, (_, client) => editors[client].ping()),
  });
  const watched = await connectEditors(counted, 32);
  const { writes } = await counted.count(() => inParallel(PINGS, (_, client) => watched[client].ping()));
  return [
    ratio("server CPU per heartbeat", cpu.ping, [WRITE, cpu.bare], "µs", { atMost: 0.1 }),
    amount("rows written by 10,000 heartbeats", writes, "", { atMost: 0 }),
  ];
}

export async function calls(servers) {
  const [service, baseline] = [await servers.product(), await servers.baseline()];
  const users = await service.users(100);
  const as = (index) => users[index % users.length];
  const results = await interleave(
    {
      bare: bareWrite(baseline),
      async product(round) {
        const held = range(CALLS).map((index) => ({ resource: `orders/${round}-${index}` }));
        const each = (job) => cpuEach(service, CALLS, (index) => job(as(index), held[index]));
        return {
          acquire: await each(async (call, lock) => (lock.token = (await call("acquire", lock)).token)),
          verify: await each((call, lock) => call("verify", { ...lock, version: 1 })),
          saved: await each((call, lock) => call("saved", { ...lock, version: 2 })),
          release: await each((call, lock) => call("release", lock)),
        };
      },
    },
    { warmUp: 2 },
  );
  const row = (call, target) =>
    ratio(
      `server CPU per \`${call}\``,
      median(results.product.map((cpu) => cpu[call])),
      [WRITE, median(results.bare)],
      "µs",
      target,
    );
  return [row("acquire", { atMost: 2 }), row("verify", { atMost: 2 }), row("saved"), row("release")];
}

export async function steps(servers) {
  const OPERATIONS = 96;
  const service = await servers.product();
  const users = await service.users(OPERATIONS);
  let serial = 0;
  const acquire = async (call) => {
    const resource = `orders/${serial++}`;
    return { resource, token: (await call("acquire", { resource, ttl_ms: DAY })).token };
  };
  const start = () =>
    inParallel(OPERATIONS, async (index) => {
      const lock = await acquire(users[index]);
      await users[index]("operations/start", lock);
      return lock;
    });
  /** The mean CPU of a step's two calls. */
  const step = async (locks, number) =>
    (await cpuEach(service, OPERATIONS, async (index) => {
      const [call, lock] = [users[index], locks[index]];
      const { marker } = await call("operations/begin-step", {
        ...lock,
        step: number,
        data: { quantity: 3 },
      });
      await call("operations/finish-step", { ...lock, marker, data: { reserved: true } });
    })) / 2;

  // The long operations' steps 100 to 134 alternate with new operations' first steps.
  const long = await start();
  for (const number of range(99)) await step(long, number + 1);
  let next = 100;
  const results = await interleave(
    {
      acquire: () => cpuEach(service, 2 * OPERATIONS, (index) => acquire(users[index % OPERATIONS])),
      first: async () => step(await start(), 1),
      late: () => step(long, next++),
    },
    { rounds: 35, warmUp: 0 },
  );
  const cpu = mapValues(results, median);
  return [
    ratio("server CPU per step call", cpu.first, ["`acquire`", cpu.acquire], "µs", { atMost: 1.5 }),
    // "No slower", with a tenth allowed for the spread between rounds.
    ratio("the same from step 100 on", cpu.late, ["step 1", cpu.first], "µs", { atMost: 1.1 }),
  ];
}
