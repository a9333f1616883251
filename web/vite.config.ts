// Builds the page as one script and one style sheet, with the licences of their dependencies.

import react from "@vitejs/plugin-react";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";
import { embed } from "./embed.ts";

/**
 * The diff viewer can load either of two highlighters, and any of their themes, on demand. The page
 * uses the small WebAssembly one with its own themes, so the rest stays out of the binary.
 */
const UNUSED = /^(shiki\/|@pierre\/theming\/themes$|@pierre\/highlights\/themes\/loader$)/;

const leaveOutUnused: Plugin = {
  name: "leave-out-unused-highlighters",
  enforce: "pre",
  resolveId: (id) => (UNUSED.test(id) ? { id, external: true, moduleSideEffects: false } : null),
  transform: (_code, id) =>
    id.endsWith("@pierre/diffs/dist/highlighter/backends/shiki.js") ? "export {};" : null,
};

export default defineConfig(({ mode }) => ({
  base: "./",
  plugins: [leaveOutUnused, react(), embed(mode)],
  build: {
    license: { fileName: "LICENSES.md" },
    modulePreload: false,
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    rolldownOptions: {
      output: {
        codeSplitting: false,
        entryFileNames: "page.js",
        assetFileNames: "page[extname]",
      },
    },
  },
  test: { include: ["src/**/*.test.{ts,tsx}"], maxWorkers: 1, testTimeout: 60_000 },
}));
