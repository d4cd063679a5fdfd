import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { attributes } from "./app.js";
import { resource, startDesks } from "./desk.js";

const { newDesk } = await startDesks();

async function blockedByAlice(options) {
  const desk = await newDesk();
  await desk.space.alice.hold(resource);
  return { desk, bob: await desk.openIn("blocked", "bob", options) };
}

describe("a name is shown as its text", { concurrency: 3 }, () => {
  for (const name of ["<img src=x onerror=alert(1)>", "=1+1", "李雷", "محمد", "{name} $& {0}"]) {
    it(`in the banner, the badge, a request and a reason: ${name}`, async () => {
      const desk = await newDesk();
      const other = desk.space.as("other", { name, role: "admin" });
      const held = await other.hold(resource);
      const html = ({ attrs, form }) =>
        `<edit-lock-badge ${attributes(attrs)}></edit-lock-badge><edit-lock ${attributes(attrs)}>${form}</edit-lock>`;
      const bob = await desk.open("bob", { html });
      await bob.says(`This is being edited by ${name}.`);
      await bob.says(name, "badge", "edit-lock-badge");
      assert.equal(await bob.page.$(">>> img"), null);
      await other.ok("release", held);
      await bob.is("held");
      await other.ok("ask", { resource, message: `message ${name}` });
      await bob.says(`message ${name}`);
      assert.equal(await bob.page.$(">>> img"), null);
      await other.ok("force-unlock", { resource, reason: `reason ${name}` });
      await bob.says(`reason ${name}`);
      assert.equal(await bob.page.$(">>> img"), null);
    });
  }
});

describe("languages", { concurrency: 3 }, () => {
  it("Chinese has the two fixed sentences", async () => {
    const desk = await newDesk();
    desk.app.claims.bob = { sid: "login" };
    const held = await desk.space.as("lei", { name: "李雷" }).hold(resource);
    const bob = await desk.open("bob", { lang: "zh-CN", attrs: { policy: "session", ttl: 9 } });
    await bob.says("该对象正在被李雷处理，请稍后再试");
    await desk.space.as("lei").ok("release", held);
    await bob.says("操作即将超时，请继续操作以保持锁定");
  });

  it("each of ten is loaded when `lang` asks for it, in any letter case or region", async () => {
    const loaded = [];
    const prepare = (page) => page.on("request", (request) => loaded.push(request.url()));
    const { bob } = await blockedByAlice({ prepare });
    const english = await bob.says("Alice", "message");
    const seen = [english];
    for (const lang of ["ar", "ZH-hans", "fr-CA", "DE", "ja", "ko", "pt_BR", "ru", "es-419"]) {
      const before = loaded.length;
      await bob.element((lock, lang) => lock.setAttribute("lang", lang), lang);
      const unseen = (seen) => {
        const { innerText } = document
          .querySelector("edit-lock")
          .shadowRoot.querySelector('[part~="message"]');
        return !seen.includes(innerText.replace(/[\u2066-\u2069]/g, ""));
      };
      await bob.until(unseen, seen);
      seen.push(await bob.says("Alice", "message"));
      assert.doesNotMatch(await bob.text(), /[{}]|undefined|NaN/);
      assert.equal(loaded.length, before + 1, lang);
    }
    for (const lang of ["sw", "not a tag!"]) {
      await bob.element((lock, lang) => lock.setAttribute("lang", lang), lang);
      await bob.says(english);
    }
  });

  for (const dir of ["rtl", "ltr"]) {
    it(`Arabic runs right to left in a page that is ${dir}`, async () => {
      const { bob } = await blockedByAlice(dir === "rtl" ? { lang: "ar", dir } : { attrs: { lang: "ar" } });
      await bob.says(/\p{Script=Arabic}.*Alice|Alice.*\p{Script=Arabic}/u, "message");
      const left = (part) =>
        bob.page.$eval(`>>> [part~="${part}"]`, (node) => node.getBoundingClientRect().left);
      assert.ok((await left("icon")) > (await left("message")));
    });
  }

  it("messages can be replaced for the page and for one element, and stay text", async () => {
    const { desk, bob } = await blockedByAlice();
    await bob.page.evaluate(async (script) => {
      (await import(script)).setMessages({ blocked: "<b>{name}</b> has this open.", wait: "Join" });
    }, desk.script);
    await bob.element((lock) => void (lock.messages = { wait: "Queue up" }));
    await bob.says("<b>Alice</b> has this open.");
    await bob.says("Queue up", "wait");
  });
});
