// Tests of how hints are reworded for the page.

import { expect, test } from "vitest";
import { inPageTerms } from "./hints";

test.each([
  ["review them with `--source since-base`", "review them with the “Since base” diff"],
  ["choose a stronger model with `--model`", "choose a stronger model with the Model field"],
  ["use `--harness api`", "use `api` in the Harness field"],
  [
    "raise `--max-total-tokens`",
    "raise `--max-total-tokens` (flags go on `junior ui` when you start it)",
  ],
  ["run `git diff --stat`", "run `git diff --stat`"],
])("%s", (hint, expected) => expect(inPageTerms(hint)).toBe(expected));
