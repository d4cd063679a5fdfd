// A webhook receiver whose answers each test chooses, for its own space.

import { once } from "node:events";
import { createServer } from "node:http";
import { after } from "node:test";
import { newWebhookSecret } from "../support/service.js";

/** An answer that never comes. */
export const HANG = new Promise(() => {});

export async function startReceiver() {
  const inboxes = new Map();
  const strays = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (request.url !== "/hook" || !raw) {
      strays.push(request.url);
      return response.end();
    }
    const { headers } = request;
    const delivery = { ...JSON.parse(raw), raw, headers, id: headers["webhook-id"], at: Date.now() };
    const inbox = inboxes.get(delivery.data.space);
    inbox?.deliveries.push(delivery);
    const status = (await inbox?.answer(delivery)) ?? 204;
    if (status === "reset") request.socket.destroy();
    else response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());

  return {
    /** Paths other than the configured one that were requested. */
    strays,
    env: {
      EDITLOCK_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/hook`,
      EDITLOCK_WEBHOOK_SECRET: newWebhookSecret(),
    },
    /** Returns the list that a space's deliveries are added to. `answer` gives a status, "reset" or `HANG`. */
    listen({ name }, answer = () => 204) {
      const deliveries = [];
      inboxes.set(name, { deliveries, answer });
      return deliveries;
    },
  };
}
