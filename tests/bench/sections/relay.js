// From one page's act to another page's change, in Chromium.
import { sleep } from "../../support/wait.js";
import { interleave, median, quantile } from "../measure.js";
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
  async function compare(what, sample) {
    const { bare, product } = await interleave(
      { bare: async () => sample(await barePair()), product: async () => sample(await productPair()) },
      SAMPLES,
    );
    return [
      ratio(`${what}, median`, median(product), ["bare relay", median(bare)], "ms", { atMost: 2 }),
      ratio("the same, p95", quantile(product, 0.95), ["bare relay", quantile(bare, 0.95)], "ms"),
    ];
  }
  return [
    ...(await compare("closing the tab to the other form being editable", closeToEditable)),
    ...(await compare("takeover to the displaced page's banner", takeoverToBanner)),
  ];
}
