import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { jwtVerify } from "jose";
import { ROOT, WORKER_DIR, wranglerConfig } from "../../cli/package.js";
import { newSecret } from "../support/service.js";
import { exec, newFolder, succeed } from "./cli.js";

const EDITLOCK = [process.execPath, join(ROOT, "cli/editlock.js")];
const env = { EDITLOCK_SECRET: `ключ-${newSecret()}` };
const editlock = (...args) => succeed([...EDITLOCK, ...args], { env });

async function claimsOf(jwt) {
  const { payload } = await jwtVerify(jwt, Buffer.from(env.EDITLOCK_SECRET), { audience: "editlock" });
  const { iat, exp, ...claims } = payload;
  return { ...claims, lifetime: exp - iat };
}

test("ticket signs what it is given", async () => {
  const args =
    "--space acme --sub 7 --name 李雷 --role Server --scope orders/* --scope a,b --ttl 15m --sid s1 --takeover";
  assert.deepEqual(await claimsOf(await editlock("ticket", ...args.split(" "))), {
    aud: "editlock",
    sub: "7",
    name: "李雷",
    space: "acme",
    scope: ["orders/*", "a,b"],
    role: "server",
    sid: "s1",
    takeover: true,
    lifetime: 900,
  });
});

test("a ticket is an editor's for an hour, unless it opens the console", async () => {
  const { role, lifetime, takeover } = await claimsOf(await editlock("ticket", "--space", "acme"));
  assert.deepEqual([role, lifetime, takeover], ["editor", 3600, undefined]);
  for (const [args, expected] of [
    [["--console"], "http://127.0.0.1:8787/console"],
    [["--console", "--url", "https://locks.example.com/"], "https://locks.example.com/console"],
    [["--url", "https://locks.example.com/console/"], "https://locks.example.com/console"],
  ]) {
    const [page, jwt] = (await editlock("ticket", "--space", "acme", ...args)).split("#ticket=");
    assert.deepEqual([page, (await claimsOf(jwt)).role], [expected, "admin"]);
  }
});

test("a wrong command line is refused with its cause, and prints no ticket", async () => {
  for (const [line, message] of [
    ["tickets", /no command "tickets"/],
    ["ticket", /--space is required/],
    ["ticket --space", /--space <value>' argument missing/],
    ["ticket --space a --role root", /--role must be one of/],
    ["ticket --space a --ttl soon", /--ttl must be like/],
    ["ticket --space a --ttl 0", /--ttl must be like/],
    ["ticket --space a --colour", /Unknown option '--colour'/],
    ["ticket --space a b", /Unexpected argument 'b'/],
    ["ticket --space a --console --role viewer", /needs --role admin/],
    ["ticket --space a --url locks.example.com", /--url must start with/],
  ]) {
    const { code, stdout, stderr } = await exec([...EDITLOCK, ...line.split(" ")], { env });
    assert.deepEqual([code, stdout], [1, ""], line);
    assert.match(stderr, message);
  }
  assert.match((await exec([...EDITLOCK, "ticket", "--space", "a"])).stderr, /EDITLOCK_SECRET is not set/);
});

test("help needs no secret", async () => {
  assert.match(await succeed([...EDITLOCK, "--help"]), /editlock serve.*editlock ticket.*editlock init/s);
  assert.match(await succeed([...EDITLOCK, "init", "-h"]), /^editlock init/);
});

test("init overwrites nothing, and --update replaces only the Worker and its runtime settings", async () => {
  const dir = newFolder();
  const read = (name) => readFileSync(join(dir, name), "utf8");
  assert.match((await exec([...EDITLOCK, "init", "--update", dir])).stderr, /no editlock-worker to update/);
  writeFileSync(join(dir, "package.json"), "mine");
  await editlock("init", dir);
  for (const name of ["wrangler.json", "editlock-worker/index.js"]) writeFileSync(join(dir, name), "mine");
  assert.match((await exec([...EDITLOCK, "init", dir])).stderr, /exists already. Pass --update/);
  assert.equal(read("editlock-worker/index.js"), "mine");
  assert.match((await exec([...EDITLOCK, "init", "--update", dir])).stderr, /as plain JSON/);
  assert.equal(read("editlock-worker/index.js"), "mine");
  const own = { name: "locks", compatibility_date: "2025-01-01", compatibility_flags: ["nodejs_compat"] };
  writeFileSync(join(dir, "wrangler.json"), JSON.stringify(own));
  await editlock("init", "--update", dir);
  assert.equal(read("package.json"), "mine");
  assert.deepEqual(JSON.parse(read("wrangler.json")), {
    name: "locks",
    compatibility_date: wranglerConfig.compatibility_date,
    compatibility_flags: [...wranglerConfig.compatibility_flags, "nodejs_compat"],
  });
  assert.equal(read("editlock-worker/index.js"), readFileSync(join(WORKER_DIR, "index.js"), "utf8"));

  const other = newFolder();
  writeFileSync(join(other, "wrangler.toml"), "");
  assert.match((await exec([...EDITLOCK, "init", other])).stderr, /wrangler.toml exists already/);
  assert.deepEqual(readdirSync(other), ["wrangler.toml"]);
});

test("the checkout passes wrangler deploy --dry-run", async () => {
  const wrangler = join(ROOT, "node_modules/.bin/wrangler");
  assert.match(await succeed([wrangler, "deploy", "--dry-run"], { cwd: ROOT }), /SPACES \(Space\)/);
});
