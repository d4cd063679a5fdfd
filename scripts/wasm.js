// Builds a crate for the browser, and publishes files under names that change with their content.
import { rmSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { ROOT } from "../cli/package.js";
import { contentHash, filesAt, unlessFresh, write } from "./fresh.js";
import { cargoBuild, npmBin, run } from "./run.js";

export const DIST = join(ROOT, "dist");
export const PUBLIC = join(DIST, "public");
const ASSETS = join(PUBLIC, "assets");

/** What rustc's wasm32-unknown-unknown target uses by default. */
const FEATURES = [
  "bulk-memory",
  "multivalue",
  "mutable-globals",
  "nontrapping-float-to-int",
  "reference-types",
  "sign-ext",
];

/**
 * cargo (profile `page`), then `wasm-bindgen --target web`, then wasm-opt.
 * @param {string} crate A package with a `cdylib`.
 * @param {{cargo?: string[], bindgen?: string[], opt?: string[]}} args More arguments for each; `opt` replaces `-Oz`.
 * @returns {{dir: string, js: string, wasm: string}} The paths of wasm-bindgen's folder, its glue and the module.
 */
export function buildWasm(crate, { cargo = [], bindgen = [], opt = ["-Oz"] } = {}) {
  const built = cargoBuild([
    "-p",
    crate,
    "--lib",
    "--target=wasm32-unknown-unknown",
    "--profile=page",
    ...cargo,
  ]);
  const raw = built.find((file) => file.endsWith(".wasm"));
  if (!raw) throw new Error(`${crate} needs crate-type = ["cdylib"].`);
  const { name } = parse(raw);
  const dir = join(ROOT, "target/bindgen", name);
  const wasm = join(dir, `${name}_bg.wasm`);
  const options = join(ROOT, "target/bindgen", `${name}.json`);
  write(options, JSON.stringify({ bindgen, opt }));
  unlessFresh(`wasm-${name}`, { inputs: [raw, options, import.meta.filename], outputs: () => [dir] }, () => {
    rmSync(dir, { recursive: true, force: true });
    run("wasm-bindgen", [raw, "--target=web", "--out-dir", dir, ...bindgen]);
    const enable = FEATURES.map((feature) => `--enable-${feature}`);
    run(npmBin("wasm-opt"), [wasm, "-o", wasm, ...enable, ...opt, "--strip-debug", "--strip-producers"]);
  });
  return { dir, js: join(dir, `${name}.js`), wasm };
}

/**
 * The paths of one builder's files in dist/public/assets.
 * @param {string} builder
 */
export const assetsOf = (builder) =>
  filesAt(ASSETS).filter((file) => basename(file).startsWith(`${builder}.`));

/**
 * Writes one builder's files into dist/public/assets.
 * @param {string} builder Starts each file's name, which is how its outdated ones are found.
 */
export function hashedAssets(builder) {
  /** @type {Set<string>} */
  const written = new Set();
  return {
    /**
     * @param {string} fileName Such as `main.wasm`.
     * @param {string | Uint8Array} content
     * @returns {string} Its name below `/assets/`, such as `widget.main.0123456789.wasm`.
     */
    add(fileName, content) {
      const { name, ext } = parse(fileName);
      const hashed = `${builder}.${name}.${contentHash(content)}${ext}`;
      write(join(ASSETS, hashed), content);
      written.add(hashed);
      return hashed;
    },
    /** Removes the builder's files that were not added in this run. */
    dropOutdated() {
      for (const file of assetsOf(builder)) if (!written.has(basename(file))) rmSync(file);
    },
  };
}
