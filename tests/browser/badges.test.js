import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { until } from "../support/wait.js";
import { attributes } from "./app.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();
const badge = (n) => `[resource="orders/${n}"]`;

function openList(desk, count, options) {
  const row = ({ endpoint }, n) =>
    `<li>Order ${n} <edit-lock-badge ${attributes({ endpoint, resource: `orders/${n}`, "ticket-url": "/lock-ticket" })}></edit-lock-badge>`;
  const html = ({ attrs }) => `<ul>${Array.from({ length: count }, (_, n) => row(attrs, n)).join("")}</ul>`;
  return desk.open("guest", { html, ...options });
}

describe("badges", { concurrency: 3 }, () => {
  it("500 share one connection and one ticket, and rows come and go", async () => {
    const desk = await newDesk();
    const { alice, bob, admin } = desk.space;
    const via = await desk.proxy();
    await alice.ok("acquire", { resources: ["orders/1", "orders/499", "orders/900"] });
    const list = await openList(desk, 500, { via });
    await list.until(() => document.querySelectorAll("[state=free]").length === 498);
    await list.says("Alice", "badge", badge(499));
    assert.equal(await list.text("badge", badge(2)), "");

    await list.page.$eval(badge(0), (first) => {
      const added = first.cloneNode();
      added.setAttribute("resource", "orders/900");
      first.replaceWith(added);
    });
    await list.says("Alice", "badge", badge(900));
    await list.page.$eval(badge(1), (reused) => reused.setAttribute("resource", "orders/901"));
    await list.is("free", badge(901));
    const held = await bob.hold("orders/901");
    await list.says("Bob", "badge", badge(901));
    await bob.ok("release", held);
    await list.is("free", badge(901));
    assert.deepEqual(
      [via.requests.length, desk.app.ticketRequests],
      [1, [{ user: "guest", resource: null }]],
    );

    await list.page.$eval("ul", (rows) => rows.remove());
    await until(async () => (await admin.ok("stats")).sockets === 0);
  });

  it("show an operation's step, and stay when a twin is removed", async () => {
    const desk = await newDesk();
    const list = await openList(desk, 1);
    await list.is("free", badge(0));
    await list.page.$eval(badge(0), (first) => first.after(first.cloneNode()));
    await list.page.$eval(badge(0), (first) => first.remove());
    await desk.space.alice.ok("operations/start", { ...(await desk.space.alice.hold("orders/0")), steps: 3 });
    await list.says(/Alice.*step 1 of 3/s, "badge", badge(0));
  });

  it("catch up on what happened while their connection was down", async () => {
    const desk = await newDesk();
    const via = await desk.proxy();
    const held = await desk.space.alice.hold("orders/0");
    const list = await openList(desk, 2, { via });
    await list.is("locked", badge(0));
    via.down = true;
    via.cut();
    await desk.space.alice.ok("release", held);
    await desk.space.bob.hold("orders/1");
    via.restore();
    await Promise.all([list.is("free", badge(0)), list.says("Bob", "badge", badge(1))]);
  });

  it("outlive their first ticket", async () => {
    const desk = await newDesk();
    desk.app.ticketSeconds = 6;
    const list = await openList(desk, 1);
    await until(() => desk.app.ticketRequests.length >= 4, { timeout: 40_000 });
    await desk.space.alice.hold("orders/0");
    await list.says("Alice", "badge", badge(0));
  });

  it("follow changes where a proxy blocks WebSockets", async () => {
    const desk = await newDesk();
    const list = await openList(desk, 3, {
      via: Object.assign(await desk.proxy(), { refuseUpgrades: true }),
    });
    await list.is("free", badge(2));
    const held = await desk.space.alice.hold("orders/2");
    await list.says("Alice", "badge", badge(2));
    await desk.space.alice.ok("release", held);
    await list.is("free", badge(2));
  });

  it("share their connection with EditLock.watch, which reports until stopped", async () => {
    const desk = await newDesk();
    const list = await openList(desk, 1);
    const watch = async (script, options) => {
      const { EditLock } = await import(script);
      window.stopWatching = EditLock.watch(options, (row) => (window.row = row));
    };
    await list.page.evaluate(watch, desk.script, {
      endpoint: desk.endpoint,
      resource,
      ticketUrl: "/lock-ticket",
    });
    const held = await desk.space.alice.hold(resource);
    await list.until(() => window.row?.state === "locked" && window.row.holder.name === "Alice");
    assert.equal((await desk.space.admin.ok("stats")).sockets, 1);
    await list.page.evaluate(() => window.stopWatching());
    await desk.space.alice.ok("release", held);
    await desk.space.alice.hold("orders/0");
    await list.is("locked", badge(0));
    assert.equal(await list.page.evaluate(() => window.row.state), "locked");
  });
});
