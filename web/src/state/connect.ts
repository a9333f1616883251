// Loads the page's state, and follows the server's events from then on.

import { api, problemOf } from "../api/client";
import type { Progress, Run } from "../api/types";
import { agentName, counted } from "../ui/format";
import { isNewChange, showChange } from "./change";
import { catchUp, receiveDraft, saveOnLeaving } from "./draft";
import { complain, get, say, set } from "./store";

let events: EventSource | null = null;
let resultsRevision = -1;
let nextCheck: ReturnType<typeof setTimeout> | undefined;

export async function connect() {
  saveOnLeaving();
  try {
    const [change, draft, preferences] = await Promise.all([
      api.change(),
      api.draft(),
      api.preferences(),
    ]);
    set({ preferences });
    receiveDraft(draft);
    const shown = showChange(change);
    listen();
    document.addEventListener("visibilitychange", listen);
    await shown;
  } catch (error) {
    return set({ fatal: problemOf(error) });
  }
  addEventListener("focus", checkTree);
  nextCheck = setTimeout(checkTree, 2000);
}

/**
 * Opens the event stream, or closes it while the tab is hidden. A browser allows only six
 * connections to one server.
 */
function listen() {
  events?.close();
  if (document.hidden || get().ended) return;
  events = new EventSource("api/events");
  events.addEventListener("progress", (event) => {
    follow(JSON.parse(event.data)).catch(complain);
  });
  events.addEventListener("error", () => set({ connected: false, runs: get().runs.map(stop) }));
}

/**
 * Shows a running job as cancelled when the connection is lost, because jobs end with the server.
 * If the server answers again, its status replaces this one.
 */
function stop(run: Run): Run {
  const error = { message: "the server stopped while this job ran", hint: null };
  return run.status === "running" ? { ...run, status: "cancelled", error } : run;
}

async function follow(progress: Progress) {
  const { runs, stale, ended, leaves_out_work } = progress;
  announce(get().runs, runs);
  set({ runs, steps: progress.steps, stale, leavesOutWork: leaves_out_work, connected: true });
  if (ended) {
    events?.close();
    return set({ ended });
  }
  await Promise.all([
    isNewChange(progress.change) && api.change().then(showChange),
    catchUp(progress.draft),
    progress.results !== resultsRevision && loadResults(progress.results),
  ]);
}

async function loadResults(revision: number) {
  const isFirst = resultsRevision < 0;
  resultsRevision = revision;
  const results = await api.results();
  if (revision !== resultsRevision) return;
  if (results.tour?.key !== get().results.tour?.key) set({ stop: -1, tourRun: null });
  set({ results });
  if (isFirst && results.findings.length) set({ tab: "findings" });
  else if (isFirst && results.tour) set({ tab: "tour" });
}

function announce(before: Run[], now: Run[]) {
  for (const run of now) {
    if (before.find(({ id }) => id === run.id)?.status !== "running") continue;
    const name = agentName(run.agent);
    if (run.status === "failed") say(`${name} failed`);
    if (run.status !== "done") continue;
    const result =
      run.agent === "tour" ? "The tour is ready" : `${name}: ${counted(run.findings, "finding")}`;
    say(run.shown || !run.branch ? result : `${result}, on the branch \`${run.branch}\``);
  }
}

/**
 * Asks the server to check for changed files, repeatedly. The server sets the interval, which is
 * longer if checking is slow.
 */
async function checkTree() {
  clearTimeout(nextCheck);
  if (get().ended) return;
  const answer = document.hidden ? null : await api.check().catch(() => null);
  clearTimeout(nextCheck);
  nextCheck = setTimeout(checkTree, answer?.again_in_ms ?? 3000);
}

export function prefer(name: string, value: string) {
  set((state) => ({ preferences: { ...state.preferences, [name]: value } }));
  api.savePreferences({ [name]: value }).catch(complain);
}
