// Runs the page's benchmark and screenshots, in Chromium only.

import { defineConfig } from "@playwright/test";
import tests, { chromium } from "../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  outputDir: "../test-results",
  timeout: 900_000,
  projects: [chromium],
});
