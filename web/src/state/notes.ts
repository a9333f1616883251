// Findings and comments, sorted into the places where they are drawn.

import type { Comment, Decision, Draft, Finding, Place, PostedThread } from "../api/types";
import { questionPlaces } from "../assist/places";
import { agentName } from "../ui/format";
import { type Filter, lastAnswer, type State } from "./store";

export type Standing = "open" | "kept" | "dismissed" | "applied" | "fixed";

/** What is drawn under one line, at the top of a file, or at the top of the review. */
export interface Thread {
  findings: Finding[];
  posted: PostedThread[];
  comments: string[];
  questions: string[];
}

export const WHOLE_REVIEW = "";
export const FILE_TOP = "new:0";

export const keyOf = (finding: Finding) => finding.keys[0];

/**
 * Whether `key` is any of the finding's keys. The first key is not enough, because it changes when
 * another run's wording is shown instead.
 */
export const isNamed = (finding: Finding, key: string | null) =>
  key !== null && finding.keys.includes(key);

export const findingNamed = (state: State, key: string | null) =>
  state.results.findings.find((finding) => isNamed(finding, key));

export const currentTour = ({ results, tourRun }: State) =>
  results.tours[tourRun ?? ""] ?? results.tour;

/**
 * Combines the decisions stored under all of a finding's keys. The state, message, suggestion and
 * reason each come from the first key that has one. The other fields come from the first key.
 */
export function decisionOn(finding: Finding, decisions: Draft["decisions"]): Decision {
  const first = <Field extends keyof Decision>(field: Field) =>
    finding.keys.map((key) => decisions[key]?.[field]).find((value) => value != null);
  return {
    ...decisions[keyOf(finding)],
    state: first("state") ?? null,
    message: first("message") ?? null,
    suggestion: first("suggestion"),
    reason: first("reason"),
  };
}

export type Wording = Pick<Finding, "message" | "suggestion" | "replacement">;

/** The finding's texts as the user left them, which is how they are shown and sent. */
export function wordingOf(finding: Finding, decisions: Draft["decisions"]): Wording {
  const { message, suggestion, replacement, without_replacement } = decisionOn(finding, decisions);
  return {
    message: message ?? finding.message,
    suggestion: suggestion ?? finding.suggestion,
    replacement: without_replacement ? null : (replacement ?? finding.replacement),
  };
}

export function standingOf(finding: Finding, decisions: Draft["decisions"]): Standing {
  if (finding.fix === "applied") return "applied";
  const undecided = finding.round === "fixed" ? "fixed" : finding.dismissed ? "dismissed" : "open";
  return decisionOn(finding, decisions).state ?? undecided;
}

/** Whether the finding was held back for low confidence, and the user has not decided on it. */
export const isHeldBack = (finding: Finding, decisions: Draft["decisions"]) =>
  finding.held_back && decisionOn(finding, decisions).state === null;

export const messageOf = (finding: Finding, decisions: Draft["decisions"]) =>
  decisionOn(finding, decisions).message ?? finding.message;

export const isSettled = (standing: Standing) => standing !== "open" && standing !== "kept";

export const isBlank = (comment: Comment) => !comment.body.trim() && comment.suggestion === null;

export function slotOf({ side, line, end_line, outdated }: Place) {
  return line === null || outdated ? FILE_TOP : `${side}:${end_line ?? line}`;
}

const filtered = lastAnswer(
  (findings: Finding[], decisions: Draft["decisions"], filter: Filter, editing: string | null) => {
    const words = filter.text.toLowerCase().split(/\s+/).filter(Boolean);
    return findings.filter((finding) => {
      if (isNamed(finding, editing)) return true;
      const text = `${messageOf(finding, decisions)} ${finding.place.path ?? ""}`.toLowerCase();
      return (
        !filter.hidden.includes(finding.severity) &&
        (isHeldBack(finding, decisions)
          ? filter.heldBack
          : filter.dismissed || standingOf(finding, decisions) !== "dismissed") &&
        (!filter.round || finding.round === filter.round) &&
        (!filter.agent || finding.sources.some(({ agent }) => agent === filter.agent)) &&
        words.every((word) => text.includes(word))
      );
    });
  },
);

export const shownFindings = (state: State) =>
  filtered(state.results.findings, state.draft.decisions, state.filter, state.editing);

let placed: [id: string, place: Place][] = [];

const placedComments = lastAnswer((comments: Draft["comments"], editing: string | null) => {
  const drawn = Object.entries(comments).filter(([id, it]) => id === editing || !isBlank(it));
  const now = drawn.map(([id, { place }]): [string, Place] => [id, place]);
  now.sort(([one], [other]) => (one < other ? -1 : 1));
  // Return the same array if only the text changed, so that typing does not lay the diff out again.
  if (JSON.stringify(now) !== JSON.stringify(placed)) placed = now;
  return placed;
});

/** Where the comments are drawn, the oldest first. A blank one is drawn only while it is open. */
export const commentPlaces = (state: State) => placedComments(state.draft.comments, state.editing);

const threaded = lastAnswer(
  (
    findings: Finding[],
    comments: [string, Place][],
    questions: [string, Place][],
    posted: PostedThread[],
  ) => {
    const files = new Map<string, Map<string, Thread>>();
    const threadAt = (place: Place) => {
      const slots = files.get(place.path ?? WHOLE_REVIEW) ?? new Map<string, Thread>();
      files.set(place.path ?? WHOLE_REVIEW, slots);
      const thread = slots.get(slotOf(place)) ?? {
        findings: [],
        posted: [],
        comments: [],
        questions: [],
      };
      slots.set(slotOf(place), thread);
      return thread;
    };
    for (const finding of findings) threadAt(finding.place).findings.push(finding);
    for (const [id, place] of comments) threadAt(place).comments.push(id);
    for (const [id, place] of questions) threadAt(place).questions.push(id);
    for (const thread of posted) threadAt(thread.place).posted.push(thread);
    return files;
  },
);

/** The notes to draw, by path and then by slot. A slot is a side and a line, such as `new:12`. */
export const threads = (state: State) =>
  threaded(
    shownFindings(state),
    commentPlaces(state),
    questionPlaces(state),
    state.results.threads,
  );

export const sourcesOf = (finding: Finding) => [
  ...new Set(finding.sources.map(({ agent }) => agentName(agent))),
];
