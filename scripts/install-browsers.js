// Installs the browsers and fonts that the tests need as root or in CI, and otherwise says what to install.
import { spawnSync } from "node:child_process";
import { Refusal, command } from "../cli/refusal.js";
import { BROWSERS, findBrowser, findProgram } from "./browsers.js";
import { output, run } from "./run.js";

/** Debian's font packages, each with a language of the widget's that needs it. */
const FONTS = { "fonts-noto-cjk": "zh-cn", "fonts-noto-core": "ar" };

/** @param {string} language */
function hasFont(language) {
  if (process.platform !== "linux") return true;
  return Boolean(findProgram(["fc-list"]) && output("fc-list", [`:lang=${language}`]));
}

function missing() {
  const browsers = /** @type {(keyof typeof BROWSERS)[]} */ (Object.keys(BROWSERS));
  return [
    ...browsers.filter((name) => !findBrowser(name)).map((name) => BROWSERS[name].debian),
    ...Object.entries(FONTS).flatMap(([name, language]) => (hasFont(language) ? [] : [name])),
  ];
}

await command(() => {
  const packages = missing();
  if (packages.length === 0) return;
  const isRoot = process.getuid?.() === 0;
  const asRoot = isRoot ? [] : ["sudo", "-n"];
  const [program, ...apt] = [...asRoot, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
  if (
    (isRoot || process.env.CI) &&
    findProgram(["apt-get"]) &&
    spawnSync(program, [...apt, "update"]).status === 0
  ) {
    console.error(`editlock: installing ${packages.join(", ")} with apt-get`);
    try {
      return void run(program, [...apt, "install", "--yes", "--no-install-recommends", ...packages]);
    } catch (error) {
      console.error(`editlock: ${error}`);
    }
  }
  throw new Refusal(
    `browsers or fonts are missing. On Debian: sudo apt-get install ${packages.join(" ")}\nFor a browser that is not on PATH, set CHROMIUM_BIN or FIREFOX_BIN.`,
  );
});
