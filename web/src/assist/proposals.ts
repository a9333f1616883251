// Having the agent fix a finding, and applying or discarding what it wrote.

import type { Finding } from "../api/types";
import { flush } from "../state/draft";
import { toggleFix } from "../state/findings";
import { keyOf } from "../state/notes";
import { once } from "../state/once";
import { complain, get, type State, say } from "../state/store";
import { sayUndoable, undoable } from "../state/undo";
import { assistApi } from "./api";

/** The name of the task that writes the finding's fix, if that task is running or has failed. */
export const fixTaskOf = (state: State, finding: Finding) =>
  finding.keys.map((key) => `fix:${key}`).find((name) => name in state.results.tasks);

/** Whether the agent can be asked for a fix. An existing proposal must be discarded first. */
export const canPropose = (state: State, finding: Finding) =>
  state.results.has_checkout &&
  finding.fix !== "applied" &&
  !finding.place.outdated &&
  (finding.proposal?.state ?? "discarded") === "discarded" &&
  !fixTaskOf(state, finding);

export function proposeFix(finding: Finding) {
  return once(`fix:${keyOf(finding)}`, async () => {
    // Save the draft first, so that the agent gets the finding as the user has worded it.
    await flush();
    await assistApi.propose(keyOf(finding));
  }).catch(complain);
}

/** Handles the `f` key: asks the agent for a fix, or says that it cannot write one now. */
export function proposeIfPossible(finding: Finding) {
  if (canPropose(get(), finding)) return proposeFix(finding);
  say("The agent cannot write a fix for this finding now");
}

export function applyProposal(finding: Finding, wanted: boolean) {
  const key = keyOf(finding);
  return once(`fix:${key}`, async () => {
    await assistApi.apply(key, wanted);
    undoable(wanted ? "Apply the patch" : "Take the patch out", () =>
      assistApi.apply(key, !wanted),
    );
    say(wanted ? "Applied to the working tree" : "The fix is undone");
  }).catch(complain);
}

export function discardProposal(finding: Finding) {
  const key = keyOf(finding);
  return once(`fix:${key}`, async () => {
    await assistApi.discard(key, true);
    undoable("Discard the patch", () => assistApi.discard(key, false));
    sayUndoable("Patch discarded");
  }).catch(complain);
}

/** Applies or undoes a fix: the agent's if there is one, and otherwise the finding's own. */
export function toggleAnyFix(finding: Finding) {
  const state = finding.proposal?.state;
  if (state === "applied") return applyProposal(finding, false);
  if (state === "ready" && finding.fix !== "applied") return applyProposal(finding, true);
  return finding.fix && toggleFix(finding);
}
