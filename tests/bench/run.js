// `make bench`, or `node tests/bench/run.js [section…]`. Prints Markdown; progress goes to standard error.
import { existsSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { version as workerd } from "workerd";
import { Refusal, command } from "../../cli/refusal.js";
import { millis } from "./measure.js";
import { HEADINGS, missesAmount, table } from "./report.js";
import { calls, heartbeat, steps } from "./sections/calls.js";
import { crowd, watchers } from "./sections/crowd.js";
import { adminConsole, badges, download, forms } from "./sections/pages.js";
import { cycles, records } from "./sections/records.js";
import { relay } from "./sections/relay.js";
import { rows } from "./sections/rows.js";
import { Servers } from "./servers.js";

const SECTIONS = {
  heartbeat,
  calls,
  steps,
  records,
  relay,
  download,
  forms,
  badges,
  console: adminConsole,
  watchers,
  rows,
  crowd,
  cycles,
};
const SECTION_LIMIT_MS = 600_000;

await command(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
  const unknown = names.find((name) => !Object.hasOwn(SECTIONS, name));
  if (unknown)
    throw new Refusal(`There is no section "${unknown}". Choose from: ${Object.keys(SECTIONS).join(", ")}.`);
  if (!existsSync("/proc/self/schedstat"))
    throw new Refusal("The benchmark reads CPU time from Linux's /proc.");

  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0]} at the start`;
  const [results, notes] = [[], []];
  for (const name of names) {
    const servers = new Servers();
    const overdue = new Promise((_, reject) =>
      setTimeout(reject, SECTION_LIMIT_MS, new Error("It took too long.")).unref(),
    );
    const time = await millis(async () => {
      try {
        results.push(...(await Promise.race([SECTIONS[name](servers, notes), overdue])));
      } catch (error) {
        console.error(error);
        results.push([name, "", "", "", "", "**failed to run**"]);
        process.exitCode = 1;
      }
      await servers.stop();
    });
    console.error(`${name}: ${Math.round(time / 1000)} s`);
  }
  if (results.some(missesAmount)) process.exitCode = 1;
  console.log(
    [`\nMeasured on ${machine}; workerd ${workerd}.`, table(HEADINGS, results), ...notes].join("\n\n"),
  );
});
