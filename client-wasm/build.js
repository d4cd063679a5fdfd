// Builds the widget: dist/public/editlock.js with its hashed files, and the same for npm in dist/widget.
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join, parse } from "node:path";
import { build, transformSync } from "esbuild";
import { minify } from "terser";
import { write } from "../scripts/fresh.js";
import { DIST, PUBLIC, hashedAssets } from "../scripts/wasm.js";
import { buildModule } from "./shrink.js";

const NPM = join(DIST, "widget");
/** Properties that only the loader and the glue use: none is public, a browser's, or named in a string. */
const INTERNAL =
  /^(__wbg_ptr|callLater|connect|fetchTicket|keyOf|listen|later|beacon|spare|wake|store|take|post|report|running|started|command|demand|covered|reconfigure|configure|settle|driver|watchers|told|added|tell|row|tunable|mendable|fixed|record)$/;
const assets = hashedAssets("widget");

/** @param {string} path */
const read = (path) => readFileSync(join(import.meta.dirname, path), "utf8");

/**
 * Publishes a file beside both entries.
 * @param {string} name
 * @param {string | Uint8Array} content
 * @returns {string} Its path from an entry, as a literal that bundlers can follow.
 */
function publish(name, content) {
  const hashed = assets.add(name, content);
  write(join(NPM, "assets", hashed), content);
  return JSON.stringify(`./assets/${hashed}`);
}

/** @param {string} file */
const languageOf = (file) => JSON.stringify(JSON.parse(read(`languages/${file}`)));

function languages() {
  const loaders = readdirSync(join(import.meta.dirname, "languages"))
    .filter((file) => file !== "en.json")
    .map((file) => {
      const { name } = parse(file);
      return `${name}: () => import(${publish(`${name}.js`, `export default ${languageOf(file)}`)})`;
    });
  return `export const english = ${languageOf("en.json")}, languages = {${loaders}};`;
}

rmSync(NPM, { recursive: true, force: true });
const glue = buildModule((bytes) => publish("main.wasm", bytes));
const css = transformSync(read("style.css"), { loader: "css", minify: true }).code.trim();

/** @type {Record<string, string>} */
const generated = { glue, languages: languages(), style: `export default ${JSON.stringify(css)}` };

const { outputFiles } = await build({
  entryPoints: [join(import.meta.dirname, "loader/index.js")],
  bundle: true,
  minify: true,
  mangleProps: INTERNAL,
  charset: "utf8",
  format: "esm",
  target: "es2022",
  write: false,
  external: ["./assets/*"],
  plugins: [
    {
      name: "generated",
      setup(plugin) {
        plugin.onResolve({ filter: /^editlock:/ }, ({ path }) => ({ path, namespace: "generated" }));
        plugin.onLoad({ filter: /./, namespace: "generated" }, ({ path }) => ({
          contents: generated[path.slice("editlock:".length)],
        }));
      },
    },
  ],
});

// esbuild bundles and shortens the properties; terser's names compress better.
const { code } = await minify(outputFiles[0].text, { module: true, ecma: 2020, compress: { passes: 3 } });
for (const dir of [PUBLIC, NPM]) write(join(dir, "editlock.js"), `${code}`);
write(join(NPM, "editlock.d.ts"), read("editlock.d.ts"));
assets.dropOutdated();
