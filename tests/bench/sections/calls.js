// Server CPU for each kind of call.
import { freePort, newWebhookSecret } from "../../support/service.js";
import { connectEditors } from "../editors.js";
import { cpuEach, inParallel, interleave, median, medians, range } from "../measure.js";
import { amount, ratio } from "../report.js";

const CALLS = 2000;
const PINGS = 10_000;
const WRITE = "one-row HTTP call";
const DAY = 86_400_000;

const bareWrite = (baseline, clients) => () =>
  cpuEach(baseline, CALLS, (index) => baseline.call("one/write", { resource: `orders/${index}` }), clients);

/** One call for each lock. A backend signs a ticket for every call, so none is in the Worker's cache. */
async function cpuPerCall(service, locks, job, clients) {
  const callers = await service.users(locks.length, { people: 100 });
  return cpuEach(service, locks.length, (index) => job(callers[index], locks[index]), clients);
}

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
  const results = await interleave(
    {
      bare: bareWrite(baseline),
      async product(round) {
        const held = range(CALLS).map((index) => ({ resource: `orders/${round}-${index}` }));
        const each = (job) => cpuPerCall(service, held, job);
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
  // Concurrent calls share commits, which the baseline's do not. One at a time, neither does.
  const alone = await medians({
    bare: bareWrite(baseline, 1),
    acquire(round) {
      const locks = range(CALLS).map((index) => ({ resource: `alone/${round}-${index}` }));
      return cpuPerCall(service, locks, (call, lock) => call("acquire", lock), 1);
    },
  });
  const row = (call, target) =>
    ratio(
      `server CPU per \`${call}\``,
      median(results.product.map((cpu) => cpu[call])),
      [WRITE, median(results.bare)],
      "µs",
      target,
    );
  return [
    row("acquire", { atMost: 2 }),
    ratio("the same, one call at a time", alone.acquire, [WRITE, alone.bare], "µs"),
    row("verify", { atMost: 2 }),
    row("saved"),
    row("release"),
  ];
}

export async function steps(servers) {
  const OPERATIONS = 100;
  // A step that asks for compensation needs a webhook. Nothing is undone here, so none is sent.
  const service = await servers.product({
    EDITLOCK_WEBHOOK_URL: `http://127.0.0.1:${await freePort()}/`,
    EDITLOCK_WEBHOOK_SECRET: newWebhookSecret(),
  });
  let serial = 0;
  async function start() {
    const locks = range(OPERATIONS).map(() => ({ resource: `orders/${serial++}` }));
    const acquire = await cpuPerCall(service, locks, async (call, lock) => {
      lock.token = (await call("acquire", { ...lock, version: 1, ttl_ms: DAY })).token;
    });
    await cpuPerCall(service, locks, (call, lock) => call("operations/start", lock));
    return { locks, acquire };
  }
  async function step(locks, step) {
    const markers = new Map();
    const begin = await cpuPerCall(service, locks, async (call, lock) => {
      const body = { ...lock, step, version: step, compensate: true, data: { quantity: 3 } };
      markers.set(lock, (await call("operations/begin-step", body)).marker);
    });
    const finish = await cpuPerCall(service, locks, (call, lock) =>
      call("operations/finish-step", {
        ...lock,
        marker: markers.get(lock),
        version: step + 1,
        data: { reserved: true },
      }),
    );
    return { begin, finish };
  }

  // The long operations' steps 100 to 134 alternate with new operations' first steps.
  const long = await start();
  for (const number of range(99)) await step(long.locks, number + 1);
  const results = await interleave(
    {
      async first() {
        const { locks, acquire } = await start();
        return { acquire, ...(await step(locks, 1)) };
      },
      late: (round) => step(long.locks, 100 + round),
    },
    { rounds: 35, warmUp: 0 },
  );
  const cpu = (side, call) => median(results[side].map((result) => result[call]));
  return ["begin", "finish"].flatMap((call) => [
    ratio(
      `server CPU per \`${call}-step\``,
      cpu("first", call),
      ["`acquire`", cpu("first", "acquire")],
      "µs",
      { atMost: 1.5 },
    ),
    // "No slower", with a tenth allowed for the spread between rounds.
    ratio("the same from step 100 on", cpu("late", call), ["step 1", cpu("first", call)], "µs", {
      atMost: 1.1,
    }),
  ]);
}
