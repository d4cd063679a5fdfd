import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target", ".editlock", "mutants.out*", "**/.wrangler", "**/bin", "**/obj"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { files: ["cli/**", "scripts/**", "tests/**", "**/build.js"], languageOptions: { globals: globals.node } },
  {
    files: ["tests/bench/baseline/**", "tests/bench/trunk-worker.js"],
    languageOptions: { globals: { WebSocketPair: false, WebSocketRequestResponsePair: false } },
  },
  // Tests hand functions to a browser.
  {
    files: ["client-wasm/**", "www/**", "examples/**", "tests/**"],
    languageOptions: { globals: globals.browser },
  },
];
