// workerd's configuration. It names the settings and holds none of their values.
import { readdirSync } from "node:fs";
import { extname } from "node:path";
import { wranglerConfig } from "./package.js";

/** @type {Record<string, string>} */
const MODULE_KINDS = { ".js": "esModule", ".wasm": "wasm" };

/**
 * Modules are embedded from the import path, and the address and data folder come as arguments.
 * @param {{workerDir: string, entry: string, bindings: string[]}} options
 */
export function workerdConfig({ workerDir, entry, bindings }) {
  const [{ name: binding, class_name: className }] = wranglerConfig.durable_objects.bindings;
  const others = readdirSync(workerDir).filter((file) => file !== entry && extname(file) in MODULE_KINDS);
  const modules = [entry, ...others].map(
    (file) => `(name = "${file}", ${MODULE_KINDS[extname(file)]} = embed "/${file}")`,
  );
  const settings = bindings.map((name) => `(name = "${name}", fromEnvironment = "${name}")`);
  // `uniqueKey` names the stored spaces' folder and derives their ids: changing it loses them all.
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", http = (), service = "editlock")],
  services = [
    (name = "editlock", worker = (
      modules = [${modules.join(", ")}],
      compatibilityDate = "${wranglerConfig.compatibility_date}",
      compatibilityFlags = ${JSON.stringify(wranglerConfig.compatibility_flags)},
      bindings = [(name = "${binding}", durableObjectNamespace = "${className}"), ${settings.join(", ")}],
      durableObjectNamespaces = [(className = "${className}", uniqueKey = "spaces", enableSql = true)],
      durableObjectStorage = (localDisk = "data"),
      globalOutbound = "webhooks",
    )),
    (name = "data", disk = (writable = true)),
    (name = "webhooks", network = (allow = ["public", "private", "local"], tlsOptions = (trustBrowserCas = true))),
  ],
);
`;
}
