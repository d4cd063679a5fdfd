import { launchBrowser } from "../support/browser.js";
import { startSite } from "./site.js";

/** Runs in each page before its own scripts. Times are on the wall clock, so that two pages' can be compared. */
function instruments() {
  window.now = () => performance.timeOrigin + performance.now();
  // The first listener, so the time is taken before the page says goodbye. Storage is slow only at its first use.
  localStorage.setItem(location.href, "");
  addEventListener("pagehide", () => localStorage.setItem(location.href, window.now()), { capture: true });
  /** Resolves to the time of the first change to the document after which `check` passes. */
  window.when = (check) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!check()) return;
        resolve(window.now());
        observer.disconnect();
      });
      observer.observe(document, { subtree: true, childList: true, attributes: true });
    });
}

/** Chromium, and an application's origin to serve pages from. */
export async function startPages(servers) {
  const site = await startSite();
  servers.atEnd(() => site.stop());
  const browser = await launchBrowser();
  servers.atEnd(() => browser.close());
  /** Opens a URL in a window of its own, so that no page is a hidden tab. `prepare(page)` runs before it loads. */
  async function visit(url, prepare) {
    const page = await browser.newPage({ type: "window" });
    await page.evaluateOnNewDocument(instruments);
    await prepare?.(page);
    await page.goto(url);
    return page;
  }
  return { visit, open: (html, prepare) => visit(site.add(html), prepare) };
}

export const FORM = `<form method="post"><input name="note"><button>Save</button></form>`;
export const widgetScript = (service) => `<script type="module" src="${service.url}/editlock.js"></script>`;

/** Opens a guarded form as `sub`, and waits for its state. */
export async function openForm(pages, service, { sub, resource, state, lang = "en", prepare, form = FORM }) {
  const ticket = await service.ticket({ sub, takeover: true });
  const element = `<edit-lock endpoint="${service.endpoint()}" resource="${resource}" ticket="${ticket}">${form}</edit-lock>`;
  const page = await pages.open(`<html lang="${lang}">${widgetScript(service)}${element}`, prepare);
  await page.waitForSelector(`edit-lock[state="${state}"]`);
  return page;
}
