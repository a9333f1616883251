// Tests of text boxes and undo.

import { beforeEach, expect, test, vi } from "vitest";
import type { Finding } from "../api/types";

const finding = (...keys: Finding["keys"]) =>
  ({
    keys,
    message: "It divides.",
    suggestion: null,
    replacement: "pass",
    place: { path: "a.py", side: "new", line: 1, end_line: 1, outdated: false },
    sources: [],
  }) as unknown as Finding;

async function load(...findings: Finding[]) {
  const page = {
    ...(await import("./comments")),
    ...(await import("./editing")),
    ...(await import("./findings")),
    ...(await import("./notes")),
    ...(await import("./store")),
    ...(await import("./undo")),
    ...(await import("../notes/typing")),
  };
  const show = (...findings: Finding[]) =>
    page.set({ results: { ...page.get().results, findings } });
  const press = (...keys: string[]) => {
    for (const key of keys) page.keyToEditor({ key, preventDefault() {} } as KeyboardEvent, false);
  };
  const bodies = () => Object.values(page.get().draft.comments).map(({ body }) => body);
  show(...findings);
  return { ...page, show, press, bodies };
}

beforeEach(() => {
  vi.resetModules();
  // The server never answers, so every edit stays in the page's state.
  vi.stubGlobal("fetch", () => new Promise(() => {}));
  vi.stubGlobal("requestAnimationFrame", () => 0);
});

test("keys reach a box that is not drawn, at its caret", async () => {
  const { startComment, keepCaret, press, bodies } = await load();
  startComment({});
  press("a", "😀", "Backspace", "Enter", "Shift", "d");
  expect(bodies()).toEqual(["a\nd"]);
  keepCaret({ selectionStart: 0, selectionEnd: 1 } as HTMLTextAreaElement);
  press("b", "c", "Delete");
  expect(bodies()).toEqual(["bcd"]);
});

test("a finding's box follows it to a new key, and what is typed after it is gone is kept", async () => {
  const { editFinding, wordingOf, get, show, press, bodies } = await load(finding("old"));
  editFinding(finding("old"));
  press("1");
  show(finding("new", "old"));
  press("2");
  expect(wordingOf(finding("new"), get().draft.decisions).message).toBe("It divides.12");
  show();
  press("d", "3");
  expect(bodies()).toEqual(["d3"]);
});

test("a typed replacement belongs to the leading wording only", async () => {
  const both = finding("new", "old");
  const { findingBox, wordingOf, get } = await load(both);
  findingBox("old", "replacement").write("raise");
  const replacement = (it: Finding) => wordingOf(it, get().draft.decisions).replacement;
  expect([both, finding("old")].map(replacement)).toEqual(["raise", "pass"]);
});

test("undo takes back one step at a time, and leaves what was typed since", async () => {
  const one = finding("one");
  const page = await load(one);
  const state = () => [
    page.standingOf(one, page.get().draft.decisions),
    ...Object.values(page.wordingOf(one, page.get().draft.decisions)),
  ];
  page.toggleStanding(one, "dismissed");
  page.findingBox("one", "message").write("Mine.");
  page.removeFix(one);
  page.restoreWording(one);
  expect(state()).toEqual(["kept", "It divides.", null, "pass"]);
  for (const expected of [
    ["kept", "Mine.", null, null],
    ["kept", "Mine.", null, "pass"],
    ["open", "Mine.", null, "pass"],
  ]) {
    await page.undo();
    expect(state()).toEqual(expected);
  }
  await page.undo();
  expect(page.get().toast?.message).toBe("There is nothing to undo");
});

test("undo keeps what was typed in place of the text that it brings back", async () => {
  const one = finding("one");
  const page = await load(one);
  page.findingBox("one", "message").write("First.");
  page.restoreWording(one);
  page.findingBox("one", "message").write("Second.");
  await page.undo();
  expect(page.findingBox("one", "message").read()).toBe("First.\nSecond.");

  page.startComment({});
  page.press("a");
  const id = page.get().editing ?? "";
  const suggestion = page.commentBox(id, "suggestion");
  suggestion.write("one()");
  page.removeSuggestion(id);
  suggestion.write("two()");
  await page.undo();
  expect(suggestion.read()).toBe("one()\ntwo()");
});
