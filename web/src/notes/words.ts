// Which words of a suggestion differ from the code that it replaces.

import { diffWordsWithSpace } from "diff";

export interface Piece {
  text: string;
  changed: boolean;
}

/** With more differing words than this, the code counts as rewritten and no word is marked. */
const MAX_EDITS = 60;

function inLines(pieces: Piece[]): Piece[][] {
  const lines: Piece[][] = [[]];
  for (const { text, changed } of pieces) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1)?.push({ text: part, changed });
    }
  }
  // Mark no words in a line that is entirely new, because the whole line is already coloured.
  const isNew = (line: Piece[]) => line.every(({ text, changed }) => changed || !text.trim());
  return lines.map((line) =>
    isNew(line) ? line.map(({ text }) => ({ text, changed: false })) : line,
  );
}

/** Compares two texts, and returns each one's lines, split into changed and unchanged pieces. */
export function compareWords(before: string, after: string) {
  const [old, now] = [before.replaceAll("\r\n", "\n"), after.replaceAll("\r\n", "\n")];
  const parts = diffWordsWithSpace(old, now, { maxEditLength: MAX_EDITS });
  const side = (text: string, other: "added" | "removed") =>
    inLines(
      parts
        ?.filter((part) => !part[other])
        .map((part) => ({ text: part.value, changed: part.added || part.removed })) ?? [
        { text, changed: false },
      ],
    );
  return { before: side(old, "added"), after: side(now, "removed") };
}
