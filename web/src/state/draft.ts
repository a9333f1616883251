// Saves each edit to the draft at once, and shows it before the server has confirmed it.

import { api, problemOf } from "../api/client";
import type { Draft, DraftPatch, SavedDraft } from "../api/types";
import { get, set } from "./store";

const RETRY_MS = 2000;
const PARTS = ["comments", "questions", "decisions", "viewed", "ticks"] as const;

const nothing = (): DraftPatch => ({
  comments: {},
  questions: {},
  decisions: {},
  viewed: {},
  ticks: {},
});
const isEmpty = (patch: DraftPatch) => PARTS.every((part) => !Object.keys(patch[part]).length);

let saved: SavedDraft | null = null;
let sent = nothing();
let waiting = nothing();
let sending: Promise<void> | null = null;

function join(earlier: DraftPatch, later: Partial<DraftPatch>): DraftPatch {
  return {
    comments: { ...earlier.comments, ...later.comments },
    questions: { ...earlier.questions, ...later.questions },
    decisions: { ...earlier.decisions, ...later.decisions },
    viewed: { ...earlier.viewed, ...later.viewed },
    ticks: { ...earlier.ticks, ...later.ticks },
  };
}

/**
 * Applies `patch` to `stored`. Returns `shown` itself if the result is equal to it, so that typing
 * redraws only the comments.
 */
function patched<T>(
  shown: Record<string, T>,
  stored: Record<string, T>,
  patch: Record<string, T | null>,
) {
  const entries = Object.entries({ ...stored, ...patch });
  const next = Object.fromEntries(entries.filter((entry): entry is [string, T] => !!entry[1]));
  return JSON.stringify(next) === JSON.stringify(shown) ? shown : next;
}

function show() {
  const shown = get().draft;
  const stored = saved ?? shown;
  const unsaved = join(sent, waiting);
  const draft: Draft = {
    comments: patched(shown.comments, stored.comments, unsaved.comments),
    questions: patched(shown.questions, stored.questions, unsaved.questions),
    decisions: patched(shown.decisions, stored.decisions, unsaved.decisions),
    viewed: patched(shown.viewed, stored.viewed, unsaved.viewed),
    ticks: patched(shown.ticks, stored.ticks, unsaved.ticks),
  };
  set({ draft, saving: !isEmpty(unsaved), draftNotices: saved?.notices ?? [] });
}

export function receiveDraft(draft: SavedDraft) {
  if (!saved || draft.revision >= saved.revision) saved = draft;
  show();
}

/** Fetches the draft, unless this tab's own save already returned this revision. */
export async function catchUp(revision: number) {
  await sending;
  if (revision > (saved?.revision ?? -1)) receiveDraft(await api.draft());
}

export function edit(patch: Partial<DraftPatch>) {
  waiting = join(waiting, patch);
  show();
  void send();
}

function send() {
  if (!sending && !isEmpty(waiting)) {
    sending = sendAll().finally(() => {
      sending = null;
    });
  }
  return sending;
}

async function sendAll() {
  while (!isEmpty(waiting)) {
    [sent, waiting] = [waiting, nothing()];
    try {
      const draft = await api.saveDraft(sent);
      sent = nothing();
      set({ saveProblem: null });
      receiveDraft(draft);
    } catch (error) {
      [sent, waiting] = [nothing(), join(sent, waiting)];
      set({ saveProblem: problemOf(error) });
      setTimeout(send, RETRY_MS);
      return;
    }
  }
}

/** Waits until the server has every edit. */
export async function flush() {
  await send();
  const problem = get().saveProblem;
  if (problem) throw new Error(`your comments are not saved: ${problem.message}`);
}

export function saveOnLeaving() {
  addEventListener("pagehide", () => {
    const unsaved = join(sent, waiting);
    if (!isEmpty(unsaved)) api.saveDraft(unsaved, true).catch(() => {});
  });
  addEventListener("beforeunload", (event) => {
    if (get().saveProblem) event.preventDefault();
  });
}
