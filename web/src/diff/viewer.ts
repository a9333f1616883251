// Scrolls the diff viewer and reads its position, for any part of the page.

import type { CodeView, CodeViewScrollTarget } from "@pierre/diffs";
import type { Place, Side } from "../api/types";

type Viewer = CodeView<string, undefined>;

let viewer: Viewer | undefined;
let wish: (() => boolean) | undefined;
/** Whether the view was last moved by the page, and not by the reader. */
let jumped = false;
/** Identifies the programmatic scroll that is in progress, if any. */
let underWay: symbol | undefined;

export const sideName = (side: Side) => (side === "old" ? "deletions" : "additions");

export const theViewer = () => viewer;
export const hasJumped = () => jumped;
export const isJumping = () => underWay !== undefined;

export function attach(instance: Viewer | undefined) {
  viewer = instance;
  if (wish?.()) wish = undefined;
}

/**
 * Scrolls to `target` once the items are drawn. If the file is still loading, this waits for it.
 */
function scroll(path: string | null, target: (viewer: Viewer) => CodeViewScrollTarget | undefined) {
  const jump = Symbol();
  const arrive = () => {
    if (underWay === jump) underWay = undefined;
  };
  [jumped, underWay] = [true, jump];
  wish = () => {
    if (!viewer || (path !== null && !viewer.getItem(path))) return false;
    const where = target(viewer);
    if (where) viewer.requestScroll({ ...where, behavior: "instant" }, arrive);
    else arrive();
    return true;
  };
  requestAnimationFrame(() => attach(viewer));
}

export function scrollToFile(path: string, when: "always" | "if-above") {
  const isAbove = (viewer?.getTopForItem(path) ?? 0) < (viewer?.getScrollTop() ?? 0);
  if (when === "always" || isAbove)
    scroll(path, () => ({ type: "item", id: path, align: "start" }));
}

/**
 * Scrolls to a place. `offset` is the space in pixels between the line and the edge of the view.
 */
export function scrollToPlace(place: Place, align: "start" | "nearest", offset: number) {
  const { path, side, line, end_line, outdated } = place;
  scroll(path, (viewer) => {
    if (path === null) return { type: "position", position: 0 };
    // The note is under the last line, so a long range is shown from near its end.
    const last = end_line ?? line ?? 0;
    const lineNumber = align === "start" ? Math.max(line ?? 0, last - 12) : last;
    const at = { type: "line", id: path, lineNumber, side: sideName(side), align, offset } as const;
    const isDrawn = line !== null && !outdated && viewer.getScrollTargetRect(at);
    return isDrawn ? at : { type: "item", id: path, align: "start" };
  });
}

export function userScrolls() {
  [jumped, underWay, wish] = [false, undefined, undefined];
}

/** Whether any of the span from `top` to `bottom`, measured from the first file, is on the screen. */
function shows(viewer: Viewer, top: number, bottom: number) {
  const scrolled = viewer.getScrollTop() - viewer.getItemTopOffset();
  return top < scrolled + viewer.getHeight() && bottom > scrolled + viewer.getStickyHeaderOffset();
}

export function isInView(path: string, side: Side, first: number, last: number) {
  const [top, bottom] = [first, last].map((lineNumber) =>
    viewer?.getScrollTargetRect({ type: "line", id: path, lineNumber, side: sideName(side) }),
  );
  return !!viewer && !!top && !!bottom && shows(viewer, top.top, bottom.top + bottom.height);
}

export function isFileInView(path: string) {
  const rect = viewer?.getItem(path) && viewer.getScrollTargetRect({ type: "item", id: path });
  if (!viewer || !rect) return false;
  // A folded file is only its header, which is at the very top after a jump to it. Count that too.
  return shows(viewer, rect.top, rect.top + rect.height + viewer.getStickyHeaderOffset() - 1);
}

export function showsElement(element: Element | null) {
  const view = viewer?.getContainerElement()?.getBoundingClientRect();
  const box = element?.getBoundingClientRect();
  return !!view && !!box?.height && box.top < view.bottom && box.bottom > view.top;
}

/** The first whole line in view, unless a file begins above it. */
export function lineAtTop() {
  const anchor = viewer?.getScrollAnchor(viewer.getScrollTop());
  if (anchor?.type !== "line") return undefined;
  const side: Side = anchor.side === "deletions" ? "old" : "new";
  return { path: anchor.id, side, line: anchor.lineNumber };
}

/** Returns a test of whether the user has unfolded a given line of this file's unchanged code. */
export function unfoldedLines(path: string) {
  const drawn = viewer?.getRenderedItems().find(({ id }) => id === path);
  if (drawn?.type !== "diff") return undefined;
  return (line: number) => !drawn.instance.isLineInCollapsedContext(line, "additions");
}

export function fileAtTop(paths: readonly string[]): string | undefined {
  if (!viewer) return undefined;
  const top = viewer.getScrollTop() + 24;
  let [low, high] = [0, paths.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((viewer.getTopForItem(paths[middle] ?? "") ?? 0) <= top) low = middle;
    else high = middle - 1;
  }
  return paths[low];
}

export const focusDiff = () => viewer?.getContainerElement()?.focus({ preventScroll: true });
