// Tests of the word-by-word comparison of a suggestion.

import { expect, test } from "vitest";
import { compareWords, type Piece } from "./words";

const marked = (lines: Piece[][]) =>
  lines.map((line) => line.map(({ text, changed }) => (changed ? `«${text}»` : text)).join(""));

test("the words that differ are marked, but not those of a line that is all new", () => {
  const { before, after } = compareWords("a = b / 100\r\nend", "guard\na = b / count\nend");
  expect(marked(before)).toEqual(["a = b / «100»", "end"]);
  expect(marked(after)).toEqual(["guard", "a = b / «count»", "end"]);
});

test("no character is lost, however much differs", () => {
  let seed = 7;
  const text = (length: number) =>
    Array.from({ length }, () => {
      seed = (seed * 48271) % 2147483647;
      return ["a", "bc", " ", "\n", "\t", "(", "é", "😀"][seed % 8];
    }).join("");
  for (let length = 0; length < 200; length++) {
    const texts = [text(length), text(length)] as const;
    const sides = Object.values(compareWords(...texts));
    expect(sides.map((lines) => marked(lines).join("\n").replace(/[«»]/g, ""))).toEqual(texts);
  }
});
