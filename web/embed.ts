// Copies the built page into the server's crate (`--mode embed`), or checks that the copy there is
// current (`--mode check`).

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Plugin } from "vite";

const built = new URL("dist/", import.meta.url);
const embedded = new URL("../crates/junior-ui/assets/", import.meta.url);
const FILES = ["index.html", "LICENSES.md", "page.css.gz", "page.js.gz"];

/**
 * Whether the embedded file matches `source`. It is compared after decompression, because two
 * versions of zlib may compress the same bytes differently.
 */
function isCurrent(name: string, source: Buffer): boolean {
  try {
    const stored = readFileSync(new URL(name, embedded));
    return source.equals(name.endsWith(".gz") ? gunzipSync(stored) : stored);
  } catch {
    return false;
  }
}

export function embed(mode: string): Plugin {
  return {
    name: "embed",
    apply: () => mode === "embed" || mode === "check",
    writeBundle() {
      for (const name of FILES) {
        const source = readFileSync(new URL(name.replace(/\.gz$/, ""), built));
        if (isCurrent(name, source)) continue;
        if (mode === "check") {
          this.error(`the embedded ${name} is not what web/ builds; run \`npm run embed\``);
        }
        mkdirSync(embedded, { recursive: true });
        const bytes = name.endsWith(".gz") ? gzipSync(source, { level: 9 }) : source;
        writeFileSync(new URL(name, embedded), bytes);
      }
    },
  };
}
