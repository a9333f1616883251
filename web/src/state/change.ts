// Loads a change: its list of files, then their diffs in batches, the first one small.

import { ApiError, api } from "../api/client";
import type { Change, ChangedFile, Choice } from "../api/types";
import { scrollToFile } from "../diff/viewer";
import { flush } from "./draft";
import { once } from "./once";
import { complain, get, set } from "./store";

const FIRST_BATCH = { files: 8, bytes: 48_000 };
const BATCH = { files: 100, bytes: 400_000 };

let newest = 0;
const askedTexts = new Set<string>();

export const isLoaded = (file: ChangedFile, patches: ReadonlyMap<string, string>) =>
  file.load !== "eager" || file.bytes === 0 || patches.has(file.digest);

/** Groups the indices of the files that are not loaded yet into batches. */
function batches(files: ChangedFile[], patches: ReadonlyMap<string, string>) {
  const groups: number[][] = [];
  let bytes = 0;
  for (const [index, file] of files.entries()) {
    if (isLoaded(file, patches)) continue;
    const group = groups.at(-1);
    const limit = groups.length === 1 ? FIRST_BATCH : BATCH;
    bytes += file.bytes;
    if (group && group.length < limit.files && bytes <= limit.bytes) group.push(index);
    else {
      groups.push([index]);
      bytes = file.bytes;
    }
  }
  return groups;
}

async function fetchPatches(change: Change, indices: number[], into: Map<string, string>) {
  const texts = await api.patches(change.id, indices);
  for (const [position, index] of indices.entries()) {
    into.set(change.files[index]?.digest ?? "", texts[position] ?? "");
  }
}

const afterPaint = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    // A hidden tab gets no animation frames, so also use a timeout.
    setTimeout(resolve, 200);
  });

export const isNewChange = (id: number) => id > newest;

export async function showChange(change: Change) {
  if (!isNewChange(change.id)) return;
  newest = change.id;
  const digests = new Set(change.files.map((file) => file.digest));
  const patches = new Map([...get().patches].filter(([digest]) => digests.has(digest)));
  // If some files are already loaded, replace the diff all at once, so the user keeps their place.
  const gradually = patches.size === 0;
  let isShown = false;
  const publish = () => {
    if (isShown) return set((state) => ({ patches: new Map([...state.patches, ...patches]) }));
    isShown = true;
    askedTexts.clear();
    const { change: before, currentFile: was } = get();
    const currentFile = fileToStayOn(before, was, change);
    set({ change, patches: new Map(patches), texts: new Map(), selection: null, currentFile });
    if (!before) return;
    // Another branch or pull request has its own draft, to which these undo steps do not apply.
    if (draftName(before) !== draftName(change)) set({ undoSteps: [], toast: null });
    const hasMoved = currentFile !== was || before.source !== change.source;
    if (hasMoved && currentFile !== null && !get().editing) scrollToFile(currentFile, "always");
  };
  try {
    for (const indices of batches(change.files, patches)) {
      await fetchPatches(change, indices, patches);
      if (change.id !== newest) return;
      if (!gradually) continue;
      publish();
      await afterPaint();
    }
  } catch (error) {
    if (!isSuperseded(error)) throw error;
    return;
  }
  publish();
}

const draftName = (change: Change) => change.pull_request?.url ?? change.branch;

/**
 * The file to show after the diff changes: the current file, under its new name if it was renamed,
 * or else the next file that is still in the diff.
 */
function fileToStayOn(before: Change | null, path: string | null, change: Change) {
  const names = new Map<string, string>();
  for (const file of change.files) names.set(file.old_path ?? file.path, file.path);
  for (const file of change.files) names.set(file.path, file.path);
  const onwards = before?.files.slice(before.files.findIndex((file) => file.path === path)) ?? [];
  const next = onwards.find((file) => names.has(file.path))?.path;
  return names.get(path ?? "") ?? names.get(next ?? "") ?? change.files[0]?.path ?? null;
}

const isSuperseded = (error: unknown) => error instanceof ApiError && error.status === 409;

export async function loadLargeFile(path: string) {
  const { change } = get();
  if (!change) return;
  const loaded = new Map<string, string>();
  await fetchPatches(change, [change.files.findIndex((file) => file.path === path)], loaded);
  set((state) => ({ patches: new Map([...state.patches, ...loaded]) }));
}

/** Fetches a file as it is after the change, once. */
export async function loadText(path: string) {
  const { change } = get();
  if (!change || askedTexts.has(path)) return;
  askedTexts.add(path);
  const text = await api.file(change.id, "new", path).catch((error) => {
    if (get().wholeFiles.has(path) && !isSuperseded(error)) complain(error);
    return null;
  });
  if (get().change === change) set((state) => ({ texts: new Map(state.texts).set(path, text) }));
}

/**
 * Reloads the diff. Edits are saved first, because the new diff may be of a branch with another
 * draft.
 */
export const refresh = () =>
  once("refresh", () => flush().then(api.refresh).then(showChange)).catch(complain);

export const chooseChange = (choice: Choice) =>
  once("choose", async () => {
    await flush();
    await showChange(await api.choose(choice));
  });
