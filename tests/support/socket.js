import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import WebSocket from "ws";

/** A page's socket, speaking the JSON form of docs/protocol.md. */
export class PageSocket extends EventEmitter {
  /** Every frame received, parsed: `{view}`, `{rows}` or `{refused}`. */
  frames = [];
  /** The latest view. */
  view;
  pongs = 0;
  /** `{code, reason}`, once closed. */
  ended;
  seq = 0;

  /**
   * With a `resource` it is an editing page, and the other fields (`id`, `ttl_ms`, `basis`, `previous`,
   * `policy`, `handover_after_ms`) go into each message's `page`. Without one it is a list.
   */
  static async open(
    base,
    ticket,
    {
      protocol = "editlock.v1.json",
      seq = 0,
      ws,
      connect = (...args) => new WebSocket(...args),
      ...page
    } = {},
  ) {
    const socket = new PageSocket();
    socket.seq = seq;
    socket.page = { id: randomUUID(), ttl_ms: 60_000, ...page };
    const query =
      page.resource === undefined
        ? ""
        : `?${new URLSearchParams({ resource: page.resource, page: socket.page.id })}`;
    socket.ws = connect(
      `${base.replace(/^http/, "ws")}/socket${query}`,
      [protocol, ticket].filter(Boolean),
      ws,
    );
    socket.ws.on("message", (data) => socket.#receive(String(data)));
    socket.ws.on("error", (error) => (socket.error = error));
    socket.closed = new Promise((resolve) =>
      socket.ws.on("close", (code, reason) => {
        resolve((socket.ended = { code, reason: String(reason) }));
        socket.emit("change");
      }),
    );
    await once(socket.ws, "open");
    return socket;
  }

  #receive(text) {
    if (text === "pong") this.pongs += 1;
    else {
      const frame = JSON.parse(text);
      this.frames.push(frame);
      this.view = frame.view ?? this.view;
    }
    this.emit("change");
  }

  /** Waits until `check` returns something truthy, asking again at each frame. Fails if the socket closes first. */
  async until(check, timeout = 20_000) {
    let signal;
    for (;;) {
      const value = check(this);
      if (value) return value;
      const state = () => `${check}; the last frame was ${JSON.stringify(this.frames.at(-1))}`;
      if (this.ended) throw new Error(`Closed with ${JSON.stringify(this.ended)} before ${state()}`);
      signal ??= AbortSignal.timeout(timeout);
      await once(this, "change", { signal }).catch(() => {
        throw new Error(`Waited ${timeout} ms in vain for ${state()}`);
      });
    }
  }

  /** Waits until the latest view passes `check`, and returns it. */
  untilView(check, timeout) {
    return this.until(
      Object.assign(() => this.view && check(this.view) && this.view, { toString: () => String(check) }),
      timeout,
    );
  }

  /** Sends a message, and returns the frame that answers or refuses it. */
  send(body, { ticket } = {}) {
    const seq = ++this.seq;
    const from = this.frames.length;
    this.ws.send(JSON.stringify({ seq, ticket, body }));
    return this.until(() =>
      this.frames.slice(from).find((frame) => frame.refused || (frame.view ?? frame.rows).seq === seq),
    );
  }

  /** Sends an act such as `"keep"` or `{ask: {message: "Please"}}`, and returns the view that answers it. */
  async act(act, options) {
    const frame = await this.send({ edit: { page: this.page, act } }, options);
    if (frame.refused) throw new Error(`Refused: ${JSON.stringify(frame.refused)}`);
    return frame.view;
  }

  acquire(fresh = true) {
    return this.act({ acquire: { fresh } });
  }

  /** Says goodbye, which the service answers by closing the socket. */
  async leave(forGood = true) {
    const body = { edit: { page: this.page, act: { leave: { for_good: forGood } } } };
    this.ws.send(JSON.stringify({ seq: ++this.seq, body }));
    await this.until(() => this.ended);
  }

  /** Returns the rows of the answer. */
  async watch(resources, replace = false) {
    const frame = await this.send({ watch: { resources, replace } });
    if (frame.refused) throw new Error(`Refused: ${JSON.stringify(frame.refused)}`);
    return frame.rows.rows;
  }

  /** One heartbeat, and its answer. */
  async ping() {
    const before = this.pongs;
    this.ws.send("ping");
    await this.until(() => this.pongs > before);
  }

  /** Pings until the socket closes, or the returned function is called. */
  keepPinging(everyMs) {
    const timer = setInterval(() => this.ws.send("ping", () => {}), everyMs).unref();
    this.closed.then(() => clearInterval(timer));
    return () => clearInterval(timer);
  }

  /** Closes with a Close frame, and no goodbye. */
  close(code = 1000) {
    this.ws.close(code);
    return this.closed;
  }

  /** Drops the connection. */
  terminate() {
    this.ws.terminate();
    return this.closed;
  }
}
