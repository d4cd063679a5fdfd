import assert from "node:assert/strict";
import { until } from "../support/wait.js";

const NOTE = "[name=note]";

/** What a user sees and does in one tab. */
export class Tab {
  uncaught = [];
  console = [];

  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => this.uncaught.push(String(error)));
    page.on("console", (message) => this.console.push(message.text()));
  }

  /** Waits until `read` gives what `accept` wants, and otherwise says what it last gave. */
  async #eventually(read, accept, wanted) {
    let last;
    const check = async () => accept((last = await read()));
    await until(check, { timeout: 30_000, every: 50 }).catch(async ({ cause }) => {
      const banner = await this.text().catch(() => "");
      assert.fail(
        `Wanted ${wanted}, saw ${JSON.stringify(last)} with the banner "${banner}". ${cause ?? ""}`,
      );
    });
    return last;
  }

  /** Waits for a function, run in the page, to return something truthy. */
  until(inPage, ...values) {
    return this.#eventually(() => this.page.evaluate(inPage, ...values), Boolean, inPage);
  }

  /** Runs a function in the page, on the element. */
  element(inPage, ...values) {
    return this.page.$eval("edit-lock", inPage, ...values);
  }

  state(selector = "edit-lock") {
    return this.page.evaluate(
      (selector) => document.querySelector(selector)?.getAttribute("state"),
      selector,
    );
  }

  is(state, selector) {
    return this.#eventually(
      () => this.state(selector),
      (now) => [state].flat().includes(now),
      state,
    );
  }

  /** Every state that this page load has been in, after `connecting`. */
  async states() {
    return (await this.page.evaluate(() => window.states)).filter((state) => state !== "connecting");
  }

  /** The visible text of a part, without the marks that isolate a name's direction. */
  async text(part = "banner", selector = "edit-lock") {
    const read = (part, selector) => {
      const node = document.querySelector(selector).shadowRoot.querySelector(`[part~="${part}"]`);
      return node?.checkVisibility() ? node.innerText : "";
    };
    return (await this.page.evaluate(read, part, selector)).replace(/[\u2066-\u2069]/g, "");
  }

  says(wanted, part, selector) {
    const accept = (text) => (wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted));
    return this.#eventually(() => this.text(part, selector), accept, wanted);
  }

  /** Clicks one of the banner's buttons, once it is there. */
  async press(part) {
    await this.page.bringToFront();
    await this.says(/\S/, part);
    await this.page.locator(`edit-lock >>> [part~="${part}"]`).click();
  }

  /** Presses "ask" or "take-over", and sends a note with it. */
  async request(part, note) {
    await this.press(part);
    await this.says(/\S/, "send");
    await this.page.keyboard.type(note);
    await this.press("send");
  }

  async type(text, selector = NOTE) {
    await this.page.bringToFront();
    await this.page.type(selector, text);
  }

  note() {
    return this.page.$eval(NOTE, (field) => field.value);
  }

  stored() {
    return this.page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  }

  /** What the form would post. */
  posted() {
    return this.page.$eval("form", (form) => Object.fromEntries(new FormData(form)));
  }

  /** The lock that the form would save with, as `verify` takes it. */
  async held() {
    return {
      resource: await this.element((lock) => lock.resource),
      token: (await this.posted()).editlock_token,
    };
  }

  async assertEditable(editable) {
    const open = await this.page.$eval("form", (form) => [!form.note.readOnly, !form.save.disabled]);
    assert.deepEqual(open, [editable, editable]);
    if (!editable) assert.equal((await this.posted()).editlock_token, "");
  }

  /** Submits as a script would, whether or not the button is enabled. */
  submit() {
    return this.page.$eval("form", (form) => void setTimeout(() => form.requestSubmit()));
  }

  /** Submits, and checks that the post is stopped. */
  async assertSubmitStopped() {
    const stopped = await this.page.$eval("form", (form) => {
      let submit;
      addEventListener("submit", (event) => (submit = event), { capture: true, once: true });
      form.requestSubmit();
      return submit.defaultPrevented;
    });
    assert.equal(stopped, true);
  }

  /** Types, clicks Save, and waits for the next page. */
  async save(text) {
    await this.type(text);
    await Promise.all([this.page.waitForNavigation(), this.page.click("#save")]);
  }

  /** Saves through the element, and returns the error's code or message if that fails. */
  autosave() {
    return this.element((lock) =>
      lock.save(window.saveByFetch).then(
        () => "saved",
        (error) => error.code ?? error.message,
      ),
    );
  }

  async leave() {
    await Promise.all([this.page.waitForNavigation(), this.page.click("#away")]);
  }

  /** Closes the tab as its user would, with `pagehide`. */
  close() {
    return this.page.close({ runBeforeUnload: true });
  }
}
