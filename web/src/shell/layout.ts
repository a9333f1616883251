// Fits the page to its window.

import { useSyncExternalStore } from "react";
import { get, ROOM_FOR, set, useStore } from "../state/store";

/**
 * Window widths in pixels: the diff is split by default from `byDefault`, and never below `least`.
 */
const SPLIT = { byDefault: 1680, least: 700 };

export function currentLayout() {
  const chosen = get().preferences.layout;
  if (innerWidth < SPLIT.least) return "unified";
  if (chosen === "split" || chosen === "unified") return chosen;
  return innerWidth >= SPLIT.byDefault ? "split" : "unified";
}

function onLayoutChange(notify: () => void) {
  const unsubscribe = useStore.subscribe(notify);
  addEventListener("resize", notify);
  return () => {
    unsubscribe();
    removeEventListener("resize", notify);
  };
}

export const useLayout = () => useSyncExternalStore(onLayoutChange, currentLayout);

/** Opens each panel while there is room for it beside the diff. */
export function fitPanels() {
  for (const panel of ["files", "side"] as const) {
    const room = matchMedia(`(min-width: ${ROOM_FOR[panel]}px)`);
    const follow = () => set((state) => ({ panels: { ...state.panels, [panel]: room.matches } }));
    room.addEventListener("change", follow);
    follow();
  }
}
