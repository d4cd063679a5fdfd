import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { startDesks } from "./desk.js";

const { newDesk } = await startDesks("chromium", { throttling: true });
const TTL = 8;

/** Hides a tab until its own interval timer has stood still for two leases. */
async function hideUntilThrottled({ page }) {
  await page.evaluate(() => setInterval(() => (window.tick = Date.now()), 100));
  await (await page.browserContext().newPage()).bringToFront();
  const throttled = (ms) => document.hidden && Date.now() - window.tick > ms;
  await until(() => page.evaluate(throttled, 2000 * TTL), { timeout: 180_000, every: 1000 });
}

describe("a hidden tab whose timers are throttled", { concurrency: true }, () => {
  for (const [name, refuseUpgrades] of [
    ["on a socket", false],
    ["over HTTP", true],
  ]) {
    it(`${name}, keeps its lock`, async () => {
      const desk = await newDesk();
      const via = Object.assign(await desk.proxy(), { refuseUpgrades });
      const [alice, bob] = await desk.pair({ via, attrs: { ttl: TTL } });
      await hideUntilThrottled(alice);
      assert.deepEqual([await desk.events(), await bob.states()], [["lock.acquired"], ["blocked"]]);
      await alice.save("still mine");
      assert.equal(desk.app.row().note, "still mine");
    });

    it(`${name}, keeps its place, and shows its turn in its title`, async () => {
      const desk = await newDesk();
      const via = Object.assign(await desk.proxy(), { refuseUpgrades });
      const [alice, bob] = await desk.pair({}, { via, attrs: { ttl: TTL } });
      await bob.press("wait");
      await bob.says(/\S/, "leave");
      await (await desk.openIn("blocked", "carol")).press("wait");
      await hideUntilThrottled(bob);
      await alice.close();
      await bob.is("held");
      assert.match(await bob.until(() => document.title !== "Order desk" && document.title), /Order desk/);
      await bob.page.bringToFront();
      await bob.until(() => document.title === "Order desk");
    });
  }
});
