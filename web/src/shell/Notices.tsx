// Messages to the user: notices above the diff, and toasts at the bottom of the page.

import { RefreshCw, X } from "lucide-react";
import { useEffect, useState } from "react";
import { BeyondSearch } from "../diff/BeyondSearch";
import { refresh } from "../state/change";
import { decisionOn, isBlank, wordingOf } from "../state/notes";
import { get, set, useStore } from "../state/store";
import { undo } from "../state/undo";
import { copy } from "../ui/clipboard";
import { location, sentence } from "../ui/format";
import { inPageTerms } from "../ui/hints";
import { IconButton, Literals, ProblemText } from "../ui/parts";
import { LeftOutWork } from "./LeftOutWork";

const STOPPED = {
  message: "the server has stopped",
  hint: "what was saved is on disk; run `junior ui` again to go on",
};

/**
 * Matches the engine's note about left-out work. That note is hidden because it is not updated
 * after the diff loads. `LeftOutWork` shows the current state instead.
 */
const LEFT_OUT_WORK = /is left out; `--source /;

/** Copies all that the user has typed, without the server's help. */
function copyComments() {
  const { draft, results } = get();
  const comments = Object.values({ ...draft.comments, ...draft.questions })
    .filter((comment) => !isBlank(comment))
    .map(({ place, body, suggestion }) => [location(place), body, suggestion]);
  const reworded = results.findings.flatMap((finding) => {
    const texts = Object.values(wordingOf(finding, draft.decisions));
    const isEdited = `${texts}` !== `${Object.values(wordingOf(finding, {}))}`;
    const { reason } = decisionOn(finding, draft.decisions);
    return isEdited || reason ? [[location(finding.place), ...texts, reason]] : [];
  });
  return copy(
    [...comments, ...reworded].map((texts) => texts.filter(Boolean).join("\n")).join("\n\n"),
  );
}

export function Notices() {
  const connected = useStore((state) => state.connected);
  const stale = useStore((state) => state.stale);
  const saveProblem = useStore((state) => state.saveProblem);
  const draftNotices = useStore((state) => state.draftNotices);
  const notes = useStore((state) => state.change?.notes) ?? [];
  const [read, setRead] = useState<string[]>([]);
  const search = useStore((state) => state.search);
  const leavesOutWork = useStore((state) => state.leavesOutWork);
  const [knowsOfWork, setKnowsOfWork] = useState(false);
  if (knowsOfWork && !leavesOutWork) setKnowsOfWork(false);
  const problem = connected ? saveProblem : STOPPED;

  return (
    <div className="notices">
      {problem && (
        <div className="notice error" role="alert">
          <ProblemText problem={problem} />
          {saveProblem && (
            <>
              <strong>Your latest edits are not saved.</strong>
              <button type="button" className="small" onClick={copyComments}>
                Copy my comments
              </button>
            </>
          )}
        </div>
      )}
      {stale && connected && (
        <div className="notice warning" role="status">
          <p>The files have changed since this diff was loaded.</p>
          <button type="button" className="small" onClick={refresh}>
            <RefreshCw /> Refresh
          </button>
        </div>
      )}
      {connected && !stale && !knowsOfWork && (
        <LeftOutWork>
          <IconButton icon={X} label="Hide this note" onClick={() => setKnowsOfWork(true)} />
        </LeftOutWork>
      )}
      {search && <BeyondSearch query={search} />}
      {[...draftNotices, ...notes]
        .filter((note) => !read.includes(note) && !LEFT_OUT_WORK.test(note))
        .map((note) => (
          <div key={note} className="notice" role="status">
            <p>
              <Literals text={sentence(inPageTerms(note))} />
            </p>
            <IconButton icon={X} label="Hide this note" onClick={() => setRead([...read, note])} />
          </div>
        ))}
    </div>
  );
}

export function Toast() {
  const toast = useStore((state) => state.toast);
  const close = () => set({ toast: null });
  useEffect(() => {
    if (toast?.tone !== "plain") return;
    const timer = setTimeout(() => set({ toast: null }), toast.offersUndo ? 12_000 : 4000);
    return () => clearTimeout(timer);
  }, [toast]);

  return (
    <div className="toasts" role="status" aria-label="Latest message">
      {toast && (
        <div className={`toast ${toast.tone}`}>
          <ProblemText problem={toast} />
          {toast.offersUndo && (
            <button type="button" className="small" onClick={undo}>
              Undo
            </button>
          )}
          <IconButton icon={X} label="Hide this message" onClick={close} />
        </div>
      )}
    </div>
  );
}
