// Runs the tests in the Chromium on PATH, and in the Firefox that `.ci/install/firefox.sh` installs.
// `.ci/live-web` names the binaries that they start.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig, type Project } from "@playwright/test";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find(existsSync);
if (!executablePath) throw new Error("there is no `chromium` on PATH; see .ci/install/browser.sh");

export const chromium: Project = {
  name: "chromium",
  use: {
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: { executablePath, args: ["--disable-gpu", "--disable-quic"] },
  },
};

/**
 * A stock Firefox, driven over WebDriver BiDi. Playwright is pinned to 1.64 for it, because 1.65
 * and later send `emulation.setMediaFeaturesOverride`, which Firefox 157 does not support.
 */
const firefox: Project = {
  name: "firefox",
  // Skip the tests that do not depend on the browser, or need a real double click or two focused
  // tabs.
  grepInvert: /@chromium-only/,
  use: {
    browserName: "firefox",
    channel: "moz-firefox",
    launchOptions: {
      executablePath: join(process.env.LIVE_TOOLS ?? "", "firefox/bin/firefox"),
      firefoxUserPrefs: {
        "dom.events.testing.asyncClipboard": true,
        // The tests need no DNS, and Firefox's own services should not reach the network.
        "network.dns.disabled": true,
        "network.proxy.type": 0,
      },
    },
  },
};

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
  },
  projects: [chromium, firefox],
});
