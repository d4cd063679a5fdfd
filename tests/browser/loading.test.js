// Pages whose files or tickets come late or never, and whose settings change.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { attributes } from "./app.js";
import { holdBack, resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

describe("a page that is loading", { concurrency: 3 }, () => {
  it("posts a waiting submit from inside a shadow root", async () => {
    const desk = await newDesk();
    const ticket = desk.gate("ticket");
    const html = ({ attrs, form }) =>
      `<div id="host"><template shadowrootmode="open"><edit-lock ${attributes(attrs)}>${form}</edit-lock></template></div>`;
    const alice = await desk.open("alice", { html });
    await until(() => ticket.reached);
    await alice.page.$eval("#host >>> #save", (button) => button.click());
    ticket.open();
    await until(() => desk.app.saves.length);
    assert.deepEqual(desk.app.saves, [{ user: "alice", token: true, version: 2 }]);
  });

  it("says to sign in when its ticket is redirected to another origin", async () => {
    const [desk, other] = [await newDesk(), await newDesk()];
    desk.app.before.ticket = () => [302, { location: `${other.app.url}/login` }];
    await (await desk.open("alice")).says("Please sign in");
  });

  it("works in English until its language comes", async () => {
    const language = holdBack(/widget\.de\./);
    const alice = await (await newDesk()).openIn("held", "alice", { ...language, lang: "de" });
    await alice.says("You are editing");
    language.open();
    await alice.says(/bearbeite/);
  });
});

describe("with no wasm", { concurrency: 3 }, () => {
  async function openFailing(desk, attrs) {
    const wasm = holdBack(/\.wasm$/);
    const tab = await desk.open("alice", { ...wasm, attrs });
    return [tab, wasm.fail];
  }
  const allow = { "on-unavailable": "allow" };

  it("`allow` posts with the version, which follows saves", async () => {
    const desk = await newDesk();
    const [alice, fail] = await openFailing(desk, allow);
    fail();
    await alice.says("You can still save");
    assert.deepEqual(await Promise.all([alice.autosave(), alice.autosave()]), ["saved", "saved"]);
    assert.deepEqual(await alice.posted(), { note: "", editlock_token: "", editlock_version: "3" });
    await alice.save("unguarded");
    assert.deepEqual(desk.app.row(), { note: "unguarded", version: 4 });
  });

  it("`allow` posts a submit that was waiting for it", async () => {
    const desk = await newDesk();
    const [alice, fail] = await openFailing(desk, allow);
    await alice.assertSubmitStopped();
    fail();
    await until(() => desk.app.saves.length);
    assert.deepEqual(desk.app.saves, [{ user: "alice", token: false, version: 2 }]);
  });

  it("the default refuses", async () => {
    const [alice, fail] = await openFailing(await newDesk());
    fail();
    await alice.is("error");
    await alice.assertSubmitStopped();
    assert.equal(await alice.autosave(), "error");
  });
});

describe("changed settings", { concurrency: 3 }, () => {
  it("keep the lock and its token from one who waits", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair();
    await bob.press("wait");
    await bob.says(/\S/, "leave");
    await alice.type("mid-edit");
    const held = await alice.held();
    const changes = {
      ttl: "600",
      idle: "1200",
      "ticket-url": "/lock-ticket?new",
      "handover-after": "never",
      "on-unavailable": "allow",
      manual: "",
    };
    for (const change of Object.entries(changes)) {
      const tickets = desk.app.ticketRequests.length;
      await alice.element((lock, change) => lock.setAttribute(...change), change);
      await until(() => desk.app.ticketRequests.length > tickets);
      await alice.element((lock) => lock.save(() => {}));
      assert.deepEqual(await alice.held(), held, change[0]);
    }
    await alice.until(() => document.querySelector("edit-lock").status.expiresInMs > 500_000);
    assert.deepEqual([await alice.states(), await bob.states()], [["held"], ["blocked"]]);
    await alice.save("");
    assert.equal(desk.app.row().note, "mid-edit");
  });

  it("keep a place in line", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair();
    await bob.press("wait");
    await bob.says(/\S/, "leave");
    await bob.element((lock) => void Object.assign(lock, { ttl: 600, manual: true }));
    await alice.element((lock) => lock.release());
    await bob.is("held");
  });

  it("do not wait for the old `ticket-url`", async () => {
    const desk = await newDesk();
    const stalled = desk.gate("ticket");
    const alice = await desk.open("alice");
    await until(() => stalled.reached);
    await alice.element((lock) => (lock.ticketUrl = "/lock-ticket?as=bob"));
    await alice.is("held");
    assert.deepEqual(await desk.space.admin.holders(), { [resource]: "bob" });
  });

  it("take the lock once `manual` is removed", async () => {
    const alice = await (await newDesk()).openIn("watching", "alice", { attrs: { manual: "" } });
    await alice.element((lock) => (lock.manual = false));
    await alice.is("held");
  });

  it("that are wrong are an error until they are mended", async () => {
    const alice = await (await newDesk()).openIn("held", "alice");
    await alice.element((lock) => (lock.ttl = "soon"));
    await alice.says("`ttl`");
    await alice.element((lock) => (lock.ttl = 30));
    await alice.is("held");
  });

  it("may give the next record a lower version, late", async () => {
    const desk = await newDesk();
    desk.app.db.prepare("UPDATE orders SET version = 17 WHERE id = ?").run(resource);
    const alice = await desk.openIn("held", "alice");
    await alice.element((lock) => (lock.resource = "orders/43"));
    await until(async () => (await desk.space.admin.holders())["orders/43"]);
    await alice.is("held");
    await alice.element((lock) => (lock.version = 3));
    await until(async () => (await alice.posted()).editlock_version === "3");
  });
});
