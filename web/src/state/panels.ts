// Opens and closes the panels beside the diff. In a narrow window they cover it.

import { get, ROOM_FOR, type State, set, type Tab } from "./store";

/** Closes any panel that covers the diff. */
export function uncoverDiff() {
  const { files, side } = get().panels;
  if (!files && !side) return;
  const panels = {
    files: files && innerWidth >= ROOM_FOR.files,
    side: side && innerWidth >= ROOM_FOR.side,
  };
  if (panels.files !== files || panels.side !== side) set({ panels });
}

export function openTab(tab: Tab) {
  set((state) => ({ tab, panels: { ...state.panels, side: true } }));
}

export function togglePanel(panel: keyof State["panels"]) {
  const opening = !get().panels[panel];
  if (opening) uncoverDiff();
  set((state) => ({ panels: { ...state.panels, [panel]: opening } }));
}
