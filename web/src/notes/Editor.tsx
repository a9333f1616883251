// A text box in a card. `state/editing.ts` stores its caret, and tracks which box receives typing.

import { type KeyboardEvent, type MouseEvent, useLayoutEffect, useRef } from "react";
import { focusDiff } from "../diff/viewer";
import {
  drawnBy,
  enter,
  finishEditing,
  focusEditor,
  isOpen,
  keepCaret,
  type TextBox,
} from "../state/editing";
import { get, set, useStore } from "../state/store";
import { isTextInput } from "./typing";

/** For how many frames a box keeps trying to take the focus while it is not yet laid out. */
const PATIENCE = 120;

export function closeEditor() {
  finishEditing();
  focusDiff();
}

/**
 * Handles the Done button. A click clears the selection. A key press keeps it, so that keyboard
 * navigation continues from the commented lines.
 */
export function onDone({ detail: clicks }: MouseEvent) {
  if (clicks > 0) set({ selection: null });
  closeEditor();
}

interface Props {
  box: TextBox;
  value: string;
  className?: string;
  placeholder?: string;
  /** What Ctrl-Enter does. By default it closes the box. */
  onSubmit?: () => void;
}

export function Editor({ box, onSubmit = closeEditor, ...rest }: Props) {
  const textarea = useRef<HTMLTextAreaElement>(null);
  const hasKeys = useStore(() => isOpen(box));

  useLayoutEffect(() => {
    const element = textarea.current;
    if (!hasKeys || !element) return;
    drawnBy(element, true);
    let [frame, tries] = [0, 0];
    const focus = () => {
      const { activeElement } = document;
      const isElsewhere = isTextInput(activeElement) && !activeElement?.closest(".card");
      if (get().dialog || isElsewhere || focusEditor()) return;
      if (++tries < PATIENCE) frame = requestAnimationFrame(focus);
    };
    // Focus later: the viewer may be rendering this box now, and takes the focus when it finishes.
    queueMicrotask(focus);
    return () => {
      cancelAnimationFrame(frame);
      drawnBy(element, false);
    };
  }, [hasKeys]);

  const onKeyDown = (event: KeyboardEvent) => {
    const submits = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (event.nativeEvent.isComposing || !(submits || event.key === "Escape")) return;
    event.preventDefault();
    if (submits) onSubmit();
    else closeEditor();
  };
  return (
    <textarea
      ref={textarea}
      aria-label={box.label}
      onChange={({ target }) => {
        box.write(target.value);
        keepCaret(target);
      }}
      onSelect={({ currentTarget }) => isOpen(box) && keepCaret(currentTarget)}
      onFocus={() => enter(box)}
      onKeyDown={onKeyDown}
      {...rest}
    />
  );
}
