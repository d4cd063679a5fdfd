// The baselines: the least that plain JavaScript can do for each job, with no ticket, key or rule.
const UPSERT = "INSERT INTO locks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2";

export class Space {
  constructor(state) {
    this.state = state;
    this.sql = state.storage.sql;
    this.sql.exec("CREATE TABLE IF NOT EXISTS locks (resource TEXT PRIMARY KEY, value) WITHOUT ROWID");
    state.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
  }

  async fetch(request) {
    const call = request.url.slice(request.url.lastIndexOf("/") + 1);
    if (call === "socket") {
      const [client, server] = Object.values(new WebSocketPair());
      this.state.acceptWebSocket(server);
      return new Response(null, { status: 101, webSocket: client });
    }
    const { resource, token } = await request.json();
    return this[call](resource, token);
  }

  // A value that is stored already would not be written, so each call stores a new one.
  write(resource) {
    this.sql.exec(UPSERT, resource, Date.now() + Math.random());
    return Response.json({ expires_in_ms: 60_000 });
  }

  acquire(resource) {
    const token = crypto.randomUUID();
    const { rowsWritten } = this.sql.exec("INSERT OR IGNORE INTO locks VALUES (?, ?)", resource, token);
    return Response.json({ token }, { status: rowsWritten ? 200 : 423 });
  }

  release(resource, token) {
    const { rowsWritten } = this.sql.exec(
      "DELETE FROM locks WHERE resource = ? AND value = ?",
      resource,
      token,
    );
    return Response.json({}, { status: rowsWritten ? 200 : 409 });
  }

  broadcast(resource) {
    this.webSocketMessage(null, JSON.stringify({ rows: { rows: [{ resource }] } }));
    return Response.json({});
  }

  webSocketMessage(from, message) {
    this.sql.exec(UPSERT, "relayed", Math.random());
    for (const socket of this.state.getWebSockets()) {
      if (socket !== from && socket.readyState === WebSocket.OPEN) socket.send(message);
    }
  }

  webSocketClose() {}
}

export default {
  // The path is /<object>/<call>.
  fetch: (request, env) => env.SPACES.getByName(request.url.split("/")[3]).fetch(request),
};
