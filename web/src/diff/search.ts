// The viewer's search, tied to the page's cursor.

import type { SelectionSide } from "@pierre/diffs";
import { finishEditing } from "../state/editing";
import { uncoverDiff } from "../state/panels";
import { set } from "../state/store";
import { scrollToPlace, theViewer, userScrolls } from "./viewer";

interface Match {
  itemId: string;
  side: SelectionSide | undefined;
  lineNumber: number;
}

/**
 * The private members of the viewer's search that the page uses. The public API does not give the
 * current match, and scrolls back when the search is closed.
 */
interface ViewerSearch {
  state: { current: Match | undefined };
  close(): void;
  closeInPlace(): void;
}

const viewerSearch = () => (theViewer() as unknown as { search: ViewerSearch } | undefined)?.search;

let landedOn = "";

/** Moves the cursor to the current match, once for each match. */
function landOnMatch() {
  const match = viewerSearch()?.state.current;
  if (!match) return undefined;
  const { itemId: path, lineNumber: line } = match;
  const side = match.side === "deletions" ? "old" : "new";
  const name = `${side}:${line}:${path}`;
  if (name === landedOn) return undefined;
  landedOn = name;
  const selection = { path, side, start: line, end: line } as const;
  set({ selection, currentFile: path, activeFinding: null });
  return { path, side, line, end_line: line, outdated: false } as const;
}

export function searchDiff() {
  const search = viewerSearch();
  if (!search) return;
  search.close = () => {
    landedOn = "";
    const place = landOnMatch();
    search.closeInPlace();
    if (place) scrollToPlace(place, "nearest", 0);
  };
  landedOn = "";
  finishEditing();
  uncoverDiff();
  userScrolls();
  theViewer()?.openSearch({ mode: "find", scope: "all" });
}

/** Handles a change of the search text. `query` is undefined once the search is closed. */
export function onSearch(query: { text: string } | undefined) {
  set({ search: query?.text ?? "" });
  if (query) queueMicrotask(landOnMatch);
}
