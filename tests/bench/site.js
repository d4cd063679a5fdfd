import { once } from "node:events";
import { createServer } from "node:http";

/** Serves HTML on an origin of its own. `add(html)` returns the URL of a new page. */
export async function startSite() {
  const pages = new Map();
  const server = createServer((request, response) => {
    const html = pages.get(request.url);
    response.writeHead(html ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(html);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    add(html) {
      const path = `/${pages.size}`;
      pages.set(path, `<!doctype html>${html}`);
      return `http://127.0.0.1:${server.address().port}${path}`;
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
}
