import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { until } from "../support/wait.js";
import { attributes } from "./app.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();
// Far longer than any wait, so that only a release can free the lock.
const attrs = { ttl: 600 };
const holders = (desk, wanted) =>
  until(async () => (assert.deepEqual(await desk.space.admin.holders(), wanted), true));
const sockets = (desk, count) => until(async () => (await desk.space.admin.ok("stats")).sockets === count);

/** Runs in the page: keeps the pending timers in `window.timers`. */
function trackTimers() {
  const { setTimeout, setInterval, clearTimeout } = window;
  window.timers = new Set();
  const track = (id) => (window.timers.add(id), id);
  window.setInterval = (...all) => track(setInterval(...all));
  window.setTimeout = (run, ms) => {
    const id = setTimeout(() => (window.timers.delete(id), run()), ms);
    return track(id);
  };
  window.clearTimeout = window.clearInterval = (id) => (window.timers.delete(id), clearTimeout(id));
}

async function listeners({ page }) {
  const cdp = await page.createCDPSession();
  const found = [];
  for (const expression of ["window", "document", "document.forms.order"]) {
    const { objectId } = (await cdp.send("Runtime.evaluate", { expression })).result;
    const { listeners } = await cdp.send("DOMDebugger.getEventListeners", { objectId });
    found.push(...listeners.map(({ type }) => `${expression} ${type}`));
  }
  return found.sort();
}

describe("the element in a single-page application", { concurrency: 3 }, () => {
  it("removed, frees the lock and leaves no socket, timer or listener", async () => {
    const desk = await newDesk();
    const alice = await desk.open("alice", {
      attrs: { ...attrs, for: "order" },
      html: ({ attrs, form }) => `<template><edit-lock ${attributes(attrs)}></edit-lock></template>${form}`,
      prepare: (page) => page.evaluateOnNewDocument(trackTimers),
    });
    await alice.until(() => Boolean(customElements.get("edit-lock")));
    const before = await listeners(alice);
    for (let round = 0; round < 3; round++) {
      await alice.page.$eval("template", (template) => template.after(template.content.cloneNode(true)));
      await alice.is("held");
      await alice.type("x");
      assert.ok(await alice.page.evaluate(() => window.timers.size > 0));
      await alice.element((lock) => lock.remove());
      await Promise.all([holders(desk, {}), sockets(desk, 0)]);
    }
    assert.ok(!(await desk.events()).includes("lock.expired"));
    await alice.until(() => window.timers.size === 0);
    assert.deepEqual([await listeners(alice), await alice.posted()], [before, { note: "xxx" }]);
  });

  it("given another resource, frees the old lock and takes the new", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair({ attrs });
    await alice.element((lock) => lock.setAttribute("resource", "orders/43"));
    await bob.is("held");
    await holders(desk, { [resource]: "bob", "orders/43": "alice" });
    await alice.element((lock) => ["a", "b", "c"].forEach((name) => (lock.resource = name)));
    await holders(desk, { [resource]: "bob", c: "alice" });
    await alice.is("held");
    await desk.space.alice.ok("verify", await alice.held());
    await sockets(desk, 2);
  });

  it("moved within the page, keeps its lock from one who waits", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair({ attrs });
    await alice.element((lock) => document.body.append(lock));
    assert.equal(await alice.autosave(), "saved");
    assert.ok(!(await bob.states()).includes("held"));
  });

  for (const version of ["2", " 2\n"]) {
    it(`given the newer version ${JSON.stringify(version)}, is no longer stale`, async () => {
      const desk = await newDesk();
      await desk.space.bob.ok("saved", { resource, version: 2 });
      const alice = await desk.openIn("stale", "alice");
      await alice.element((lock, version) => lock.setAttribute("version", version), version);
      await alice.is("held");
      assert.equal((await alice.posted()).editlock_version, "2");
    });
  }

  it("with `manual`, watches until asked", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("watching", "alice", { attrs: { ...attrs, manual: "" } });
    await alice.assertEditable(false);
    assert.deepEqual(await desk.events(), []);
    await alice.press("edit");
    await alice.is("held");
    await alice.element((lock) => lock.release());
    assert.deepEqual([await alice.state(), await desk.space.admin.locks()], ["watching", []]);
  });

  it("gives each field back exactly what it had", async () => {
    const desk = await newDesk();
    const held = await desk.space.bob.hold(resource);
    const fields = `<fieldset><input name="a" readonly=""><input name="b" disabled=""><input type="checkbox">
      <select></select><div contenteditable="plaintext-only"></div><input type="file"><input type="range">
      <input name="free" data-editlock-ignore=""></fieldset>`;
    const alice = await desk.openIn("blocked", "alice", { fields });
    const open = await alice.page.$$eval("fieldset > *", (fields) =>
      fields
        .filter((field) => (field.form ? !field.readOnly && !field.disabled : field.isContentEditable))
        .map((field) => field.name),
    );
    assert.deepEqual(open, ["free"]);
    await desk.space.bob.ok("release", held);
    await alice.is("held");
    assert.equal(await alice.page.$eval("fieldset", (set) => set.outerHTML), fields);
  });
});

