// The keyboard shortcuts. One table defines their actions and the list that `?` shows.

import type { Finding } from "../api/types";
import { dismissWithReason } from "../assist/Dismissal";
import { proposeIfPossible, toggleAnyFix } from "../assist/proposals";
import { askAtCursor } from "../assist/questions";
import { moveCursor, settleCursor } from "../diff/cursor";
import { entries } from "../diff/items";
import { searchDiff } from "../diff/search";
import { toggleWhiteSpace } from "../diff/Toolbar";
import { focusDiff, scrollToFile, userScrolls } from "../diff/viewer";
import { isTextInput, keyToEditor } from "../notes/typing";
import { goToFinding, goToStop, stepFile, stepFinding } from "../state/actions";
import { refresh } from "../state/change";
import { commentOnFile, commentOnSelection } from "../state/comments";
import { prefer } from "../state/connect";
import { finishEditing } from "../state/editing";
import { fold, toggleViewed, toggleWholeFile } from "../state/files";
import { copyFindings, editFinding, toggleStanding } from "../state/findings";
import { findingNamed } from "../state/notes";
import { togglePanel, uncoverDiff } from "../state/panels";
import { get, say, set } from "../state/store";
import { undo } from "../state/undo";
import { currentLayout } from "./layout";
import { focusTab } from "./SidePanel";

type Binding = [does: string, keys: Record<string, (event: KeyboardEvent) => unknown>];

const onFile = (act: (path: string) => void) => () => {
  const { currentFile } = get();
  if (currentFile === null) return;
  focusDiff();
  act(currentFile);
};

const onFinding = (act: (finding: Finding) => unknown) => () => {
  const finding = findingNamed(get(), get().activeFinding);
  return finding ? act(finding) : say("Go to a finding first, with `n`");
};

function toggleFold(path: string) {
  fold(path, !entries(get()).get(path)?.item.collapsed);
  scrollToFile(path, "if-above");
}

function filterFiles() {
  if (!get().panels.files) togglePanel("files");
  requestAnimationFrame(() => document.getElementById("file-filter")?.focus());
}

function reword(finding: Finding) {
  goToFinding(finding);
  editFinding(finding);
}

const switchLayout = () => prefer("layout", currentLayout() === "split" ? "unified" : "split");

export const KEYS: Record<string, Binding[]> = {
  Move: [
    ["Next and previous file", { j: () => stepFile(1), k: () => stepFile(-1) }],
    ["Next and previous finding", { n: () => stepFinding(1), p: () => stepFinding(-1) }],
    [
      "Next and previous line; with Shift, a range",
      {
        ArrowDown: (event) => moveCursor(1, event.shiftKey),
        ArrowUp: (event) => moveCursor(-1, event.shiftKey),
      },
    ],
    [
      "Next and previous stop of the tour",
      { "]": () => goToStop(get().stop + 1), "[": () => goToStop(get().stop - 1) },
    ],
    ["Search the diff", { "/": searchDiff }],
    ["Filter the files", { t: filterFiles }],
    [
      "Agents, findings, tour",
      { 1: () => focusTab("agents"), 2: () => focusTab("findings"), 3: () => focusTab("tour") },
    ],
  ],
  View: [
    ["Mark the file as viewed", { v: onFile(toggleViewed) }],
    ["Fold the file", { x: onFile(toggleFold) }],
    ["Show the whole file", { o: onFile(toggleWholeFile) }],
    ["Split or unified", { s: switchLayout }],
    ["Hide white space", { w: toggleWhiteSpace }],
    ["Choose the diff", { b: () => set({ dialog: "change" }) }],
    ["Refresh the diff", { r: refresh }],
  ],
  "The current finding": [
    ["Keep", { a: onFinding((finding) => toggleStanding(finding, "kept")) }],
    ["Dismiss", { d: onFinding((finding) => toggleStanding(finding, "dismissed")) }],
    ["Dismiss with a reason", { D: onFinding(dismissWithReason) }],
    ["Edit", { e: onFinding(reword) }],
    ["Apply or undo its fix", { F: onFinding(toggleAnyFix) }],
    ["Have the agent fix it", { f: onFinding(proposeIfPossible) }],
    ["Copy as Markdown", { y: onFinding((finding) => copyFindings([finding])) }],
  ],
  Write: [
    ["Comment on the lines, or the file", { c: commentOnSelection, C: onFile(commentOnFile) }],
    ["Comment on the whole change", { g: () => commentOnFile(null) }],
    ["Ask about the finding, the lines or the file", { q: askAtCursor }],
    ["Undo, step by step", { u: undo }],
    ["Send feedback or approve", { S: () => set({ dialog: "send" }) }],
    ["This list", { "?": () => set({ dialog: "keys" }) }],
  ],
};

const ACTIONS = new Map(
  Object.values(KEYS).flatMap((bindings) => bindings.flatMap(([, keys]) => Object.entries(keys))),
);

/** The keys that repeat while held. Any other key acts once for each press. */
const REPEATING = new Set(KEYS.Move?.flatMap(([, keys]) => Object.keys(keys)));

export function onKey(event: KeyboardEvent) {
  const [target] = event.composedPath();
  if (event.defaultPrevented || get().dialog || !(target instanceof Element)) return;
  // An input method uses Esc and other keys for itself.
  if (event.isComposing) return;
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  // Most lines are not in the document, so the browser's own search would miss them.
  if (isCommand && event.key === "f") {
    event.preventDefault();
    return searchDiff();
  }
  if (event.key === "Escape") {
    finishEditing();
    uncoverDiff();
    set({ selection: null, toast: null });
    return focusDiff();
  }
  if (isTextInput(target)) return;
  if (["PageDown", "PageUp"].includes(event.key) && !target.closest(".side, .files")) {
    userScrolls();
    return focusDiff();
  }
  if (get().editing) {
    return isCommand || keyToEditor(event, target.matches("button, summary, input, a, .tree"));
  }
  if (isCommand && event.key === "z" && !event.repeat) return undo();
  // Alt and AltGr type `[` and `]` on many keyboards, so ignore Alt only with letters and named
  // keys.
  if (isCommand || (event.altKey && /^\w/.test(event.key))) return;
  if (event.key.startsWith("Arrow") && target.closest(".side, .files, .top")) return;
  const action = ACTIONS.get(event.key);
  if (!action) return;
  event.preventDefault();
  if (event.repeat && !REPEATING.has(event.key)) return;
  settleCursor();
  action(event);
}
