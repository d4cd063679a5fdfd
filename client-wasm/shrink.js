// Builds the wasm module and its glue, as small as they go.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import binaryen from "binaryen";
import { ROOT } from "../cli/package.js";
import { write } from "../scripts/fresh.js";
import { npmBin, output, run } from "../scripts/run.js";
import { shorten } from "./glue.js";

const DIR = join(ROOT, "target/bindgen/client_wasm");
const RAW = join(DIR, "client_wasm.wasm");
const SMALL = join(DIR, "small.wasm");

const FEATURES = ["bulk-memory", "reference-types", "multivalue", "nontrapping-float-to-int", "sign-ext"];
const PASSES = "--low-memory-unused --zero-filled-memory -ocimfs 60 -Oz --flatten --rereloop -Oz -Oz";

/** A panic ends in a trap whatever these do, and in a browser nobody reads the message that they format. */
const PANICS = /::panicking::|handle_alloc_error|alloc_error_hook|::fmt::|::any::Any/;
/** The places that those messages name, which are paths on the machine that builds. */
const SOURCE_PATHS = /\/[\w./@+-]+\.rs\0/g;

function compile() {
  const messages = output("cargo", [
    ...["rustc", "-p", "client-wasm", "--lib", "--target=wasm32-unknown-unknown", "--profile=page"],
    // Named here, because cargo skips link-time optimisation for a crate that is an rlib too.
    ...["--crate-type=cdylib", "--message-format=json-render-diagnostics", "--"],
    // Constants at low addresses take two bytes to name instead of four. Nothing here recurses.
    ...["-Clink-arg=--no-stack-first", "-Clink-arg=-zstack-size=131072"],
  ]);
  const artifact = messages.split("\n").findLast((line) => line.includes('"compiler-artifact"'));
  const module = readFileSync(JSON.parse(`${artifact}`).filenames[0], "latin1").replace(
    SOURCE_PATHS,
    (path) => "\0".repeat(path.length),
  );
  write(RAW, Buffer.from(module, "latin1"));
}

function trapOnPanic() {
  const module = binaryen.readBinary(readFileSync(join(DIR, "client_wasm_bg.wasm")));
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const found = module.getFunctionByIndex(index);
    if (!PANICS.test(binaryen.getFunctionInfo(found).name)) continue;
    /** @type {any} */ (binaryen).Function.setBody(found, module.unreachable());
  }
  write(SMALL, module.emitBinary());
}

/** @returns {Map<string, string>} The short name of each import and export. */
function optimise() {
  const args = [SMALL, "-o", SMALL, ...FEATURES.map((name) => `--enable-${name}`), ...PASSES.split(" ")];
  const strip = ["--strip-producers", "--strip-target-features", "--minify-imports-and-exports-and-modules"];
  /** @type {{imports: string[][], exports: string[][]}} */
  const { imports, exports } = JSON.parse(output(npmBin("wasm-opt"), [...args, ...strip]));
  return new Map([...imports, ...exports].map((row) => /** @type {[string, string]} */ (row.slice(-2))));
}

/**
 * @param {(wasm: Uint8Array) => string} publish Stores the module, and returns its path as a literal.
 * @returns {string} The source of the module `editlock:glue`.
 */
export function buildModule(publish) {
  compile();
  run("wasm-bindgen", [RAW, "--target=web", "--no-typescript", "--encode-into=never", "--out-dir", DIR]);
  trapOnPanic();
  const names = optimise();
  const used = readFileSync(join(DIR, "client_wasm.js"), "utf8").replace(
    /^ {8}(__wb\w+): .*\n(?: {9}.*\n)* {8}\}.*\n/gm,
    (entry, name) => (names.has(name) ? entry.replace(name, `${names.get(name)}`) : ""),
  );
  const glue = shorten(used)
    .replace(/\bwasm\.(\w+)/g, (_, name) => `wasm.${names.get(name) ?? name}`)
    .replace('"./client_wasm_bg.js"', "a");
  return `${glue}
    export async function instantiate() {
      const response = fetch(new URL(${publish(readFileSync(SMALL))}, import.meta.url));
      __wbg_finalize_init((await WebAssembly.instantiateStreaming(response, __wbg_get_imports())).instance);
    }`;
}
