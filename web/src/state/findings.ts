// Keeping, dismissing and rewording findings, and applying their fixes.

import { api } from "../api/client";
import type { Decision, Finding } from "../api/types";
import { copy } from "../ui/clipboard";
import { edit, flush } from "./draft";
import { openEditor, type TextBox } from "./editing";
import { findingNamed, isHeldBack, keyOf, standingOf, type Wording, wordingOf } from "./notes";
import { once } from "./once";
import { complain, get, say } from "./store";
import { sayUndoable, undoable, withTypedSince } from "./undo";

const LABELS = { message: "Finding", suggestion: "Advice", replacement: "Replacement" };

/** Saves these fields under each of the finding's keys, and returns a function that undoes that. */
export function decide(finding: Finding, change: Partial<Decision>) {
  const write = (fieldsOf: (key: string) => Partial<Decision>) => {
    const { decisions } = get().draft;
    const entry = (key: string) => ({
      state: null,
      message: null,
      ...decisions[key],
      ...fieldsOf(key),
    });
    edit({ decisions: Object.fromEntries(finding.keys.map((key) => [key, entry(key)])) });
  };
  const before = get().draft.decisions;
  // Save a replacement only under the first key, because other runs' findings may cover other
  // lines.
  write((key) =>
    key === keyOf(finding) || change.replacement === undefined
      ? change
      : { ...change, replacement: before[key]?.replacement },
  );
  const fields = Object.keys(change) as (keyof Decision)[];
  return () =>
    write((key) => {
      const old: Decision = before[key] ?? { state: null, message: null };
      const now = get().draft.decisions[key];
      const restored = (field: keyof Decision) => {
        if (field !== "message" && field !== "suggestion" && field !== "replacement")
          return old[field];
        return now?.[field] === change[field]
          ? old[field]
          : withTypedSince(old[field], now?.[field]);
      };
      return Object.fromEntries(fields.map((field) => [field, restored(field)]));
    });
}

export function toggleStanding(finding: Finding, state: "kept" | "dismissed") {
  const { decisions } = get().draft;
  const standing = isHeldBack(finding, decisions) ? "open" : standingOf(finding, decisions);
  if (standing === "applied") return;
  const otherwise =
    finding.dismissed && !finding.held_back && state === "dismissed" ? "kept" : null;
  const name = standing === state ? "Reopen" : state === "kept" ? "Keep" : "Dismiss";
  undoable(
    `${name} the finding`,
    decide(finding, { state: standing === state ? otherwise : state }),
  );
}

/**
 * The text box for one field of a finding. `key` is the finding's key when its editor was opened.
 */
export function findingBox(key: string, field: keyof Wording): TextBox {
  const finding = () => findingNamed(get(), key);
  return {
    note: key,
    label: LABELS[field],
    read: () => {
      const now = finding();
      return (now && wordingOf(now, get().draft.decisions)[field]) ?? "";
    },
    write: (text) => {
      const now = finding();
      if (now) decide(now, { [field]: text, state: "kept" });
    },
    place: () => finding()?.place,
  };
}

export const editFinding = (finding: Finding) => openEditor(findingBox(keyOf(finding), "message"));

export function removeFix(finding: Finding) {
  undoable("Remove the fix", decide(finding, { without_replacement: true, state: "kept" }));
  editFinding(finding);
  sayUndoable("Fix removed");
}

export function restoreWording(finding: Finding) {
  const none = { suggestion: undefined, replacement: undefined, without_replacement: undefined };
  undoable("Restore the original", decide(finding, { message: null, ...none }));
  sayUndoable("The original is restored");
}

/** Applies the fix that `key` names, or undoes the applied fix. */
export function toggleFix(finding: Finding, key = keyOf(finding)) {
  const undoing = finding.fix === "applied";
  const [act, reverse] = undoing ? [api.undoFix, api.applyFix] : [api.applyFix, api.undoFix];
  return once(`fix:${keyOf(finding)}`, async () => {
    // The replacement may have been edited a moment ago.
    await flush();
    await act(key);
    undoable(undoing ? "Take the fix out" : "Apply the fix", () => reverse(key));
    say(undoing ? "The fix is undone" : `Applied to ${finding.place.path} in the working tree`);
  }).catch(complain);
}

export const copyFindings = (findings: Finding[]) =>
  copy(flush().then(() => api.markdown(findings.map(keyOf))));
