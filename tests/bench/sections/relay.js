// From one page's act to another page's change, in Chromium.
import { randomUUID } from "node:crypto";
import { sleep } from "../../support/wait.js";
import { interleave, mapValues, median, quantile } from "../measure.js";
import { FORM, openForm, startPages } from "../pages.js";
import { ratio } from "../report.js";

const SAMPLES = { warmUp: 5, rounds: 41 };
/** Lets the loading of pages end before a sample starts. */
const SETTLE_MS = 200;

/** A page that tells the other when it closes or takes over, and changes its form when it is told. */
async function barePage(pages, baseline, room) {
  const page = await pages.open(`<p id="banner"></p>${FORM}<script>
    const socket = new WebSocket("ws://127.0.0.1:${baseline.port}/${room}/socket");
    const note = document.querySelector("input");
    socket.onopen = () => (note.readOnly = true);
    socket.onmessage = ({ data }) => (data === "left" ? (note.readOnly = false) : (banner.textContent = data));
    onpagehide = () => socket.send("left");
    takeOver = () => socket.send("taken over");
  </script>`);
  await page.waitForSelector("input[readonly]");
  return page;
}

/** A page that says to the service what the widget says, and draws no more than a bare page. */
async function plainPage(pages, service, sub, resource) {
  const ticket = await service.ticket({ sub, takeover: true });
  const [protocol, id] = ["editlock.v1.json", randomUUID()];
  const url = `${service.endpoint().replace("http", "ws")}/socket?${new URLSearchParams({ resource, page: id })}`;
  const page = await pages.open(`<p id="banner"></p>${FORM}<script>
    const socket = new WebSocket("${url}", ["${protocol}", "${ticket}"]);
    const note = document.querySelector("input");
    const page = ${JSON.stringify({ id, resource, ttl_ms: 60_000 })};
    let seq = 0;
    const message = (act, ticket) => JSON.stringify({ seq: ++seq, ticket, body: { edit: { page, act } } });
    const say = (act) => socket.send(message(act));
    socket.onopen = () => say({ acquire: { fresh: true } });
    socket.onmessage = ({ data }) => {
      const { seq, lock } = JSON.parse(data).view;
      if (seq === 1) note.readOnly = true;
      else if (lock.mine?.handover) say("hand_over"), (banner.textContent = "taken over");
      else if (lock.mine?.offered) say("keep"), (note.readOnly = false);
    };
    onpagehide = () => {
      const leave = { leave: { for_good: true } };
      say(leave);
      navigator.sendBeacon("${service.endpoint()}/page?protocol=${protocol}", message(leave, "${ticket}"));
    };
    takeOver = () => say({ take_over: {} });
  </script>`);
  await page.waitForSelector("input[readonly]");
  return page;
}

async function closeToEditable([holder, other]) {
  const url = holder.url();
  await other.evaluate(() => {
    const note = document.querySelector("input[name=note]");
    window.changed = window.when(() => !note.readOnly);
  });
  await sleep(SETTLE_MS);
  await holder.close();
  const end = await other.evaluate(() => window.changed);
  const start = await other.waitForFunction((url) => Number(localStorage.getItem(url)), {}, url);
  const time = end - (await start.jsonValue());
  await other.close();
  return time;
}

async function takeoverToBanner([holder, other]) {
  await holder.evaluate(() => {
    window.changed = window.when(() =>
      document.querySelector('edit-lock[state="lost"], #banner:not(:empty)'),
    );
  });
  await sleep(SETTLE_MS);
  const start = await other.evaluate(() => {
    const start = window.now();
    (document.querySelector("edit-lock") ?? window).takeOver();
    return start;
  });
  const time = (await holder.evaluate(() => window.changed)) - start;
  await Promise.all([holder.close(), other.close()]);
  return time;
}

export async function relay(servers) {
  const [service, baseline, pages] = [
    await servers.product(),
    await servers.baseline(),
    await startPages(servers),
  ];
  let serial = 0;
  async function barePair() {
    const room = `room-${serial++}`;
    return [await barePage(pages, baseline, room), await barePage(pages, baseline, room)];
  }
  async function productPair() {
    const resource = `orders/${serial++}`;
    return [
      await openForm(pages, service, { sub: "ann", resource, state: "held" }),
      await openForm(pages, service, { sub: "bob", resource, state: "blocked" }),
    ];
  }
  async function plainPair() {
    const resource = `orders/${serial++}`;
    return [
      await plainPage(pages, service, "ann", resource),
      await plainPage(pages, service, "bob", resource),
    ];
  }
  async function compare(what, sample) {
    const sides = { bare: barePair, plain: plainPair, product: productPair };
    const { bare, plain, product } = await interleave(
      mapValues(sides, (pair) => async () => sample(await pair())),
      SAMPLES,
    );
    return [
      ratio(`${what}, median`, median(product), ["bare relay", median(bare)], "ms", { atMost: 2 }),
      ratio("the same, p95", quantile(product, 0.95), ["bare relay", quantile(bare, 0.95)], "ms"),
      ratio("the median without the widget", median(plain), ["bare relay", median(bare)], "ms"),
    ];
  }
  return [
    ...(await compare("closing the tab to the other form being editable", closeToEditable)),
    ...(await compare("takeover to the displaced page's banner", takeoverToBanner)),
  ];
}
