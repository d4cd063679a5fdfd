#!/usr/bin/env node
import { join } from "node:path";
import { parseArgs } from "node:util";
import { init } from "./init.js";
import { ROOT, manifest } from "./package.js";
import { Refusal, command } from "./refusal.js";
import { serve } from "./serve.js";
import { ticket } from "./ticket.js";

const TEXT = /** @type {const} */ ({ type: "string" });
const FLAG = /** @type {const} */ ({ type: "boolean" });

/**
 * @type {Record<string, {help: string, options: import("node:util").ParseArgsOptionsConfig, operands?: number,
 *   run: (options: object, ...operands: string[]) => Promise<void> | void}>}
 */
const COMMANDS = {
  serve: {
    run: serve,
    options: { port: TEXT, host: TEXT, data: TEXT },
    help: `editlock serve
  Runs the service on workerd, with its data on disk.
  --port <port>     or EDITLOCK_PORT; 8787 by default, 0 for any free one
  --host <address>  or EDITLOCK_HOST; 127.0.0.1 by default
  --data <folder>   or EDITLOCK_DATA; .editlock/data by default`,
  },
  ticket: {
    run: ticket,
    options: {
      ...Object.fromEntries(
        ["space", "sub", "name", "role", "ttl", "sid", "url"].map((name) => [name, TEXT]),
      ),
      scope: { ...TEXT, multiple: true },
      takeover: FLAG,
      console: FLAG,
    },
    help: `editlock ticket --space <name>
  Prints a ticket.
  --sub <id>        the user; your login name by default
  --name <text>     the name that others see
  --role <role>     viewer, editor (the default), server or admin
  --scope <name>    a resource, or a prefix ending in *; may be repeated; * by default
  --ttl <time>      such as 90s, 15m, 8h or 7d; 1h by default
  --sid <id>        the login session, for the session policy
  --takeover        allow taking a lock without consent
  --console         print a link that opens the admin console instead
  --url <url>       the service, for that link; the local one by default`,
  },
  init: {
    run: init,
    options: { update: FLAG },
    operands: 1,
    help: `editlock init [folder]
  Writes a project that wrangler deploys to Cloudflare; into this folder by default.
  --update          bring the project's Worker and compatibility settings to this version`,
  },
};

const SECRET_HELP = `serve and ticket need EDITLOCK_SECRET, of 32 bytes or more: export EDITLOCK_SECRET=$(openssl rand -hex 32)
The other settings are in ${join(ROOT, "docs/deploying.md")}.`;

/**
 * @param {string} name
 * @param {string[]} args
 */
function parse(name, args) {
  const { options, operands = 0 } = COMMANDS[name];
  try {
    const parsed = parseArgs({ args, options, allowPositionals: true });
    const extra = parsed.positionals[operands];
    if (extra !== undefined) throw new Error(`Unexpected argument '${extra}'`);
    return parsed;
  } catch (error) {
    const [cause] = /** @type {Error} */ (error).message.split(". ");
    throw new Refusal(`${cause}. See: editlock ${name} --help`);
  }
}

await command(async () => {
  const words = process.argv.slice(2);
  const [name = "help", ...args] = words;
  const known = Object.hasOwn(COMMANDS, name);
  if (name === "--version" || name === "-v") return console.log(manifest.version);
  if (name === "help" || words.includes("--help") || words.includes("-h")) {
    const commands = known ? [COMMANDS[name]] : Object.values(COMMANDS);
    return console.log([...commands.map(({ help }) => help), SECRET_HELP].join("\n\n"));
  }
  if (!known)
    throw new Refusal(`There is no command "${name}". Choose from: ${Object.keys(COMMANDS).join(", ")}.`);
  const { values, positionals } = parse(name, args);
  await COMMANDS[name].run(values, ...positionals);
});
