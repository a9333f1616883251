// Turns the page's state into the diff viewer's items. A file is parsed again only if it changed.

import { type CodeViewDiffItem, type FileDiffMetadata, processFile } from "@pierre/diffs";
import type { ChangedFile, Place } from "../api/types";
import { citedPlaces, questionPlaces } from "../assist/places";
import { isLoaded } from "../state/change";
import { isFolded } from "../state/files";
import {
  commentPlaces,
  currentTour,
  FILE_TOP,
  slotOf,
  threads,
  WHOLE_REVIEW,
} from "../state/notes";
import { lastAnswer, type State } from "../state/store";
import { visible } from "../ui/format";
import {
  covers,
  type Hunk,
  hideWhiteSpace,
  parseHunks,
  printHunks,
  type Range,
  renumbered,
  rows,
  widen,
} from "./hunks";
import { unfoldedLines } from "./viewer";

/** Lines drawn on each side of a note that lies outside the diff. */
const CONTEXT = 3;

/** One file on the page. `file` is undefined for an unchanged file, shown because it has a note. */
export interface Entry {
  path: string;
  file: ChangedFile | undefined;
  hunks: Hunk[];
  /** Whether the whole file must be fetched before every note has its line. */
  needsText: boolean;
  /** Slots whose line is not drawn, so that their notes go to the top of the file. */
  strays: string[];
  item: CodeViewDiffItem<string>;
}

interface Look {
  file: ChangedFile | undefined;
  patch: string | undefined;
  text: string | null | undefined;
  hidesWhiteSpace: boolean;
  whole: boolean;
  places: Place[];
  slots: string[];
  collapsed: boolean;
}

interface Drawn {
  signature: string;
  shown: string;
  entry: Entry;
  /** The unchanged lines that the reader has unfolded. */
  unfolded: Range[];
}

const drawn = new Map<string, Drawn>();
let version = 0;

/**
 * The lines that the user has unfolded in a file. They are added to its hunks, because the viewer
 * forgets them when the hunks change.
 */
function unfoldedIn(path: string, { file, text }: Look, before: Drawn | undefined): Range[] {
  if (!before || before.entry.file?.digest !== file?.digest) return [];
  const isUnfolded = text && before.entry.hunks.length > 0 && unfoldedLines(path);
  if (!isUnfolded) return before.unfolded;
  const inHunks = new Set(rows(before.entry.hunks).map((row) => row.side === "new" && row.line));
  const lines = text.split("\n").map((_, index) => index + 1);
  const more = lines.filter((line) => !inHunks.has(line) && isUnfolded(line));
  return [...before.unfolded, ...more.map((line): Range => [line, line])];
}

function shape({ file, patch, text, hidesWhiteSpace, whole, places }: Look, unfolded: Range[]) {
  const parsed = parseHunks(patch ?? "");
  const hunks = hidesWhiteSpace ? hideWhiteSpace(parsed) : parsed;
  const canWiden = !file || (file.kind === "text" && (patch !== undefined || file.bytes === 0));
  const ranges = places.flatMap(({ side, line, end_line, outdated }): Range[] => {
    if (line === null || outdated) return [];
    const ends = [line, end_line ?? line];
    if (ends.every((line) => covers(hunks, { side, line }))) return [];
    const [first = 0, last = 0] = side === "new" ? ends : ends.map((n) => renumbered(hunks, n));
    return [[first - CONTEXT, last + CONTEXT]];
  });
  for (const range of unfolded) ranges.push(range);
  if (whole && file?.status !== "deleted") ranges.push([1, Number.MAX_SAFE_INTEGER - 1]);
  const wantsText = canWiden && ranges.length > 0;
  return {
    hunks: wantsText && text ? widen(hunks, text, ranges) : hunks,
    needsText: wantsText && text === undefined,
  };
}

function metadata(path: string, file: ChangedFile | undefined, shown: string): FileDiffMetadata {
  const parsed = processFile(`diff --git a/f b/f\n${shown}`, { isGitDiff: true });
  if (!parsed) throw new Error(`cannot read the diff of \`${path}\``);
  const type = file?.status === "added" ? "new" : file?.status === "deleted" ? "deleted" : "change";
  return { ...parsed, name: path, type };
}

