// Numbers, times and names as the page writes them.

import type { Agent, Place, Source } from "../api/types";

const AGENTS = { claude: "Claude", codex: "Codex", review: "Review", tour: "Tour" };

export const SOURCES: Record<Source, { name: string; meaning: string; hasBase: boolean }> = {
  uncommitted: { name: "Uncommitted", meaning: "The working tree against HEAD", hasBase: false },
  staged: { name: "Staged", meaning: "The index against HEAD", hasBase: false },
  unstaged: { name: "Unstaged", meaning: "The working tree against the index", hasBase: false },
  commit: { name: "Last commit", meaning: "HEAD against its parent", hasBase: false },
  branch: { name: "Branch", meaning: "The commits since the base", hasBase: true },
  "since-base": {
    name: "Since base",
    meaning: "Those commits and uncommitted work",
    hasBase: true,
  },
};

export const agentName = (agent: Agent) => AGENTS[agent];

export const grouped = (number: number) => `${number}`.replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, noun: string) =>
  `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const size = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export function duration(ms: number) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds === 0) return "<1 s";
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export const cost = (usd: number) => (usd > 0 && usd < 0.01 ? "<$0.01" : `$${usd.toFixed(2)}`);

export const moment = (ms: number) =>
  new Date(ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function lines({ line, end_line }: Place) {
  if (line === null) return "";
  return end_line === null || end_line === line ? `${line}` : `${line}–${end_line}`;
}

/** Describes a place within its file, such as "Lines 3–5". */
export function extent(place: Place) {
  if (place.path === null) return "Whole change";
  if (place.line === null) return "Whole file";
  const noun = lines(place).includes("–") ? "lines" : "line";
  return sentence(`${place.side === "old" ? "old " : ""}${noun} ${lines(place)}`);
}

export function location(place: Place) {
  if (place.path === null) return "Whole change";
  return visible(place.line === null ? place.path : `${place.path}:${lines(place)}`);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const HIDDEN = /[\0-\x08\x0b\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/** Spells out characters that are invisible, or that reorder a line to disguise its code. */
export const visible = (text: string) =>
  text.replace(HIDDEN, (c) => `‹U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`);
