// Rewords the engine's hints, which name command-line flags, to name the page's controls instead.

import type { Source } from "../api/types";
import { SOURCES } from "./format";

const FIELDS: Record<string, string> = {
  "--model": "the Model field",
  "--harness": "the Harness field",
  "--effort": "the Effort field",
  "--fast": "Fast mode",
  "--target-branch": "the base in the choice of diff",
  "--pr": "the choice of diff",
};

export function inPageTerms(hint: string) {
  let needsRestart = false;
  const text = hint.replace(
    /`(--[a-z-]+)(?: ([^`]+))?`/g,
    (whole, flag: string, value?: string) => {
      const source = flag === "--source" ? SOURCES[value as Source] : undefined;
      if (source) return `the “${source.name}” diff`;
      if (flag === "--source") return "the choice of diff";
      const field = FIELDS[flag];
      needsRestart ||= !field;
      return field ? (value ? `\`${value}\` in ${field}` : field) : whole;
    },
  );
  return needsRestart ? `${text} (flags go on \`junior ui\` when you start it)` : text;
}
