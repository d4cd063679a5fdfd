import assert from "node:assert/strict";
import { describe, it } from "node:test";
import axe from "axe-core";
import { attributes } from "./app.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

/** Checks a tab with axe-core, light and dark, and that nothing overflows a narrow screen. */
async function audit({ page }) {
  await page.evaluate(axe.source);
  for (const [scheme, width] of Object.entries({ light: 1000, dark: 320 })) {
    await page.setViewport({ width, height: 700 });
    const media = { "prefers-color-scheme": scheme, "prefers-reduced-motion": "reduce" };
    await page.emulateMediaFeatures(Object.entries(media).map(([name, value]) => ({ name, value })));
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.failureSummary}`));
    assert.deepEqual(found, [], scheme);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it fits");
  }
}

const LONG_NAME = "Maria-Magdalena_Wolfeschlegelsteinhausenbergerdorff@a-very-long-company.example";
// axe-core takes a page with no background of its own for white.
const head = "<style>html { background: Canvas; color: CanvasText }</style>";

async function typedIn(desk, attrs) {
  const tab = await desk.openIn("held", "alice", { head, attrs });
  await tab.type("changes");
  return tab;
}

async function blocked(desk, options) {
  desk.app.claims.alice = { takeover: true };
  await desk.space.as("bob", { name: LONG_NAME }).hold(resource, { ttl_ms: 600_000 });
  return desk.openIn("blocked", "alice", { head, ...options });
}

/** Each leads a tab into one state, by the steps after the first. */
const SCENES = {
  connecting: async (desk) => {
    desk.gate("ticket");
    const tab = await desk.open("alice", { head });
    await tab.says(/\S/);
    return tab;
  },
  held: (desk) => typedIn(desk),
  "held, and asked": [
    typedIn,
    (tab, { bob }) => bob.ok("ask", { resource, message: LONG_NAME }),
    "hand-over",
  ],
  "held, with a draft": [typedIn, (tab) => tab.page.reload(), "restore"],
  expiring: [(desk) => typedIn(desk, { ttl: 24, idle: 1 }), (tab) => tab.is("expiring"), "keep"],
  lapsed: [(desk) => typedIn(desk, { ttl: 3, idle: 1 }), (tab) => tab.is("lapsed"), "keep"],
  blocked: (desk) => blocked(desk),
  "blocked, in Arabic": [
    (desk) => blocked(desk, { lang: "ar", dir: "rtl" }),
    (tab) => tab.says(/[ا-ي]/),
    "ask",
  ],
  "blocked, in line": [blocked, (tab) => tab.press("wait"), "leave"],
  "blocked, writing a request": [blocked, (tab) => tab.press("ask"), "send"],
  "blocked, by the user's other tab": async (desk) => {
    await typedIn(desk);
    return desk.openIn("blocked", "alice", { head });
  },
  watching: (desk) => desk.openIn("watching", "alice", { head, attrs: { manual: "" } }),
  stale: [typedIn, (tab, { bob }) => bob.ok("saved", { resource, version: 2 }), "reload"],
  lost: [typedIn, (tab, { admin }) => admin.ok("force-unlock", { resource, reason: "Month end" }), "copy"],
  error: (desk) => desk.openIn("error", "alice", { head, attrs: { ttl: "soon" } }),
};

describe("axe-core finds nothing, light or dark", { concurrency: 3 }, () => {
  for (const [name, scene] of Object.entries(SCENES)) {
    it(name, async () => {
      const desk = await newDesk();
      const [open, act, button] = [scene].flat();
      const tab = await open(desk);
      await act?.(tab, desk.space);
      if (button) await tab.says(/\S/, button);
      await tab.is(name.split(",")[0]);
      await audit(tab);
    });
  }

  it("a badge", async () => {
    const desk = await newDesk();
    await desk.space.as("bob", { name: LONG_NAME }).hold(resource);
    const html = ({ attrs }) => `<edit-lock-badge ${attributes(attrs)}></edit-lock-badge>`;
    const tab = await desk.open("alice", { head, html });
    await tab.is("locked", "edit-lock-badge");
    await audit(tab);
  });
});

/** The text of each live region, as Chromium gives it to a screen reader. */
async function announced({ page }) {
  const { nodes } = await (await page.createCDPSession()).send("Accessibility.getFullAXTree");
  const byId = new Map(nodes.map((node) => [node.nodeId, node]));
  const text = (node) =>
    node.role?.value === "StaticText"
      ? node.name.value
      : (node.childIds ?? []).map((id) => text(byId.get(id))).join("");
  const isLive = ({ name, value }) => name === "live" && value.value !== "off";
  const live = nodes.filter((node) => node.properties?.some(isLive));
  return live
    .map(text)
    .join(" ")
    .replace(/[\u2066-\u2069]/g, "");
}

describe("with a screen reader and a keyboard", { concurrency: true }, () => {
  it("a locked form announces who holds it and what to do, and can still be read", async () => {
    const desk = await newDesk();
    desk.app.db.exec("UPDATE orders SET note = 'Leave at the door'");
    const [, bob] = await desk.pair();
    await bob.says("Alice");
    assert.match(await announced(bob), /being edited by Alice. Please try again later/);
    assert.equal(await bob.page.evaluate(() => document.activeElement.tagName), "BODY");
    const field = await bob.page.accessibility.snapshot({ root: await bob.page.$("textarea") });
    assert.deepEqual([field.value, field.readonly, field.disabled], ["Leave at the door", true, undefined]);
  });

  it("asking needs no mouse, and focus is neither lost nor stolen", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair();
    await alice.page.focus("textarea");
    const { keyboard } = bob.page;
    const focused = () => bob.element((lock) => [...(lock.shadowRoot.activeElement?.part ?? [])]);
    for (let presses = 0; !(await focused()).includes("ask"); presses++) {
      assert.ok(presses < 5, "Tab reaches the button");
      await keyboard.press("Tab");
    }
    await keyboard.press("Enter");
    await bob.says(/\S/, "send");
    await keyboard.type("By keyboard\n");
    await alice.says("By keyboard");
    assert.match(await announced(alice), /Bob/);
    assert.equal(await alice.page.evaluate(() => document.activeElement.name), "note");
    await bob.says(/\S/, "leave");
    assert.notDeepEqual(await focused(), []);
  });

  it("a countdown is not read out every second", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("held", "alice");
    await desk.space.bob.ok("ask", { resource });
    const shown = await alice.says(/\d/, "countdown");
    const heard = await announced(alice);
    await alice.says(new RegExp(`^(?!${RegExp.escape(shown)}$).+`), "countdown");
    assert.equal(await announced(alice), heard);
  });
});
