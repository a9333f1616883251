// Tests of the file tree's rows.

import { expect, test } from "vitest";
import type { ChangedFile } from "../api/types";
import { treeRows } from "./tree";

const FILES = ["src/a/b/one.rs", "src/a/b/two.rs", "src/lib.rs", "README.md"].map(
  (path) => ({ path }) as ChangedFile,
);

const drawn = (filter: string, closed: string[]) =>
  treeRows(FILES, filter, new Set(closed)).map(({ depth, name }) => " ".repeat(depth) + name);

test("a chain of folders shares one row", () => {
  expect(drawn("", [])).toEqual(["src", " a/b", "  one.rs", "  two.rs", " lib.rs", "README.md"]);
});

test("a closed folder hides its files, unless the filter finds them", () => {
  expect(drawn("", ["src/"])).toEqual(["src", "README.md"]);
  expect(drawn("TWO src", ["src/"])).toEqual(["src/a/b", " two.rs"]);
});
