// What a user typed is never lost, and never reaches another user.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { attributes } from "./app.js";
import { holdBack, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

describe("typed text", { concurrency: 3 }, () => {
  it("that is still to be restored outlives a save of other fields", async () => {
    const alice = await (await newDesk()).openIn("held", "alice", { fields: "<input name=other>" });
    await alice.type("keep me", "[name=other]");
    await alice.page.reload();
    await alice.says("unsaved");
    await alice.type("x");
    assert.equal(await alice.autosave(), "saved");
    await alice.says("Copy my changes");
    assert.match(await alice.stored(), /keep me/);
  });

  it("outlives a version that the application sets late", async () => {
    const alice = await (await newDesk()).openIn("held", "alice", { attrs: { version: undefined } });
    const load = () => alice.element((lock) => (lock.version = 1));
    await load();
    await alice.type("a draft");
    await alice.page.reload();
    await alice.is("held");
    await load();
    await alice.press("restore");
    assert.equal(await alice.note(), "a draft");
  });

  it("outlives newer data that the application loads over it", async () => {
    const alice = await (await newDesk()).openIn("held", "alice");
    await alice.type("a draft");
    await alice.element((lock) => {
      document.forms.order.note.value = "newer";
      lock.version = 2;
    });
    await alice.says("Copy my changes");
    assert.match(await alice.stored(), /a draft/);
  });

  it("in one form outlives the post of another", async () => {
    const desk = await newDesk();
    const html = ({ attrs, form }) =>
      `<edit-lock ${attributes(attrs)}>${form}<form method="post"><input name="other"></form></edit-lock>`;
    const alice = await desk.openIn("held", "alice", { html, stay: true });
    await alice.type("not posted", "[name=other]");
    await alice.save("was saved");
    await alice.is("held");
    await alice.says("Copy my changes");
    assert.match(await alice.stored(), /not posted/);
    assert.doesNotMatch(await alice.stored(), /was saved/);
  });

  it("in rich text outlives a takeover and a note in the banner", async () => {
    const desk = await newDesk();
    desk.app.claims.bob = { takeover: true };
    const [alice, bob] = await desk.pair({ fields: '<div id="body" contenteditable>.</div>' });
    await alice.type("in bold", "#body");
    await bob.element((lock) => lock.takeOver());
    await alice.is("lost");
    await alice.request("ask", "z");
    assert.match(await alice.stored(), /in bold/);
  });

  it("from before the wasm loaded can be copied", async () => {
    const desk = await newDesk();
    await desk.openIn("held", "bob");
    const wasm = holdBack(/\.wasm$/);
    const alice = await desk.open("alice", wasm);
    await alice.type("early");
    wasm.open();
    await alice.is("blocked");
    await alice.says("Copy my changes");
    assert.match(await alice.stored(), /early/);
  });

  it("in a request's note stops at the length that the service takes", async () => {
    const [alice, bob] = await (await newDesk()).pair();
    await bob.press("ask");
    await bob.says(/\S/, "send");
    await bob.page.keyboard.sendCharacter("x".repeat(501));
    await bob.press("send");
    await alice.says(/“x{500}”/);
  });

  it("in a field that is named like a secret is never kept", async () => {
    const secret = `ccnum cc_number cc-exp order[ccNo] cardnumber card_no creditCard cvv CVC2 csc pwd user_pwd
      passwd user[pass] pin otp securityCode client_secret`.split(/\s+/);
    const plain = "acc_number cc cc_note card_notes discard shipping passenger secretary".split(" ");
    const fields = [...secret, ...plain].map((name) => `<input name="${name}">`).join("");
    const alice = await (await newDesk()).openIn("held", "alice", { fields: `${fields}<input id="cvv">` });
    await alice.page.$$eval("input:not([type])", (inputs) => {
      for (const input of inputs) {
        input.value = `<${input.name || input.id}>`;
        input.dispatchEvent(new Event("input", { bubbles: true }));
      }
    });
    assert.deepEqual((await alice.stored()).match(/(?<=<).*?(?=>)/g), plain);
  });
});

describe("a draft's owner", { concurrency: 3 }, () => {
  /** Loads the tab's page again as `user`, whose ticket comes only if `state` is not an error. */
  async function visit(desk, tab, user, state) {
    desk.app.before.ticket = () => (state === "error" ? [401] : undefined);
    await tab.page.goto(tab.page.url().replace(/as=\w+/, `as=${user}`));
    await tab.is(state);
  }

  async function typeWithNoTicket(desk) {
    const tab = await desk.openIn("held", "alice");
    await tab.element((lock) => lock.release());
    await visit(desk, tab, "alice", "error");
    await tab.type("private");
    assert.match(await tab.stored(), /private/);
    return tab;
  }

  it("with no ticket is the user who had the tab before and after", async () => {
    const desk = await newDesk();
    const tab = await typeWithNoTicket(desk);
    await visit(desk, tab, "alice", "error");
    await tab.type("more", "[name=note]");
    await visit(desk, tab, "alice", "held");
    await tab.says("Restore");
    assert.match(await tab.stored(), /private/);
  });

  it("with no ticket is not the tab's next user, with or without one", async () => {
    const desk = await newDesk();
    const tab = await typeWithNoTicket(desk);
    for (const state of ["error", "held"]) {
      await visit(desk, tab, "bob", state);
      assert.equal(await tab.text("copy"), "");
    }
    assert.doesNotMatch(await tab.stored(), /private/);
  });

  it("is nobody in a tab that never knew its user", async () => {
    const desk = await newDesk();
    desk.app.before.ticket = () => [401];
    const tab = await desk.openIn("error", "alice");
    await tab.type("private");
    await visit(desk, tab, "bob", "held");
    assert.equal(await tab.text("copy"), "");
    assert.doesNotMatch(await tab.stored(), /private/);
  });

  it("changes when a refreshed ticket names another user", async () => {
    const desk = await newDesk();
    const tab = await desk.openIn("held", "alice", { fields: "<input name=other>" });
    await tab.type("by Alice");
    await tab.element((lock) => (lock.ticketUrl = "/lock-ticket?as=bob"));
    await tab.is(["lost", "blocked"]);
    assert.equal(await tab.text("copy"), "");
    await tab.page.$eval("[name=other]", (field) => {
      field.value = "by Bob";
      field.dispatchEvent(new Event("input", { bubbles: true }));
    });
    await until(async () => (await tab.stored()).includes("by Bob"));
    const drafts = await tab.page.evaluate(() =>
      Object.entries(sessionStorage)
        .filter(([key]) => key.startsWith("editlock:draft"))
        .map(([key, json]) => [key.match(/"(alice|bob)"/)[1], JSON.parse(json).map(({ value }) => value)]),
    );
    assert.deepEqual(Object.fromEntries(drafts), { alice: ["by Alice"], bob: ["by Bob"] });
  });
});
