// The page's state: the data from the server, and the user's position and choices.

import type { SelectedLineRange } from "@pierre/diffs";
import { create } from "zustand";
import { problemOf } from "../api/client";
import type {
  Change,
  Draft,
  Ending,
  Problem,
  Results,
  Round,
  Run,
  Severity,
  Side,
} from "../api/types";

export type Tab = "agents" | "findings" | "tour";

/** Lines on one side of a file. `end` is where the cursor is, and may come before `start`. */
export interface Selection {
  path: string;
  side: Side;
  start: number;
  end: number;
  /** Whether the user selected these lines with the pointer and has not yet started a comment. */
  picked?: boolean;
  /** For a drag across both sides: the range as it is drawn, and the deleted lines in it. */
  block?: { range: SelectedLineRange; removed: string };
}

export interface Filter {
  text: string;
  hidden: Severity[];
  agent: string;
  dismissed: boolean;
  heldBack: boolean;
  /** If set, only the findings with this status since the previous review are shown. */
  round: Round | null;
}

export interface Toast extends Problem {
  tone: "plain" | "error";
  offersUndo?: boolean;
}

export interface State {
  change: Change | null;
  /** Why the page could not load. */
  fatal: Problem | null;
  /** Each file's hunks, by its digest. */
  patches: ReadonlyMap<string, string>;
  /** Whole files after the change, by path; null where one cannot be read. */
  texts: ReadonlyMap<string, string | null>;
  results: Results;
  runs: Run[];
  /** What each running question or fix is doing. */
  steps: Record<string, string>;
  draft: Draft;
  draftNotices: string[];
  saving: boolean;
  saveProblem: Problem | null;
  preferences: Record<string, string>;
  connected: boolean;
  stale: boolean;
  leavesOutWork: boolean;
  ended: Ending | null;

  tab: Tab;
  panels: { files: boolean; side: boolean };
  dialog: "change" | "send" | "keys" | null;
  toast: Toast | null;
  filter: Filter;
  /** What the diff is being searched for. */
  search: string;
  undoSteps: { name: string; takeBack: () => unknown }[];
  currentFile: string | null;
  /** Files that the user folded or unfolded, whatever their viewed mark. */
  folded: ReadonlyMap<string, boolean>;
  wholeFiles: ReadonlySet<string>;
  /** The runs whose log and summary are open. */
  openRuns: ReadonlySet<string>;
  /** The threads of the pull request that the user folded or unfolded. */
  openThreads: ReadonlyMap<string, boolean>;
  /** The profile that the user chose instead of the one in the settings. */
  profile: string | null;
  selection: Selection | null;
  activeFinding: string | null;
  /** The finding or comment that takes the focus as soon as it is drawn. */
  focusNext: string | null;
  /** The note whose text box is open, and the label of that box. */
  editing: string | null;
  editingLabel: string | null;
  /** The run whose tour the user chose instead of the newest tour. */
  tourRun: string | null;
  /**
   * The index of the tour's stop. -1 is the overview, and one past the last stop is the checklist.
   */
  stop: number;
}

/**
 * The window widths in pixels below which each panel covers the diff instead of sitting beside it.
 */
export const ROOM_FOR = { files: 1180, side: 900 };

export const useStore = create<State>(() => ({
  change: null,
  fatal: null,
  patches: new Map(),
  texts: new Map(),
  results: {
    findings: [],
    reports: {},
    tour: null,
    tours: {},
    answers: {},
    tasks: {},
    threads: [],
    closed: [],
    profile: "",
    check: null,
    has_checkout: false,
  },
  runs: [],
  steps: {},
  draft: { comments: {}, questions: {}, decisions: {}, viewed: {}, ticks: {} },
  draftNotices: [],
  saving: false,
  saveProblem: null,
  preferences: {},
  connected: true,
  stale: false,
  leavesOutWork: false,
  ended: null,

  tab: "agents",
  panels: { files: false, side: false },
  dialog: null,
  toast: null,
  filter: { text: "", hidden: [], agent: "", dismissed: true, heldBack: false, round: null },
  search: "",
  undoSteps: [],
  currentFile: null,
  folded: new Map(),
  wholeFiles: new Set(),
  openRuns: new Set(),
  openThreads: new Map(),
  profile: null,
  selection: null,
  activeFinding: null,
  focusNext: null,
  editing: null,
  editingLabel: null,
  tourRun: null,
  stop: -1,
}));

export const get = useStore.getState;
export const set = useStore.setState;

export function say(message: string) {
  set({ toast: { message, hint: null, tone: "plain" } });
}

export function complain(error: unknown) {
  set({ toast: { ...problemOf(error), tone: "error" } });
}

/** Memoizes the last result, so that a selector returns the same object until its inputs change. */
export function lastAnswer<Inputs extends unknown[], Answer>(work: (...inputs: Inputs) => Answer) {
  let last: { inputs: Inputs; answer: Answer } | undefined;
  return (...inputs: Inputs) => {
    if (!last || last.inputs.some((input, index) => input !== inputs[index])) {
      last = { inputs, answer: work(...inputs) };
    }
    return last.answer;
  };
}
