/** Three significant digits, or more where they stand before the point. */
export const figure = (value) =>
  value.toLocaleString(
    "en",
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );

const withUnit = (value, unit) => `${figure(value)} ${unit}`.trim();

function verdict(value, { atMost, atLeast }, unit) {
  if (atMost !== undefined) return [`≤ ${figure(atMost)}${unit}`, value <= atMost ? "met" : "**missed**"];
  if (atLeast !== undefined) return [`≥ ${figure(atLeast)}${unit}`, value >= atLeast ? "met" : "**missed**"];
  return ["", ""];
}

/** A row that compares a figure with another. Without `atMost` or `atLeast` it only informs. */
export const ratio = (what, value, [against, base], unit, target = {}) => [
  what,
  withUnit(value, unit),
  `${against}: ${withUnit(base, unit)}`,
  `${figure(value / base)}×`,
  ...verdict(value / base, target, "×"),
];

/** A row for a count or a size. */
export const amount = (what, value, unit, target = {}) => [
  what,
  withUnit(value, unit),
  "",
  "",
  ...verdict(value, target, unit && ` ${unit}`),
];

/** Counts and sizes do not depend on the machine, so a miss of one fails the run. */
export const missesAmount = ([, , against, , , result]) => !against && result === "**missed**";

export const HEADINGS = ["what", "editlock", "against", "ratio", "target", "result"];
const line = (cells) => `| ${cells.join(" | ")} |`;
export const table = (headings, rows) => [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
