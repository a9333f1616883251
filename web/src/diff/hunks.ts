// A file's hunks, reshaped for display. Every line keeps its number on both sides.

import { diffArrays } from "diff";
import type { Side } from "../api/types";

export interface Hunk {
  /** The first line on each side; on a side with none, the line that follows. */
  oldStart: number;
  newStart: number;
  heading: string;
  /** Each begins with its marker: a space, `+`, `-` or `\`. */
  lines: string[];
}

export interface Row {
  side: Side;
  line: number;
}

export type Range = [first: number, last: number];

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)/;
/**
 * A hunk with more differing lines than this is not compared again, so that the page stays fast.
 */
const MAX_EDITS = 2000;

const count = (hunk: Hunk, marker: "+" | "-") =>
  hunk.lines.reduce((sum, line) => sum + Number(line[0] === marker || line[0] === " "), 0);

export function parseHunks(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const header = line.startsWith("@@") ? HEADER.exec(line) : null;
    if (header) {
      const [, oldStart, oldCount, newStart, newCount, heading = ""] = header;
      hunks.push({
        oldStart: Number(oldStart) + Number(oldCount === "0"),
        newStart: Number(newStart) + Number(newCount === "0"),
        heading,
        lines: [],
      });
    } else hunks.at(-1)?.lines.push(line || " ");
  }
  return hunks;
}

export function printHunks(hunks: Hunk[]): string {
  const span = (start: number, lines: number) => `${lines ? start : start - 1},${lines}`;
  return hunks
    .map((hunk) => {
      const old = span(hunk.oldStart, count(hunk, "-"));
      const now = span(hunk.newStart, count(hunk, "+"));
      return `@@ -${old} +${now} @@${hunk.heading}\n${hunk.lines.join("\n")}\n`;
    })
    .join("");
}

/**
 * Turns lines that differ only in white space into context, and drops hunks with no change left.
 */
export function hideWhiteSpace(hunks: Hunk[]): Hunk[] {
  return hunks
    .map((hunk) => ({ ...hunk, lines: matchAgain(hunk.lines) }))
    .filter((hunk) => hunk.lines.some((line) => line[0] !== " "));
}

function matchAgain(lines: string[]): string[] {
  const old = lines.filter((line) => line[0] === " " || line[0] === "-");
  const now = lines.filter((line) => line[0] === " " || line[0] === "+");
  const bare = (line: string) => line.slice(1).replace(/\s+/g, "");
  const parts = diffArrays(old.map(bare), now.map(bare), { maxEditLength: MAX_EDITS });
  if (!parts) return lines;
  const [olds, nows] = [old.values(), now.values()];
  const take = (from: Iterator<string, undefined>) => from.next().value?.slice(1) ?? "";
  return parts.flatMap((part) =>
    part.value.map(() => {
      if (part.added) return `+${take(nows)}`;
      const before = take(olds);
      return part.removed ? `-${before}` : ` ${take(nows)}`;
    }),
  );
}

/** Whether a line is drawn by these hunks. */
export function covers(hunks: Hunk[], { side, line }: Row): boolean {
  const hunk = hunks.findLast((hunk) => (side === "new" ? hunk.newStart : hunk.oldStart) <= line);
  if (!hunk) return false;
  return side === "new"
    ? line < hunk.newStart + count(hunk, "+")
    : line < hunk.oldStart + count(hunk, "-");
}

/** The new line number of an unchanged old line that lies between hunks. */
export function renumbered(hunks: Hunk[], oldLine: number): number {
  const hunk = hunks.findLast((hunk) => hunk.oldStart <= oldLine);
  if (!hunk) return oldLine;
  return oldLine + hunk.newStart + count(hunk, "+") - hunk.oldStart - count(hunk, "-");
}

/**
 * Adds the unchanged lines of `ranges` to the hunks, so that a note outside the diff can be drawn.
 */
export function widen(hunks: Hunk[], text: string, ranges: Range[]): Hunk[] {
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  const wanted = new Uint8Array(lines.length + 1);
  for (const [first, last] of ranges) wanted.fill(1, Math.max(first, 1), last + 1);

  const wider: Hunk[] = [];
  let [old, now, end] = [1, 1, 0];
  const add = (heading: string, added: string[]) => {
    const last = wider.at(-1);
    if (last && end === now) for (const line of added) last.lines.push(line);
    else wider.push({ oldStart: old, newStart: now, heading, lines: [...added] });
  };
  const addContextUpTo = (stop: number) => {
    for (; now < stop; old++, now++) {
      if (!wanted[now]) continue;
      add("", [` ${lines[now - 1]}`]);
      end = now + 1;
    }
  };
  for (const hunk of hunks) {
    addContextUpTo(hunk.newStart);
    add(hunk.heading, hunk.lines);
    old += count(hunk, "-");
    now += count(hunk, "+");
    end = now;
  }
  addContextUpTo(lines.length + 1);
  return wider;
}

/** The lines in reading order. */
export function rows(hunks: Hunk[]): (Row & { text: string })[] {
  return hunks.flatMap((hunk) => {
    let [old, now] = [hunk.oldStart, hunk.newStart];
    return hunk.lines.flatMap((text): (Row & { text: string })[] => {
      if (text[0] === "\\") return [];
      if (text[0] === "-") return [{ side: "old", line: old++, text }];
      if (text[0] === " ") old++;
      return [{ side: "new", line: now++, text }];
    });
  });
}

/** The new lines and the deleted text from one row to another, which may be on the other side. */
export function block(hunks: Hunk[], from: Row, to: Row) {
  const all = rows(hunks);
  const [one = -1, other = -1] = [from, to].map(({ side, line }) => {
    const at = (side: Side, line: number) =>
      all.findIndex((row) => row.side === side && row.line === line);
    // An unchanged line is listed on the new side only.
    return at(side, line) < 0 ? at("new", newNumberOf(hunks, line)) : at(side, line);
  });
  if (one < 0 || other < 0) return undefined;
  const picked = all.slice(Math.min(one, other), Math.max(one, other) + 1);
  const lines = picked.filter(({ side }) => side === "new").map(({ line }) => line);
  const removed = picked.filter(({ side }) => side === "old").map(({ text }) => text.slice(1));
  const [first, last] = [lines[0], lines.at(-1)];
  return first && last ? { first, last, removed: removed.join("\n") } : undefined;
}

/** The new line number of an unchanged old line inside a hunk, or 0 if there is none. */
function newNumberOf(hunks: Hunk[], oldLine: number) {
  const hunk = hunks.findLast((hunk) => hunk.oldStart <= oldLine);
  let [old, now] = [hunk?.oldStart ?? 0, hunk?.newStart ?? 0];
  for (const [marker] of hunk?.lines ?? []) {
    if (marker === " " && old === oldLine) return now;
    if (marker === " " || marker === "-") old++;
    if (marker === " " || marker === "+") now++;
  }
  return 0;
}
