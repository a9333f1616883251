// The client of the server's API. URLs are relative, so each includes the token from the page's
// path.

import type {
  Call,
  Change,
  Choice,
  DraftPatch,
  Ending,
  Harness,
  LogLine,
  Order,
  Preview,
  Problem,
  Results,
  SavedDraft,
  Side,
} from "./types";

export class ApiError extends Error implements Problem {
  constructor(
    message: string,
    readonly hint: string | null,
    /** The HTTP status, or 0 if the server could not be reached. */
    readonly status: number,
  ) {
    super(message);
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof ApiError
    ? { message: error.message, hint: error.hint }
    : { message: error instanceof Error ? error.message : String(error), hint: null };
}

export async function call<T>(method: string, path: string, body?: unknown, keepalive = false) {
  let response: Response;
  try {
    response = await fetch(`api/${path}`, {
      method,
      keepalive,
      headers: body === undefined ? {} : { "content-type": "application/json" },
      body: body === undefined ? null : JSON.stringify(body, wellFormed),
    });
  } catch {
    throw new ApiError("the server does not answer", "run `junior ui` again", 0);
  }
  if (response.ok) return (await response.json()) as T;
  const problem: Partial<Problem> = await response.json().catch(() => ({}));
  const message = problem.message ?? `the server answered ${response.status}`;
  throw new ApiError(message, problem.hint ?? null, response.status);
}

/**
 * Replaces lone surrogates, such as half of an emoji. The server rejects JSON that has one, so the
 * comment would not be saved.
 */
function wellFormed(_key: string, value: unknown) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function query(fields: Record<string, string | number | boolean>) {
  return new URLSearchParams(Object.entries(fields).map(([name, value]) => [name, `${value}`]));
}

const run = (id: string) => `runs/${encodeURIComponent(id)}`;

export const api = {
  change: () => call<Change>("GET", "change"),
  choose: (choice: Choice) => call<Change>("PUT", "change", choice),
  refresh: () => call<Change>("POST", "change/refresh"),
  check: () => call<{ again_in_ms: number }>("POST", "change/check"),
  branches: () => call<string[]>("GET", "branches"),
  patches: (change: number, files: number[]) =>
    call<string[]>("GET", `patches?${query({ change, files: files.join(",") })}`),
  file: (change: number, side: Side, path: string) =>
    call<string>("GET", `file?${query({ change, side, path })}`),

  harnesses: () => call<Harness[]>("GET", "harnesses"),
  start: (order: Order) => call<{ id: string }>("POST", "runs", order),
  retry: (id: string) => call<{ id: string }>("POST", `${run(id)}/retry`),
  cancel: (id: string) => call<null>("POST", `${run(id)}/cancel`),
  show: (id: string, shown: boolean) => call<null>("PUT", `${run(id)}/shown`, shown),
  log: (id: string, from: number) => call<LogLine[]>("GET", `${run(id)}/log?${query({ from })}`),
  calls: (id: string) => call<Call[]>("GET", `${run(id)}/calls`),
  results: () => call<Results>("GET", "results"),
  applyFix: (key: string) => call<null>("PUT", `fixes/${key}`),
  undoFix: (key: string) => call<null>("DELETE", `fixes/${key}`),

  draft: () => call<SavedDraft>("GET", "draft"),
  saveDraft: (patch: DraftPatch, closing = false) =>
    call<SavedDraft>("PATCH", "draft", patch, closing),
  preferences: () => call<Record<string, string>>("GET", "preferences"),
  savePreferences: (changed: Record<string, string>) => call<null>("PATCH", "preferences", changed),

  feedback: (undecided: boolean) => call<Preview>("GET", `feedback?${query({ undecided })}`),
  markdown: (keys: string[]) => call<string>("POST", "markdown", keys),
  finish: (ending: Ending, undecided: boolean, digest?: string) =>
    call<null>("POST", "finish", { ending, undecided, digest }),
  post: (undecided: boolean, digest?: string) =>
    call<string>("POST", "post", { undecided, digest }),
};
