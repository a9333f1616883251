// Tests of parsing, printing and reshaping hunks.

import { structuredPatch } from "diff";
import { describe, expect, test } from "vitest";
import {
  covers,
  type Hunk,
  hideWhiteSpace,
  parseHunks,
  printHunks,
  renumbered,
  rows,
  widen,
} from "./hunks";

const text = (lines: string[]) => lines.map((line) => `${line}\n`).join("");

/** Generates random edits from a fixed seed, so that every run tries the same ones. */
function* edits(count: number) {
  let seed = 7;
  const below = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < count; round++) {
    const before = Array.from({ length: below(60) }, (_, index) => `line ${index}`);
    const after = before.flatMap(
      (line) => [[], [`  ${line}`], [line, "added"], ["changed"]][below(24)] ?? [line],
    );
    const patch = structuredPatch("a", "b", text(before), text(after), "", "", {
      context: below(4),
    });
    const hunks = patch.hunks.map(({ oldStart, newStart, lines }) => {
      return { oldStart, newStart, heading: "", lines };
    });
    yield { before, after, hunks, line: below(after.length + 1) + 1 };
  }
}

/** Checks that every line of the hunks matches the real files at its line numbers. */
function expectTrue(hunks: Hunk[], before: string[], after: string[]) {
  for (const hunk of parseHunks(printHunks(hunks))) {
    let [old, now] = [hunk.oldStart, hunk.newStart];
    for (const line of hunk.lines) {
      if (line[0] !== "+") expect(before[old++ - 1]?.trim()).toBe(line.slice(1).trim());
      if (line[0] !== "-") expect(after[now++ - 1]).toBe(line.slice(1));
    }
  }
}

describe("hunks", () => {
  test("are printed as git printed them", () => {
    const patch =
      "@@ -0,0 +1,1 @@\n+a\n@@ -7,1 +7,0 @@ def f():\n-b\n\\ No newline at end of file\n";
    expect(printHunks(parseHunks(patch))).toBe(patch);
    expect(rows(parseHunks(patch))).toMatchObject([
      { side: "new", line: 1 },
      { side: "old", line: 7 },
    ]);
  });

  test("lose what differs only in white space", () => {
    const hunks = parseHunks(
      "@@ -1,2 +1,3 @@\n-a\n-b\n+if x:\n+  a\n+\tb\n@@ -9 +10 @@\n-c \n+c\r\n",
    );
    expect(printHunks(hideWhiteSpace(hunks))).toBe("@@ -1,2 +1,3 @@\n+if x:\n   a\n \tb\n");
  });

  test("keep their numbers when white space is hidden", () => {
    for (const { before, after, hunks } of edits(200)) {
      expectTrue(hideWhiteSpace(hunks), before, after);
    }
  });

  test("widen to any line, and keep their numbers", () => {
    for (const { before, after, hunks, line } of edits(200)) {
      const wider = widen(hunks, text(after), [[line - 3, line + 3]]);
      expectTrue(wider, before, after);
      expect(covers(wider, { side: "new", line })).toBe(line <= after.length);
      expect(widen(hunks, text(after), [[1, 1000]]).length).toBe(Math.min(before.length, 1));
    }
  });

  test("say where an unchanged old line went", () => {
    const hunks = parseHunks("@@ -2 +2,3 @@\n-a\n+b\n+c\n+d\n");
    expect([renumbered(hunks, 1), renumbered(hunks, 9)]).toEqual([1, 11]);
  });
});
