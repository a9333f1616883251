// Tests of how a patch is split into lines for a card.

import { expect, test } from "vitest";
import { patchLines } from "./patch";

test("code that looks like a patch's heading stays code", () => {
  const patch = [
    "diff --git a/my query.sql b/my query.sql",
    "--- a/my query.sql\t",
    "+++ b/my query.sql\t",
    "@@ -1,2 +1,2 @@",
    "--- a/comment",
    "+++ b/counter",
    " end",
    "@@ -9 +9 @@",
    "-last",
    "\\ No newline at end of file",
    "+final",
    "diff --git a/new.py b/new.py",
    "new file mode 100644",
    "--- /dev/null",
    "+++ b/new.py",
    "@@ -0,0 +1 @@",
    "+pass",
    "",
  ].join("\n");
  expect(patchLines(patch).map(({ kind, text }) => `${kind}: ${text}`)).toEqual([
    "file: my query.sql",
    "removed: -- a/comment",
    "added: ++ b/counter",
    "plain: end",
    "gap: ⋯",
    "removed: last",
    "added: final",
    "file: new.py (new)",
    "added: pass",
  ]);
});
