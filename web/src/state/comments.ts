// Writing, changing and deleting the user's own comments.

import type { Comment, Place } from "../api/types";
import { edit } from "./draft";
import { finishEditing, openEditor, type TextBox } from "./editing";
import { isBlank } from "./notes";
import { get, set } from "./store";
import { sayUndoable, undoable, withTypedSince } from "./undo";

const randomWord = () => crypto.randomUUID().slice(0, 8);
export const THIS_TAB = randomWord();

/** A new id for a comment or question. Ids sort by creation time. */
export const newNoteId = () => `${Date.now().toString(36)}-${randomWord()}`;

export function commentBox(id: string, field: "body" | "suggestion"): TextBox {
  const comment = () => get().draft.comments[id];
  return {
    note: id,
    label: field === "body" ? "Comment" : "Suggested code",
    read: () => comment()?.[field] ?? "",
    write: (text) => changeComment(id, { [field]: text }),
    place: () => comment()?.place,
    onClose: () => {
      const closed = comment();
      if (closed && isBlank(closed)) edit({ comments: { [id]: null } });
    },
  };
}

export function startComment(place: Partial<Place>, removed?: string) {
  const id = newNoteId();
  const whole: Place = { path: null, side: "new", line: null, end_line: null, outdated: false };
  const comment = { place: { ...whole, ...place }, body: "", suggestion: null, removed };
  edit({ comments: { [id]: { ...comment, version: 1, tab: THIS_TAB } } });
  openEditor(commentBox(id, "body"));
}

export function commentOnFile(path: string | null) {
  set({ selection: null, activeFinding: null, currentFile: path ?? get().currentFile });
  startComment({ path });
}

export function commentOnSelection() {
  const { selection, currentFile } = get();
  if (!selection) return commentOnFile(currentFile);
  const { path, side, start, end, block } = selection;
  set({ selection: { ...selection, picked: false } });
  const lines = { line: Math.min(start, end), end_line: Math.max(start, end) };
  startComment({ path, side, ...lines }, block?.removed);
}

function changeComment(id: string, change: Partial<Comment>) {
  const comment = get().draft.comments[id];
  if (!comment) return;
  const version = comment.version + 1;
  edit({ comments: { [id]: { ...comment, ...change, version, tab: THIS_TAB } } });
}

/** Opens the comment's suggestion. A new suggestion starts as a copy of the commented code. */
export function suggestCode(id: string) {
  const comment = get().draft.comments[id];
  if (comment?.suggestion === null) changeComment(id, { suggestion: comment.code ?? "" });
  openEditor(commentBox(id, "suggestion"));
}

export function removeSuggestion(id: string) {
  const comment = get().draft.comments[id];
  if (!comment) return;
  changeComment(id, { suggestion: null });
  openEditor(commentBox(id, "body"));
  undoable("Remove the suggestion", () => {
    // If the comment had no text either, it was deleted when its editor closed.
    const now = get().draft.comments[id];
    if (now) changeComment(id, { suggestion: withTypedSince(comment.suggestion, now.suggestion) });
    else edit({ comments: { [id]: comment } });
  });
  sayUndoable("Suggestion removed");
}

export function deleteComment(id: string) {
  const comment = get().draft.comments[id];
  if (!comment) return;
  edit({ comments: { [id]: null } });
  if (get().editing === id) finishEditing();
  if (isBlank(comment)) return;
  undoable("Delete the comment", () => {
    edit({ comments: { [id]: { ...comment, version: comment.version + 1, tab: THIS_TAB } } });
  });
  sayUndoable("Comment deleted");
}
