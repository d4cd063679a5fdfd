import assert from "node:assert/strict";
import { it } from "node:test";
import { newSpace, serve, until } from "../api/client.js";

const resource = "orders/42";

async function pageWaiter(user) {
  let page = await user.page(resource);
  page.keepPinging(1000);
  return {
    place: (await page.act("wait")).lock.theirs.place,
    granted: () => page.view.lock.mine,
    async reconnect() {
      page = await user.socket({ ...page.page, seq: page.seq });
      page.keepPinging(1000);
      await page.acquire(false);
    },
    release: () => page.act("release"),
    leave: (n) =>
      n % 2 ? page.act("stop_waiting").then(() => page.close()) : page.leave({ for_good: true }),
  };
}

async function httpWaiter(user, stopped) {
  let grant, left;
  const poll = async () => {
    const { status, body } = await user.call("acquire", { resource, wait: true });
    if (status === 200) grant = body;
    return body.place;
  };
  const place = await poll();
  const polling = until(async () => left || grant || stopped.aborted || (await poll(), grant), {
    every: 500,
    timeout: 120_000,
  });
  return {
    place,
    granted: () => grant,
    reconnect() {},
    release: () => user.ok("release", { resource, token: grant.token }),
    async leave() {
      left = true;
      await polling;
      await user.ok("leave-queue", { resource });
    },
  };
}

it("fifty waiters are served in order, with some leaving, across a kill -9", async (t) => {
  const service = await serve();
  const { alice, admin, as } = newSpace(service);
  const first = await alice.hold(resource);
  let line = [];
  for (let n = 0; n < 50; n++) {
    const waiter = await (n % 6 === 5 ? httpWaiter : pageWaiter)(as(`w${n}`), t.signal);
    assert.equal(waiter.place, n + 1);
    line.push({ ...waiter, n });
  }
  const leave = async (numbers) => {
    for (const waiter of line.filter(({ n }) => numbers.includes(n))) await waiter.leave(waiter.n);
    line = line.filter(({ n }) => !numbers.includes(n));
  };
  const served = [];
  await leave([0, 3, 11, 48]);
  await alice.ok("release", first);

  while (line.length > 0) {
    const [next] = line;
    await until(() => next.granted(), { what: `the turn of w${next.n}` });
    if (next.n === 20) {
      const { token } = next.granted();
      await service.restart();
      // Coming back first must count for nothing.
      for (const waiter of line.toReversed()) await waiter.reconnect();
      assert.equal(next.granted()?.token, token);
      await leave([21, 29, 36]);
    }
    served.push(`w${line.shift().n}`);
    assert.deepEqual(
      line.filter((waiter) => waiter.granted()),
      [],
    );
    await next.release();
  }

  assert.equal(served.length, 43);
  const grants = (await admin.all("audit", "entries", { event: "lock.acquired" })).reverse();
  assert.deepEqual(
    grants.map(({ user }) => user.id),
    ["alice", ...served],
  );
  assert.ok(grants.every(({ fence }, n) => n === 0 || fence > grants[n - 1].fence));
  assert.deepEqual(await admin.locks(), []);
});
