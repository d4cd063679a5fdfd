// Many sockets over one connection, for more pages than the open-file limit allows connections.
import { EventEmitter, once } from "node:events";
import WebSocket from "ws";

/** Resolves to a `connect` for `PageSocket.open`. The service must run counting-entry.js. */
export async function openTrunk(service) {
  const trunk = new WebSocket(`ws://127.0.0.1:${service.port}/bench/trunk`);
  await once(trunk, "open");
  const sockets = [];
  trunk.on("message", (frame) => {
    const [number, type, data] = JSON.parse(frame);
    sockets[number].emit(type, data);
  });
  trunk.on("error", () => {});
  trunk.on("close", (code) => sockets.forEach((socket) => socket.emit("close", code)));
  return (url, protocols) => {
    const number = sockets.length;
    const tell = (...frame) => trunk.send(JSON.stringify([number, ...frame]), () => {});
    tell("open", { url, protocols });
    return (sockets[number] = Object.assign(new EventEmitter(), {
      send: (data) => tell("message", data),
      terminate: () => trunk.terminate(),
    }));
  };
}
