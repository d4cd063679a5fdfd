// The package as a user gets it: packed, installed outside the checkout, and run with no Rust on PATH.
import assert from "node:assert/strict";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { build, preview } from "vite";
import { ROOT } from "../../cli/package.js";
import { findProgram } from "../../scripts/browsers.js";
import { launchBrowser } from "../support/browser.js";
import { httpCaller } from "../support/http.js";
import { newSecret, startService } from "../support/service.js";
import { exec, newFolder, startCommand, succeed } from "./cli.js";

const app = newFolder("app");
const user = { cwd: app, env: { PATH: newFolder("bin"), EDITLOCK_SECRET: newSecret(), EDITLOCK_PORT: "0" } };
const EDITLOCK = ["npx", "--no", "editlock"];
const tool = (name) => join(ROOT, "node_modules/.bin", name);
const ticket = (sub) => succeed([...EDITLOCK, "ticket", "--space", "acme", "--sub", sub], user);
const put = (name, content) => writeFileSync(join(app, name), content);

before(async () => {
  for (const name of ["npm", "npx", "sh"]) symlinkSync(findProgram([name]), join(user.env.PATH, name));
  symlinkSync(process.execPath, join(user.env.PATH, "node"));
  const packed = newFolder();
  await succeed(["npm", "pack", "--pack-destination", packed], { cwd: ROOT });
  put("package.json", '{"private": true, "type": "module"}');
  await succeed(["npm", "install", "--prefer-offline", join(packed, readdirSync(packed)[0])], user);
  assert.equal((await exec(["cargo", "--version"], user)).code, "ENOENT");
});

test("serve and ticket give a service with its files, whose locks outlast it", async () => {
  const acquire = async ({ url }, sub) =>
    httpCaller(`${url}/v1/spaces/acme`, await ticket(sub)).post("acquire", {
      resource: "orders/1",
      ttl_ms: 600_000,
    });
  const first = await startCommand([...EDITLOCK, "serve"], user);
  for (const path of ["health", "editlock.js", "console", "openapi.json"]) {
    assert.equal((await fetch(`${first.url}/${path}`)).status, 200, path);
  }
  assert.equal((await acquire(first, "ann")).status, 200);
  first.ctrlC();
  await first.allGone();

  const second = await startCommand([...EDITLOCK, "serve"], user);
  const { status, body } = await acquire(second, "bob");
  assert.deepEqual([status, body.holder.id], [423, "ann"]);
  second.child.kill("SIGTERM");
  await second.allGone();
});

test("kill -9 of npx leaves no process", async () => {
  const server = await startCommand([...EDITLOCK, "serve", "--data", newFolder()], user);
  server.child.kill("SIGKILL");
  await server.allGone();
});

test("init writes a project that passes wrangler deploy --dry-run, and whose bundle runs", async () => {
  await succeed([...EDITLOCK, "init", "locks"], user);
  const inProject = { ...user, cwd: join(app, "locks") };
  const printed = await succeed([tool("wrangler"), "deploy", "--dry-run", "--outdir", "bundle"], inProject);
  assert.match(printed, /SPACES \(Space\)/);
  const service = await startService({ workerDir: join(app, "locks/bundle") });
  try {
    assert.equal((await (await service.caller()).post("acquire", { resource: "orders/1" })).status, 200);
    assert.equal((await fetch(`${service.url}/editlock.js`)).status, 200);
  } finally {
    await service.stop();
  }
});

test('a Vite build with import "editlock" takes a lock in Chromium', async (t) => {
  const service = await startCommand([...EDITLOCK, "serve", "--data", newFolder()], user);
  put("main.js", 'import "editlock";');
  put(
    "index.html",
    `<!doctype html><html lang="zh-CN"><meta charset="utf-8"><script type="module" src="/main.js"></script>
    <edit-lock endpoint="${service.url}/v1/spaces/acme" resource="orders/2" ticket="${await ticket("ann")}"><form></form></edit-lock>`,
  );
  const config = { root: app, configFile: false, logLevel: "error" };
  await build(config);
  const site = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  t.after(() => site.close());
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.resolvedUrls.local[0]);
  await page.waitForSelector('edit-lock[state="held"]');
  // The language file is bundled too.
  await page.waitForFunction(() =>
    /\p{Script=Han}/u.test(document.querySelector("edit-lock").shadowRoot.textContent),
  );
});

test("on a server the import does nothing, bundled or not", async () => {
  put(
    "server.js",
    `const before = Object.getOwnPropertyNames(globalThis).join();
    const { EditLock } = await import("editlock");
    console.log(typeof EditLock, before === Object.getOwnPropertyNames(globalThis).join());`,
  );
  await build({
    root: app,
    configFile: false,
    logLevel: "error",
    ssr: { noExternal: true },
    build: { ssr: "server.js", outDir: "ssr" },
  });
  for (const file of ["server.js", "ssr/server.js"]) {
    assert.deepEqual(await exec(["node", file], user), { code: 0, stdout: "function true\n", stderr: "" });
  }
});

test("TypeScript finds the types", async () => {
  put(
    "typed.ts",
    `import { EditLock } from "editlock";
    const lock = new EditLock({ endpoint: "/", resource: "orders/1", ticketUrl: "/ticket" });
    export const token: string | null = lock.token;
    // @ts-expect-error There is no such state.
    export const wrong = lock.state === "locked-up";`,
  );
  await succeed([tool("tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.ts"], { cwd: app });
});
