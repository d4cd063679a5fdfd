import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { sleep, until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const { newDesk, service } = await startDesks();

describe("a strict Content Security Policy", { concurrency: true }, () => {
  const policy = (connect) => ({
    "content-security-policy": [
      "default-src 'none'",
      `script-src ${service.url} 'wasm-unsafe-eval'`,
      `connect-src 'self' ${connect}`,
      "require-trusted-types-for 'script'",
      "trusted-types 'none'",
    ].join("; "),
  });
  const prepare = (page) =>
    page.evaluateOnNewDocument(() => {
      window.violations = [];
      addEventListener("securitypolicyviolation", (event) =>
        window.violations.push(event.effectiveDirective),
      );
    });

  it("as documented is never violated, and the banner is styled", async () => {
    const desk = await newDesk();
    const headers = policy(`${service.url} ${service.url.replace("http", "ws")}`);
    const [alice, bob] = await desk.pair({ headers, prepare }, { headers, prepare, lang: "zh" });
    await bob.says("该对象");
    const padding = await bob.page.$eval('>>> [part~="banner"]', (node) => getComputedStyle(node).paddingTop);
    assert.notEqual(padding, "0px");
    await bob.request("ask", "Please");
    await alice.type("draft");
    await alice.press("hand-over");
    await bob.is("held");
    for (const { page } of [alice, bob]) {
      assert.deepEqual(await page.evaluate(() => window.violations), []);
    }
  });

  it("that forbids WebAssembly gets an error that says so, and no unguarded save", async () => {
    const desk = await newDesk();
    const alice = await desk.openIn("error", "alice", {
      headers: { "content-security-policy": `script-src ${service.url}` },
    });
    await alice.assertSubmitStopped();
    await until(() => alice.console.some((line) => /wasm-unsafe-eval/.test(line)));
    assert.match(await alice.element((lock) => lock.shadowRoot.textContent), /\S/);
    await sleep(1000);
    assert.deepEqual(desk.app.saves, []);
  });
});

describe("a page's own styles", () => {
  it("reach the banner by custom properties and parts", async () => {
    const desk = await newDesk();
    await desk.space.alice.hold(resource);
    const head = `<style>edit-lock { --editlock-background: rgb(1, 2, 3); --editlock-radius: 17px }
      edit-lock::part(wait) { color: rgb(4, 5, 6) }</style>`;
    const bob = await desk.openIn("blocked", "bob", { head });
    const style = (part, name) =>
      bob.page.$eval(`>>> [part~="${part}"]`, (node, name) => getComputedStyle(node)[name], name);
    assert.deepEqual(
      [
        await style("banner", "backgroundColor"),
        await style("banner", "borderRadius"),
        await style("wait", "color"),
      ],
      ["rgb(1, 2, 3)", "17px", "rgb(4, 5, 6)"],
    );
  });
});

describe("an upgrade under an open page", () => {
  it("keeps its lock, its text and the line", async () => {
    const desk = await newDesk();
    const [alice, bob] = await desk.pair();
    await bob.press("wait");
    await bob.says(/\S/, "leave");
    await alice.type("through a restart");
    const held = await alice.held();
    await service.restart();
    await until(async () => (await desk.space.admin.ok("stats")).sockets === 2);
    assert.deepEqual([await alice.held(), await alice.states()], [held, ["held"]]);
    assert.deepEqual((await desk.space.admin.locks())[0].queue, [{ id: "bob", name: "Bob" }]);
    await alice.save("");
    await bob.is("stale");
    assert.equal(desk.app.row().note, "through a restart");
  });

  for (const refuseUpgrades of [false, true]) {
    it(`to another protocol says to reload, ${refuseUpgrades ? "over HTTP" : "on a socket"}`, async () => {
      const desk = await newDesk();
      const via = Object.assign(await desk.proxy(), { refuseUpgrades });
      const alice = await desk.openIn("held", "alice", {
        via,
        prepare: (page) => page.evaluateOnNewDocument(ageing),
      });
      await alice.type("kept");
      await alice.page.evaluate(() => (window.outdated = true));
      via.cut();
      await alice.is("error");
      await alice.says(/reload/i);
      assert.equal(await alice.note(), "kept");
    });
  }
});

/** Runs in the page: once `outdated`, it names a protocol that the service no longer speaks. */
function ageing() {
  const age = (text) =>
    window.outdated ? String(text).replace(/^editlock\.v1|(?<==)editlock\.v1/, "editlock.v0") : text;
  const { fetch } = window;
  window.fetch = (url, ...rest) => fetch(age(url), ...rest);
  window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
      super(url, protocols.map(age));
    }
  };
}
