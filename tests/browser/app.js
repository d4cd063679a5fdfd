// A tiny application on its own origin: one table, a ticket URL, and the save recipe.

import { once } from "node:events";
import { createServer } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { nowSeconds } from "../api/client.js";

const escape = (text) => String(text).replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);

export const attributes = (values) =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}="${escape(value)}"`)
    .join(" ");

const document = (body, { lang = "en", dir = "ltr", head = "" } = {}) => `<!doctype html>
<html lang="${lang}" dir="${dir}"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<meta name="viewport" content="width=device-width"><title>Order desk</title>${head}
<body><main><h1>Order desk</h1>${body}<p><a id="away" href="/elsewhere">Elsewhere</a></p></main></body></html>`;

export async function startApp(space) {
  const db = new DatabaseSync(":memory:");
  db.exec("CREATE TABLE orders (id TEXT PRIMARY KEY, note TEXT, version INT)");
  db.exec("INSERT INTO orders VALUES ('orders/42', '', 1), ('orders/43', '', 1)");
  const pages = [];

  const app = {
    db,
    /** Claims by user id. */
    claims: {},
    ticketSeconds: 3600,
    /** What the ticket URL was asked, and how each save ended. */
    ticketRequests: [],
    saves: [],
    /** Tests stall or break a request here: `ticket(user)` may give `[status, headers, body]`; `verify`, `write`. */
    before: {},
    files: {},
    row: (id = "orders/42") => ({ ...db.prepare("SELECT note, version FROM orders WHERE id = ?").get(id) }),
    /** Adds a page, and returns a URL that also signs its user in. */
    addPage: (user, options) => `${app.url}/pages/${pages.push(options) - 1}?as=${user}`,
    stop: () => server.close().closeAllConnections(),
  };

  async function save(user, resource, form, release) {
    const backend = space.as(user, { ...app.claims[user], role: "server" });
    const [token, version] = [form.get("editlock_token"), Number(form.get("editlock_version"))];
    await app.before.verify?.(user);
    // With no token the row version alone guards the write, as `on-unavailable="allow"` needs.
    const verified = token && (await backend.call("verify", { resource, token, version, hold_ms: 60_000 }));
    if (verified && verified.status !== 200) return { refused: verified.body.code };
    await app.before.write?.(user);
    const update = db.prepare(
      "UPDATE orders SET note = ?, version = version + 1 WHERE id = ? AND version = ?",
    );
    if (update.run(form.get("note"), resource, version).changes === 0) return { refused: "conflict" };
    await backend.ok("saved", { resource, token: token || null, version: version + 1, release });
    return { version: version + 1 };
  }

  function render(options, { note, version }, refusal = "") {
    const { script, attrs, fields = "", html } = options;
    const all = { version, "ticket-url": "/lock-ticket", ...attrs };
    const form = `<form method="post" id="order"><label>Note <textarea name="note">${escape(note)}</textarea></label>
      ${fields}<button id="save">Save</button></form>`;
    const body = html?.({ attrs: all, form }) ?? `<edit-lock ${attributes(all)}>${form}</edit-lock>`;
    const head = script ? `<script type="module" src="${script}"></script>` : "";
    return document(`<p id="refusal">${refusal}</p>${body}`, {
      ...options,
      head: head + (options.head ?? ""),
    });
  }

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, app.url);
    const user = searchParams.get("as") ?? request.headers.cookie?.match(/user=(\w+)/)?.[1];
    const json = (status, value) => [status, { "content-type": "application/json" }, JSON.stringify(value)];
    if (app.files[pathname]) return [200, { "content-type": "text/javascript" }, app.files[pathname]];
    if (pathname === "/lock-ticket") {
      const resource = searchParams.get("resource");
      app.ticketRequests.push({ user, resource });
      const fault = await app.before.ticket?.(user);
      if (fault || !user) return fault ?? [401];
      const access =
        resource === null ? { role: "viewer", scope: ["orders/*"] } : { role: "editor", scope: [resource] };
      const claims = { ...access, exp: nowSeconds() + app.ticketSeconds, ...app.claims[user] };
      return json(200, { ticket: await space.as(user, claims).ticket() });
    }

    const options = pages[pathname.match(/^\/pages\/(\d+)$/)?.[1]];
    const headers = { "content-type": "text/html", ...options?.headers };
    if (!options) return [200, headers, document("<p>No form here.</p>")];
    headers["set-cookie"] = `user=${user}; Path=/; HttpOnly`;
    const { resource } = options.attrs;
    if (request.method === "GET") return [200, headers, render(options, { note: "", ...app.row(resource) })];

    const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
    const byFetch = request.headers.accept === "application/json";
    const outcome = await save(user, resource, form, !byFetch && !options.stay);
    app.saves.push({ user, token: Boolean(form.get("editlock_token")), ...outcome });
    if (byFetch) return json(outcome.refused ? 409 : 200, outcome);
    if (!outcome.refused) return [303, { location: options.stay ? request.url : "/saved" }];
    const posted = { note: form.get("note"), version: form.get("editlock_version") };
    return [409, headers, render(options, posted, outcome.refused)];
  }

  const server = createServer(async (request, response) => {
    const [status, headers, body] = await answer(request).catch((error) => [500, {}, String(error)]);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  app.url = `http://127.0.0.1:${server.address().port}`;
  return app;
}
