// `make demo`: the service and the order desk, with secrets made for this run.
import { randomBytes } from "node:crypto";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { interruption, spawnTethered } from "../cli/child.js";
import { freePort } from "../cli/claim.js";
import { Refusal, command } from "../cli/refusal.js";
import { launchHealthy } from "../cli/serve.js";
import { readPort } from "../cli/settings.js";
import { cargoBuild } from "./run.js";

const HOST = "127.0.0.1";

/**
 * The port that a setting names; without one, the usual port if it is free, or else any.
 * @param {string} setting
 * @param {number} usual
 */
function choosePort(setting, usual) {
  const wanted = freePort({ host: HOST, port: readPort(process.env, setting, usual) }, setting);
  return process.env[setting] ? wanted : wanted.catch(() => freePort());
}

/**
 * @param {string} url
 * @param {Promise<unknown>} ended
 * @returns {Promise<boolean>} Whether it answered before it ended.
 */
async function comesUp(url, ended) {
  const over = ended.then(() => true);
  while (!(await Promise.race([over, sleep(50, false)]))) {
    if (
      await fetch(url).then(
        ({ ok }) => ok,
        () => false,
      )
    )
      return true;
  }
  return false;
}

await command(async () => {
  const [backend] = cargoBuild(["--locked", "-p", "editlock-demo", "--bin", "editlock-demo"]);
  const interrupted = interruption();
  const demoPort = await choosePort("DEMO_PORT", 8788);
  const demoUrl = `http://${HOST}:${demoPort}`;
  const data = resolve(process.env.EDITLOCK_DATA || ".editlock/demo");
  const env = {
    EDITLOCK_LOG: "error",
    DEMO_DB: join(data, "orders.sqlite"),
    ...process.env,
    EDITLOCK_SECRET: process.env.EDITLOCK_SECRET || randomBytes(32).toString("hex"),
    EDITLOCK_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
    EDITLOCK_WEBHOOK_URL: `${demoUrl}/webhooks/editlock`,
    EDITLOCK_PORT: String(await choosePort("EDITLOCK_PORT", 8787)),
    EDITLOCK_DATA: data,
    DEMO_PORT: String(demoPort),
  };
  const service = await launchHealthy({ env });
  const demo = spawnTethered(backend, [], {
    env: { ...env, EDITLOCK_URL: service.url },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const ended = Promise.race([
    interrupted,
    service.exited.then((how) => `workerd stopped (${how}).`),
    demo.exited.then((how) => `the demo's backend stopped (${how}).`),
  ]);
  if (await comesUp(`${demoUrl}/health`, ended)) {
    console.log(
      `\n  Open the demo: ${demoUrl}/\n\n  The lock service is at ${service.url}, and the data in ${data}.`,
    );
    console.log("  Ctrl-C stops both.\n");
  }
  const failure = await ended;
  await Promise.all([demo.stop(), service.stop()]);
  if (failure) throw new Refusal(failure);
});
