// Tests of how edits to the draft are saved and retried.

import { beforeEach, expect, test, vi } from "vitest";
import type { DraftPatch, SavedDraft } from "../api/types";

interface Save {
  patch: DraftPatch;
  succeed: (ticks: Record<string, boolean>) => void;
  fail: () => void;
}

let saves: Save[];

const stored = (revision: number, ticks: Record<string, boolean>): SavedDraft => {
  return { revision, ticks, comments: {}, questions: {}, decisions: {}, viewed: {}, notices: [] };
};

async function load() {
  const [draft, { get }] = await Promise.all([import("./draft"), import("./store")]);
  draft.receiveDraft(stored(0, {}));
  return { ...draft, get };
}

beforeEach(() => {
  saves = [];
  vi.resetModules();
  vi.useFakeTimers();
  vi.stubGlobal("fetch", (_path: string, { body }: { body: string }) => {
    return new Promise((resolve, fail) => {
      const succeed = (ticks: Record<string, boolean>) =>
        resolve(Response.json(stored(saves.length, ticks)));
      saves.push({ patch: JSON.parse(body), succeed, fail });
    });
  });
});

test("edits made during a save are shown at once, and go together in the next", async () => {
  const { edit, get } = await load();
  edit({ ticks: { a: true } });
  edit({ ticks: { b: true } });
  edit({ ticks: { a: null } });
  expect([saves.length, get().draft.ticks]).toEqual([1, { b: true }]);

  saves[0]?.succeed({ a: true, other: true });
  await vi.waitFor(() => expect(saves[1]?.patch.ticks).toEqual({ a: null, b: true }));
  expect(get().draft.ticks).toEqual({ b: true, other: true });
});

test("a failed save is tried again, and nothing is sent on until it works", async () => {
  const { edit, flush, get } = await load();
  edit({ ticks: { a: true } });
  saves[0]?.fail();
  await expect(flush()).rejects.toThrow("not saved");
  expect(get().draft.ticks).toEqual({ a: true });

  await vi.runOnlyPendingTimersAsync();
  expect(saves[1]?.patch.ticks).toEqual({ a: true });
  saves[1]?.succeed({ a: true });
  await flush();
  expect([get().saveProblem, get().saving]).toEqual([null, false]);
});

test("an answer that was overtaken changes nothing", async () => {
  const { receiveDraft, get } = await load();
  receiveDraft(stored(2, { a: true }));
  receiveDraft(stored(1, {}));
  expect(get().draft.ticks).toEqual({ a: true });
});
