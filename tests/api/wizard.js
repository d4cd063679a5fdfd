import { until } from "./client.js";

/** Locks a resource and starts an operation on it. */
export async function startWizard(user, resource, { lock, ...start } = {}) {
  const held = await user.hold(resource, lock);
  const { operation } = await user.ok("operations/start", { ...held, ...start });
  const wizard = {
    held,
    id: operation.id,
    call: (path, input) => user.ok(`operations/${path}`, { ...wizard.held, ...input }),
    begin: async (step, more) => (await wizard.call("begin-step", { step, ...more })).marker,
    /** Begins and finishes a step, and returns its marker. */
    async step(step, more, result) {
      const marker = await wizard.begin(step, more);
      await wizard.call("finish-step", { marker, ...result });
      return marker;
    },
    log: () => user.ok("operations/log", { operation: operation.id }),
    /** Waits for the operation to be in this status, and returns its log. */
    reaches: (status) =>
      until(
        async () => {
          const log = await wizard.log();
          return log.operation.status === status && log;
        },
        { what: status, every: 100, timeout: 40_000 },
      ),
  };
  return wizard;
}
