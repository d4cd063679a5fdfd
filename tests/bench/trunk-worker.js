// The Worker's end of trunk.js. Each frame is [socket's number, event, data].

/** Opens each socket through `fetch`, the product's own, so that the space cannot tell it from any other. */
export function acceptTrunk(fetch) {
  const [client, trunk] = Object.values(new WebSocketPair());
  const sockets = new Map();
  const tell = (...frame) => trunk.send(JSON.stringify(frame));
  trunk.accept();
  trunk.addEventListener("message", async (event) => {
    const [number, type, data] = JSON.parse(event.data);
    if (type === "message") return sockets.get(number).send(data);
    const headers = { upgrade: "websocket", "sec-websocket-protocol": data.protocols.join(", ") };
    const { webSocket } = await fetch(new Request(data.url.replace(/^ws/, "http"), { headers }));
    sockets.set(number, webSocket);
    webSocket.accept();
    webSocket.addEventListener("message", ({ data }) => tell(number, "message", data));
    webSocket.addEventListener("close", ({ code }) => tell(number, "close", code));
    tell(number, "open");
  });
  return new Response(null, { status: 101, webSocket: client });
}
