import { httpCaller } from "../support/http.js";

/** Signs in to the demo, and does over plain HTTP what a browser and the element would. */
export async function signIn(desk, user) {
  const answer = await fetch(`${desk.url}/${user}/sign-in`, { method: "POST", redirect: "manual" });
  const cookie = answer.headers.getSetCookie()[0].split(";")[0];

  async function request(path, { headers, ...options } = {}) {
    const response = await fetch(new URL(path, `${desk.url}/${user}/`), {
      headers: { cookie, ...headers },
      signal: AbortSignal.timeout(60_000),
      ...options,
    });
    const { status, url } = response;
    return { status, url, headers: response.headers, text: await response.text() };
  }

  const post = (path, fields, options) =>
    request(path, { method: "POST", body: new URLSearchParams(fields), redirect: "manual", ...options });

  const { ticket } = JSON.parse((await request("ticket")).text);
  const editlock = httpCaller(desk.service.endpoint(desk.space), ticket);

  /** Loads a page. If it has a form, takes the lock that its element asks for. */
  async function open(path) {
    const page = await request(path);
    const element = /<edit-lock [^>]*>/.exec(page.text)?.[0];
    if (!element) return page;
    const attribute = (name) => new RegExp(` ${name}="([^"]*)"`).exec(element)?.[1];
    const [resource, version, policy, ttl] = ["resource", "version", "policy", "ttl"].map(attribute);
    const lock = await editlock.post("acquire", { resource, version, policy, ttl_ms: ttl && ttl * 1000 });
    const claim = { editlock_token: lock.body.token ?? "", editlock_version: version };
    return {
      ...page,
      lock,
      step: Number(/checkout\/(\d)$/.exec(page.url)?.[1]),
      submit: (fields, options) => post(page.url, { ...claim, ...fields }, options),
    };
  }

  return { request, post, open, editlock };
}
