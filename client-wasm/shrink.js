// Builds the wasm module and its glue, as small as they go.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../cli/package.js";
import { npmBin, output, run } from "../scripts/run.js";
import { shorten } from "./glue.js";

const DIR = join(ROOT, "target/bindgen/client_wasm");
const BOUND = join(DIR, "client_wasm_bg.wasm");
const SMALL = join(DIR, "small.wasm");

const FEATURES = ["bulk-memory", "reference-types", "multivalue", "nontrapping-float-to-int", "sign-ext"];
/** Chosen by the size after gzip, to which repeated code costs little. */
const PASSES = [
  ["__wbindgen_realloc", "__abort_handler", "__instance_terminated"]
    .map((name) => `--remove-exports=${name}`)
    .join(" "),
  "--low-memory-unused --zero-filled-memory -ocimfs 60 -aimfs 5 --skip-pass=local-cse",
  "-Oz --flatten --rereloop -Oz -Oz --reorder-functions-by-name",
].join(" ");
/** These stop LLVM from trading size for speed: copies stay one instruction, and no code is repeated to save a load. */
const LLVM = [
  ...["memcpy", "memmove", "memset"].map((call) => `--max-store-${call}=1`),
  ...["--enable-pre=false", "--disable-lsr", "--disable-licm-promotion"],
];

/** @returns {string} The module's path. */
function compile() {
  // Each Rust has its own LLVM, which stops at an option that it does not know.
  const known = output("rustc", ["-Cllvm-args=--help-hidden"]);
  const messages = output("cargo", [
    ...["rustc", "-p", "client-wasm", "--lib", "--target=wasm32-unknown-unknown", "--profile=page"],
    // Named here, because cargo skips link-time optimisation for a crate that is an rlib too.
    ...["--crate-type=cdylib", "--message-format=json-render-diagnostics", "--"],
    // Constants at low addresses take two bytes to name instead of four. Nothing here recurses.
    // glue.js relies on this layout.
    ...["-Clink-arg=--no-stack-first", "-Clink-arg=-zstack-size=131072"],
    ...LLVM.filter((option) => known.includes(option.split("=")[0])).map((option) => `-Cllvm-args=${option}`),
  ]);
  const artifact = messages.split("\n").findLast((line) => line.includes('"compiler-artifact"'));
  return JSON.parse(`${artifact}`).filenames[0];
}

/** @returns {Map<string, string>} The short name of each import and export. */
function optimise() {
  const args = [BOUND, "-o", SMALL, ...FEATURES.map((name) => `--enable-${name}`), ...PASSES.split(" ")];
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
  run("wasm-bindgen", [
    compile(),
    "--target=web",
    "--no-typescript",
    "--encode-into=never",
    "--out-dir",
    DIR,
  ]);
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
