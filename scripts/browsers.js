// Finds the browsers that the tests and the benchmark drive.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const BROWSERS = {
  chromium: {
    setting: "CHROMIUM_BIN",
    programs: ["chromium", "chromium-browser", "google-chrome", "Chromium", "Google Chrome"],
    debian: "chromium",
  },
  firefox: { setting: "FIREFOX_BIN", programs: ["firefox", "firefox-esr"], debian: "firefox-esr" },
};

const MAC_FOLDERS = ["Chromium", "Google Chrome", "Firefox"].map(
  (app) => `/Applications/${app}.app/Contents/MacOS`,
);

/**
 * @param {string[]} programs
 * @returns {string | undefined} The path of the first that is installed.
 */
export function findProgram(programs) {
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...MAC_FOLDERS];
  return programs.flatMap((program) => folders.map((folder) => join(folder, program))).find(existsSync);
}

/** @param {keyof typeof BROWSERS} name */
export const findBrowser = (name) =>
  process.env[BROWSERS[name].setting] || findProgram(BROWSERS[name].programs);
