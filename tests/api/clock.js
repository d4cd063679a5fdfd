// Runs the built service at a date of the test's choosing.

import { startWrapped } from "./wrapped.js";

/** Runs in workerd, before the Worker: shifts its clock and its alarms. */
function shiftClock(offset, jumped) {
  const realNow = Date.now;
  globalThis.Date = class extends Date {
    constructor(...parts) {
      super(...(parts.length > 0 ? parts : [realNow() + offset]));
    }
    static now = () => realNow() + offset;
  };
  globalThis.onWaking = ({ storage }) => {
    console.log(JSON.stringify({ waking: true }));
    const [setAlarm, getAlarm] = [storage.setAlarm.bind(storage), storage.getAlarm.bind(storage)];
    storage.setAlarm = (at) => setAlarm(Math.max(Number(at) - offset, 1));
    storage.getAlarm = () => getAlarm().then((at) => at && at + offset);
    // An alarm that a jump has made overdue would still wait for its real time.
    if (jumped) setAlarm(realNow());
  };
}

const ENTRY = `import "./clock.js";
import { Space as Real } from "./worker.js";
export { default } from "./worker.js";
export const Space = new Proxy(Real, { construct: (_, args) => (onWaking(args[0]), new Real(...args)) });`;

/** Starts a service whose clock reads `instant`. Its `jump(ms)` restarts it that much later. */
export async function startServiceAt(instant, env) {
  const clock = (offset, jumped) => `(${shiftClock})(${offset}, ${jumped});`;
  const offsetMs = instant - Date.now();
  const service = await startWrapped({ "wrapper.js": ENTRY, "clock.js": clock(offsetMs, false) }, env);
  return Object.assign(service, {
    offsetMs,
    /** How often a space has been started or woken from sleep. */
    wakings: () => service.logs.filter((line) => line.includes('"waking"')).length,
    jump(ms) {
      service.write("clock.js", clock((service.offsetMs += ms), true));
      return service.restart();
    },
  });
}
