// A month on Cloudflare's Workers Paid plan, from measured counts.
import { mapValues, sum } from "./measure.js";
import { figure, table } from "./report.js";

const DAYS = 22;
const EDITS_A_DAY = 20;
const HOURS_A_DAY = 2;
const EDITORS_A_SPACE = 1000;
const SECONDS_AN_EVENT = 0.02;
const HEARTBEATS_AN_HOUR = 120;
const PAGE_FILES = 2;
const WORKER_CPU_MS = 1;

const PLAN = 5;
/** What the plan includes, and the dollars for each further unit. */
const PRICES = {
  "Worker requests": [10e6, 0.3 / 1e6],
  "Worker CPU, ms": [30e6, 0.02 / 1e6],
  "object requests": [1e6, 0.15 / 1e6],
  "object duration, GB-s": [400_000, 12.5 / 1e6],
  "rows written": [50e6, 1 / 1e6],
  "rows read": [25e9, 0.001 / 1e6],
  "storage, GB": [5, 0.2],
};

function usage(editors, { edit, hour }) {
  const edits = editors * DAYS * EDITS_A_DAY;
  const hours = editors * DAYS * HOURS_A_DAY;
  const total = (name) => edits * edit[name] + hours * hour[name];
  // A space's alarms are shared by its editors, so a smaller space pays more of them for each.
  const moreAlarms = hours * hour.alarms * (Math.max(1, EDITORS_A_SPACE / editors) - 1);
  const calls = total("requests") + total("alarms") + moreAlarms;
  const workerRequests = total("requests") + edits * PAGE_FILES;
  return {
    "Worker requests": workerRequests,
    "Worker CPU, ms": workerRequests * WORKER_CPU_MS,
    "object requests": calls + (total("messages") + hours * HEARTBEATS_AN_HOUR) / 20,
    "object duration, GB-s": (calls + total("messages")) * SECONDS_AN_EVENT * 0.128,
    "rows written": total("writes") + moreAlarms,
    "rows read": total("rowsRead"),
    "storage, GB": (edits * edit.bytes) / 1e9,
  };
}

const dollars = (value) => value.toLocaleString("en", { style: "currency", currency: "USD" });
const short = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 2 });

export function bill(counts) {
  const sizes = [100, 10_000, 1_000_000];
  const used = sizes.map((editors) => usage(editors, counts));
  const costs = used.map((use) =>
    mapValues(PRICES, ([free, price], name) => Math.max(0, use[name] - free) * price),
  );
  const measured = ["requests", "messages", "alarms", "writes", "rowsRead"];
  return [
    table(
      ["measured", "requests", "socket events", "alarms run", "rows written", "rows read"],
      [
        ["per edit", ...measured.map((name) => figure(counts.edit[name]))],
        ["per editor-hour", ...measured.map((name) => figure(counts.hour[name]))],
      ],
    ),
    `Assumed: each editor makes ${EDITS_A_DAY} edits and holds locks for ${HOURS_A_DAY} hours on ${DAYS} days a month, ` +
      `in spaces of up to ${figure(EDITORS_A_SPACE)} editors with a live list open. Each edit fetches ${PAGE_FILES} files, and all of ` +
      `its ${figure(counts.edit.bytes)} stored bytes stay for the month. A request takes ${WORKER_CPU_MS} ms of Worker CPU, ` +
      `an event keeps its object active for ${SECONDS_AN_EVENT * 1000} ms, and heartbeats are billed as socket messages. ` +
      "Logs and webhooks are left out.",
    table(
      ["a month", ...sizes.map((size) => `${figure(size)} daily editors`)],
      [
        ...Object.keys(PRICES).map((name) => [
          name,
          ...used.map((use, at) => `${short(use[name])}: ${dollars(costs[at][name])}`),
        ]),
        [
          `**total, with the plan's $${PLAN}**`,
          ...costs.map((cost) => `**${dollars(PLAN + sum(Object.values(cost)))}**`),
        ],
      ],
    ),
  ].join("\n\n");
}
