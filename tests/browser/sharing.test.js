import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { sleep, until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();
const inPlace = (tab, place) =>
  tab.until((n) => document.querySelector("edit-lock").status.place === n, place);

for (const [transport, refuseUpgrades] of [
  ["on a socket", false],
  ["where a proxy blocks WebSockets", true],
]) {
  /** A desk whose pages all use this transport. */
  async function start({ takeover, ...attrs } = {}) {
    const desk = await newDesk();
    desk.app.claims.bob = { takeover };
    const via = Object.assign(await desk.proxy(), { refuseUpgrades });
    const [alice, bob] = await desk.pair({ via, attrs }, { via });
    return { desk, via, alice, bob };
  }

  describe(transport, { concurrency: 4 }, () => {
    it("the line is served in order, and a reload keeps a place", async () => {
      const { desk, via, alice, bob } = await start({ ttl: 600 });
      const carol = await desk.openIn("blocked", "carol", { via });
      await carol.press("wait");
      await inPlace(carol, 1);
      await bob.press("wait");
      await bob.says(/\b2\b/);
      await alice.says(/Carol.*Bob/s);
      await carol.page.reload();
      await inPlace(carol, 1);
      await alice.close();
      await carol.is("held");
      await inPlace(bob, 1);
      await bob.press("leave");
      await inPlace(bob, null);
      await carol.save("Carol's note");
      await bob.is("stale");
      assert.deepEqual(await bob.states(), ["blocked", "stale"]);
    });

    it("the holder agrees to a request", async () => {
      const { alice, bob } = await start();
      await alice.type("unsaved");
      await bob.request("ask", "Customer on the phone");
      await alice.says(/Bob.*Customer on the phone/s);
      await alice.press("hand-over");
      await bob.is("held");
      await alice.says("Bob");
      await alice.assertEditable(false);
      assert.equal(await alice.note(), "unsaved");
    });

    it("the holder declines, and the asker is told and cannot ask again at once", async () => {
      const { alice, bob } = await start();
      await bob.request("ask", "");
      await alice.press("decline");
      await bob.says(/Alice.*(declined|keep|needs)/is);
      assert.equal(await bob.element((lock) => lock.ask().catch((error) => error.code)), "asked_too_soon");
      assert.deepEqual([await alice.states(), await bob.states()], [["held"], ["blocked"]]);
    });

    it("silence hands over after a countdown, but never during typing", async () => {
      const { desk, alice, bob } = await start({ "handover-after": 6 });
      await bob.request("ask", "");
      await alice.says(/\d/, "countdown");
      for (const end = Date.now() + 13_000; Date.now() < end; await sleep(400)) await alice.type("x");
      assert.deepEqual(await desk.events(), ["lock.acquired"]);
      await Promise.all([bob.is("held"), alice.is("lost")]);
      await alice.says("Bob");
      assert.match(await alice.note(), /^x+$/);
    });

    it("a takeover lets the holder's page save first", async () => {
      const { desk, alice, bob } = await start({ takeover: true });
      await alice.element((lock) =>
        lock.addEventListener("editlock:handover", ({ detail }) => {
          window.told = [detail.cause, detail.by.name, detail.reason, lock.status.waiting];
          // The pause lets the taker hear of the save before the lock moves.
          const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));
          detail.waitUntil(lock.save(window.saveByFetch).then(pause));
        }),
      );
      await alice.type("saved in time");
      await bob.request("take-over", "Urgent");
      await bob.is("stale");
      assert.deepEqual(await alice.page.evaluate(() => window.told), ["taken-over", "Bob", "Urgent", 1]);
      assert.deepEqual([desk.app.row().note, await bob.states()], ["saved in time", ["blocked", "stale"]]);
      await alice.is("lost");
      await bob.press("reload");
      await bob.is("held");
    });

    it("a takeover does not wait for ever, and tells the displaced user who and why", async () => {
      const { alice, bob } = await start({ takeover: true });
      await alice.element((lock) =>
        lock.addEventListener("editlock:handover", ({ detail }) => detail.waitUntil(new Promise(() => {}))),
      );
      await alice.type("not saved");
      await bob.request("take-over", "Urgent");
      await Promise.all([bob.is("held"), alice.is("lost")]);
      await alice.says(/Bob.*Urgent/s);
      assert.equal(await alice.note(), "not saved");
      await bob.close();
      await alice.press("edit");
      await alice.save("");
    });
  });
}

describe("the holder", { concurrency: true }, () => {
  it("sees who is looking, until they leave", async () => {
    const [alice, bob] = await (await newDesk()).pair();
    await alice.says("Bob");
    assert.equal(await bob.text("take-over"), "", "Bob's ticket allows no takeover");
    await bob.close();
    await until(async () => !(await alice.text()).includes("Bob"));
  });

  it('with handover-after="never" is asked with no countdown', async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { attrs: { "handover-after": "never" } });
    assert.equal((await desk.space.bob.ok("ask", { resource })).handover_in_ms, null);
    await alice.says(/\S/, "hand-over");
    assert.equal(await alice.text("countdown"), "");
  });

  it("learns who forced the lock and why", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await desk.space.admin.ok("force-unlock", { resource, reason: "Month end" });
    await alice.is("lost");
    await alice.says(/Admin.*Month end/s);
    await alice.type("x");
    assert.deepEqual([await alice.note(), await desk.space.admin.locks()], ["", []]);
  });
});
