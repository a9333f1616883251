// Sends typing to the open text box, even when that box does not have the focus.

import { startComment } from "../state/comments";
import { focusEditor, openBox, typeUnseen } from "../state/editing";
import { get, say } from "../state/store";

const TEXT_INPUTS = "textarea, select, input:not([type=checkbox], [type=radio])";

const EDITING_KEYS: Record<string, Parameters<typeof typeUnseen>[0]> = {
  Enter: "\n",
  Backspace: { erase: "before" },
  Delete: { erase: "after" },
};

/** Whether the element takes text. It looks inside shadow roots, where the search input is. */
export function isTextInput(element: Element | null): boolean {
  const inner = element?.shadowRoot?.activeElement;
  return inner ? isTextInput(inner) : !!element?.matches(TEXT_INPUTS);
}

function type(typed: Parameters<typeof typeUnseen>[0]) {
  if (!openBox()?.place()) {
    startComment({});
    say("That note is no longer shown, so what you type goes into a new comment");
  }
  typeUnseen(typed);
}

/** Gives a key that was pressed outside the open box to the box. */
export function keyToEditor(event: KeyboardEvent, isOnControl: boolean) {
  const typed = [...event.key].length === 1 ? event.key : EDITING_KEYS[event.key];
  // Space and Enter press a focused button, so leave them alone.
  if (isOnControl && (typed === " " || typed === "\n")) return;
  if (typed === undefined && !["Dead", "Process"].includes(event.key)) return;
  // The browser types into whatever has the focus once this event is over.
  if (focusEditor() || typed === undefined) return;
  event.preventDefault();
  type(typed);
}

export function pasteToEditor(event: ClipboardEvent) {
  const text = event.clipboardData?.getData("text/plain");
  if (!text || !openBox() || get().dialog || isTextInput(document.activeElement)) return;
  event.preventDefault();
  type(text);
}

/** Returns the focus to the open text box after a click on a button, such as Refresh. */
export function refocusEditor({ detail: clicks, target }: MouseEvent) {
  const control = target instanceof Element ? target.closest("button, summary, label") : null;
  if (clicks === 0 || !control || !openBox() || get().dialog) return;
  const { activeElement } = document;
  if (isTextInput(activeElement) || focusEditor()) return;
  if (activeElement instanceof HTMLElement) activeElement.blur();
}
