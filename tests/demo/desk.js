import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { startProxy } from "../support/proxy.js";
import { cleanEnv, freePort, newWebhookSecret, spawnTethered, startService } from "../support/service.js";
import { until } from "../support/wait.js";

const PROGRAM = resolve(
  import.meta.dirname,
  "../..",
  process.env.CARGO_TARGET_DIR ?? "target",
  "debug/editlock-demo",
);

/** The service and the demo, with a proxy on the way to the service (`calls`) and on the way back (`deliveries`). */
export async function startDesk({ env = {}, serviceEnv = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "editlock-demo-"));
  const file = join(folder, "desk.db");
  const webhookSecret = newWebhookSecret();
  const deliveries = await startProxy("http://127.0.0.1");
  let service, calls, running, db, port;

  const desk = {
    log: "",
    deliveries,
    webhookSecret,
    /** `kill -9`. */
    kill: () => running?.stop("SIGKILL"),
    async restart(changed = {}) {
      await desk.kill();
      running = spawnTethered(PROGRAM, [], {
        stdio: ["ignore", "ignore", "pipe"],
        env: {
          ...cleanEnv(),
          EDITLOCK_URL: calls.url,
          EDITLOCK_SECRET: service.secret,
          EDITLOCK_WEBHOOK_SECRET: webhookSecret,
          DEMO_PORT: String(port),
          DEMO_DB: file,
          ...env,
          ...changed,
        },
      });
      running.child.stderr.on("data", (text) => (desk.log += text));
      await until(async () => (await fetch(`${desk.url}/health`)).ok, { what: `${PROGRAM} to start` });
    },
    async stop() {
      await Promise.all([desk.kill(), service?.stop(), calls?.stop(), deliveries.stop()]);
      db?.close();
      rmSync(folder, { recursive: true, force: true });
    },

    row: (sql, ...values) => ({ ...db.prepare(sql).get(...values) }),
    rows: (sql, ...values) =>
      db
        .prepare(sql)
        .all(...values)
        .map((row) => ({ ...row })),
    /** An order for two chairs, at $285 each. */
    addOrder: () =>
      desk.row("INSERT INTO orders (customer, product, quantity) VALUES ('Acme', 2, 2) RETURNING id").id,
    order: (id) => desk.row("SELECT * FROM orders WHERE id = ?", id),
    /** What an order's checkout has taken so far. */
    taken: (id) =>
      desk.row(
        `SELECT (SELECT quantity FROM reservations WHERE order_id = $id) AS quantity,
          (SELECT cents FROM payments WHERE order_id = $id) AS cents,
          (SELECT count(*) FROM confirmations WHERE order_id = $id) AS confirmed`,
        { id },
      ),
    /** All stock and money, wherever it is. No checkout may change these. */
    totals: () =>
      desk.row(`SELECT (SELECT total(stock) FROM products) + (SELECT total(quantity) FROM reservations) AS stock,
        (SELECT total(cents) FROM cards) + (SELECT total(cents) FROM payments) AS cents`),
    status: async (id) => (await desk.admin.get("operations/status", { resource: `orders/${id}` })).body,
    undone: (id) => until(async () => (await desk.status(id)).operation.status === "compensated"),
  };

  try {
    service = await startService({
      env: {
        EDITLOCK_WEBHOOK_URL: `${deliveries.url}/webhooks/editlock`,
        EDITLOCK_WEBHOOK_SECRET: webhookSecret,
        EDITLOCK_WEBHOOK_BACKOFF_MS: "100",
        ...serviceEnv,
      },
    });
    calls = await startProxy(service.url);
    port = await freePort();
    desk.url = deliveries.target = `http://127.0.0.1:${port}`;
    await desk.restart();
    db = new DatabaseSync(file, { timeout: 10_000 });
    const { space } = desk.row("SELECT space FROM desk");
    const admin = await service.caller({ sub: "root", role: "admin", space });
    return Object.assign(desk, { service, calls, space, admin });
  } catch (error) {
    await desk.stop();
    error.message += `\n${desk.log}`;
    throw error;
  }
}

export const CHAIR_CENTS = 28_500;
export const NOTHING = { quantity: null, cents: null, confirmed: 0 };
export const paidFor = (quantity, confirmed = 0) => ({ quantity, cents: quantity * CHAIR_CENTS, confirmed });
