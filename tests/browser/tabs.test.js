import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { sleep, until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const desks = { chromium: await startDesks("chromium"), firefox: await startDesks("firefox") };
// Far longer than any wait, so that only a goodbye can free the lock.
const attrs = { ttl: 600 };

for (const [name, { newDesk, service }] of Object.entries(desks)) {
  describe(`in ${name}`, { concurrency: name === "chromium" ? 3 : 1 }, () => {
    it("closing the tab lets the other user edit at once", async () => {
      const desk = await newDesk();
      const [alice, bob] = await desk.pair({ attrs });
      await bob.says("This is being edited by Alice. Please try again later.");
      await Promise.all([alice.assertEditable(true), bob.assertEditable(false)]);
      await alice.close();
      await bob.is("held");
      // Chromium can tell a closed tab from a reload, so no grace may have run out.
      if (name === "chromium")
        assert.deepEqual(await desk.events(), ["lock.acquired", "lock.released", "lock.acquired"]);
      await bob.save("Bob's note");
      assert.deepEqual(desk.app.row(), { note: "Bob's note", version: 2 });
    });

    // Firefox may abort a running script when a site's last tab closes, so one try proves little.
    it("every closed tab says goodbye", async () => {
      const desk = await newDesk();
      for (let n = 0; n < 8; n++) {
        const tab = await desk.openIn("held", `user${n}`, { attrs: { ...attrs, resource: `r${n}` } });
        await tab.close();
      }
      await until(async () => (await desk.space.admin.locks()).length === 0);
    });

    it("a reload keeps the lock, even when the old page's goodbye comes last", async () => {
      const desk = await newDesk();
      const slow = await desk.proxy();
      const via = await desk.proxy(slow.url);
      const [alice, bob] = await desk.pair({ attrs, via });
      await bob.press("wait");
      const before = await alice.held();
      const verify = (held) => desk.space.alice.ok("verify", { ...held, hold_ms: 0 });
      const { fence } = await verify(before);

      // The old socket and the beacon are held up; the new page's socket goes straight through.
      const goodbye = Promise.withResolvers();
      slow.blackHole();
      Object.assign(via, { target: service.url, decide: () => goodbye.promise });
      await alice.page.reload();
      await alice.is("held");
      goodbye.resolve();
      slow.restore();
      await sleep(5500);
      await alice.page.reload();
      await alice.is("held");

      assert.equal((await verify(await alice.held())).fence, fence);
      await desk.space.alice.refused("verify", before, "lock_lost");
      assert.deepEqual([await alice.states(), await bob.states()], [["held"], ["blocked"]]);
    });

    for (const how of ["duplicated", "opened again"]) {
      it(`of a tab and one ${how}, exactly one can save`, async () => {
        const desk = await newDesk();
        const first = await desk.openIn("held", "alice", { attrs });
        await first.type("typed in the first");
        const before = await first.held();
        const second =
          how === "duplicated" ? await duplicate(desk, first) : await desk.open("alice", { attrs });
        await second.is("blocked");
        assert.doesNotMatch(await second.says("Continue here"), /Alice/);
        await Promise.all([first.assertEditable(true), second.assertEditable(false)]);

        await second.press("continue");
        await Promise.all([second.is("held"), first.is("lost")]);
        assert.doesNotMatch(await first.text(), /Alice/);
        await first.assertEditable(false);
        assert.equal(await first.note(), "typed in the first");
        await desk.space.alice.refused("verify", before, "lock_lost");
        await first.close();
        await second.page.$eval("[name=note]", (field) => (field.value = ""));
        await second.save("typed in the second");
        assert.deepEqual(desk.app.row(), { note: "typed in the second", version: 2 });
      });
    }
  });
}

/** `window.open` copies `sessionStorage`, as duplicating a tab does. */
async function duplicate(desk, { page }) {
  const others = await page.browserContext().pages();
  await page.evaluate(() => void window.open(location.href));
  return desk.adopt(
    await until(async () => (await page.browserContext().pages()).find((tab) => !others.includes(tab))),
  );
}

describe("leaving", { concurrency: 3 }, () => {
  const { newDesk } = desks.chromium;

  it("a killed browser's lock ends with its lease", async (t) => {
    const desk = await newDesk();
    const [browser, via] = [await launchBrowser(), await desk.proxy()];
    t.after(() => browser.process().kill("SIGKILL"));
    const [, bob] = await desk.pair({ browser, via, attrs: { ttl: 8 } });
    via.blackHole();
    browser.process().kill("SIGKILL");
    await bob.is("held");
    assert.deepEqual(await desk.events(), ["lock.acquired", "lock.expired", "lock.acquired"]);
    assert.doesNotMatch(await bob.text(), /Alice/);
    assert.doesNotMatch(await (await desk.openIn("blocked", "carol")).says("Bob"), /Alice/);
  });

  it("a user whose tab crashed just continues in a new one", async () => {
    const desk = await newDesk();
    const crashed = await desk.openIn("held", "alice", { attrs });
    (await crashed.page.createCDPSession()).send("Page.crash").catch(() => {});
    await until(async () => (await desk.space.admin.ok("stats")).sockets === 0);
    await desk.space.bob.refused("acquire", { resource }, "locked");
    await desk.openIn("held", "alice");
  });

  it("a cancelled `beforeunload` releases nothing", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair({ attrs });
    await alice.type("unsaved");
    await alice.page.evaluate(() => addEventListener("beforeunload", (event) => event.preventDefault()));
    const asked = new Promise((resolve) => alice.page.once("dialog", (dialog) => resolve(dialog.dismiss())));
    await alice.page.evaluate(() => void setTimeout(() => location.assign("/elsewhere")));
    await asked;
    await sleep(5500);
    assert.equal(await alice.autosave(), "saved");
    assert.deepEqual(await bob.states().then((states) => states.includes("held")), false);
  });

  it("Back, after someone else saved, is stale", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair({ attrs });
    await alice.type("Alice's note");
    await alice.leave();
    await bob.is("held");
    await bob.save("Bob's note");
    await alice.page.goBack();
    await alice.is("stale");
    assert.ok(await alice.page.evaluate(() => window.restored), "the page came from the back/forward cache");
    await alice.says("Bob");
    await alice.assertEditable(false);
    assert.equal(await alice.note(), "Alice's note");
  });

  it("Back, with nothing changed, holds the lock again", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { attrs });
    await alice.leave();
    await alice.page.goBack();
    await alice.until(() => window.restored);
    await alice.save("after Back");
    assert.deepEqual(desk.app.saves, [{ user: "alice", token: true, version: 2 }]);
  });

  it("a form post that shows the form again keeps the lock from one who waits", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair({ attrs, stay: true }, { attrs: { version: undefined } });
    await bob.press("wait");
    for (const text of ["one", "two"]) {
      await alice.save(text);
      await alice.is("held");
    }
    assert.deepEqual([desk.app.row().version, await bob.states()], [3, ["blocked"]]);
  });
});
