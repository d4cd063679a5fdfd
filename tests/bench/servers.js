import { randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WORKER_DIR } from "../../cli/package.js";
import { startService } from "../support/service.js";
import { mapValues, range } from "./measure.js";

/** On node:http, since `fetch` costs the client more CPU than a call costs the server. Any refusal ends the run. */
function fastCaller(port, agent, prefix, ticket) {
  return (path, body) =>
    new Promise((resolve, reject) => {
      const headers = ticket ? { authorization: `Bearer ${ticket}`, "idempotency-key": randomUUID() } : {};
      const options = {
        host: "127.0.0.1",
        port,
        agent,
        path: prefix + path,
        method: body ? "POST" : "GET",
        headers,
      };
      const outgoing = request(options, (answer) => {
        let text = "";
        answer.setEncoding("utf8").on("data", (chunk) => (text += chunk));
        answer.on("error", reject).on("end", () => {
          if (answer.statusCode === 200) resolve(JSON.parse(text));
          else reject(new Error(`${path} answered ${answer.statusCode}: ${text}`));
        });
      });
      outgoing
        .on("error", (cause) => reject(new Error(`${path} got no answer`, { cause })))
        .end(body && JSON.stringify(body));
    });
}

/** Starts the servers of one section, and stops them all at its end. */
export class Servers {
  #cleanUps = [];

  atEnd(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  async stop() {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
  }

  async #start(options) {
    // The log is written as in production; only its faults are shown.
    const onLog = (line) => line.startsWith('{"level":"info"') || console.error(line);
    const server = await startService({ onLog, ...options });
    // workerd closes a connection that has been idle for 5 s; never send on one that it may be closing.
    const agent = new Agent({ keepAlive: true, maxSockets: 32, timeout: 3000 });
    this.atEnd(() => server.stop());
    server.call = fastCaller(server.port, agent, "/");
    /**
     * `count` callers, each with a ticket never seen before: `call(path, body)` posts, `call(path)` gets.
     * They are `people` users in turn.
     */
    server.users = (count, { people = count, ...claims } = {}) =>
      Promise.all(
        range(count).map(async (index) => {
          const user = { sub: `user-${index % people}`, name: `User ${index % people}` };
          const ticket = await server.ticket({ ...user, role: "server", jti: randomUUID(), ...claims });
          return fastCaller(server.port, agent, "/v1/spaces/test/", ticket);
        }),
      );
    server.admin = async (claims) => (await server.users(1, { sub: "admin", role: "admin", ...claims }))[0];
    return server;
  }

  product(env) {
    return this.#start({ env });
  }

  baseline() {
    return this.#start({ workerDir: join(import.meta.dirname, "baseline") });
  }

  /** The product inside counting-entry.js. `count(job)` returns what the job made it do. */
  async counted() {
    const workerDir = mkdtempSync(join(tmpdir(), "editlock-bench-"));
    this.atEnd(() => rmSync(workerDir, { recursive: true }));
    cpSync(WORKER_DIR, workerDir, { recursive: true });
    for (const file of ["counting-entry.js", "trunk-worker.js"])
      cpSync(join(import.meta.dirname, file), join(workerDir, file));
    const server = await this.#start({ workerDir, entry: "counting-entry.js" });
    server.count = async (job) => {
      const before = await server.call("bench/counts");
      await job();
      const counts = mapValues(await server.call("bench/counts"), (count, name) => count - before[name]);
      return { ...counts, writes: counts.rowsWritten + counts.alarmWrites };
    };
    return server;
  }
}
