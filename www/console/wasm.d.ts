/** wasm-bindgen's glue for this crate. `build.js` says where it is. */
declare module "editlock-console-wasm" {
  export default function init(options: { module_or_path: string }): Promise<unknown>;
  export function start(ticket?: string): void;
}
