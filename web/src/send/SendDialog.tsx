// Shows what would be sent, and sends it: to the terminal, the clipboard or the pull request.

import { Check, Copy, GitPullRequest, Send } from "lucide-react";
import { useEffect, useState } from "react";
import { api, problemOf } from "../api/client";
import type { Ending, Preview, Problem } from "../api/types";
import { LEFT_OUT } from "../shell/LeftOutWork";
import { refresh } from "../state/change";
import { flush } from "../state/draft";
import { isBlank, standingOf } from "../state/notes";
import { once } from "../state/once";
import { type State, set, useStore } from "../state/store";
import { copy } from "../ui/clipboard";
import { counted, sentence } from "../ui/format";
import { Alert, Dialog, Listing, Literals } from "../ui/parts";

const inStanding = ({ results, draft }: State, standing: string) =>
  results.findings.filter((finding) => standingOf(finding, draft.decisions) === standing).length;

/** How many findings and comments would be sent, including undecided findings. */
export const countToSend = (state: State) =>
  inStanding(state, "open") +
  inStanding(state, "kept") +
  Object.values(state.draft.comments).filter((comment) => !isBlank(comment)).length;

/**
 * Ends the review. With a preview's `digest`, nothing is sent unless that preview is still current.
 */
export const finish = (ending: Ending, undecided: boolean, digest?: string) =>
  once("finish", async () => {
    await flush();
    await api.finish(ending, undecided, digest);
    set({ ended: ending, dialog: null });
  });

/** Keeps the diff up to date while the dialog is open, and says whether that took a refresh. */
function useCurrentDiff() {
  const stale = useStore((state) => state.stale);
  const [wasRefreshed, setWasRefreshed] = useState(false);
  useEffect(() => {
    // The result arrives as an event. Ignore a failure: a stopped server has its own notice.
    api.check().catch(() => {});
  }, []);
  useEffect(() => {
    if (!stale) return;
    setWasRefreshed(true);
    void refresh();
  }, [stale]);
  return wasRefreshed;
}

export function SendDialog() {
  const open = useStore((state) => inStanding(state, "open"));
  const running = useStore((state) => state.runs.filter((run) => run.status === "running").length);
  const pullRequest = useStore((state) => state.change?.pull_request);
  const [undecided, setUndecided] = useState(true);
  const [feedback, setFeedback] = useState<(Preview & { undecided: boolean }) | null>(null);
  const [problem, setProblem] = useState<Problem | null>(null);
  const [posted, setPosted] = useState("");
  const [busy, setBusy] = useState(false);
  const results = useStore((state) => state.results);
  const draft = useStore((state) => state.draft);
  const leavesOutWork = useStore((state) => state.leavesOutWork);
  const wasRefreshed = useCurrentDiff();

  // biome-ignore lint/correctness/useExhaustiveDependencies: new results and notes change the preview
  useEffect(() => {
    let wanted = true;
    flush()
      .then(() => api.feedback(undecided))
      .then((feedback) => wanted && setFeedback({ ...feedback, undecided }))
      .catch((error) => setProblem(problemOf(error)));
    return () => {
      wanted = false;
    };
  }, [undecided, results, draft, problem?.message]);

  const attempt = (work: () => Promise<unknown>) => async () => {
    setBusy(true);
    setProblem(null);
    await work().catch((error) => setProblem(problemOf(error)));
    setBusy(false);
  };
  const nothing = !feedback?.count;
  const isBehind = feedback?.undecided !== undecided;
  const post = () => once("post", () => api.post(undecided, feedback?.digest).then(setPosted));

  return (
    <Dialog title="Finish the review">
      <div className="dialog-body">
        {wasRefreshed && (
          <p className="alert warning">
            The files had changed, so the diff was refreshed. The notes are on their current lines.
          </p>
        )}
        {leavesOutWork && <p className="alert warning">{LEFT_OUT}</p>}
        {pullRequest && feedback && feedback.masked.length > 0 && (
          <p className="alert warning">
            <Literals
              text={`On the pull request, what looks like a secret is masked in: ${feedback.masked.join(", ")}.`}
            />
          </p>
        )}
        {feedback?.count === 0 && <p className="none">There is no finding or comment to send.</p>}
        {feedback && !nothing && <Listing label="Feedback" text={feedback.markdown} />}
        {open > 0 && (
          <label className="check">
            <input
              type="checkbox"
              checked={undecided}
              onChange={(event) => setUndecided(event.target.checked)}
            />
            Include {counted(open, "finding")} that you have neither kept nor dismissed
          </label>
        )}
        <p className="muted">
          <strong>Send feedback</strong> prints this where <code>junior ui</code> was started, for
          you or your coding agent. <strong>Approve</strong> sends none of it. Both end the review
          {running > 0 && `, and cancel ${counted(running, "running job")}`}.
        </p>
        <Alert problem={problem} />
        {posted && (
          <p className="alert success" role="status">
            <Literals text={sentence(posted)} />
          </p>
        )}
      </div>
      <div className="dialog-actions">
        <button type="button" disabled={nothing} onClick={() => copy(feedback?.markdown ?? "")}>
          <Copy /> Copy
        </button>
        {pullRequest && (
          <button type="button" disabled={nothing || busy || isBehind} onClick={attempt(post)}>
            <GitPullRequest /> Post to the pull request
          </button>
        )}
        <span className="spacer" />
        <button
          type="button"
          className="approve"
          disabled={busy}
          onClick={attempt(() => finish("approve", undecided))}
        >
          <Check /> Approve
        </button>
        <button
          type="button"
          className="primary"
          disabled={nothing || busy || isBehind}
          onClick={attempt(() => finish("feedback", undecided, feedback?.digest))}
        >
          <Send /> Send feedback
        </button>
      </div>
    </Dialog>
  );
}
