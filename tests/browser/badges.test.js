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

  it("are not harmed by one whose name is too long", async () => {
    const desk = await newDesk();
    const list = await openList(desk, 2);
    await list.is("free", badge(1));
    await list.page.$eval(badge(0), (first) => (first.resource = `orders/${"x".repeat(513)}`));
    await list.page.$eval(badge(1), (second) => (second.resource = "orders/7"));
    await desk.space.alice.hold("orders/7");
    await list.says("Alice", "badge", badge(7));
    assert.equal(desk.app.ticketRequests.length, 1);
  });

  /** Adds a badge for each `[resource, scope]`, with a callback of its own that has the same source text. */
  async function withCallbacks(desk, rows) {
    const list = await openList(desk, 0);
    const ticketFor = (scope) => desk.space.as("guest", { role: "viewer", scope: [scope] }).ticket();
    const tickets = await Promise.all(
      rows.map(async ([resource, scope]) => [resource, await ticketFor(scope)]),
    );
    const add = (endpoint, tickets) => {
      window.calls = 0;
      for (const [resource, ticket] of tickets) {
        const getTicket = async () => (window.calls++, ticket);
        const element = document.createElement("edit-lock-badge");
        document.body.append(Object.assign(element, { endpoint, resource, getTicket }));
      }
    };
    await list.page.evaluate(add, desk.endpoint, tickets);
    return list;
  }

  it("with equivalent callbacks share a ticket, and with other scopes do not", async () => {
    const desk = await newDesk();
    await desk.space.alice.ok("acquire", { resources: ["orders/2", "bücher/2"] });
    const rows = ["orders", "bücher"].flatMap((kind) => [0, 1, 2].map((n) => [`${kind}/${n}`, `${kind}/*`]));
    const list = await withCallbacks(desk, rows);
    await list.until(() => document.querySelectorAll("[state=locked]").length === 2);
    await list.until(() => document.querySelectorAll("[state=free]").length === 4);
    assert.equal((await list.states()).filter((state) => state !== "locked").length, 4);
    assert.equal(await list.page.evaluate(() => window.calls), 2);
    await until(async () => (await desk.space.admin.ok("stats")).sockets === 2);
  });

  it("never show a record outside their own ticket's scope as free", async () => {
    const desk = await newDesk();
    const rows = [1, 2].map((n) => [`orders/${n}`, "orders/1"]);
    const list = await withCallbacks(desk, rows);
    await list.is("free", badge(1));
    await list.says("Status unknown", "badge", badge(2));
    assert.equal(await list.page.$eval(badge(2), ({ status }) => status.error.code), "out_of_scope");
    assert.deepEqual((await list.states()).sort(), ["error", "free"]);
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