function entryFor(path: string, look: Look): Entry {
  const { file, patch, text, places, ...rest } = look;
  const loaded = [file?.digest, file?.load, patch !== undefined, text === null || text?.length];
  const signature = JSON.stringify([loaded, places, rest]);
  const before = drawn.get(path);
  if (before?.signature === signature) return before.entry;

  const unfolded = unfoldedIn(path, look, before);
  const { hunks, needsText } = shape(look, unfolded);
  const shown = visible(printHunks(hunks));
  const rowOf = (slot: string) =>
    ({ side: slot.startsWith("old") ? "old" : "new", line: Number(slot.slice(4)) }) as const;
  const strays = look.slots.filter((slot) => slot !== FILE_TOP && !covers(hunks, rowOf(slot)));
  const slots = new Set(look.slots).difference(new Set(strays));
  if (strays.length || !hunks.length) slots.add(FILE_TOP);
  // React identifies the threads by position, so add new ones last and leave open editors intact.
  const earlier = before?.entry.item.annotations?.map(({ metadata }) => metadata) ?? [];
  const ordered = new Set([...earlier.filter((slot) => slots.has(slot)), ...slots]);
  const isSame = before?.shown === shown && before.entry.file?.status === file?.status;
  const item: CodeViewDiffItem<string> = {
    id: path,
    type: "diff",
    version: ++version,
    collapsed: look.collapsed,
    fileDiff: isSame ? before.entry.item.fileDiff : metadata(path, file, shown),
    annotations: [...ordered].map((slot) => {
      const { side, line } = rowOf(slot);
      const isOld = side === "old" || file?.status === "deleted";
      return { side: isOld ? "deletions" : "additions", lineNumber: line, metadata: slot };
    }),
  };
  const entry = { path, file, hunks, needsText, strays, item };
  drawn.set(path, { signature, shown, entry, unfolded });
  return entry;
}

function placesByPath(state: State) {
  const places = new Map<string, Place[]>();
  const add = (place: Place) => {
    if (place.path === null) return;
    const known = places.get(place.path);
    if (known) known.push(place);
    else places.set(place.path, [place]);
  };
  for (const finding of state.results.findings) add(finding.place);
  for (const [, place] of commentPlaces(state)) add(place);
  for (const [, place] of questionPlaces(state)) add(place);
  for (const place of citedPlaces(state)) add(place);
  for (const thread of state.results.threads) add(thread.place);
  for (const stop of currentTour(state)?.stops ?? []) for (const at of stop.places) add(at.place);
  return places;
}

function build(state: State): Map<string, Entry> {
  const [notes, places] = [threads(state), placesByPath(state)];
  const entries = new Map<string, Entry>();
  const add = (path: string, file?: ChangedFile) => {
    const look: Look = {
      file,
      patch: file && state.patches.get(file.digest),
      text: state.texts.get(path),
      hidesWhiteSpace: state.preferences.white_space === "hidden",
      whole: state.wholeFiles.has(path),
      places: (places.get(path) ?? []).filter((place) => slotOf(place) !== FILE_TOP),
      slots: [...(notes.get(path)?.keys() ?? [])],
      collapsed: isFolded(state, path, file?.digest),
    };
    entries.set(path, entryFor(path, look));
  };
  for (const file of state.change?.files ?? []) {
    if (!isLoaded(file, state.patches)) return entries;
    add(file.path, file);
  }
  for (const path of places.keys()) if (!entries.has(path) && path !== WHOLE_REVIEW) add(path);
  return entries;
}

let latest: State;
const built = lastAnswer((..._inputs: unknown[]) => build(latest));

/** The files that have loaded so far, by path, in order. */
export function entries(state: State) {
  latest = state;
  const { change, patches, texts, results, preferences, wholeFiles, folded, draft } = state;
  const inputs = [change, patches, texts, results, preferences, wholeFiles, folded, draft.viewed];
  return built(threads(state), state.tourRun, ...inputs);
}
