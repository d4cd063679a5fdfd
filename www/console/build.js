// Builds the console into dist/public: console/index.html, and its files under assets/.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { write } from "../../scripts/fresh.js";
import { PUBLIC, buildWasm, hashedAssets } from "../../scripts/wasm.js";

const { js, wasm } = buildWasm("editlock-console");

/** @param {string} file */
const source = (file) => join(import.meta.dirname, file);

/** @param {string} entry */
const bundle = (entry) =>
  buildSync({
    entryPoints: [source(entry)],
    alias: { "editlock-console-wasm": js },
    bundle: true,
    format: "esm",
    minify: true,
    write: false,
  }).outputFiles[0].contents;

/** index.html names each of these in braces. */
const files = {
  "main.wasm": readFileSync(wasm),
  "main.js": bundle("loader.js"),
  "main.css": bundle("styles/console.css"),
  "icon.svg": readFileSync(source("icon.svg")),
};

const assets = hashedAssets("console");
let page = readFileSync(source("index.html"), "utf8");
for (const [name, content] of Object.entries(files)) {
  page = page.replaceAll(`{${name}}`, `/assets/${assets.add(name, content)}`);
}
write(join(PUBLIC, "console/index.html"), page);
assets.dropOutdated();
