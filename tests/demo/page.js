import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { until } from "../support/wait.js";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

/** A browser profile of its own. The test fails if one of its pages throws or breaks the security policy. */
export async function newDevice(t, browser, desk) {
  const context = await browser.createBrowserContext();
  const errors = [];
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return async function openTab(path) {
    const page = await context.newPage();
    await page.setViewport({ width: 1280, height: 860 });
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && errors.push(line.text()));
    await page.goto(desk.url + path);
    if (await page.$('form[action$="/sign-in"]')) {
      await follow(page, "#sign-in");
      await page.goto(desk.url + path);
    }
    return page;
  };
}

export const stateIs = (page, state, element = "edit-lock") =>
  until(() => page.$eval(element, (lock, wanted) => lock.getAttribute("state") === wanted, state), {
    what: `${element} to be ${state}`,
  });

/** Waits until the element, or its shadow root, shows this text. */
export async function shows(page, selector, pattern) {
  await until(
    async () =>
      assert.match(await page.$eval(selector, (node) => (node.shadowRoot ?? node).textContent), pattern) ??
      true,
    { what: `${selector} to show ${pattern}` },
  );
}

export const follow = (page, selector) => Promise.all([page.waitForNavigation(), page.click(selector)]);

/** Presses one of the form's buttons once the page holds the lock. */
export async function submit(page, intent) {
  await stateIs(page, "held");
  const [response] = await follow(page, `button[value="${intent}"]`);
  return response.status();
}

export async function press(page, part) {
  await (await page.waitForSelector(`edit-lock >>> [part~="${part}"]`, { visible: true })).click();
}

export async function fill(page, name, text) {
  await stateIs(page, "held");
  await page.$eval(`[name="${name}"]`, (field) => field.select());
  await page.type(`[name="${name}"]`, text);
}

export const valueOf = (page, name) => page.$eval(`[name="${name}"]`, (field) => field.value);

export async function accessibilityFaults(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ iframes: false }));
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
