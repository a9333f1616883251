// The cursor: the file, lines and finding that keyboard shortcuts act on. Any part of it that has
// scrolled out of view is cleared, so that a key never acts on something that the user cannot see.

import { isFolded } from "../state/files";
import { findingNamed } from "../state/notes";
import { get, type Selection, set } from "../state/store";
import { rows } from "./hunks";
import { entries } from "./items";
import {
  fileAtTop,
  focusDiff,
  hasJumped,
  isFileInView,
  isInView,
  isJumping,
  lineAtTop,
  scrollToPlace,
  showsElement,
} from "./viewer";

function showsSelection({ path, side, start, end }: Selection) {
  return isInView(path, side, Math.min(start, end), Math.max(start, end));
}

function showsFinding(key: string) {
  const place = findingNamed(get(), key)?.place;
  if (!place) return false;
  const { path, side, line, end_line, outdated } = place;
  const hasLines = path !== null && line !== null && !outdated;
  return (
    (hasLines && isInView(path, side, line, end_line ?? line)) ||
    showsElement(document.querySelector(".card[data-active=true]"))
  );
}

/** Makes the current file the one that the reader has scrolled to. */
export function followScroll(paths: readonly string[]) {
  const { selection, currentFile } = get();
  if (isJumping()) return;
  // The last files cannot scroll to the top, so a file that was jumped to stays current while
  // visible.
  if (hasJumped() && currentFile !== null && isFileInView(currentFile)) return;
  const path = selection && showsSelection(selection) ? selection.path : fileAtTop(paths);
  if (path !== undefined && path !== currentFile) set({ currentFile: path });
}

/** Drops the parts of the cursor that are out of view, before a key acts on it. */
export function settleCursor() {
  if (isJumping()) return;
  const { selection, activeFinding, currentFile } = get();
  if (selection && !showsSelection(selection)) set({ selection: null });
  if (activeFinding !== null && !showsFinding(activeFinding)) set({ activeFinding: null });
  if (currentFile === null || !isFileInView(currentFile)) followScroll([...entries(get()).keys()]);
}

export function moveCursor(step: 1 | -1, extend: boolean) {
  const state = get();
  const { selection } = state;
  const files = [...entries(state).values()];
  const from = files.findIndex(({ path }) => path === (selection?.path ?? state.currentFile));
  const top = selection || isJumping() ? undefined : lineAtTop();

  for (let at = Math.max(from, 0), entry = files[at]; entry; at += step, entry = files[at]) {
    const { path } = entry;
    const here = selection?.path === path ? selection : null;
    const all = isFolded(state, path, entry.file?.digest) ? [] : rows(entry.hunks);
    const lines = extend && here ? all.filter(({ side }) => side === here.side) : all;
    const index = lines.findIndex(({ side, line }) => side === here?.side && line === here.end);
    const inView = lines.find(
      ({ side, line }) => top?.path === path && side === top.side && line >= top.line,
    );
    const next =
      index < 0 ? (inView ?? lines.at(selection && step < 0 ? -1 : 0)) : lines[index + step];
    if (next) {
      const { side, line } = next;
      const start = extend && here ? here.start : line;
      set({ selection: { path, side, start, end: line }, currentFile: path, activeFinding: null });
      scrollToPlace({ path, side, line, end_line: line, outdated: false }, "nearest", 40);
      return focusDiff();
    }
    if (extend && here) return;
  }
}
