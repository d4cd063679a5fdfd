// Builds the wasm module and its glue, as small as they go.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import binaryen from "binaryen";
import { ROOT } from "../cli/package.js";
import { write } from "../scripts/fresh.js";
import { cargoBuild, npmBin, output, run } from "../scripts/run.js";

const DIR = join(ROOT, "target/bindgen/client_wasm");
const NAMED = join(DIR, "client_wasm_bg.wasm");
const SMALL = join(DIR, "small.wasm");

/** A panic ends in a trap whatever these do, and in a browser nobody reads the message that they format. */
const PANICS = /^(core::panicking::|std::panicking::|alloc::alloc::handle_alloc_error|std::alloc::)/;

function trapOnPanic() {
  const module = binaryen.readBinary(readFileSync(NAMED));
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const found = module.getFunctionByIndex(index);
    if (!PANICS.test(binaryen.getFunctionInfo(found).name)) continue;
    /** @type {any} */ (binaryen).Function.setBody(found, module.unreachable());
  }
  write(SMALL, module.emitBinary());
}

/** @returns {Map<string, string>} The short name of each import and export. */
function optimise() {
  const passes = ["-Oz", "--converge", "--strip-producers"];
  run(npmBin("wasm-opt"), [SMALL, "-o", SMALL, ...passes, "--strip-debug"]);
  const rename = "--minify-imports-and-exports-and-modules";
  /** @type {{imports: string[][], exports: string[][]}} */
  const { imports, exports } = JSON.parse(
    output(npmBin("wasm-opt"), [SMALL, "-o", SMALL, rename, "--strip-target-features"]),
  );
  return new Map([...imports, ...exports].map((row) => /** @type {[string, string]} */ (row.slice(-2))));
}

/**
 * @param {(wasm: Uint8Array) => string} publish Stores the module, and returns its path as a literal.
 * @returns {string} The source of the module `editlock:glue`.
 */
export function buildModule(publish) {
  const built = cargoBuild([
    "-p",
    "client-wasm",
    "--lib",
    "--target=wasm32-unknown-unknown",
    "--profile=page",
  ]);
  const raw = built.filter((file) => file.endsWith(".wasm"));
  run("wasm-bindgen", [...raw, "--target=web", "--no-typescript", "--out-dir", DIR]);
  trapOnPanic();
  const names = optimise();
  const glue = readFileSync(join(DIR, "client_wasm.js"), "utf8")
    .replace(/^ {8}(__wb\w+): .*\n(?: {9}.*\n)* {8}\}.*\n/gm, (entry, name) =>
      names.has(name) ? entry.replace(name, `${names.get(name)}`) : "",
    )
    .replace(/\bwasm\.(\w+)/g, (_, name) => `wasm.${names.get(name) ?? name}`)
    .replace('"./client_wasm_bg.js"', "a");
  return `${glue}
    export async function instantiate() {
      const response = fetch(new URL(${publish(readFileSync(SMALL))}, import.meta.url));
      __wbg_finalize_init((await WebAssembly.instantiateStreaming(response, __wbg_get_imports())).instance);
    }`;
}
