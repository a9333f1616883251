// The one text box that is open. Its card may be redrawn, moved or scrolled out of the document at
// any time. So its text and caret are stored outside the card, and typing reaches it in any case.

import type { Place } from "../api/types";
import { scrollToPlace } from "../diff/viewer";
import { uncoverDiff } from "./panels";
import { get, set } from "./store";

/** The room in pixels that is kept for an editor under its line. */
const ROOM = 180;

export interface TextBox {
  /** The id of its card, which is `state.editing` while the box is open. */
  note: string;
  /** Its accessible name, which also tells the boxes of one card apart. */
  label: string;
  read(): string;
  write(text: string): void;
  /** Where its card is now; undefined once the card is gone. */
  place(): Place | undefined;
  onClose?(): void;
}

let open: TextBox | null = null;
/** The selection in the open box; null is the end of its text. */
let caret: [start: number, end: number] | null = null;
let element: HTMLTextAreaElement | null = null;

export const openBox = () => open;

export const isOpen = (box: TextBox) => open?.note === box.note && open.label === box.label;

/** Makes this the box that receives typing. */
export function enter(box: TextBox) {
  if (open?.note !== box.note) finishEditing();
  if (!isOpen(box)) [caret, element] = [null, null];
  open = box;
  set({ editing: box.note, editingLabel: box.label });
}

/** Opens the box, scrolls it into view and focuses it. */
export function openEditor(box: TextBox) {
  enter(box);
  reveal();
}

export function finishEditing() {
  const closed = open;
  if (!closed) return;
  [open, caret, element] = [null, null, null];
  set({ editing: null, editingLabel: null });
  closed.onClose?.();
}

function reveal() {
  const place = open?.place();
  if (!place) return;
  uncoverDiff();
  const { path } = place;
  if (path !== null && get().folded.get(path) !== false) {
    set(({ folded }) => ({ folded: new Map(folded).set(path, false) }));
  }
  scrollToPlace(place, "nearest", ROOM);
  focusEditor();
}

/** Registers the element that shows the open box, or unregisters it if `isDrawn` is false. */
export function drawnBy(textarea: HTMLTextAreaElement, isDrawn: boolean) {
  if (isDrawn) element = textarea;
  else if (element === textarea) element = null;
}

export function keepCaret({ selectionStart, selectionEnd }: HTMLTextAreaElement) {
  caret = [selectionStart, selectionEnd];
}

/** Gives the open box the focus, with its caret where it was. False if it is not drawn. */
export function focusEditor() {
  if (!element) return false;
  if (document.activeElement === element) return true;
  const [start, end] = caret ?? [element.value.length, element.value.length];
  element.focus({ preventScroll: true });
  if (document.activeElement !== element) return false;
  element.setSelectionRange(start, end);
  return true;
}

/** Types into the open box while it is not drawn, and scrolls it back into view. */
export function typeUnseen(typed: string | { erase: "before" | "after" }) {
  if (!open) return;
  const text = open.read();
  const [start, end] = caret ?? [text.length, text.length];
  let [before, after] = [text.slice(0, start), text.slice(end)];
  if (typeof typed === "string") before += typed;
  else if (start === end && typed.erase === "before") before = before.replace(/.$/su, "");
  else if (start === end) after = after.replace(/^./su, "");
  caret = [before.length, before.length];
  open.write(before + after);
  reveal();
}
