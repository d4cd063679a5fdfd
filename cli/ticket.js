// `editlock ticket`
import { SignJWT } from "jose";
import { Refusal } from "./refusal.js";
import { localUrl, readAddress, readSecret } from "./settings.js";

const ROLES = ["viewer", "editor", "server", "admin"];
/** @type {Record<string, number>} */
const UNIT_SECONDS = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };

/** @param {string} text */
function seconds(text) {
  const [, count, unit] = /^(\d{1,9})\s*([smhd]?)$/.exec(text.trim().toLowerCase()) ?? [];
  if (Number(count) > 0) return Number(count) * UNIT_SECONDS[unit];
  throw new Refusal(`--ttl must be like 90s, 15m, 8h or 7d, not ${JSON.stringify(text)}.`);
}

/** @param {string} text */
function consoleUrl(text) {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw new Refusal(`--url must start with http:// or https://, not ${JSON.stringify(text)}.`);
  }
  const { origin, pathname } = new URL(text);
  return `${origin}${pathname.replace(/(\/console)?\/*$/, "")}/console`;
}

/**
 * @param {{space?: string, sub?: string, name?: string, role?: string, scope?: string[], ttl?: string,
 *   sid?: string, takeover?: boolean, console?: boolean, url?: string}} options
 */
export async function ticket({
  space,
  sub,
  name,
  scope = ["*"],
  ttl = "1h",
  sid,
  takeover,
  url,
  ...options
}) {
  const asLink = options.console || url !== undefined;
  const role = options.role?.toLowerCase() ?? (asLink ? "admin" : "editor");
  if (!space) throw new Refusal("--space is required, as in: editlock ticket --space acme");
  if (sub === "" || sid === "") throw new Refusal("--sub and --sid cannot be empty.");
  if (!ROLES.includes(role)) throw new Refusal(`--role must be one of ${ROLES.join(", ")}, not "${role}".`);
  if (asLink && role !== "admin") throw new Refusal("The console needs --role admin.");
  const now = Math.floor(Date.now() / 1000);
  const user = sub ?? (process.env.USER || role);
  const claims = {
    aud: "editlock",
    iat: now,
    exp: now + seconds(ttl),
    sub: user,
    name,
    space,
    scope,
    role,
    sid,
    takeover,
  };
  const jwt = await new SignJWT(claims)
    .setProtectedHeader({ alg: "HS256", typ: "JWT" })
    .sign(Buffer.from(readSecret(process.env)));
  // A browser sends no fragment to any server, so the link leaves the ticket in no log.
  console.log(
    asLink ? `${consoleUrl(url?.trim() ?? localUrl(readAddress(process.env)))}#ticket=${jwt}` : jwt,
  );
}
