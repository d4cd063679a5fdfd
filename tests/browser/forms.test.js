import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { attributes } from "./app.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();
const SAVED = [{ user: "alice", token: true, version: 2 }];

async function assertSaved({ app }) {
  await until(() => app.saves.length > 0);
  assert.deepEqual(app.saves, SAVED);
}

describe("a guarded form behaves as it would unguarded", { concurrency: 4 }, () => {
  it("its controls work, even those named like the banner's", async () => {
    const desk = await newDesk();
    const names = ["release", "reload", "leave", "end", "hand-over", "discard"];
    const boxes = names.map((name) => `<input type="checkbox" name="${name}" part="button ${name}">`);
    const fields = `${boxes.join("")}<details name="more"><summary>More</summary></details><a name="top" href="#top">Top</a>`;
    const alice = await desk.openIn("held", "alice", { fields });
    for (const target of [...names.map((name) => `[name=${name}]`), "summary", "[name=top]"]) {
      await alice.page.click(target);
    }
    const seen = () => [document.querySelectorAll(":checked, [open]").length, location.hash];
    assert.deepEqual(await alice.page.evaluate(seen), [names.length + 1, "#top"]);
    assert.deepEqual([await alice.states(), await desk.events()], [["held"], ["lock.acquired"]]);
  });

  it("its fields may hide the form's own properties", async () => {
    const desk = await newDesk();
    const held = await desk.space.bob.hold(resource);
    const names =
      "submit requestSubmit elements action id name form children append appendChild matches closest";
    const fields = names.replace(/\S+/g, '<input name="$&">');
    const alice = await desk.openIn("blocked", "alice", { fields });
    assert.equal(await alice.page.evaluate(() => document.querySelectorAll("input:read-write").length), 0);
    await desk.space.bob.ok("release", held);
    await alice.is("held");
    await alice.save("hidden properties");
    await assertSaved(desk);
  });

  it("Enter submits it, after its own validation", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice", { fields: '<input name="city" required>' });
    await alice.page.click("#save");
    await alice.type("Oslo\n", "[name=city]");
    await assertSaved(desk);
  });

  it("`reset()` and `submit()` keep the token and the version", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await alice.page.$eval("form", (form) => void setTimeout(() => (form.reset(), form.submit())));
    await assertSaved(desk);
  });

  it("the application's own submit listener runs once, and only with the lock", async () => {
    const desk = await newDesk();
    const ticket = desk.gate("ticket");
    const alice = await desk.open("alice");
    await until(() => ticket.reached);
    await alice.page.$eval("form", (form) => {
      window.tokens = [];
      form.addEventListener("submit", (event) => {
        event.preventDefault();
        window.tokens.push(new FormData(form).get("editlock_token"));
      });
    });
    await alice.submit();
    ticket.open();
    assert.deepEqual(await alice.until(() => window.tokens.length && window.tokens), [
      (await alice.held()).token,
    ]);
  });

  it("it may be replaced by a fresh copy, as after a partial page update", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await alice.element((lock) => {
      lock.innerHTML =
        '<form method="post"><textarea name="note"></textarea><button id="save">Save</button></form>';
    });
    await alice.save("swapped");
    await assertSaved(desk);
  });

  it("it may be replaced together with its element, which is then not its own rival", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await alice.element((lock) => lock.replaceWith(lock.cloneNode(true)));
    await alice.is("held");
    await alice.save("swapped");
    await assertSaved(desk);
  });

  it("an ignored form, and one outside the element, submit while the record is locked", async () => {
    const desk = await newDesk();
    await desk.space.bob.hold(resource);
    const search = (id, more = "") => `<form action="/${id}" ${more}><button id="${id}">Go</button></form>`;
    const html = ({ attrs, form }) =>
      `${search("outside")}<edit-lock ${attributes(attrs)}>${form}${search("ignored", "data-editlock-ignore")}</edit-lock>`;
    for (const id of ["outside", "ignored"]) {
      const alice = await desk.openIn("blocked", "alice", { html });
      await Promise.all([alice.page.waitForNavigation(), alice.page.click(`#${id}`)]);
      assert.equal(alice.page.url(), `${desk.app.url}/${id}?`);
    }
  });

  it("two on one page, with the script loaded twice, each follow their own record", async () => {
    const desk = await newDesk();
    await desk.space.bob.hold("orders/43");
    const html = ({ attrs, form }) => `<edit-lock ${attributes(attrs)}>${form}</edit-lock>
      <edit-lock id="other" ${attributes({ ...attrs, resource: "orders/43" })}><form><input></form></edit-lock>
      <script type="module" src="${desk.script}?again"></script>`;
    const alice = await desk.openIn("held", "alice", { html });
    await alice.is("blocked", "#other");
    await alice.save("the first");
    await assertSaved(desk);
  });

  it("it may be inside another component's shadow root", async () => {
    const desk = await newDesk();
    await desk.space.bob.hold(resource);
    const html = ({ attrs, form }) =>
      `<div><template shadowrootmode="open"><edit-lock ${attributes(attrs)}>${form}</edit-lock></template></div>`;
    const alice = await desk.open("alice", { html });
    await alice.page.waitForSelector(">>> edit-lock[state=blocked] textarea[readonly]");
    await alice.page.$eval(">>> form", (form) => form.requestSubmit());
    await desk.space.admin.ok("force-unlock", { resource, reason: "Alice's turn" });
    await alice.page.waitForSelector(">>> edit-lock[state=held]");
    await alice.page.locator(">>> #save").click();
    await assertSaved(desk);
  });

  it("shown again after a refusal, it is stale, and Reload fetches the record instead of posting", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    desk.app.before.verify = async () => {
      desk.app.db.exec("UPDATE orders SET note = 'newer', version = 2");
      await desk.space.bob.ok("saved", { resource, version: 2 });
    };
    await alice.save("refused");
    await alice.is("stale");
    assert.equal(await alice.note(), "refused");
    await alice.press("reload");
    await alice.is("held");
    assert.deepEqual([await alice.note(), desk.app.saves.length], ["newer", 1]);
    await alice.says("Copy my changes");
  });
});
