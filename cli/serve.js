// `editlock serve`
import { interruption } from "./child.js";
import { launch } from "./launch.js";
import { Refusal } from "./refusal.js";

/**
 * Starts the service, and refuses with the Worker's own words if it rejects its settings.
 * @param {Parameters<typeof launch>[0]} options
 */
export async function launchHealthy(options) {
  const service = await launch(options);
  const health = await fetch(`${service.url}/health`, { headers: { connection: "close" } });
  const text = await health.text();
  if (health.ok) return service;
  await service.stop();
  throw new Refusal(/json/.test(health.headers.get("content-type") ?? "") ? JSON.parse(text).detail : text);
}

/** @param {{port?: string, host?: string, data?: string}} options */
export async function serve({ port, host, data }) {
  const interrupted = interruption();
  const env = {
    ...process.env,
    EDITLOCK_PORT: port ?? process.env.EDITLOCK_PORT,
    EDITLOCK_HOST: host ?? process.env.EDITLOCK_HOST,
    EDITLOCK_DATA: data ?? process.env.EDITLOCK_DATA,
  };
  const service = await launchHealthy({ env });
  // Standard output carries only the service's JSON log.
  console.error(`editlock is listening on ${service.url}, with its data in ${service.dataDir}`);
  const failure = await Promise.race([interrupted, service.exited]);
  await service.stop();
  if (failure) throw new Refusal(`workerd stopped (${failure}).`);
}