describe("the EditLock class", { concurrency: 3 }, () => {
  /** Opens a page with no element, and makes `window.lock` in it. */
  async function withClass(desk, user, options) {
    const tab = await desk.open(user, { html: ({ form }) => form });
    const make = async (script, options, ticket) => {
      const { EditLock } = await import(script);
      window.lock = new EditLock({
        ...options,
        getTicket: async (name) => name === options.resource && ticket,
      });
      window.lock.addEventListener("editlock:state", ({ detail }) => window.states.push(detail.state));
    };
    const all = { endpoint: desk.endpoint, resource, version: 1, ...attrs, ...options };
    await tab.page.evaluate(make, desk.script, all, await desk.space.as(user).ticket());
    return tab;
  }

  it("acquires, names the holder, and releases", async () => {
    const desk = await newDesk();
    const [alice, bob] = [await withClass(desk, "alice"), await withClass(desk, "bob", { manual: true })];
    const acquire = (tab) =>
      tab.page.evaluate(async ({ lock } = window) => [
        await lock.acquire(),
        lock.state,
        lock.holder,
        !!lock.token,
      ]);
    assert.deepEqual(await acquire(alice), [true, "held", null, true]);
    assert.deepEqual(await acquire(bob), [false, "blocked", { id: "alice", name: "Alice" }, false]);
    const refused = () =>
      window.lock.save(() => (window.ran = true)).catch((error) => [error.code, !!window.ran]);
    assert.deepEqual(await bob.page.evaluate(refused), ["blocked", false]);
    await alice.page.evaluate(() => window.lock.release());
    await bob.until(() => window.lock.state === "held");
    assert.deepEqual(await alice.page.evaluate(() => [window.lock.token, document.forms[0].length]), [
      null,
      2,
    ]);
  });

  it("runs saves one at a time, each on the last one's version, past one that fails", async () => {
    const desk = await newDesk();
    const alice = await withClass(desk, "alice");
    const outcomes = await alice.page.evaluate(async ({ lock, saveByFetch } = window) => {
      const saves = [saveByFetch, saveByFetch, () => Promise.reject(new Error("invalid")), saveByFetch];
      const settled = await Promise.allSettled(saves.map((save) => lock.save(save)));
      return [...settled.map(({ reason }) => reason?.message ?? "saved"), lock.version];
    });
    assert.deepEqual(outcomes, ["saved", "saved", "invalid", "saved", "4"]);
    assert.deepEqual(await alice.states(), ["held"]);
  });

  for (const ending of ["release", "close"]) {
    it(`makes ${ending}() wait for a running save`, async () => {
      const desk = await newDesk();
      const alice = await withClass(desk, "alice");
      const verify = desk.gate("verify");
      await alice.page.evaluate(() => void window.lock.save(window.saveByFetch));
      await until(() => verify.reached);
      await alice.page.evaluate((ending) => void window.lock[ending](), ending);
      await desk.space.bob.refused("acquire", { resource }, "locked");
      verify.open();
      await holders(desk, {});
      assert.deepEqual(desk.app.saves, [{ user: "alice", token: true, version: 2 }]);
      await sockets(desk, ending === "close" ? 0 : 1);
    });
  }
});

describe("React under StrictMode", { concurrency: true }, async () => {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("react-page.js", import.meta.url))],
    bundle: true,
    write: false,
    format: "esm",
    define: { "process.env.NODE_ENV": '"development"' },
  });

  async function openReact(desk, component) {
    desk.app.files["/react.js"] = outputFiles[0].text;
    const data = attributes({
      "data-component": component,
      "data-script": desk.script,
      "data-endpoint": desk.endpoint,
    });
    const html = () => `<div id="root" ${data}></div><script type="module" src="/react.js"></script>`;
    return desk.open("alice", { html });
  }

  it("the element guards fields that appear later, through renders, and lets go on unmount", async () => {
    const desk = await newDesk();
    const held = await desk.space.bob.hold(resource);
    const alice = await openReact(desk, "WithElement");
    await alice.is("blocked");
    await alice.page.evaluate(() => window.showFields());
    await alice.until(() => document.forms[0].note?.readOnly);
    await alice.assertEditable(false);
    await desk.space.bob.ok("release", held);
    await alice.is("held");
    await alice.assertEditable(true);
    await alice.type("from React");
    assert.equal(await alice.autosave(), "saved");
    await alice.type("!");
    assert.deepEqual([desk.app.row().note, (await alice.posted()).editlock_version], ["from React", "2"]);
    await sockets(desk, 1);
    await alice.page.evaluate(() => window.unmount());
    await Promise.all([holders(desk, {}), sockets(desk, 0)]);
  });

  it("the class, made twice by an effect, is never its own rival", async () => {
    const desk = await newDesk();
    const alice = await openReact(desk, "WithClass");
    await alice.until(() => document.querySelector("output")?.textContent === "held");
    assert.deepEqual([await alice.page.evaluate(() => window.effects), await alice.states()], [2, ["held"]]);
    await sockets(desk, 1);
    await alice.page.evaluate(() => window.unmount());
    await Promise.all([holders(desk, {}), sockets(desk, 0)]);
  });
});
