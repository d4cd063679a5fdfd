import { readFileSync, readdirSync } from "node:fs";

export const range = (length) => Array.from({ length }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.ceil(share * sorted.length) - 1];
}

export const median = (values) => quantile(values, 0.5);

/** The CPU time of all threads of a process so far, user and system, in µs. */
function cpuMicros(pid) {
  const nanos = (thread) =>
    Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]);
  return sum(readdirSync(`/proc/${pid}/task`).map(nanos)) / 1000;
}

export const residentBytes = (pid) =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024;

export const openFilesLimit = () =>
  Number(/open files\s+(\d+)/.exec(readFileSync("/proc/self/limits", "utf8"))[1]);

/** Calls `job(index, client)` for each index below `count`, from `clients` callers at once. */
export async function inParallel(count, job, clients = 32) {
  const results = [];
  let next = 0;
  await Promise.all(
    range(clients).map(async (client) => {
      for (let index; (index = next++) < count;) results[index] = await job(index, client);
    }),
  );
  return results;
}

/** The server's CPU for each of `count` jobs, in µs. */
export async function cpuEach(server, count, job, clients) {
  const before = cpuMicros(server.pid);
  await inParallel(count, job, clients);
  return (cpuMicros(server.pid) - before) / count;
}

export async function millis(job) {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

/** Runs the sides in turn, round after round, so that a slow moment hits all alike. Returns each side's results. */
export async function interleave(sides, { rounds = 7, warmUp = 1 } = {}) {
  const names = Object.keys(sides);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (const round of range(warmUp + rounds)) {
    for (const name of round % 2 ? names.toReversed() : names) {
      const result = await sides[name](round);
      if (round >= warmUp) results[name].push(result);
    }
  }
  return results;
}

export const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value, name)]));

export const medians = async (sides, options) => mapValues(await interleave(sides, options), median);
