// Shortens wasm-bindgen's glue, which is written for older browsers and for objects that nobody frees.

/** Below this address are only constants, or the far end of a stack that is never used so deeply. */
const CONSTANTS_END = 8192;

/** Shorter bodies for its helpers. The build fails if one is gone, so a new wasm-bindgen is noticed. */
const HELPERS = {
  getDataViewMemory0: "() { return new DataView(wasm.memory.buffer); }",
  getArrayU8FromWasm0: "(ptr, len) { return new Uint8Array(wasm.memory.buffer, ptr, len); }",
  // Nearly all are constants, which lie below the stack and the heap. Decoding them took a fifth of a redraw.
  getStringFromWasm0: `(ptr, len) {
    return (ptr < ${CONSTANTS_END} ? constants : {})[len * ${CONSTANTS_END} + ptr] ??= decoder.decode(getArrayU8FromWasm0(ptr, len));
  }`,
  passStringToWasm0: `(text, malloc) {
    const bytes = encoder.encode(text), ptr = malloc(WASM_VECTOR_LEN = bytes.length, 1);
    getArrayU8FromWasm0(ptr, bytes.length).set(bytes);
    return ptr;
  }`,
  __wbg_finalize_init: "(instance) { wasm = instance.exports; wasm.__wbindgen_start(); }",
};

/** @type {[RegExp, string][]} */
const CUTS = [
  // The loader frees each object itself.
  [/^const \w+Finalization = [^]*?, 1\)\);\n/gm, ""],
  [/^.*(Finalization\.(un)?register|Symbol\.dispose).*\n/gm, ""],
  [/^ {4}__destroy_into_raw\(\) \{[^]*?^ {4}\}\n/gm, ""],
  [/this\.__destroy_into_raw\(\)/g, "this.__wbg_ptr"],
  [/^(let|const) cachedText(De|En)coder = .*\n|^cachedTextDecoder\.decode\(\);\n/gm, ""],
  [/^cachedTextEncoder\.encodeInto = [^]*?^\};?\n/gm, ""],
  [/, wasm\.__wbindgen_realloc\)/g, ")"],
  [/^ *__proto__: null,\n/gm, ""],
  // The memory is far below 2 GB, so no address is negative.
  [/\((arg\d) >>> 0\) \+/g, "$1 +"],
  [/: function\((.*)\) \{/g, ": ($1) => {"],
  [/const ret = (.*);\n *return ret;/g, "return $1;"],
];

/** @param {string} glue */
export function shorten(glue) {
  /** @type {[RegExp, string][]} */
  const helpers = Object.entries(HELPERS).map(([name, rest]) => [
    new RegExp(`^function ${name}\\([^]*?^\\}`, "m"),
    `function ${name}${rest}`,
  ]);
  for (const [pattern, replacement] of [...helpers, ...CUTS]) {
    if (glue.search(pattern) < 0) throw new Error(`wasm-bindgen's glue no longer has ${pattern}.`);
    glue = glue.replace(pattern, replacement);
  }
  return `const constants = {}, encoder = new TextEncoder(), decoder = new TextDecoder("utf-8", { ignoreBOM: true });\n${glue}`;
}
