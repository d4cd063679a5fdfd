import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { connect } from "node:net";
import { sleep } from "./wait.js";

/**
 * An HTTP and WebSocket proxy on loopback, in front of the loopback server at `target`, with faults to set at any time:
 * - `down`: new requests and sockets are reset. `cut()` resets those that are open.
 * - `blackHole()`: nothing passes, not even a close, until `restore()` delivers it all late. `cut()` first to lose it.
 * - `delayMs`: added in each direction.
 * - `dropAnswers`: requests and frames arrive; an HTTP caller is then reset, and a socket hears nothing more.
 * - `refuseUpgrades`: WebSocket handshakes get 403.
 * - `decide({method, url, headers, body})`: per HTTP request, may return or resolve to
 *   `{drop: "request" | "answer", delayMs, repeat: extra copies, status: answer this without forwarding}`.
 * `requests` lists what arrived, as `{method, url, headers, upgrade}`.
 */
export async function startProxy(target) {
  const open = new Set();
  let gate, openGate;
  const upstream = () => ({ host: "127.0.0.1", port: new URL(proxy.target).port });
  const track = (socket) => {
    open.add(socket);
    return socket.on("close", () => open.delete(socket)).on("error", () => {});
  };

  /** Waits out the black hole, and the delay of something that arrived at `since`. */
  async function travel(since = performance.now()) {
    const left = since + proxy.delayMs - performance.now();
    if (left > 0) await sleep(left);
    await gate;
  }

  function admit({ method, url, headers, socket }, upgrade) {
    proxy.requests.push({ method, url, headers, upgrade });
    if (proxy.down) socket.destroy();
    return !proxy.down;
  }

  async function exchange({ method, url, headers }, body) {
    const outgoing = forward({ ...upstream(), method, path: url, headers, agent: false }).on("socket", track);
    const [answer] = await once(outgoing.on("error", () => {}).end(body), "response");
    return { answer, content: Buffer.concat(await answer.toArray()) };
  }

  async function relayRequest(request, response) {
    const { method, url, headers, socket } = request;
    const body = Buffer.concat(await request.toArray());
    const fault = (await proxy.decide?.({ method, url, headers, body })) ?? {};
    if (fault.drop === "request") return socket.destroy();
    if (fault.status) return response.writeHead(fault.status).end();
    if (fault.delayMs) await sleep(fault.delayMs);
    await travel();
    if (socket.wasCut) return;
    for (let copy = 0; copy < (fault.repeat ?? 0); copy++) await exchange(request, body);
    const { answer, content } = await exchange(request, body);
    if (fault.drop === "answer" || proxy.dropAnswers) return socket.destroy();
    await travel();
    response.writeHead(answer.statusCode, answer.rawHeaders).end(content);
  }

  /** Copies one direction of a socket, in order. */
  function relayBytes(from, to, dropped) {
    let queue = Promise.resolve();
    const later = (deliver) => {
      const since = performance.now();
      queue = queue.then(() => travel(since)).then(deliver);
    };
    from.on("data", (chunk) => dropped() || later(() => to.write(chunk)));
    from.on("end", () => later(() => to.end()));
    from.on("close", () => later(() => to.destroySoon()));
    return later;
  }

  const server = createServer((request, response) => {
    if (admit(request, false)) relayRequest(request, response).catch(() => request.socket.destroy());
  });
  server.on("connection", track).on("upgrade", (request, client, head) => {
    if (!admit(request, true)) return;
    if (proxy.refuseUpgrades) return client.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
    const service = track(connect({ ...upstream(), noDelay: true }));
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const handshake = Buffer.from(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`, "latin1");
    relayBytes(client, service, () => false)(() => service.write(Buffer.concat([handshake, head])));
    relayBytes(service, client, () => proxy.dropAnswers);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const noFaults = { down: false, delayMs: 0, dropAnswers: false, refuseUpgrades: false, decide: undefined };
  const proxy = {
    ...noFaults,
    target,
    port: server.address().port,
    url: `http://127.0.0.1:${server.address().port}`,
    requests: [],
    cut() {
      for (const socket of open) Object.assign(socket, { wasCut: true }).destroy();
    },
    blackHole() {
      gate ??= new Promise((resolve) => (openGate = resolve));
    },
    /** Clears every fault. */
    restore() {
      Object.assign(proxy, noFaults);
      openGate?.();
      gate = undefined;
    },
    async stop() {
      server.close();
      proxy.cut();
      await once(server, "close");
    },
  };
  return proxy;
}
