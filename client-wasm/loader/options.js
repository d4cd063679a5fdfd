// Turns options, as people write them, into what the wasm takes.

/** @typedef {import("../editlock.js").Options} Options */

/** @param {unknown} value */
export const word = (value) => `${value ?? ""}`.trim().toLowerCase();

/**
 * What is wrong with the options that editors and lists share, if anything.
 * @param {import("../editlock.js").WatchOptions} options
 */
export function problemOf({ endpoint, resource, ticket, ticketUrl, getTicket }) {
  const url = URL.canParse(endpoint, document.baseURI) && new URL(endpoint, document.baseURI);
  if (!/^https?:.*\/v1\/spaces\/[^/?#]+\/*$/.test(`${url}`)) {
    return "`endpoint` must be an HTTP URL that ends in /v1/spaces/<space>.";
  }
  if (!`${resource ?? ""}`) return "`resource` is missing.";
  return ticket || ticketUrl || getTicket ? "" : "`ticket-url`, `ticket` or `getTicket` is needed.";
}

/** @param {Options} options */
export function settingsOf(options) {
  let problem = problemOf(options);
  /** @type {(name: string, value: unknown) => number | undefined} */
  const millis = (name, value) => {
    if (!word(value)) return;
    if (!(Number(value) >= 0)) problem ||= `\`${name}\` must be a number of seconds.`;
    return Number(value) * 1000;
  };
  /** @type {(name: string, value: unknown, usual: string, other: string) => boolean} */
  const choice = (name, value, usual, other) => {
    if (!["", usual, other].includes(word(value))) problem ||= `\`${name}\` must be ${usual} or ${other}.`;
    return word(value) === other;
  };
  const { handoverAfter } = options;
  return {
    resource: `${options.resource}`,
    version: word(options.version),
    ttl: millis("ttl", options.ttl),
    idle: millis("idle", options.idle),
    handoverAfter: millis("handover-after", word(handoverAfter) === "never" ? Infinity : handoverAfter),
    session: choice("policy", options.policy, "heartbeat", "session"),
    allow: choice("on-unavailable", options.onUnavailable, "refuse", "allow"),
    manual: options.manual,
    problem,
  };
}
