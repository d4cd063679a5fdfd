import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

/** Presses "Copy my changes", and returns what reached the clipboard. */
async function copy(desk, tab) {
  const permissions = ["clipboard-read", "clipboard-sanitized-write"];
  await tab.page.browserContext().overridePermissions(desk.app.url, permissions);
  await tab.page.emulateFocusedPage(true);
  await tab.page.evaluate(() => navigator.clipboard.writeText(""));
  await tab.says("Copy my changes", "copy");
  await tab.press("copy");
  return tab.until(() => navigator.clipboard.readText());
}

// The clipboard is shared, so these run one at a time.
describe("Copy my changes", () => {
  it("copies what was typed, and no password, card, code or ignored field", async () => {
    const desk = await newDesk();
    const secrets = {
      password: 'type="password"',
      card: 'autocomplete="billing cc-number"',
      code: 'autocomplete="one-time-code"',
      search: "data-editlock-ignore",
    };
    const inputs = Object.entries(secrets).map(([name, attribute]) => `<input name="${name}" ${attribute}>`);
    const fields = `${inputs.join("")}<input name="untouched" value="as it was">`;
    const alice = await desk.openIn("held", "alice", { fields });
    for (const name of Object.keys(secrets)) await alice.type("hush", `[name=${name}]`);
    await alice.type("李雷 wrote\ntwo lines");
    await until(async () => (await alice.stored()).includes("two lines"));
    await desk.space.admin.ok("force-unlock", { resource, reason: "Month end" });
    const copied = await copy(desk, alice);
    assert.match(copied, /李雷 wrote\ntwo lines/);
    assert.doesNotMatch(copied + (await alice.stored()), /hush|as it was/);
  });

  it("is all that a draft offers over a newer version", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await alice.type("Alice's draft");
    desk.app.db.exec("UPDATE orders SET note = 'newer', version = 2");
    await desk.space.bob.ok("saved", { resource, version: 2 });
    await alice.is("stale");
    await alice.press("reload");
    await alice.is("held");
    assert.match(await copy(desk, alice), /Alice's draft/);
    assert.deepEqual([await alice.note(), await alice.text("restore")], ["newer", ""]);
  });
});

describe("a draft", { concurrency: 3 }, () => {
  it("is restored after reloads, over the same version", async () => {
    const desk = await newDesk();
    const fields = `<input type="checkbox" name="gift"><select name="size"><option>S<option>L</select>
      <input type="radio" name="post" value="slow" checked><input type="radio" name="post" value="fast">`;
    const alice = await desk.openIn("held", "alice", { fields });
    await alice.type("a draft");
    for (const field of ["[name=gift]", "[value=fast]"]) await alice.page.click(field);
    await alice.page.select("select", "L");
    for (let reloads = 0; reloads < 2; reloads++) {
      await alice.page.reload();
      await alice.is("held");
    }
    await alice.press("restore");
    const { note, gift, size, post } = await alice.posted();
    assert.deepEqual([note, gift, size, post], ["a draft", "on", "L", "fast"]);
  });

  it("is not offered to the next user of the tab", async () => {
    const alice = await (await newDesk()).openIn("held", "alice");
    await alice.type("private");
    await alice.element((lock) => lock.release());
    await alice.page.goto(alice.page.url().replace("as=alice", "as=bob"));
    await alice.is("held");
    assert.deepEqual([await alice.note(), await alice.text("copy")], ["", ""]);
  });

  it("is gone once discarded", async () => {
    const alice = await (await newDesk()).openIn("held", "alice");
    await alice.type("a draft");
    await alice.page.reload();
    await alice.press("discard");
    await until(async () => !(await alice.stored()).includes("a draft"));
    assert.equal(await alice.text("copy"), "");
  });

  for (const stay of [true, false]) {
    it(`is gone once saved by a post that ${stay ? "shows the form again" : "leaves"}`, async () => {
      const alice = await (await newDesk()).openIn("held", "alice", { stay });
      const url = alice.page.url();
      await alice.save("posted");
      if (!stay) await alice.page.goto(url);
      await alice.is("held");
      assert.equal(await alice.text("copy"), "");
      assert.doesNotMatch(await alice.stored(), /posted/);
    });
  }

  it("is gone once saved by fetch, but for what was typed during that save", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await alice.type("first");
    await alice.autosave();
    await until(async () => !(await alice.stored()).includes("first"));
    const write = desk.gate("write");
    const saving = alice.autosave();
    await until(() => write.reached);
    await alice.type(" and more");
    write.open();
    assert.equal(await saving, "saved");
    await alice.page.reload();
    await alice.press("restore");
    assert.equal(await alice.note(), "first and more");
  });

  it("survives a post that the application fails on", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    desk.app.before.verify = () => Promise.reject(new Error("The database is down"));
    await alice.save("nearly lost");
    await alice.page.goto(alice.page.url());
    await alice.press("restore");
    assert.equal(await alice.note(), "nearly lost");
  });

  it("is not needed for the lock to work where storage is refused", async () => {
    const desk = await newDesk();
    const refuseStorage = () =>
      Object.defineProperty(window, "sessionStorage", {
        get() {
          throw new DOMException("Access is denied", "SecurityError");
        },
      });
    const alice = await desk.openIn("held", "alice", {
      prepare: (page) => page.evaluateOnNewDocument(refuseStorage),
    });
    await alice.save("no storage");
    assert.equal(desk.app.row().note, "no storage");
  });
});
