// Starting a thread of questions, sending one, and deleting a thread.

import type { Comment, Finding, Place } from "../api/types";
import { deleteComment, newNoteId, THIS_TAB } from "../state/comments";
import { edit, flush } from "../state/draft";
import { finishEditing, openEditor, type TextBox } from "../state/editing";
import { findingNamed, keyOf } from "../state/notes";
import { once } from "../state/once";
import { complain, get, type State, set } from "../state/store";
import { sayUndoable, undoable } from "../state/undo";
import { assistApi } from "./api";

/**
 * The prefix of the id of a thread about a finding. One of the finding's keys and a dot follow it.
 */
const ABOUT_FINDING = "finding-";

export const isAboutFinding = (id: string) => id.startsWith(ABOUT_FINDING);

/** Whether nothing has been typed or asked in the thread. */
export const isUnused = (state: State, id: string) =>
  !state.draft.questions[id]?.body.trim() && !state.results.answers[id]?.length;

function write(id: string, question: Comment, body = question.body) {
  const version = question.version + 1;
  edit({ questions: { [id]: { ...question, body, version, tab: THIS_TAB } } });
}

export function questionBox(id: string): TextBox {
  const question = () => get().draft.questions[id];
  return {
    note: id,
    label: "Question",
    read: () => question()?.body ?? "",
    write: (text) => {
      const now = question();
      if (now) write(id, now, text);
    },
    place: () => question()?.place,
    onClose: () => {
      if (question() && isUnused(get(), id)) edit({ questions: { [id]: null } });
    },
  };
}

function begin(id: string, place: Place, body = "") {
  write(id, { place, body, suggestion: null, version: 0, tab: THIS_TAB });
  openEditor(questionBox(id));
}

/** Starts a question about the current finding, the selected lines, or else the current file. */
export function askAtCursor() {
  const { selection, currentFile, activeFinding } = get();
  const finding = findingNamed(get(), activeFinding);
  if (finding && !selection?.picked) return askAboutFinding(finding);
  const file = {
    path: currentFile,
    side: "new",
    line: null,
    end_line: null,
    outdated: false,
  } as const;
  if (!selection) return begin(newNoteId(), file);
  const { path, side, start, end } = selection;
  set({ selection: { ...selection, picked: false } });
  begin(newNoteId(), {
    ...file,
    path,
    side,
    line: Math.min(start, end),
    end_line: Math.max(start, end),
  });
}

/** Opens the finding's thread of questions, and starts one if it has none. */
export function askAboutFinding(finding: Finding) {
  const isIts = (id: string) =>
    finding.keys.some((key) => id.startsWith(`${ABOUT_FINDING}${key}.`));
  const id = Object.keys(get().draft.questions).find(isIts);
  if (id) openEditor(questionBox(id));
  else begin(`${ABOUT_FINDING}${keyOf(finding)}.${newNoteId()}`, finding.place);
}

/** Turns a comment into a question, and sends it to the model. */
export function askInstead(commentId: string) {
  const comment = get().draft.comments[commentId];
  if (!comment) return;
  const id = newNoteId();
  begin(id, comment.place, comment.body);
  if (comment.body.trim()) {
    deleteComment(commentId);
    sayUndoable("The comment is now a question");
  }
  void sendQuestion(id);
}

export const ask = (id: string, question: string) =>
  once(`ask:${id}`, () => assistApi.ask(id, question)).catch(complain);

/**
 * Sends the typed question. Its text is removed from the box only once the server has it. The box
 * stays open for a follow-up.
 */
export function sendQuestion(id: string) {
  const box = questionBox(id);
  const text = box.read();
  if (!text.trim()) return;
  return once(`ask:${id}`, async () => {
    await flush();
    await assistApi.ask(id, text);
    // Show the question now. The results arrive later, and an empty thread would not be drawn.
    set(({ results }) => {
      const asked = results.answers[id]?.length
        ? results.answers[id]
        : [{ question: text, answer: null }];
      return { results: { ...results, answers: { ...results.answers, [id]: asked } } };
    });
    // Remove only the sent text, and keep anything that was typed before or after it meanwhile.
    box.write(box.read().replace(text, ""));
  }).catch(complain);
}

export function deleteQuestion(id: string) {
  const question = get().draft.questions[id];
  if (!question) return;
  const wasUnused = isUnused(get(), id);
  edit({ questions: { [id]: null } });
  if (get().editing === id) finishEditing();
  if (wasUnused) return;
  undoable("Delete the thread", () => write(id, question));
  sayUndoable("Thread deleted");
}
