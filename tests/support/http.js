import { randomUUID } from "node:crypto";

/**
 * A caller of one space's HTTP API. Calls resolve to `{status, headers, body}` and are never retried.
 * A POST gets a new Idempotency-Key unless `key` gives one, or is null. A string or byte body goes as it is.
 */
export function httpCaller(base, ticket) {
  async function send(method, path, body, { headers = {}, timeout = 30_000 } = {}) {
    const response = await fetch(`${base}/${path}`, {
      method,
      body,
      headers: { ...(ticket && { authorization: `Bearer ${ticket}` }), ...headers },
      signal: AbortSignal.timeout(timeout),
    });
    const text = await response.text();
    const isJson = text && /json/.test(response.headers.get("content-type"));
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }
  return {
    ticket,
    get: (path, query, options) =>
      send("GET", query ? `${path}?${new URLSearchParams(query)}` : path, undefined, options),
    post: (path, body = {}, { key = randomUUID(), headers, ...options } = {}) =>
      send(
        "POST",
        path,
        typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
        {
          ...options,
          headers: {
            "content-type": "application/json",
            ...(key !== null && { "idempotency-key": key }),
            ...headers,
          },
        },
      ),
  };
}
