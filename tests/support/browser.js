import puppeteer from "puppeteer-core";
import { BROWSERS, findBrowser } from "../../scripts/browsers.js";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Puppeteer's defaults that keep a hidden tab's timers at full pace. */
const NO_THROTTLING = [
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
];

/**
 * Launches headless "chromium" or "firefox" with an empty profile; other options go to Puppeteer.
 * With `throttling`, a Chromium tab that is hidden (bring another to the front) for up to a minute gets one timer tick a minute.
 */
export function launchBrowser(name = "chromium", { throttling = false, args = [], ...options } = {}) {
  const executablePath = findBrowser(name);
  if (!executablePath) throw new Error(`Install ${name}, or set ${BROWSERS[name].setting} to its path.`);
  if (name === "firefox") return puppeteer.launch({ browser: "firefox", executablePath, args, ...options });
  return puppeteer.launch({
    executablePath,
    // Chromium exits when its pipe closes, so a killed test leaves none behind.
    pipe: true,
    ignoreDefaultArgs: throttling ? NO_THROTTLING : [],
    args: [
      ...QUIET,
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ...(throttling ? ["--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/10"] : []),
      ...args,
    ],
    ...options,
  });
}
