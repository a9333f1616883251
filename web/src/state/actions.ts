// Going to a file, a note or a stop of the tour. Each moves the cursor and the view together.

import type { Finding, Place } from "../api/types";
import { entries } from "../diff/items";
import { focusDiff, lineAtTop, scrollToFile, scrollToPlace } from "../diff/viewer";
import { finishEditing } from "./editing";
import { fold } from "./files";
import { currentTour, isNamed, keyOf, shownFindings } from "./notes";
import { openTab, uncoverDiff } from "./panels";
import { get, say, set } from "./store";

/** The room in pixels for the code above a note that is shown. */
const ROOM = 80;

export function goToFile(path: string) {
  finishEditing();
  uncoverDiff();
  set({ currentFile: path, selection: null, activeFinding: null });
  scrollToFile(path, "always");
}

function showPlace(place: Place) {
  const { path, side, line, end_line, outdated } = place;
  const hasLines = path !== null && line !== null && !outdated;
  finishEditing();
  if (path !== null) {
    fold(path, false);
    set({ currentFile: path });
  }
  const selection = hasLines ? { path, side, start: line, end: end_line ?? line } : null;
  set({ selection, activeFinding: null, focusNext: null });
  scrollToPlace(place, "start", ROOM);
}

export function goToPlace(place: Place) {
  uncoverDiff();
  showPlace(place);
}

export function goToFinding(finding: Finding) {
  goToPlace(finding.place);
  set({ activeFinding: keyOf(finding), focusNext: keyOf(finding) });
}

export function goToComment(id: string) {
  const comment = get().draft.comments[id];
  if (!comment) return;
  goToPlace(comment.place);
  set({ focusNext: id });
}

/**
 * How many of the findings come before the cursor's line, or before the top of the view if there is
 * no cursor.
 */
function countBeforeReader(findings: Finding[]) {
  const { selection, currentFile } = get();
  const order = new Map([...entries(get()).keys()].map((path, index) => [path, index]));
  const top = lineAtTop();
  const file = order.get(selection?.path ?? currentFile ?? "") ?? 0;
  const line = selection?.end ?? (top?.path === currentFile ? top.line : 0);
  if (file === 0 && line === 0) return 0;
  const next = findings.findIndex(({ place }) => {
    const its = order.get(place.path ?? "") ?? -1;
    return its > file || (its === file && (place.outdated ? 0 : (place.line ?? 0)) >= line);
  });
  return next < 0 ? findings.length : next;
}

export function stepFinding(step: 1 | -1) {
  const findings = shownFindings(get());
  const at = findings.findIndex((finding) => isNamed(finding, get().activeFinding));
  const wanted = at < 0 ? countBeforeReader(findings) + Math.min(step, 0) : at + step;
  const next = findings.at(wanted % findings.length);
  if (next) goToFinding(next);
  else say("There are no findings");
}

export function stepFile(step: 1 | -1) {
  const { change, currentFile } = get();
  const files = change?.files ?? [];
  const next = files[files.findIndex((file) => file.path === currentFile) + step];
  if (!next) return;
  goToFile(next.path);
  focusDiff();
}

export function goToStop(stop: number) {
  const stops = currentTour(get())?.stops;
  if (!stops || stop < -1 || stop > stops.length) return;
  openTab("tour");
  set({ stop });
  const first = stops[stop]?.places.find(({ place }) => place.path !== null);
  if (first) showPlace(first.place);
}

export function takeTour(run: string) {
  if (get().results.tours[run]?.key !== currentTour(get())?.key) set({ stop: -1 });
  set({ tourRun: run });
  openTab("tour");
}
