// Builds dist/: node scripts/build.js [worker] [widget] [console] [openapi]; all of them by default.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, WORKER_DIR } from "../cli/package.js";
import { Refusal, command } from "../cli/refusal.js";
import { unlessFresh, write } from "./fresh.js";
import { npmBin, output, run } from "./run.js";
import { PUBLIC, assetsOf } from "./wasm.js";

const COMMON_INPUTS = [
  "Cargo.toml",
  "Cargo.lock",
  "package-lock.json",
  "lock-core/Cargo.toml",
  "lock-core/src",
];
const PAGE_INPUTS = ["scripts/wasm.js"];
const WORKER_FILES = ["index.js", "index_bg.wasm"];

function buildWorker() {
  const staging = join(ROOT, "target/worker");
  // Without these, worker-build downloads its own copies.
  const env = {
    ...process.env,
    WASM_BINDGEN_BIN: output("sh", ["-c", "command -v wasm-bindgen"]).trim(),
    WASM_OPT_BIN: npmBin("wasm-opt"),
    ESBUILD_BIN: npmBin("esbuild"),
  };
  run("worker-build", ["--release", "--out-dir", staging], { cwd: join(ROOT, "edge-worker"), env });
  for (const file of WORKER_FILES) write(join(WORKER_DIR, file), readFileSync(join(staging, file)));
}

function buildOpenapi() {
  const args = ["run", "--quiet", "-p", "lock-core", "--features", "schema", "--bin", "openapi"];
  write(join(PUBLIC, "openapi.json"), output("cargo", args));
}

/** @type {Record<string, {inputs: string[], outputs: () => string[], build: () => void}>} */
const STEPS = {
  worker: {
    inputs: ["edge-worker", "scripts/build.js"],
    outputs: () => WORKER_FILES.map((file) => join(WORKER_DIR, file)),
    build: buildWorker,
  },
  widget: {
    inputs: ["client-wasm", ...PAGE_INPUTS],
    outputs: () => ["dist/public/editlock.js", "dist/widget", ...assetsOf("widget")],
    build: () => run(process.execPath, ["client-wasm/build.js"]),
  },
  console: {
    inputs: ["www/console", ...PAGE_INPUTS],
    outputs: () => ["dist/public/console", ...assetsOf("console")],
    build: () => run(process.execPath, ["www/console/build.js"]),
  },
  openapi: { inputs: [], outputs: () => ["dist/public/openapi.json"], build: buildOpenapi },
};

await command(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STEPS);
  const unknown = names.find((name) => !Object.hasOwn(STEPS, name));
  if (unknown)
    throw new Refusal(`There is no step "${unknown}". Choose from: ${Object.keys(STEPS).join(", ")}.`);
  for (const name of names) {
    const { inputs, outputs, build } = STEPS[name];
    unlessFresh(name, { inputs: [...COMMON_INPUTS, ...inputs], outputs }, () => {
      console.error(`Building: ${name}`);
      build();
    });
  }
  const packed = ["assets.js", "worker.js"].map((file) => join(WORKER_DIR, file));
  const inputs = ["dist/public", "scripts/assets.js"];
  unlessFresh("assets", { inputs, outputs: () => packed }, () =>
    run(process.execPath, ["scripts/assets.js"]),
  );
});
