// Components and hooks that the cards of findings and comments share.

import { useEffect, useRef } from "react";
import { get, set, useStore } from "../state/store";

/**
 * Focuses the returned element when `focusNext` is `id`. A card must focus itself, because it is
 * drawn only once the diff has scrolled to it.
 */
export function useFocusWhenAsked<Element extends HTMLElement>(id: string) {
  const element = useRef<Element>(null);
  const asked = useStore((state) => state.focusNext === id);
  useEffect(() => {
    if (!asked) return;
    let frame = 0;
    const focus = () => {
      if (get().focusNext !== id || !element.current) return;
      if (get().editing) return set({ focusNext: null });
      const target = element.current;
      target.focus({ preventScroll: true });
      if (document.activeElement !== target) frame = requestAnimationFrame(focus);
      else set({ focusNext: null });
    };
    // Focus later: the viewer may be rendering this card now, and takes the focus when it finishes.
    queueMicrotask(focus);
    return () => cancelAnimationFrame(frame);
  }, [asked, id]);
  return element;
}

export function SaveState() {
  const text = useStore((state) => {
    if (state.saveProblem) return "Not saved";
    return state.saving ? "Saving…" : "Saved";
  });
  return <span className="muted save-state">{text}</span>;
}

export function Outdated() {
  return (
    <span className="tag warning" title="The code has changed since this was written">
      outdated
    </span>
  );
}
