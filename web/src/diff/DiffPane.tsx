// Every file's diff in one scrolling view, with the notes on their lines.

import type { CodeViewItem, FileDiffMetadata, SelectedLineRange } from "@pierre/diffs";
import { CodeView, type CodeViewHandle, type CodeViewReactOptions } from "@pierre/diffs/react";
import { useEffect, useMemo, useRef } from "react";
import { api } from "../api/client";
import { Thread } from "../notes/Thread";
import { loadText } from "../state/change";
import { commentOnSelection } from "../state/comments";
import { finishEditing } from "../state/editing";
import { fold } from "../state/files";
import { complain, get, type Selection, set, useStore } from "../state/store";
import { visible } from "../ui/format";
import { followScroll } from "./cursor";
import { FileHeader } from "./FileHeader";
import { block } from "./hunks";
import { entries } from "./items";
import { nameButtons, THEMES, VIEWER_CSS } from "./look";
import { Overview } from "./Overview";
import { onSearch } from "./search";
import { attach, sideName, userScrolls } from "./viewer";

const HEADER_HEIGHT = 40;
const SCROLLING_KEYS = ["PageDown", "PageUp", "Home", "End", " "];

/**
 * Converts the viewer's range to a `Selection`. A drag across both sides selects its new lines, and
 * keeps its deleted lines as text.
 */
function selectionOf(path: string, range: SelectedLineRange): Selection {
  const sideOf = (name: string | undefined) => (name === "deletions" ? "old" : "new");
  const from = { side: sideOf(range.side), line: range.start } as const;
  const to = { side: sideOf(range.endSide ?? range.side), line: range.end } as const;
  if (from.side === to.side) return { path, side: to.side, start: from.line, end: to.line };
  const both = block(entries(get()).get(path)?.hunks ?? [], from, to);
  if (!both) return { path, side: to.side, start: to.line, end: to.line };
  const { first: start, last: end, removed } = both;
  return { path, side: "new", start, end, block: removed ? { range, removed } : undefined };
}

/** Set when the viewer's comment button is pressed, to ignore the selection event that follows. */
let hasPressedButton = false;

async function loadDiffFiles({ name }: FileDiffMetadata) {
  const id = get().change?.id ?? 0;
  try {
    const texts = await Promise.all([api.file(id, "old", name), api.file(id, "new", name)]);
    return {
      oldFile: { name, contents: visible(texts[0]) },
      newFile: { name, contents: visible(texts[1]) },
    };
  } catch (error) {
    complain(error);
    throw error;
  }
}

const OPTIONS: CodeViewReactOptions<string, undefined> = {
  theme: THEMES,
  preferredHighlighter: "highlights",
  unsafeCSS: VIEWER_CSS,
  overflow: "wrap",
  diffIndicators: "classic",
  lineDiffType: "word-alt",
  hunkSeparators: "line-info-basic",
  expansionLineCount: 20,
  stickyHeaders: true,
  // Otherwise a click that comes just after a scroll or a jump is lost.
  pointerEventsOnScroll: true,
  layout: { paddingTop: 12, paddingBottom: 48, gap: 12 },
  itemMetrics: { diffHeaderHeight: HEADER_HEIGHT, paddingBottom: 0 },
  enableLineSelection: true,
  enableGutterUtility: true,
  searchOptions: { disableShortcuts: true },
  onSearchStateChange: onSearch,
  loadDiffFiles,
  onPostRender: nameButtons,
  onLineEnter: ({ numberElement }) => {
    const root = numberElement.getRootNode();
    if (root instanceof ShadowRoot && root.host instanceof HTMLElement) nameButtons(root.host);
  },
  onGutterUtilityClick: (range, { item }) => {
    hasPressedButton = true;
    set({ selection: selectionOf(item.id, range), currentFile: item.id, activeFinding: null });
    commentOnSelection();
  },
  onItemCollapsedChange: (_item, next) => fold(next.id, next.collapsed ?? false),
};

const renderHeader = (item: CodeViewItem<string>) => <FileHeader path={item.id} />;
const renderOverview = () => <Overview />;
const renderThread = (note: { metadata: string }, _diff: unknown, item: CodeViewItem<string>) => (
  <Thread key={note.metadata} path={item.id} slot={note.metadata} />
);

/**
 * Lets the comment button follow the pointer. The viewer pins that button to the selected lines, so
 * this clears the selection when the pointer is over another line's number. A selection that the
 * user has picked for a new comment is kept.
 */
function freeCommentButton(event: PointerEvent) {
  const { selection } = get();
  if (!selection || selection.picked || event.buttons || event.shiftKey) return;
  const [target] = event.composedPath();
  const number = target instanceof Element ? target.closest("[data-column-number]") : null;
  if (number && !number.hasAttribute("data-selected-line")) set({ selection: null });
}

function prepareScroller(scroller: HTMLDivElement | null) {
  if (!scroller) return;
  Object.assign(scroller, { id: "diff", tabIndex: 0, role: "region", ariaLabel: "Diff" });
  for (const name of ["wheel", "touchmove", "pointerdown"]) {
    scroller.addEventListener(name, userScrolls, { passive: true });
  }
  const onPointerDown = () => {
    hasPressedButton = false;
  };
  scroller.addEventListener("pointerdown", onPointerDown, { capture: true, passive: true });
  scroller.addEventListener("pointermove", freeCommentButton, { passive: true });
  const onKeyDown = (event: KeyboardEvent) => {
    const isSearching = event.composedPath()[0] instanceof HTMLInputElement;
    const scrolls = SCROLLING_KEYS.includes(event.key) && !get().editing;
    if (isSearching || scrolls) userScrolls();
  };
  scroller.addEventListener("keydown", onKeyDown, { capture: true });
}

export function DiffPane({ layout }: { layout: "split" | "unified" }) {
  const handle = useRef<CodeViewHandle<string, undefined>>(null);
  const files = useStore(entries);
  const selection = useStore((state) => state.selection);
  const theme = useStore((state) => state.preferences.theme);

  const paths = useMemo(() => [...files.keys()], [files]);
  const items = useMemo(() => [...files.values()].map(({ item }) => item), [files]);
  const options = useMemo(() => {
    const themeType = theme === "light" || theme === "dark" ? theme : "system";
    return { ...OPTIONS, diffStyle: layout, themeType } as const;
  }, [layout, theme]);
  const selected = useMemo(() => {
    if (!selection || !files.has(selection.path)) return null;
    const { path, side, start, end, block } = selection;
    return { id: path, range: block?.range ?? ({ start, end, side: sideName(side) } as const) };
  }, [selection, files]);

  useEffect(() => {
    for (const { path, needsText } of files.values()) if (needsText) void loadText(path);
    attach(handle.current?.getInstance());
  }, [files]);

  return (
    <CodeView<string>
      ref={handle}
      className="diff"
      containerRef={prepareScroller}
      items={items}
      options={options}
      selectedLines={selected}
      onSelectedLinesChange={(lines) => {
        if (!lines) return set({ selection: null });
        // The viewer reports the lines once more after its comment button has been pressed.
        if (hasPressedButton) return;
        finishEditing();
        const selection = { ...selectionOf(lines.id, lines.range), picked: true };
        set({ selection, currentFile: lines.id, activeFinding: null });
      }}
      onScroll={() => followScroll(paths)}
      renderCodeViewHeader={renderOverview}
      renderCustomHeader={renderHeader}
      renderAnnotation={renderThread}
    />
  );
}
