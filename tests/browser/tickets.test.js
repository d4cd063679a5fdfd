import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { sleep, until } from "../support/wait.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

describe("tickets", { concurrency: true }, () => {
  it("are fetched with the page's cookies, and again in time for the lock to carry on", async () => {
    const desk = await newDesk();
    desk.app.ticketSeconds = 12;
    const alice = await desk.openIn("held", "alice", { attrs: { ttl: 8 } });
    const held = await alice.held();
    await sleep(22_000);
    await desk.space.alice.ok("verify", held);
    const requests = desk.app.ticketRequests;
    assert.ok(requests.length >= 2 && requests.length <= 8, `${requests.length} tickets were fetched`);
    for (const request of requests) assert.deepEqual(request, { user: "alice", resource });
  });

  const endings = {
    401: [401],
    "a login page": [200, { "content-type": "text/html" }, "<!doctype html><h1>Log in</h1>"],
    "a redirect to a login page": [302, { location: "/login" }],
  };
  for (const [what, answer] of Object.entries(endings)) {
    it(`answered by ${what} say to sign in, with no storm, and keep the text`, async () => {
      const desk = await newDesk();
      desk.app.ticketSeconds = 8;
      const alice = await desk.openIn("held", "alice", { attrs: { ttl: 6 } });
      await alice.type("half a thought");
      desk.app.before.ticket = () => answer;
      await alice.is("error");
      await alice.says(/sign in/i);
      await sleep(5000);
      assert.ok(
        desk.app.ticketRequests.length <= 8,
        `${desk.app.ticketRequests.length} tickets were asked for`,
      );
      assert.equal(await alice.note(), "half a thought");
      await alice.says("Copy my changes");

      desk.app.ticketSeconds = 3600;
      const signedIn = desk.gate("ticket");
      await alice.element((lock) => lock.shadowRoot.querySelector('[part~="retry"]').click());
      signedIn.open();
      await alice.is("held");
      await alice.save("");
      assert.equal(desk.app.row().note, "half a thought");
    });
  }

  it("that the service refuses cause no storm either", async () => {
    const desk = await newDesk();
    desk.app.ticketSeconds = -60;
    const via = await desk.proxy();
    await (await desk.openIn("error", "alice", { via })).says(/expired|sign in/i);
    await sleep(5000);
    assert.ok(
      desk.app.ticketRequests.length <= 8 && via.requests.length <= 12,
      `${via.requests.length} requests`,
    );
  });

  it("are fetched again after the application fails once", async () => {
    const desk = await newDesk();
    desk.app.before.ticket = () => (desk.app.ticketRequests.length === 1 ? [503] : undefined);
    await desk.openIn("held", "alice");
  });

  it("may be inline, and never enter a URL or storage", async () => {
    const desk = await newDesk();
    const [via, ticket] = [await desk.proxy(), await desk.space.alice.ticket()];
    const alice = await desk.openIn("held", "alice", { via, attrs: { ticket, "ticket-url": undefined } });
    const { token } = await alice.held();
    await alice.type("draft");
    const stored = await alice.page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
    await alice.close();
    await desk.space.bob.holdWhenFree(resource);
    const seen = stored + via.requests.map(({ url }) => url);
    assert.ok(!seen.includes(ticket.split(".")[2]) && !seen.includes(token));
    assert.deepEqual(desk.app.ticketRequests, []);
  });

  it("of a viewer only watch", async () => {
    const desk = await newDesk();
    desk.app.claims.guest = { role: "viewer" };
    const guest = await desk.openIn("watching", "guest");
    await guest.assertEditable(false);
    await desk.space.alice.hold(resource);
    await guest.says("Alice");
    for (const part of ["wait", "ask", "take-over"]) assert.equal(await guest.text(part), "");
  });
});

describe(
  "a misconfigured element says what is wrong, in the page and the console",
  { concurrency: 3 },
  () => {
    const cases = [
      [{ endpoint: undefined }, /endpoint/],
      [{ endpoint: "http://" }, /endpoint/],
      [{ resource: "" }, /resource/],
      [{ resource: "x".repeat(513) }, /resource/],
      [{ "ticket-url": undefined }, /ticket/],
      [{ version: "v1" }, /version/],
      [{ ttl: 0 }, /ttl/],
      [{ ttl: "soon" }, /ttl/],
      [{ idle: -1 }, /idle/],
      [{ policy: "forever" }, /policy/],
      [{ policy: "session" }, /sid/],
      [{ "handover-after": "later" }, /handover/],
      [{ "on-unavailable": "maybe" }, /unavailable/i],
      [{ for: "no-such-form" }, /`for`/],
      [{ ticket: "not a ticket", "ticket-url": undefined }, /ticket/],
      [{}, /space/, { space: "elsewhere" }],
      [{}, /scope/, { scope: ["invoices/*"] }],
    ];
    for (const [attrs, cause, claims] of cases) {
      it(`${JSON.stringify(claims ?? attrs).slice(0, 60)} names ${cause}`, async () => {
        const desk = await newDesk();
        desk.app.claims.alice = claims;
        const alice = await desk.openIn("error", "alice", { attrs: { version: 1, ...attrs } });
        await alice.says(cause);
        await until(() => alice.console.some((line) => cause.test(line)));
        assert.deepEqual(await desk.space.admin.locks(), []);
      });
    }

    it("but not for attributes as people really write them", async () => {
      const desk = await newDesk();
      const ticket = `${await desk.space.alice.ticket()}\n`;
      const attrs = {
        endpoint: `${desk.endpoint}/`,
        version: " 1 ",
        ttl: " 30",
        policy: "Heartbeat",
        ticket,
      };
      await (await desk.openIn("held", "alice", { attrs })).save("fine");
      assert.equal(desk.app.row().note, "fine");
    });
  },
);
