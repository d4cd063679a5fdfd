// What a page downloads, and how lists grow with their length.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { until } from "../../support/wait.js";
import { inParallel, medians, millis, range, sum } from "../measure.js";
import { openForm, startPages, widgetScript } from "../pages.js";
import { amount, ratio } from "../report.js";

const DAY = 86_400_000;

/** The size of a file as the service sends it to a client that takes gzip. */
async function gzippedBytes(url) {
  const [answer] = await once(get(url, { headers: { "accept-encoding": "gzip" }, agent: false }), "response");
  assert.equal(answer.headers["content-encoding"], "gzip", `${url} is not compressed`);
  return Buffer.concat(await answer.toArray()).length;
}

export async function download(servers) {
  const [service, pages] = [await servers.product(), await startPages(servers)];
  async function kilobytes(lang) {
    const urls = new Set();
    const prepare = (page) => page.on("request", (request) => urls.add(request.url()));
    const page = await openForm(pages, service, { sub: "ann", resource: lang, state: "held", lang, prepare });
    await page.waitForNetworkIdle();
    const files = [...urls].filter((url) => url.startsWith(service.url) && !url.includes("/v1/"));
    assert.ok(
      files.some((url) => url.endsWith(".wasm")),
      "the page's downloads were not seen",
    );
    return sum(await Promise.all(files.map(gzippedBytes))) / 1000;
  }
  return [
    amount("all that a page downloads for the widget, gzipped", await kilobytes("en"), "KB", { atMost: 32 }),
    amount("the same in Russian, which adds a language file", await kilobytes("ru"), "KB"),
  ];
}

export async function forms(servers) {
  const [service, pages] = [await servers.product(), await startPages(servers)];
  await lockMany(service, 1);
  const change = (count) => async () => {
    const form = `<form>${range(count)
      .map((index) => `<input name="field${index}">`)
      .join("")}</form>`;
    const page = await openForm(pages, service, { sub: "ann", resource: "orders/0", state: "blocked", form });
    const time = await page.evaluate(async () => {
      const fields = [...document.querySelectorAll("input[readonly]")];
      const closed = window.when(() => fields.every((field) => field.readOnly));
      const start = window.now();
      for (const field of fields) field.readOnly = false;
      return (await closed) - start;
    });
    await page.close();
    return time;
  };
  const time = await medians({ few: change(200), many: change(2000) });
  return [
    ratio(
      "making 2,000 fields read-only again after the application opened them",
      time.many,
      ["200 fields", time.few],
      "ms",
      { atMost: 10 },
    ),
  ];
}

/** Locks orders/0 and up, a thousand in each call and for each user. */
async function lockMany(service, count) {
  const users = await service.users(Math.ceil(count / 1000));
  const resources = (user) => range(Math.min(count, 1000)).map((index) => `orders/${user * 1000 + index}`);
  await inParallel(
    users.length,
    (user) => users[user]("acquire", { resources: resources(user), ttl_ms: DAY }),
    1,
  );
}

export async function badges(servers) {
  const [service, pages] = [await servers.product(), await startPages(servers)];
  await lockMany(service, 500);
  const attributes = `endpoint="${service.endpoint()}" ticket="${await service.ticket({ sub: "viewer", role: "viewer" })}"`;
  let answers = 0;
  const fill = (count) => async () => {
    const page = await pages.open(widgetScript(service));
    await page.waitForNetworkIdle({ idleTime: 100 });
    const network = await page.createCDPSession();
    await network.send("Network.enable");
    let frames = 0;
    network.on("Network.webSocketFrameReceived", ({ response }) => (frames += response.opcode === 2));
    const html = range(count).map(
      (index) => `<p><edit-lock-badge ${attributes} resource="orders/${index}"></edit-lock-badge>`,
    );
    const time = await page.evaluate(
      async (html, count) => {
        const filled = window.when(
          () => document.querySelectorAll('edit-lock-badge[state="locked"]').length === count,
        );
        const start = window.now();
        document.body.innerHTML = html;
        return (await filled) - start;
      },
      html.join(""),
      count,
    );
    await until(() => frames > 0);
    await page.waitForNetworkIdle({ idleTime: 100 });
    await page.close();
    answers = Math.max(answers, frames);
    return time;
  };
  const time = await medians({ few: fill(50), many: fill(500) });
  return [
    ratio("filling 500 badges", time.many, ["50 badges", time.few], "ms", { atMost: 10 }),
    amount("answers that it takes", answers, "", { atMost: 1 }),
  ];
}

export async function adminConsole(servers) {
  const pages = await startPages(servers);
  async function space(count) {
    const service = await servers.product();
    await lockMany(service, count);
    const admin = await service.admin();
    const url = `${service.url}/console#ticket=${await service.ticket({ role: "admin" })}`;
    const watchTable = () => {
      window.shown = window.when(() => document.querySelector("tbody")?.textContent.includes("orders/0"));
    };
    async function load() {
      const page = await pages.visit(url, (page) => page.evaluateOnNewDocument(watchTable));
      const time = await page.evaluate(async () => (await window.shown) - performance.timeOrigin);
      await page.close();
      return time;
    }
    return { load, list: () => millis(() => admin("locks")) };
  }
  const [few, many] = [await space(500), await space(50_000)];
  const load = await medians({ few: few.load, many: many.load }, { rounds: 11 });
  const list = await medians({ few: few.list, many: many.list }, { warmUp: 20, rounds: 101 });
  return [
    ratio("the console's first page at 50,000 locks", load.many, ["500 locks", load.few], "ms", {
      atMost: 1.5,
    }),
    ratio("its `locks` call alone", list.many, ["500 locks", list.few], "ms", { atMost: 1.5 }),
  ];
}
