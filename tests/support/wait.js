import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Polls `check` until it returns something truthy, and returns that. Throwing counts as "not yet". */
export async function until(check, { timeout = 20_000, every = 25, what = String(check) } = {}) {
  const deadline = performance.now() + timeout;
  for (;;) {
    let cause;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) throw new Error(`Waited ${timeout} ms in vain for ${what}`, { cause });
    await sleep(every);
  }
}
