import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { claimFolder } from "../../cli/claim.js";
import { ROOT } from "../../cli/package.js";
import { filesAt } from "../../scripts/fresh.js";
import { httpCaller } from "../support/http.js";
import { newSecret, signTicket } from "../support/service.js";
import { PageSocket } from "../support/socket.js";
import { exec, newFolder, startCommand, succeed } from "./cli.js";

const SERVE = [process.execPath, join(ROOT, "cli/editlock.js"), "serve"];
const secret = newSecret();
const settings = (more) => ({
  EDITLOCK_SECRET: secret,
  EDITLOCK_PORT: "0",
  EDITLOCK_DATA: newFolder(),
  ...more,
});
const endpoint = ({ url }) => `${url}/v1/spaces/test`;
const acquire = async (server, sub) =>
  httpCaller(endpoint(server), await signTicket(secret, { sub })).post("acquire", { resource: "orders/1" });

async function assertRefused(env, message) {
  const { code, stderr } = await exec(SERVE, { env });
  assert.equal(code, 1);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /\n\s+at /, "a refusal shows no stack");
}

test("a bad setting is refused by name", async () => {
  const file = join(newFolder(), "file");
  writeFileSync(file, "");
  for (const [bad, message] of [
    [{ EDITLOCK_SECRET: undefined }, /EDITLOCK_SECRET is not set/],
    [{ EDITLOCK_SECRET: "x".repeat(31) }, /EDITLOCK_SECRET is 31 bytes/],
    [{ EDITLOCK_SECRET_PREVIOUS: "old" }, /EDITLOCK_SECRET_PREVIOUS is 3 bytes/],
    [{ EDITLOCK_PORT: "http" }, /EDITLOCK_PORT must be a port/],
    [{ EDITLOCK_PORT: "65536" }, /EDITLOCK_PORT must be a port/],
    [{ EDITLOCK_DATA: file }, /Cannot write to the folder .*EDITLOCK_DATA/],
    [{ EDITLOCK_WEBHOOK_URL: "http://127.0.0.1/hook" }, /EDITLOCK_WEBHOOK_SECRET/],
  ]) {
    await assertRefused(settings(bad), message);
  }
});

test("a second service gets neither the port nor the data folder, and the first carries on", async () => {
  const env = settings();
  const first = await startCommand(SERVE, { env });
  await assertRefused(settings({ EDITLOCK_PORT: new URL(first.url).port }), /already in use/);
  await assertRefused(env, /Another editlock service is using/);
  await assertRefused(
    { ...env, EDITLOCK_DATA: `${env.EDITLOCK_DATA}/./` },
    /Another editlock service is using/,
  );
  assert.equal((await acquire(first, "ann")).status, 200);
});

test("of several starts at once after a crash, no two get the folder", async () => {
  const env = settings();
  const crashed = await startCommand(SERVE, { env });
  crashed.child.kill("SIGKILL");
  await crashed.allGone();
  const starts = await Promise.allSettled(
    [1, 2, 3, 4].map(() => claimFolder(env.EDITLOCK_DATA, newFolder())),
  );
  const winners = starts.filter(({ status }) => status === "fulfilled");
  assert.ok(winners.length <= 1);
  for (const { reason } of starts) if (reason) assert.match(reason.message, /Another editlock service/);
  for (const { value: giveUp } of winners) giveUp();
  await startCommand(SERVE, { env });
});

for (const [how, end, code] of [
  ["Ctrl-C", (server) => server.ctrlC(), 0],
  ["SIGTERM", (server) => server.child.kill("SIGTERM"), 0],
  ["kill -9 of the launcher", (server) => server.child.kill("SIGKILL"), "SIGKILL"],
]) {
  test(`${how} leaves no process, even with a page connected, and the next start has the locks`, async () => {
    const env = settings({ EDITLOCK_DATA: join(newFolder(), `a "long" näme = ${"x".repeat(120)}`, "data") });
    const server = await startCommand(SERVE, { env });
    await PageSocket.open(endpoint(server), await signTicket(secret));
    assert.equal((await acquire(server, "ann")).status, 200);
    assert.match((await server.processes()).join(), /workerd/);
    end(server);
    assert.equal(await server.exited, code);
    await server.allGone();
    assert.equal((await acquire(await startCommand(SERVE, { env }), "bob")).status, 423);
  });
}

test("git does not see a data folder that the service made", async () => {
  const project = newFolder();
  await succeed(["git", "init"], { cwd: project });
  const server = await startCommand(SERVE, { cwd: project, env: settings({ EDITLOCK_DATA: undefined }) });
  assert.equal((await acquire(server, "ann")).status, 200);
  assert.ok(filesAt(join(project, ".editlock/data/spaces")).length > 0);
  assert.equal(await succeed(["git", "status", "--porcelain"], { cwd: project }), "");
  server.ctrlC();
  await server.allGone();
});

test("the secret is in no file, argument or output, and standard output is JSON lines", async () => {
  const env = settings({ TMPDIR: newFolder("t"), EDITLOCK_LOG: "debug" });
  const server = await startCommand(SERVE, { env });
  await acquire(server, "ann");
  const files = [env.TMPDIR, env.EDITLOCK_DATA].flatMap(filesAt).filter((file) => statSync(file).isFile());
  assert.ok(files.some((file) => file.endsWith(".sqlite")));
  const seen = [...files.map((file) => readFileSync(file, "latin1")), ...(await server.processes())];
  server.ctrlC();
  await server.allGone();
  assert.ok(![...seen, ...Object.values(server.printed)].some((text) => text.includes(secret)));
  const lines = server.printed.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.match(JSON.stringify(lines), /lock\.acquired/);
});

test("`make serve` ends with a make that is killed", async () => {
  const server = await startCommand(["make", "serve"], { cwd: ROOT, env: settings() });
  assert.equal((await acquire(server, "ann")).status, 200);
  server.child.kill("SIGKILL");
  await server.allGone();
});

test("`make demo` needs no secret, prints the demo's URL, and ends on Ctrl-C", async () => {
  const demo = await startCommand(["make", "demo"], {
    cwd: ROOT,
    env: settings({ EDITLOCK_SECRET: undefined, DEMO_PORT: "0" }),
  });
  const page = await fetch(demo.url);
  assert.equal(page.status, 200);
  assert.match(await page.text(), /<html/i);
  assert.match((await demo.processes()).join(), /editlock-demo/);
  demo.ctrlC();
  await demo.allGone();
});
