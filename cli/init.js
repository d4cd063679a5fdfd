// `editlock init`
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { WORKER_DIR, manifest, wranglerConfig } from "./package.js";
import { Refusal, codeOf } from "./refusal.js";

const COPY = "editlock-worker";
const CONFIGS = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];

/** @param {object} value */
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

const PROJECT = {
  "wrangler.json": json({ ...wranglerConfig, main: `${COPY}/${basename(wranglerConfig.main)}` }),
  "package.json": json({
    private: true,
    scripts: { deploy: "wrangler deploy" },
    devDependencies: { wrangler: manifest.devDependencies.wrangler },
  }),
  ".gitignore": "node_modules\n.wrangler\n.dev.vars\n.env\n",
};

/**
 * A project's configuration with the runtime that this Worker needs, and the operator's own flags.
 * @param {string} file
 */
function updatedConfig(file) {
  const { compatibility_date, compatibility_flags } = wranglerConfig;
  try {
    const config = JSON.parse(readFileSync(file, "utf8"));
    const flags = new Set([...compatibility_flags, ...(config.compatibility_flags ?? [])]);
    return json({ ...config, compatibility_date, compatibility_flags: [...flags] });
  } catch (error) {
    throw new Refusal(`--update needs ${file} as plain JSON, to set its compatibility date (${error}).`);
  }
}

/**
 * The project holds its own copy of the Worker, so what it deploys changes only with `--update`.
 * @param {{update?: boolean}} options
 * @param {string} folder
 */
export function init({ update }, folder = ".") {
  const dir = resolve(folder);
  const taken = [COPY, ...CONFIGS].find((name) => existsSync(join(dir, name)));
  if (!existsSync(WORKER_DIR)) throw new Refusal(`${WORKER_DIR} is missing. Run \`make build\`.`);
  if (update && taken !== COPY) throw new Refusal(`${dir} has no ${COPY} to update.`);
  if (!update && taken) {
    const remedy = taken === COPY ? "Pass --update to replace the Worker" : "Name a new folder";
    throw new Refusal(`${join(dir, taken)} exists already. ${remedy}.`);
  }
  const configFile = join(dir, "wrangler.json");
  const config = update && updatedConfig(configFile);
  try {
    mkdirSync(dir, { recursive: true });
    cpSync(WORKER_DIR, join(dir, COPY), { recursive: true });
    if (config) writeFileSync(configFile, config);
    for (const [name, content] of update ? [] : Object.entries(PROJECT)) {
      if (!existsSync(join(dir, name))) writeFileSync(join(dir, name), content);
    }
  } catch (error) {
    throw new Refusal(`Cannot write to the folder ${dir} (${codeOf(error)}).`);
  }
  console.log(`Wrote editlock ${manifest.version} to ${dir}. To put it on Cloudflare, run there:\n`);
  console.log(
    update
      ? "  npx wrangler deploy"
      : "  npm install\n  npx wrangler deploy\n  npx wrangler secret put EDITLOCK_SECRET",
  );
}
